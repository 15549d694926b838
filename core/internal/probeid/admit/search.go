package admit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/transcript"
	"touchstone/core/remedy"
)

// Limits on one tool. A search that meets one ends early, and a bank is cut to fit.
const (
	// MaxSearchBytes bounds the replies that a search reads, and MaxBankBytes
	// the trusted replies of a bank.
	MaxSearchBytes = 64 << 20
	MaxBankBytes   = 32 << 20
	// maxSearchTime and maxPassTime count only calls that take over noticeable.
	maxSearchTime = time.Minute
	maxPassTime   = 15 * time.Second
	noticeable    = 150 * time.Millisecond
	// minBank is the size below which time and bytes do not cut a bank.
	minBank = 5
)

// searchShare is the part of a progress bar that the search takes.
const searchShare = 0.5

// bankConfig returns the settings for the search for probes, with the user's probes and the earlier ones that can still
// be played.
func (s *script) bankConfig() bank.Config {
	cfg := bank.Config{Size: s.bankSize(), Seed: s.Seed, Files: s.Files, User: slices.Clone(s.Probes)}
	cfg.StandIn, cfg.Exact = s.Watch.SeesEffects(), s.Bank > 0
	for _, t := range s.tools {
		if t.callable {
			cfg.Tools = append(cfg.Tools, t.card)
		}
		if t.skipped == "" {
			cfg.Only = append(cfg.Only, t.card.Name)
		}
	}
	for _, p := range s.Carried {
		if s.checkPlayable(p) == nil {
			cfg.User = append(cfg.User, p)
		}
	}
	return cfg
}

// search finds the probes for each tool, and cuts their number to fit the time left.
func (s *script) search() error {
	cfg, active := s.bankConfig(), s.active()
	early := s.compareEarly()
	defer early.close()
	resources, stopped := s.resources()
	cfg.Resources, s.searchBegan = resources, s.elapsed
	from := s.fraction
	cfg.Progress = func(name string, fraction float64) {
		stopped = cmp.Or(stopped, s.progress("searching "+name, from+(searchShare-from)*fraction))
	}
	cfg.TooCostly = func(name string) {
		s.byName[name].skip("its schema asks for arguments that are too large or too costly to make")
	}
	cfg.Found = func(name string, p bank.Probe) {
		if stopped == nil {
			stopped = early.put(s.byName[name], p)
		}
	}
	cfg.Settled = func(name string) bool { return s.byName[name].partial() }
	banks := map[string][]bank.Probe{}
	for _, part := range s.splitSearch(cfg) {
		found, err := bank.Search(part, func(name string, calls []core.Call) ([]byte, error) {
			if stopped != nil {
				return nil, stopped
			}
			return s.playForSearch(s.byName[name], calls)
		})
		if err = cmp.Or(stopped, err); err != nil {
			return err
		}
		maps.Copy(banks, found)
	}
	if err := early.collect(); err != nil {
		return err
	}
	early.close()
	supplied := map[string]bool{}
	for _, p := range cfg.User {
		supplied[requestKey(p.Calls)] = true
	}
	for _, t := range active {
		s.keepBank(t, banks[t.card.Name], supplied)
	}
	if s.overlapsWaits() {
		s.searched, s.server, s.warm = s.server, nil, false
	} else if err := s.watchOutside(true); err != nil {
		return err
	}
	if !s.looksOnly() {
		s.cutBanksToTime()
	}
	if err := s.mark(mark{Tools: describe(active)}, false); err != nil {
		return err
	}
	return s.checkAnyLeft()
}

func requestKey(calls []core.Call) string {
	key, _ := json.Marshal(calls) // what cannot be encoded was never played
	return string(key)
}

var errEnough = errors.New("the search of this tool has reached a limit")

// playForSearch plays one trial probe for the search, and keeps its reply. It returns errEnough once the tool has used
// up its calls, time or bytes.
func (s *script) playForSearch(t *tool, calls []core.Call) ([]byte, error) {
	wait := s.waitLimits()
	if t == nil || t.calls+len(calls) > t.searchCalls || t.failures >= maxFailures || t.wasted > wait.wasted ||
		t.searched > maxSearchTime || t.searchedBytes > MaxSearchBytes {
		return nil, errEnough
	}
	if s.searchedEnough(t) {
		t.searchTimedOut = true
		return nil, errEnough
	}
	o, err := s.playOne(t, calls, s.searchIsolation(t))
	if err != nil {
		return nil, err
	}
	if !t.noteAnswer(o) {
		return nil, errors.New(o.Failure)
	}
	elapsed := o.Elapsed
	if s.Rate > 0 {
		elapsed -= time.Duration(float64(len(calls)) / s.Rate * float64(time.Second))
	}
	if elapsed > wait.slow*time.Duration(len(calls)) && !t.setter { // whose time includes a start
		t.wasted, t.troubleKind = t.wasted+elapsed, failure.Other
		t.trouble = fmt.Sprintf(
			"a call took %s, and a probe may take %s (see %s)",
			elapsed.Round(100*time.Millisecond),
			wait.slow,
			remedy.Timeout,
		)
		return nil, bank.ErrTooSlow
	}
	if elapsed < noticeable {
		elapsed = 0
	}
	if t.found == nil {
		t.found = map[string]searchAnswer{}
	}
	t.found[string(o.Request)] = searchAnswer{reference.Reply{Transcript: o.Reply, At: o.At}, o.Elapsed, elapsed}
	t.searched, t.searchedBytes = t.searched+elapsed, t.searchedBytes+len(o.Reply)
	return o.Reply, nil
}

