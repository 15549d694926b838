package bank

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// setUpTrials is how often two tools are tried together before they are
	// taken to be unrelated; twice that if the first seems to store.
	setUpTrials = 3
	// provenPrior favours the set-ups that were seen to matter.
	provenPrior = 3
)

// stateUse is what has been seen of how a tool reads and changes the server's state.
type stateUse struct {
	// singleReplyLengths holds the lengths of its replies to single calls, until there are variedReplies of them.
	// needsNoSetUp says that the survey found that many.
	singleReplyLengths map[int]bool
	needsNoSetUp       bool
	// writesFiles says that it changed a file, in the workspace or elsewhere, and
	// storesState that its arguments showed up there or changed another tool's reply.
	writesFiles, storesState bool
	// changesGivenPath says that it changed a path that it was given, and worksOnSeedFiles
	// that it succeeded alone on a seeded one.
	changesGivenPath, worksOnSeedFiles bool
	// idLabels are the words that introduce an id in its replies.
	idLabels []string
	// singleCalls and repeats count the played probes that call it once, and twice.
	singleCalls, repeats int
	setUps               []setUp
	// readers are the tools whose replies showed what it did.
	readers []*toolSearch
}

// recordSingleCall learns from a call that succeeded with no set-up.
func (t *toolSearch) recordSingleCall(answer *playResult, arguments []leaf, withoutEchoes string) {
	if len(t.singleReplyLengths) < variedReplies {
		if answer.outcomes[0].blocks == "" {
			t.singleReplyLengths[len(withoutEchoes)] = true
		} else {
			t.singleReplyLengths[answer.size] = true
		}
	}
	t.changesGivenPath = t.changesGivenPath || answer.changesPathIn(arguments)
	t.worksOnSeedFiles = t.worksOnSeedFiles || slices.ContainsFunc(arguments, t.search.files.isSeeded)
	t.writesFiles = t.writesFiles || len(answer.changedFiles()) > 0
	t.storesState = t.storesState || answer.storedArgument(arguments)
}

// hasHiddenState reports whether the tool stores state without writing files, so that only a later reply can show it.
func (t *toolSearch) hasHiddenState() bool { return t.storesState && !t.writesFiles }

// findSetUps finds, for each tool, the other tools whose calls prepare state that it works on. Later rounds find longer
// chains of them.
func (s *serverSearch) findSetUps(tools []*toolSearch, related *relatedTools) {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t *toolSearch) bool { return t.readOnly && t.needsNoSetUp })
	slices.SortStableFunc(tools, func(a, b *toolSearch) int { return cmp.Compare(b.setUpScore(), a.setUpScore()) })
	tested := map[[2]*toolSearch]bool{}
	for round := range maxSetUp {
		for _, t := range tools {
			// A tool that already works gets a second round, and no third.
			if round == maxSetUp-1 && len(t.ordinarySuccesses) > 0 {
				continue
			}
			for _, w := range related.nearest(t, related.writers, t.setUpWeight) {
				if pair := [2]*toolSearch{w, t}; !tested[pair] && t.dependsOn(w) {
					w.storesState, w.readers = true, append(w.readers, t)
					t.addSetUp(w, provenPrior)
				}
				tested[[2]*toolSearch{w, t}] = true
			}
			for i := 0; i < 2*setUpTrials && len(t.setUps) > 0 && len(t.ordinarySuccesses) < setUpTrials; i++ {
				t.tryEpisode()
			}
		}
	}
	for _, t := range tools {
		if t.mayNeedUnprovenSetUps() {
			weight := func(w *toolSearch) float64 { return t.setUpWeight(w) * float64(oneIf(w.storesState)) }
			for _, w := range related.nearest(t, related.writers, weight) {
				t.addSetUp(w, 1)
			}
		}
	}
}

// mayNeedUnprovenSetUps reports whether to try set-ups that were not seen to change the tool's reply. An effect may
// show in no reply, as with a delete, or only after two set-ups.
func (t *toolSearch) mayNeedUnprovenSetUps() bool {
	acts := !t.readOnly && !t.needsNoSetUp &&
		(len(t.schema.names) > 0 || t.writesFiles || t.nameWords.hasAny(deleteWords))
	return !t.isAPIWrapper() && (len(t.setUps) > 0 || len(t.ordinarySuccesses) == 0 || acts)
}

// setUp is a tool to call before another, with how often that has worked.
type setUp struct {
	by *toolSearch
	*valueSource
}

func (t *toolSearch) addSetUp(w *toolSearch, prior float64) {
	if !slices.ContainsFunc(t.setUps, func(s setUp) bool { return s.by == w }) {
		t.setUps = append(t.setUps, setUp{w, &valueSource{prior: prior}})
	}
}

func (t *toolSearch) chooseSetUp() setUp {
	return t.setUps[pickWeighted(t.rng, len(t.setUps), func(i int) float64 { return t.setUps[i].weight() })]
}

// setUpWeight returns how promising a call of w is for preparing the state that t works on. It is zero if w never
// succeeded, or only makes files that t does not need. The stand-in network keeps no state, so most pairs with an API
// wrapper get zero too.
func (t *toolSearch) setUpWeight(w *toolSearch) float64 {
	if len(w.ordinarySuccesses) == 0 || t.worksOnSeedFiles && w.changesGivenPath ||
		t.isAPIWrapper() && !w.storesState || w.isAPIWrapper() && t.working > 0 {
		return 0
	}
	return w.setUpScore()
}

// dependsOn reports whether a call of w was seen to change what t replies.
func (t *toolSearch) dependsOn(w *toolSearch) bool {
	trials := setUpTrials << oneIf(w.storesState || w.nameWords.hasAny(createWords))
	if t.isAPIWrapper() || w.isAPIWrapper() {
		trials = 1
	}
	for trial := 0; trial < trials && t.calls < t.search.maxCalls/2 && !t.mustStop(); trial++ {
		calls := t.setUpCalls(w, trial%3 != 2)
		g := t.ordinaryGenerator(t.search.earlierValuesOf(calls), 0.8)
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
		if after != nil &&
			setUpChangedReply(before.outcomes[focus-1], after.outcomes[focus], leavesOf(arguments), leavesOf(stored)) {
			w.writesFiles = w.writesFiles || len(after.changedFiles()) > 0
			if p := (Probe{Calls: calls, Focus: focus, Source: fromEpisode}); t.markTried(calls) {
				t.recordResult(p, after, g.used)
			}
			return true
		}
	}
	return false
}

// setUpChangedReply reports whether a call answers differently after a set-up, in a way
// that a clock or chance would not explain.
func setUpChangedReply(before, after outcome, arguments, stored []leaf) bool {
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
		n += oneIf(strings.Trim(field, `",.`) == value)
	}
	return n
}
