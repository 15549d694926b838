package iris

import (
	"fmt"
	"slices"

	"touchstone/core"
)

// All rounds of a watch are judged against one finite enrolment, so they are not independent, and their evidence must
// not be multiplied. A watch instead pools the answers of its latest rounds into one audit, at looks that are fixed in
// advance. Each such test is exact. Their levels and those of the single rounds add up to watchAlphas times the plan's
// alpha, which bounds the chance of ever refusing an honest endpoint, however the tests depend on each other.
//
// Looks are counted in blocks: a block is as many answers to each probe as the plan asks for. A full round gives one.
// So the size of a pool does not depend on its answers, even if rounds stop early.
const (
	watchAlphas = 4
	// poolBlocks is the most blocks in a pool. More would add little, since the enrolment does not grow.
	poolBlocks = 12
	// lookEvery is the number of blocks between the looks that follow earlyLooks.
	lookEvery = 4
	// mendedLevel is the lenient level at which the answers since a refusal must pass, to lift it.
	mendedLevel = 0.05
)

// earlyLooks gives the shares of alpha for the looks after so many blocks. They add up to 1.5.
var earlyLooks = map[int]float64{2: 0.1, 4: 0.2, 8: 0.3, poolBlocks: 0.9}

// slowShare is the nth term, from 0, of a series that adds up to one, and has spent half after half terms.
func slowShare(n int, half float64) float64 {
	return half / ((half + float64(n)) * (half + float64(n) + 1))
}

// roundShare is the share of alpha for the test of a single round, counted from 0. The shares add up to 2.
func roundShare(round int) float64 {
	if round == 0 {
		return 1
	}
	return slowShare(round-1, 500)
}

// lookShare is the share of alpha for the look after so many blocks, or zero if there is none. The shares add up to 2.
func lookShare(blocks int) float64 {
	switch {
	case blocks <= poolBlocks:
		return earlyLooks[blocks]
	case blocks%lookEvery != 0:
		return 0
	}
	return 0.5 * slowShare((blocks-poolBlocks)/lookEvery-1, 50)
}

// WatchState is what a watch of one endpoint under one plan carries from round to round.
type WatchState struct {
	// Rounds counts the rounds that brought answers, and Blocks the blocks that they have filled.
	Rounds int `json:"rounds"`
	Blocks int `json:"blocks"`
	// Pool holds the latest answers, oldest first.
	Pool []core.Observation `json:"pool,omitempty"`
	// Standing is a verdict that holds until later answers lift it.
	Standing *standingVerdict `json:"standing,omitempty"`
}

// standingVerdict is a refusal, or the abstention that a control turned it into.
type standingVerdict struct {
	Verdict core.Verdict `json:"verdict"`
	Reason  string       `json:"reason"`
	Round   int          `json:"round"`
	// Share is the estimated share of the answers that came from something else.
	Share float64 `json:"share"`
}

// Watch adds up the evidence of repeated audits of one endpoint.
type Watch struct {
	WatchState
	plan *Plan
	// pooled is the plan of audits, which is resized for each look.
	pooled *Plan
	audits func(AuditOptions) Script
}

// WatchRound is a finished audit, which ran at the watch's Level.
type WatchRound struct {
	Snapshot core.Snapshot
	Log      []core.Observation
	Seed     uint64
	// Control, if set, names a trusted endpoint. AskControl audits it under the plan and returns the log, or nil when
	// nothing more may be spent. It is called only to confirm a refusal.
	Control    string
	AskControl func() []core.Observation
}

// WatchVerdict is what a watch says after a round.
type WatchVerdict struct {
	Verdict core.Verdict
	Reason  string
	// ByChance marks an abstention that an honest endpoint gets now and then.
	ByChance bool
}

// Watch goes on from state, which is zero at first. The plan's method must be the exact one.
func (p *Plan) Watch(state WatchState) *Watch {
	pooled := *p
	return &Watch{WatchState: state, plan: p, pooled: &pooled}
}

// Level is the false-alarm rate at which the next round is to be audited.
func (w *Watch) Level() float64 { return roundShare(w.Rounds) * w.plan.Alpha }

