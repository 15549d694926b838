package bank

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// linkTrials is how often two tools are tried together before they are
	// taken to be unrelated; twice that if the first seems to store.
	linkTrials = 3
	// provenPrior favours the set-ups that were seen to matter.
	provenPrior = 3
)

// links is what has been seen of a tool's part in the server's state.
type links struct {
	// loneReplies holds the lengths of its replies to lone calls, until there
	// are variedReplies of them. selfSufficient says that the survey found so many.
	loneReplies    map[int]bool
	selfSufficient bool
	// writesFiles says that it changed a file, in the workspace or elsewhere, and
	// stores that its arguments showed up there or changed another tool's reply.
	writesFiles, stores bool
	// takesFiles says that it changed a path that it was given, and usesSeed
	// that it succeeded alone on a seeded one.
	takesFiles, usesSeed bool
	// idLabels are the words that introduce an id in its replies.
	idLabels []string
	// loneTries and repeats count the candidates that call it once, and twice.
	loneTries, repeats int
	setUps             []setUp
	// readers are the tools whose replies showed what it did.
	readers []*tool
}

func (t *tool) observeAlone(answer *played, arguments []leaf, bare string) {
	if len(t.loneReplies) < variedReplies {
		if answer.outcomes[0].blocks == "" {
			t.loneReplies[len(bare)] = true
		} else {
			t.loneReplies[answer.size] = true
		}
	}
	t.takesFiles = t.takesFiles || answer.changesPathIn(arguments)
	t.usesSeed = t.usesSeed || slices.ContainsFunc(arguments, t.search.files.holds)
	t.writesFiles = t.writesFiles || len(answer.writes()) > 0
	t.stores = t.stores || answer.stores(arguments)
}

// hidden reports whether the tool makes state that only a reply can show.
func (t *tool) hidden() bool { return t.stores && !t.writesFiles }

// link finds each tool's set-ups. Each further round tries the tools that only
// worked once they had a set-up of their own.
func (s *search) link(tools []*tool, kin *kinship) {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return t.readOnly && t.selfSufficient })
	slices.SortStableFunc(tools, func(a, b *tool) int { return cmp.Compare(b.promise(), a.promise()) })
	tested := map[[2]*tool]bool{}
	for round := range maxSetUp {
		for _, t := range tools {
			// A tool that already works gets a second round, and no third.
			if round == maxSetUp-1 && len(t.plain) > 0 {
				continue
			}
			for _, w := range kin.nearest(t, kin.writers, t.meritOf) {
				if pair := [2]*tool{w, t}; !tested[pair] && t.dependsOn(w) {
					w.stores, w.readers = true, append(w.readers, t)
					t.addSetUp(w, provenPrior)
				}
				tested[[2]*tool{w, t}] = true
			}
			for i := 0; i < 2*linkTrials && len(t.setUps) > 0 && len(t.plain) < linkTrials; i++ {
				t.tryEpisode()
			}
		}
	}
	for _, t := range tools {
		if t.mayNeedUnprovenSetUps() {
			for _, w := range kin.nearest(t, kin.writers, func(w *tool) float64 { return t.meritOf(w) * float64(count(w.stores)) }) {
				t.addSetUp(w, 1)
			}
		}
	}
}

// mayNeedUnprovenSetUps is true where an effect may show in no reply, as with a
// delete, or only after two set-ups.
func (t *tool) mayNeedUnprovenSetUps() bool {
	acts := !t.readOnly && !t.selfSufficient && (len(t.schema.names) > 0 || t.writesFiles || t.nameWords.hasAny(unmakingWords))
	return !t.wraps() && (len(t.setUps) > 0 || len(t.plain) == 0 || acts)
}

// setUp is a tool to call before another, with how often that has worked.
type setUp struct {
	by *tool
	*source
}

func (t *tool) addSetUp(w *tool, prior float64) {
	if !slices.ContainsFunc(t.setUps, func(s setUp) bool { return s.by == w }) {
		t.setUps = append(t.setUps, setUp{w, &source{prior: prior}})
	}
}

func (t *tool) chooseSetUp() setUp {
	return t.setUps[pickWeighted(t.rng, len(t.setUps), func(i int) float64 { return t.setUps[i].weight() })]
}

// meritOf weighs w as a set-up for t. A tool that works on the seeded files
// needs no other tool to make files for it. The stand-in keeps no state, so a
// wrapper is tried only after a tool that is known to store, and only before a
// tool that does not work alone.
func (t *tool) meritOf(w *tool) float64 {
	if len(w.plain) == 0 || t.usesSeed && w.takesFiles || t.wraps() && !w.stores || w.wraps() && t.working > 0 {
		return 0
	}
	return w.promise()
}

// dependsOn reports whether a call of w was seen to change what t replies.
func (t *tool) dependsOn(w *tool) bool {
	trials := linkTrials << count(w.stores || w.nameWords.hasAny(makingWords))
	if t.wraps() || w.wraps() {
		trials = 1
	}
	for trial := 0; trial < trials && t.calls < t.search.maxCalls/2 && !t.spent(); trial++ {
		calls := t.setUpBy(w, trial%3 != 2)
		g := t.tidyGenerator(t.search.castOf(calls), 0.8)
		arguments, ok := g.arguments()
		if !ok {
			return false
		}
		// What w's own set-up does is not w's doing.
		focus, call := len(calls), t.call(arguments)
		before := t.play(append(slices.Clone(calls[:focus-1]), call))
		if before == nil {
			continue
		}
		calls = append(calls, call)
		after := t.play(calls)
		stored, _ := decode(calls[focus-1].Arguments)
		if after != nil && reveals(before.outcomes[focus-1], after.outcomes[focus], leavesOf(arguments), leavesOf(stored)) {
			w.writesFiles = w.writesFiles || len(after.writes()) > 0
			if p := (Probe{Calls: calls, Focus: focus, Source: fromEpisode}); t.isNew(calls) {
				t.learn(p, after, g.used)
			}
			return true
		}
	}
	return false
}

// reveals reports whether a call answers differently after a set-up, in a way
// that a clock or chance would not explain.
func reveals(before, after outcome, arguments, stored []leaf) bool {
	if !after.success || !before.success {
		return after.success
	}
	if before.data != nil && shapeOf(before.data, 4) != shapeOf(after.data, 4) {
		return true
	}
	was, is := before.withoutEcho(arguments), after.withoutEcho(arguments)
	return slices.ContainsFunc(stored, func(l leaf) bool {
		return occurrences(is, l) > occurrences(was, l)
	})
}

// occurrences counts a value in text; a short one only where it stands alone.
func occurrences(text string, l leaf) (n int) {
	value := fmt.Sprint(l.value)
	if len(value) >= 3 {
		return strings.Count(text, value)
	}
	for field := range strings.FieldsSeq(text) {
		n += count(strings.Trim(field, `",.`) == value)
	}
	return n
}
