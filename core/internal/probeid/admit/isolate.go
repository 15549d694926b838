package admit

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/stats"
	"touchstone/core/internal/workspace"
)

const (
	// ProcessBank is the default bank of a tool whose probes need a fresh process each.
	ProcessBank = 16
	// stateTrials is how many probes are tried in fresh processes, and
	// stateAgreements how often those must repeat an answer before a tool's noise
	// is put down to what the process remembers. A coin agrees with itself half the time.
	stateTrials     = 3
	stateAgreements = 9
	// missedFallback is the chance that a fallback, taken to be no rarer than rarestFallback, passes for state.
	missedFallback = 0.01
	rarestFallback = 0.05
)

// chooseIsolation finds out why tools vary. One that remembers earlier calls is learned
// again in fresh processes, and one that is random is asked more often.
func (s *script) chooseIsolation() error {
	suspects := map[*tool][]*probe{}
	for _, t := range s.active() {
		if t.setter {
			continue
		}
		suspects[t] = t.varyingProbes()
		// Once more in the process of the last pass, now that all has happened there.
		for _, p := range pickStateTrials(suspects[t]) {
			if t.skipped == "" && t.takeSpareCalls(p) {
				if _, err := s.sample(turn{t, p}); err != nil {
					return err
				}
			}
		}
	}
	var stateful, random []*tool
	for _, t := range s.active() {
		switch remembers, err := s.keepsStateInProcess(t, pickStateTrials(suspects[t])); {
		case err != nil:
			return err
		case remembers:
			stateful = append(stateful, t)
		case t.dropPathDependent(suspects[t]) && !t.costly:
			random = append(random, t)
		}
	}
	if !s.timeForFreshProcesses(stateful) {
		random, stateful = append(random, stateful...), nil // what they remember is masked instead
	}
	if err := s.resampleRandomTools(random); err != nil {
		return err
	}
	if err := s.learnInFreshProcesses(stateful); err != nil {
		return err
	}
	for _, t := range s.active() {
		if len(suspects[t]) > 0 || len(t.learned.Erratic()) > 0 {
			t.learnWithoutErratic()
		}
	}
	return nil
}

// pickStateTrials picks stateTrials of the probes, if there are any.
func pickStateTrials(probes []*probe) []*probe {
	var picked []*probe
	for trial := 0; trial < stateTrials && len(probes) > 0; trial++ {
		picked = append(picked, probes[trial*len(probes)/stateTrials])
	}
	return picked
}

// varyingProbes returns the probes that vary within the server's own environment,
// where neither zone nor language is the cause. Those that vary within one
// process come first.
func (t *tool) varyingProbes() []*probe {
	var within, between []*probe
	for _, i := range t.learned.Varying() {
		switch p := t.probes[i]; {
		case !t.repliesAgree(p, p.lastPass):
			within = append(within, p)
		case !t.repliesAgree(p, append([]reference.Reply{p.Replies[0]}, p.lastPass...)):
			between = append(between, p)
		}
	}
	return append(within, between...)
}

// dropPathDependent drops the probes whose replies are computed from the workspace's path, such as a hash of it, since
// no mask can predict those. It reports whether any of the unsteady probes is left.
func (t *tool) dropPathDependent(unsteady []*probe) bool {
	namesWorkspace := func(p *probe) bool {
		return !p.Supplied &&
			slices.ContainsFunc(
				p.Calls,
				func(c core.Call) bool { return bytes.Contains(c.Arguments, []byte(workspace.Placeholder)) },
			)
	}
	bound := slices.DeleteFunc(
		slices.Clone(unsteady),
		func(p *probe) bool { return !namesWorkspace(p) || !t.repliesAgree(p, p.lastPass) },
	)
	// A tool that is seldom given a path takes it for mere text, in the probes
	// that happened to agree too.
	if all := slices.DeleteFunc(
		slices.Clone(t.probes),
		func(p *probe) bool { return !namesWorkspace(p) },
	); len(bound) > 0 &&
		3*len(all) < len(t.probes) {
		bound = all
	}
	if 2*len(bound) < len(t.probes) {
		for _, p := range bound {
			p.lost = true
		}
	}
	return slices.ContainsFunc(unsteady, func(p *probe) bool { return !p.lost })
}

// repliesAgree reports whether replies to a probe differ in no more than their times.
func (t *tool) repliesAgree(p *probe, replies []reference.Reply) bool {
	for i := 1; i < len(replies); i++ {
		pair := reference.Probe{Calls: p.Calls, Replies: []reference.Reply{replies[0], replies[i]}}
		if len(reference.NewTool("", []reference.Probe{pair}, t.background).Varying()) > 0 {
			return false
		}
	}
	return true
}