// Add takes the next round, and returns the verdict on all the rounds so far.
func (w *Watch) Add(r WatchRound) (WatchVerdict, error) {
	s := r.Snapshot
	own := WatchVerdict{Verdict: s.Verdict, Reason: s.Reason, ByChance: AbstainedByChance(s, r.Log)}
	if s.Audit.Queries == 0 {
		return w.withStanding(own), nil
	}
	level := w.Level()
	w.Rounds++
	odd := s.Audit.PValue != nil && *s.Audit.PValue <= w.plan.Alpha
	switch {
	case s.Verdict == core.Refused:
		// A finding such as overbilling is made anew in every round, so only the test's refusal needs to stand.
		if w.Pool = nil; refusedByTest(s, level) {
			w.stand(s, s.Reason)
		}
		return own, nil
	case odd && w.Standing != nil:
		w.Pool = nil
		return w.withStanding(own), nil
	case odd && (own.ByChance || own.Verdict == core.Verified):
		own = WatchVerdict{Verdict: core.Abstained, ByChance: true, Reason: fmt.Sprintf(
			"This round fits %s poorly (%s), as one of many may by chance. Its answers count in the next rounds.",
			w.plan.Claimed, formatPValue(*s.Audit.PValue))}
	}
	if !w.addToPool(r.Log) {
		return w.withStanding(own), nil
	}
	if w.Standing != nil {
		err := w.liftIfMended(r)
		return w.withStanding(own), err
	}
	err := w.look(r)
	return w.withStanding(own), err
}

// AbstainedByChance reports whether an audit with this log ran to its end, and abstained for no other reason than that
// its answers neither verify nor refuse.
func AbstainedByChance(s core.Snapshot, log []core.Observation) bool {
	if s.Verdict != core.Abstained || s.Audit == nil || s.Audit.PValue == nil {
		return false
	}
	replies := round{texts: [][]string{make([]string, s.Audit.Queries)}}
	for _, o := range log {
		if o.Endpoint == control {
			return false
		}
		replies.addReply(o, recordOf(o))
	}
	hides := func(f core.Finding) bool { return f.Kind == core.FindingName || f.Kind == core.FindingCache }
	return !slices.ContainsFunc(s.Audit.Findings, hides) &&
		replies.abstainIfManySetAside(finding{verdict: core.Verified}, s.Audit.Plan.Epsilon).verdict == core.Verified
}

// refusedByTest reports whether an audit at this level was refused, and not by a finding alone.
func refusedByTest(s core.Snapshot, level float64) bool {
	byFinding := slices.ContainsFunc(s.Audit.Findings, func(f core.Finding) bool { return f.Refuses })
	return s.Verdict == core.Refused && (!byFinding || s.Audit.PValue != nil && *s.Audit.PValue <= level)
}

// stand makes the verdict of s hold from this round on.
func (w *Watch) stand(s core.Snapshot, reason string) {
	w.Pool, w.Standing = nil, &standingVerdict{Verdict: s.Verdict, Reason: reason, Round: w.Rounds, Share: 1}
	if s.Audit.Fraction != nil {
		w.Standing.Share = s.Audit.Fraction.Estimate
	}
}

// withStanding returns the standing verdict if there is one, and otherwise the round's own.
func (w *Watch) withStanding(own WatchVerdict) WatchVerdict {
	s := w.Standing
	switch {
	case s == nil:
		return own
	case s.Round == w.Rounds && len(w.Pool) == 0:
		return WatchVerdict{Verdict: s.Verdict, Reason: s.Reason}
	}
	return WatchVerdict{Verdict: s.Verdict, Reason: fmt.Sprintf(
		"The answers since round %d do not yet clear what it found. %s", s.Round, s.Reason)}
}

// blocksIn returns the number of whole blocks in the pool.
func (w *Watch) blocksIn() int {
	answers := map[string]int{}
	for _, o := range w.Pool {
		answers[o.Subject]++
	}
	blocks := len(w.Pool)
	for probe, q := range w.plan.Questions {
		blocks = min(blocks, answers[q.ID]/w.plan.Counts[probe])
	}
	return blocks
}

