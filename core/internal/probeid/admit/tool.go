package admit

import (
	"bytes"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/transcript"
)

// tool is what the script knows of one tool so far.
type tool struct {
	card mcp.Tool
	// callable means that it may be called, if only to set up another's probe.
	// probed means that the plan gave it a bank, whatever became of that.
	callable, probed bool
	skipped          string
	// Of planned calls scouting may make scoutCalls, and the search searchCalls.
	// spare is what is left for repeats once every pass is provided for.
	planned, scoutCalls, searchCalls, calls, spare int
	// comparingCalls bounds the further calls that compare a suspect. witness is the probe at which that ended
	// its search, if one did.
	comparingCalls int
	witness        *bank.Probe
	// heldOut is how many calls its self distance is to be measured on.
	heldOut int
	// Its plays so far have taken time, and the next is expected to take playTime.
	plays          int
	time, playTime time.Duration
	// setter marks one that changes what other tools send.
	setter bool
	// searchTimedOut says that its search was ended by the clock.
	searchTimedOut bool
	background     *background.Set

	isolation core.Isolation
	probes    []*probe
	learned   *reference.Tool
	costly    bool

	// found holds the search's answers by request, and searched the time and
	// the bytes that they took.
	found         map[string]searchAnswer
	searched      time.Duration
	searchedBytes int
	// wasted is the time spent on calls that gave no probe, failures counts
	// them since the last answer, and trouble says what went wrong last.
	wasted   time.Duration
	failures int
	trouble  string
	// troubleKind is the kind of that last failure.
	troubleKind failure.Kind
}

type searchAnswer struct {
	reply reference.Reply
	// took is the play's time, and elapsed the same if that is noticeable.
	took, elapsed time.Duration
}

// probe is a probe of the bank while it is being learned.
type probe struct {
	reference.Probe
	focus int
	// pass is the number of the latest pass that played it.
	pass          int
	took, elapsed time.Duration
	// lastPass holds the Replies that came from the last of the passes.
	lastPass []reference.Reply
	// rechecks are the replies that followed a held-out mismatch.
	rechecks []reference.Reply
	lost     bool
	// witness marks the one at which its tool's search ended.
	witness bool
}

// skip gives up on the tool for the given reason, and discards its probes.
func (t *tool) skip(why string) {
	t.skipped, t.probes, t.learned = why, nil, nil
}

// maxFailures is how many calls in a row may go unanswered before a tool is given up.
const maxFailures = 8

// noteAnswer keeps count of a tool's failures, and reports whether o is an answer.
func (t *tool) noteAnswer(o core.Observation) bool {
	if o.Failure == "" {
		t.failures = 0
		return true
	}
	t.failures, t.wasted, t.trouble = t.failures+1, t.wasted+o.Elapsed, o.Failure
	t.troubleKind = failureKind(o)
	return false
}

// learn learns the tool's masks from the probes that are left, or skips the tool if there are none.
func (t *tool) learn() {
	t.probes = slices.DeleteFunc(t.probes, func(p *probe) bool { return p.lost || len(p.Replies) == 0 })
	if len(t.probes) == 0 {
		t.skip("no probe was answered alike twice")
		return
	}
	probes := make([]reference.Probe, len(t.probes))
	for i, p := range t.probes {
		p.correctSuccess()
		probes[i] = p.Probe
	}
	t.learned = reference.NewTool(t.card.Name, probes, t.background)
}

// describe summarises the tool's admission so far, for a snapshot.
func (t *tool) describe() core.AdmittedTool {
	d := core.AdmittedTool{Tool: t.card.Name, Skipped: t.skipped, Probes: len(t.probes)}
	if t.learned != nil {
		d = t.learned.Describe()
	} else {
		for _, p := range t.probes {
			if p.Success && !p.Invalid {
				d.Successes++
			}
		}
	}
	d.ReadOnly, d.PlannedCalls, d.Isolation = t.card.ReadOnly, t.planned+t.comparingCalls, t.isolation
	return d
}

// correctSuccess flips Success if most of the probe's replies ended differently from the one that the search saw.
func (p *probe) correctSuccess() {
	others, failed := 0, false
	for i, r := range p.Replies {
		if i == 0 || !bytes.Equal(r.Transcript, p.Replies[i-1].Transcript) {
			failed = transcript.Parse(r.Transcript).Failed(p.focus)
		}
		if failed == p.Success {
			others++
		}
	}
	if 2*others > len(p.Replies) {
		p.Success = !p.Success
	}
}

// active returns the tools that are being probed.
func (s *script) active() []*tool {
	return slices.DeleteFunc(slices.Clone(s.tools), func(t *tool) bool { return t.skipped != "" })
}

// describe summarises each tool's admission so far, for a snapshot.
func describe(tools []*tool) []core.AdmittedTool {
	all := make([]core.AdmittedTool, len(tools))
	for i, t := range tools {
		all[i] = t.describe()
	}
	return all
}