// searchIsolation returns how a tool's probes are played before it is known what they need.
func (s *script) searchIsolation(t *tool) core.Isolation {
	switch {
	case t.setter:
		return core.IsolateProcess
	case s.Files != nil:
		return core.IsolateWorkspace
	}
	return core.IsolateNone
}

// keepBank makes the probes that the search found the tool's own, and chooses the isolation that they need. It skips a
// tool that has none or never answered.
func (s *script) keepBank(t *tool, found []bank.Probe, supplied map[string]bool) {
	t.isolation = core.IsolateNone
	valid := false
	if t.partial() && !slices.ContainsFunc(found, t.isWitness) {
		found = append(found, *t.witness)
	}
	for _, p := range found {
		key := requestKey(p.Calls)
		f, ok := t.found[key]
		if !ok {
			continue
		}
		adopted := &probe{
			Probe: reference.Probe{
				Calls:    p.Calls,
				Invalid:  p.Invalid,
				Success:  p.Success,
				Supplied: supplied[key],
				Replies:  []reference.Reply{f.reply},
			},
			focus:   p.Focus,
			took:    f.took,
			elapsed: f.elapsed,
			witness: t.isWitness(p),
		}
		played := transcript.Parse(f.reply.Transcript)
		t.probes = append(t.probes, adopted)
		valid = valid || p.Success && !p.Invalid || played.Acted()
		if len(played.Workspace)+len(played.Effects) > 0 {
			t.isolation = core.IsolateWorkspace
		}
		s.noteEffects(played.Effects)
	}
	if t.setter {
		t.isolation = core.IsolateProcess
	}
	// A tool that only ever got as far as checking its input has not answered.
	gaveUp := t.failures >= maxFailures || t.wasted > s.waitLimits().wasted || t.troubleKind == failure.Login
	switch {
	case !valid && t.trouble != "" && (gaveUp || len(t.probes) == 0):
		t.skip("no answer: " + prose.FirstLine(t.trouble))
	case len(t.probes) == 0 && t.searchTimedOut:
		t.skip(outOfTime)
	case len(t.probes) == 0:
		t.skip(cmp.Or(t.skipped, "no probe could be made for it"))
	case t.partial():
		t.cutBank(partialBank)
	default:
		t.cutBank(len(t.probes))
	}
	t.found, t.failures, t.wasted = nil, 0, 0
}

// cutBank cuts the bank to at most size probes, and to what the tool's calls, time
// and bytes allow.
func (t *tool) cutBank(size int) {
	var kept []*probe
	var calls, longest, bytes int
	var elapsed time.Duration
	for _, p := range inOrderOfValue(t.probes) {
		over := len(kept) >= size || len(kept) >= minBank &&
			(elapsed+p.elapsed > maxPassTime || bytes+len(p.Replies[0].Transcript) > MaxBankBytes)
		if over && !p.Supplied ||
			t.calls+callsForPasses(len(kept)+1, calls+len(p.Calls), max(longest, len(p.Calls)), t.heldOut) > t.planned {
			continue
		}
		kept, longest = append(kept, p), max(longest, len(p.Calls))
		calls, bytes, elapsed = calls+len(p.Calls), bytes+len(p.Replies[0].Transcript), elapsed+p.elapsed
	}
	if len(kept) == 0 {
		t.skip(errSpent.Error())
		return
	}
	if len(kept) < len(t.probes) {
		t.probes = kept
	}
	t.spare = t.planned - t.calls - callsForPasses(len(kept), calls, longest, t.heldOut)
	t.costly = t.costly || elapsed > noticeable*time.Duration(len(kept))
}

// callsForPasses bounds the calls that the passes make of a bank, repeats aside, given
// the calls of all its probes and of the longest.
func callsForPasses(probes, calls, longest, heldOut int) int {
	rounds := func(least int) int { return (least + probes - 1) / probes }
	closing := (len(passes) + 1) * min(calls, openingProbes*longest)
	return closing + calls*(len(passes)*rounds(minPassPlays)+rounds(heldOut))
}
