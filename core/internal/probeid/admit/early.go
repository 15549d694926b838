package admit

import (
	"encoding/json"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/bank"
)

const (
	// partialBank is the size of the bank of a tool whose search ended at a witness.
	partialBank = 12
	// Comparing ends after maxUnanswered probes that got no answer, or after comparingShare of the time limit.
	maxUnanswered  = 3
	comparingShare = 0.2
	// longestCompared is the most calls in a probe that is compared.
	longestCompared = 5
	// confirmingCalls bounds the calls that confirm the differences of one tool. One of its successes and one of
	// its errors may be found to be noise, and one difference may be a witness.
	confirmingCalls = 3 * longestCompared * (1 + confirmRounds*(len(passes)+suspectSpares))
)

// early puts the probes that a search finds to the suspect. The suspect plays each while the trusted server plays
// the next. Its calls and its time are not taken from those of the search.
type early struct {
	*script
	live    *comparer
	pending *askedProbe
	// closed marks the tools of which nothing more is compared, and noisy the sorts of probe.
	closed     map[*tool]bool
	noisy      map[probeSort]bool
	unanswered int
	spent      time.Duration
}

// probeSort stands for a tool's successes, or for its errors.
type probeSort struct {
	tool    *tool
	success bool
}

// askedProbe is a probe whose comparison has not been logged yet.
type askedProbe struct {
	question
	probe bank.Probe
	tool  *tool
	done  <-chan core.Observation
}

// compareEarly returns what compares the suspect during the search, which does nothing if there is none. The caller
// closes it.
func (s *script) compareEarly() *early {
	e := &early{script: s, closed: map[*tool]bool{}, noisy: map[probeSort]bool{}}
	if s.Suspect != nil && len(s.past) == 0 {
		e.live = s.takeComparer()
	}
	return e
}

func (e *early) close() {
	if e.live != nil {
		e.live.close()
		e.live = nil
	}
}

// put logs the comparison of the last probe, and sends this one, which the search has just found.
func (e *early) put(t *tool, p bank.Probe) error {
	if err := e.collect(); err != nil || !e.wanted(t, p) {
		return err
	}
	answer := t.found[requestKey(p.Calls)]
	e.pending = &askedProbe{question: question{p.Calls, p.Focus, e.searchIsolation(t), answer.reply}, probe: p, tool: t}
	if len(e.past) == 0 {
		e.send()
	}
	return nil
}

// wanted reports whether a probe may be sent to the suspect, and could still show something.
func (e *early) wanted(t *tool, p bank.Probe) bool {
	if e.Suspect == nil || e.unanswered >= maxUnanswered || e.spent > e.share(comparingShare) {
		return false
	}
	disabled := func(c core.Call) bool { return e.Suspect.Endpoint.Tools.Disables(c.Tool) }
	return t.skipped == "" && !t.setter && !e.closed[t] && !e.noisy[probeSort{t, p.Success}] &&
		len(p.Calls) <= longestCompared && !slices.ContainsFunc(p.Calls, disabled)
}

// send starts the comparison of the pending probe, unless it is under way.
func (e *early) send() {
	if e.live == nil {
		e.live = e.takeComparer()
	}
	if e.pending.done == nil {
		e.pending.done = e.live.start(e.pending.question)
	}
}

// collect waits for the comparison of the pending probe, or takes it from the log.
func (e *early) collect() error {
	p := e.pending
	if p == nil {
		return nil
	}
	got, err := e.ask(p.tool.card.Name, [][]byte{[]byte(roleCompared)}, func(int) ([]core.Observation, error) {
		e.send()
		select {
		case o := <-p.done:
			o.At = now()
			return []core.Observation{o}, nil
		case <-e.ctx.Done():
			return nil, e.ctx.Err()
		}
	})
	if err != nil {
		return err
	}
	e.pending, e.spent = nil, e.spent+got[0].Elapsed
	switch found := comparisonIn(got[0]); {
	case found.Witness != nil:
		if e.closed[p.tool] = true; e.Suspect.Settles {
			p.tool.witness = &p.probe
		}
	case found.Noise:
		e.noisy[probeSort{p.tool, p.probe.Success}] = true
	case found.Unanswered:
		e.closed[p.tool] = true
		e.unanswered++
	case found.Unlisted:
		e.closed[p.tool] = len(p.calls) == 1
	}
	return nil
}

// comparisonIn reads an observation of roleCompared.
func comparisonIn(o core.Observation) (found comparison) {
	if len(o.Reply) > 0 && json.Unmarshal(o.Reply, &found) != nil {
		return comparison{}
	}
	return found
}

// partial reports whether the tool's search ended at a witness.
func (t *tool) partial() bool { return t.witness != nil }

// isWitness reports whether the tool's search ended at this probe.
func (t *tool) isWitness(p bank.Probe) bool {
	return t.partial() && requestKey(p.Calls) == requestKey(t.witness.Calls)
}