// splitPool returns the answers of the pool's first so many blocks, and the others.
func (w *Watch) splitPool(blocks int) (first, rest []core.Observation) {
	room := map[string]int{}
	for probe, q := range w.plan.Questions {
		room[q.ID] = blocks * w.plan.Counts[probe]
	}
	for _, o := range w.Pool {
		if room[o.Subject]--; room[o.Subject] >= 0 {
			first = append(first, o)
		} else {
			rest = append(rest, o)
		}
	}
	return first, rest
}

// addToPool adds the suspect's answers in a log, and reports whether they filled a block. One round fills at most one.
func (w *Watch) addToPool(log []core.Observation) bool {
	before := w.blocksIn()
	counted := newRound(suspect, w.plan.Questions, w.plan.Counts, 0)
	for _, o := range log {
		if o.Endpoint == suspect && counted.addReply(o, recordOf(o)) >= 0 {
			w.Pool = append(w.Pool, o)
		}
	}
	if w.blocksIn() == before {
		return false
	}
	if w.Blocks++; before == poolBlocks {
		_, w.Pool = w.splitPool(1)
	}
	return true
}

// auditPool judges the pool's whole blocks as one audit at a level.
func (w *Watch) auditPool(level float64, r WatchRound, trusted string) (script Script, err error) {
	if w.audits == nil {
		if w.audits, err = w.pooled.confirmedAs(w.plan); err != nil {
			return nil, err
		}
	}
	blocks := w.blocksIn()
	answers, _ := w.splitPool(blocks)
	w.pooled.Alpha, w.pooled.Queries, w.pooled.Counts = level, len(answers), slices.Clone(w.plan.Counts)
	for probe := range w.pooled.Counts {
		w.pooled.Counts[probe] *= blocks
	}
	script = w.audits(AuditOptions{Suspect: r.Snapshot.Audit.Endpoint, Control: trusted, Seed: r.Seed})
	skipCountCurve(script)
	for _, answer := range answers {
		script.Apply(answer)
	}
	return script, nil
}

// look tests the pool if a look is due, and makes a refusal stand.
func (w *Watch) look(r WatchRound) error {
	level, blocks := lookShare(w.Blocks)*w.plan.Alpha, w.blocksIn()
	if level == 0 || blocks < 2 {
		return nil
	}
	script, err := w.auditPool(level, r, r.Control)
	if err != nil {
		return err
	}
	if p := script.Snapshot().Audit.PValue; p == nil || *p > level {
		return nil
	}
	if !script.done() {
		w.confirm(script, r, blocks)
	}
	s := script.Snapshot()
	w.stand(s, fmt.Sprintf("The last %d answers were judged together, at a false-alarm rate of at most %.3g "+
		"for the whole watch. %s", s.Audit.Queries, min(watchAlphas*w.plan.Alpha, 1), s.Reason))
	return nil
}

// confirm ends a pooled audit with the control's answers from up to so many audits.
func (w *Watch) confirm(script Script, r WatchRound, audits int) {
	for ; audits > 0 && !script.done(); audits-- {
		log := r.AskControl()
		for _, o := range log {
			if o.Role == roleAnswer {
				o.Endpoint = control
				script.Apply(o)
			}
		}
		if len(log) == 0 || log[len(log)-1].Role == roleStop {
			break
		}
	}
	for _, q := range w.plan.Questions {
		script.Apply(core.Observation{Role: roleSpent, Endpoint: control, Subject: q.ID})
	}
}

// liftIfMended lifts the standing verdict once the answers since it show no difference, and either rule out half of the
// share that it found or fill a pool.
func (w *Watch) liftIfMended(r WatchRound) error {
	script, err := w.auditPool(mendedLevel, r, "")
	if err != nil {
		return err
	}
	s, share := script.Snapshot(), w.Standing.Share
	ruledOut := s.Verdict == core.Verified && (s.Audit.RuledOut < share/2 || share >= substitutionShare)
	if ruledOut || s.Verdict != core.Refused && w.blocksIn() == poolBlocks {
		w.Standing = nil
	}
	return nil
}
