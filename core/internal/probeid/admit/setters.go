package admit

import (
	"encoding/json"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// A setter is a tool that changes what other tools send, as one that chooses a
// default project does. Its probes get a process each, so that all other probes
// meet the server as it started.
const (
	// A setter's search, bank and held-out pass are small, since each play takes a start.
	setterSearch  = 14
	setterBank    = 8
	setterHeldOut = 16
	// maxCanaries bounds the calls that are repeated after each tool, and setterCalls all that one tool is asked.
	maxCanaries = 8
	setterCalls = 12 + 2*maxCanaries
)

// canary is a call whose requests are the same each time, until a setter changes them.
type canary struct {
	call  []core.Call
	usual *canon.Template
}

// findSetters returns the tools whose calls change the requests that other tools send, as one that sets a default
// project does.
func (sc *scout) findSetters(r *round) (setters []string) {
	if !slices.ContainsFunc(sc.tools, r.sends) {
		return nil
	}
	sc.show("finding tools that change what others send", scoutShare)
	r.server.Answer(r.Answers)
	canaries := pickEvenly(sc.findChangedCanaries(r), maxCanaries)
	for _, t := range sc.tools {
		name := t.card.Name
		changed := func(c canary) bool { return sc.changed(r, c, name) }
		if len(canaries) > 0 && sc.callOnce(r, t) && slices.ContainsFunc(canaries, changed) {
			setters = append(setters, name)
			r.server.Restart()
			for _, c := range canaries {
				sc.requests(r, c.call, name) // past the login and the caches
			}
		}
	}
	if len(setters) > max(3, len(sc.tools)/5) {
		return nil // the requests change with any call, as a counter in them would
	}
	return setters
}

// findChangedCanaries returns calls whose requests are repeatable, but differ between a fresh process and one in which
// every tool has been called.
func (sc *scout) findChangedCanaries(r *round) (moving []canary) {
	for _, t := range sc.tools {
		sc.callOnce(r, t)
	}
	var used []canary
	for _, t := range slices.DeleteFunc(slices.Clone(sc.tools), func(t *tool) bool { return !r.sends(t) }) {
		found := r.probes[t.card.Name][0].Calls
		if c, ok := sc.record(r, []core.Call{requiredOnly(t.card, found[len(found)-1])}); ok {
			used = append(used, c)
		}
	}
	// A setter among the canaries hides the change in those after it, so they are tried in both orders.
	for range 2 {
		r.server.Restart()
		used = slices.DeleteFunc(used, func(c canary) bool {
			if !sc.changed(r, c, c.call[0].Tool) {
				return false
			}
			fresh, steady := sc.record(r, c.call)
			if steady && sc.changed(r, c, c.call[0].Tool) {
				moving = append(moving, fresh)
			}
			return true
		})
		slices.Reverse(used)
	}
	if len(moving) > 0 {
		r.server.Restart()
	}
	return slices.DeleteFunc(moving, func(c canary) bool {
		sc.requests(r, c.call, c.call[0].Tool) // past the login and the caches
		return sc.changed(r, c, c.call[0].Tool)
	})
}

// record plays a call and keeps its requests for later comparison. It reports whether a second play sends the same
// ones.
func (sc *scout) record(r *round, call []core.Call) (c canary, steady bool) {
	stored, ok := sc.requests(r, call, call[0].Tool)
	sample := canon.Sample{Request: call[0].Arguments, Reply: stored, At: time.Now()}
	c = canary{call, canon.NewTemplate(sample, 0, canon.Learn([][]canon.Sample{{sample}}).Masks)}
	return c, ok && !sc.changed(r, c, call[0].Tool)
}

// sends reports whether any of the tool's probes made the server send a request in this round.
func (r *round) sends(t *tool) bool {
	return slices.ContainsFunc(r.probes[t.card.Name], func(p bank.Probe) bool { return r.senders[requestKey(p.Calls)] })
}

// pickEvenly picks up to n items from all over a list.
func pickEvenly[T any](items []T, n int) []T {
	var picked []T
	for i := range min(n, len(items)) {
		picked = append(picked, items[i*len(items)/min(n, len(items))])
	}
	return picked
}

// callOnce plays the tool's first probe of this round, and reports whether there was one and it could be played.
func (sc *scout) callOnce(r *round, t *tool) bool {
	probes := r.probes[t.card.Name]
	if len(probes) == 0 {
		return false
	}
	_, err := sc.play(r, t.card.Name, probes[0].Calls)
	return err == nil
}

// requiredOnly drops the optional arguments of a call.
func requiredOnly(card mcp.Tool, call core.Call) core.Call {
	var required []string
	_ = json.Unmarshal(mcp.Member(card.InputSchema, "required"), &required) // none, if it is no list of names
	_ = mcp.Members(call.Arguments, func(name string, _ json.RawMessage) {
		if !slices.Contains(required, name) {
			call.Arguments = mcp.With(call.Arguments, name, nil)
		}
	})
	return call
}

// requests plays a call on behalf of a tool. It returns a transcript of its requests alone, without their headers.
func (sc *scout) requests(r *round, call []core.Call, tool string) (stored []byte, ok bool) {
	stored, err := sc.play(r, tool, call)
	var sent transcript.Transcript
	for _, e := range transcript.Effects(stored) {
		if e.Headers = nil; e.Kind() == transcript.Request {
			sent.Effects = append(sent.Effects, e)
		}
	}
	return sent.Encode(), err == nil
}

// changed replays a canary, and reports whether its requests differ from those recorded.
func (sc *scout) changed(r *round, c canary, tool string) bool {
	stored, ok := sc.requests(r, c.call, tool)
	return ok && !c.usual.Match(stored, time.Now())
}

// markSetters marks the named tools as needing a fresh process for each play, along with any tool that a user's probe
// calls together with them.
func (s *script) markSetters(names []string) {
	for _, p := range s.bankConfig().User {
		if slices.ContainsFunc(p.Calls, func(c core.Call) bool { return slices.Contains(names, c.Tool) }) {
			for _, c := range p.Calls {
				names = append(names, c.Tool)
			}
		}
	}
	for _, t := range s.tools {
		if t.setter = slices.Contains(names, t.card.Name); t.setter {
			t.heldOut, t.costly = setterHeldOut, true
			t.searchCalls = min(t.searchCalls, setterSearch+len(s.Probes)+len(s.Carried))
		}
	}
}

// splitSearch splits a search in two, so that no other tool's probe calls a setter.
func (s *script) splitSearch(cfg bank.Config) []bank.Config {
	var parts []bank.Config
	for _, setters := range []bool{false, true} {
		other := func(name string) bool { return s.byName[name].setter != setters }
		part := cfg
		part.Tools = slices.DeleteFunc(slices.Clone(cfg.Tools), func(t mcp.Tool) bool { return other(t.Name) })
		part.Only = slices.DeleteFunc(slices.Clone(cfg.Only), other)
		part.User = slices.DeleteFunc(slices.Clone(cfg.User), func(p bank.Probe) bool { return other(p.Calls[0].Tool) })
		if setters {
			part.Size = min(cfg.Size, setterBank)
		}
		if len(part.Only) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}