// keepsStateInProcess reports whether a tool remembers earlier calls: fresh processes agree with each other on the
// probes, but not with the process of the last pass. A partial tool is not tried: it is never verified, and its
// witness has already held in several processes.
func (s *script) keepsStateInProcess(t *tool, probes []*probe) (bool, error) {
	if len(probes) == 0 || t.partial() {
		return false, nil
	}
	if err := s.progress("finding out what "+t.card.Name+" remembers", s.fraction); err != nil {
		return false, err
	}
	fresh := func(p *probe) (reference.Reply, bool, error) {
		if !t.takeSpareCalls(p) {
			return reference.Reply{}, false, nil
		}
		return s.answer(turn{t, p}, core.IsolateProcess)
	}
	firsts := map[*probe]reference.Reply{}
	var shown []*probe
	for _, p := range probes {
		first, ok, err := fresh(p)
		if !ok {
			return false, err
		}
		if _, known := firsts[p]; !known && !t.repliesAgree(p, append([]reference.Reply{first}, p.lastPass...)) {
			firsts[p], shown = first, append(shown, p)
		}
	}
	// A fallback that comes at random must have had its chance to come in a fresh process too.
	agreements := stateAgreements
	for _, f := range t.learned.Fallbacks {
		agreements = max(agreements, stats.DrawsToRuleOut(max(f.Share(), rarestFallback), missedFallback))
	}
	for i := 0; i < agreements && len(shown) > 0; i++ {
		p := shown[i%len(shown)]
		again, ok, err := fresh(p)
		if !ok || !t.repliesAgree(p, []reference.Reply{firsts[p], again}) {
			return false, err
		}
	}
	return len(shown) > 0, nil
}

// learnInFreshProcesses learns tools again with a fresh process for each play.
func (s *script) learnInFreshProcesses(tools []*tool) error {
	if len(tools) == 0 {
		return nil
	}
	for _, t := range tools {
		t.isolation, t.costly = core.IsolateProcess, true
		if s.Bank > 0 {
			t.cutBank(s.Bank)
		} else {
			t.cutBank(ProcessBank)
		}
		if plays := s.freshPlays(len(tools)); callsForPasses(len(t.probes), len(t.probes), 1, t.heldOut) > plays {
			s.ranOut = true
			t.cutToPlays(plays)
		}
		for _, p := range t.probes {
			p.Replies = nil
		}
	}
	const share = 0.02
	began, end := s.elapsed, s.deadline
	for i, env := range passes {
		phase := fmt.Sprintf("learning noise in fresh processes, pass %d of %d", i+1, len(passes))
		s.deadline = began + (end-began)*time.Duration(i+1)/time.Duration(len(passes))
		if err := s.noisePass(env, phase, s.fraction, s.fraction+share, tools, 1); err != nil {
			return err
		}
	}
	return nil
}

// learnWithoutErratic learns a tool's noise without the probes that succeed or fail by turns.
func (t *tool) learnWithoutErratic() {
	if t.learn(); t.learned == nil || len(t.learned.Erratic()) == 0 {
		return
	}
	for _, i := range t.learned.Erratic() {
		t.probes[i].lost = true
	}
	t.learn()
}

const (
	// A tool is tried with pipelineRounds bursts of pipelineDepth calls at once.
	pipelineDepth  = 8
	pipelineRounds = 4
)

// tryPipelines marks the tools whose replies stay the same when calls overlap, so that a verification may send their
// probes concurrently.
func (s *script) tryPipelines() error {
	for _, t := range s.active() {
		// Overlapping writes may be acknowledged and lost, so only a sandbox risks them.
		if t.isolation != core.IsolateNone || !s.Sandbox && !s.readOnly(t) || t.partial() || s.overdue() {
			continue
		}
		if err := s.progress("trying overlapping calls", 0.99); err != nil {
			return err
		}
		pipelined := true
		for round := 0; round < pipelineRounds && pipelined; round++ {
			var err error
			if pipelined, err = s.playOverlapping(t); err != nil {
				return err
			}
		}
		t.learned.Pipelined = pipelined
	}
	return nil
}

// playOverlapping plays probes at once, and reports whether all were answered as usual.
func (s *script) playOverlapping(t *tool) (bool, error) {
	drawn, episodes := make([]int, pipelineDepth), make([][]core.Call, pipelineDepth)
	for i := range drawn {
		drawn[i] = s.random.IntN(len(t.probes))
		if episodes[i] = t.probes[drawn[i]].Calls; !t.takeSpareCalls(t.probes[drawn[i]]) {
			return false, nil
		}
	}
	got, err := s.playAll(t, episodes, core.IsolateNone)
	for i, o := range got {
		if o.Failure != "" || !t.learned.Explains(drawn[i], o.Reply, o.At) {
			return false, nil
		}
	}
	return err == nil, err
}

// readOnly reports whether every call of a tool's bank is of a read-only tool.
func (s *script) readOnly(t *tool) bool {
	return t.card.ReadOnly && !slices.ContainsFunc(t.probes, func(p *probe) bool {
		return slices.ContainsFunc(p.Calls, func(c core.Call) bool { return !s.byName[c.Tool].card.ReadOnly })
	})
}
