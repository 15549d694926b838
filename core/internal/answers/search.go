package answers

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// MaxPlays is the most plays that the search spends on one tool.
const MaxPlays = 60

// How the plays are shared out.
const (
	repairPlays      = 36 // to let the first probe succeed
	otherRepairPlays = 8  // to let another probe succeed
	enrichPlays      = 5  // to show more after a success
	maxProbes        = 3
	maxEarlier       = 2
)

// Play makes the calls while the stand-in gives the answers of with. An error ends the search of the tool.
type Play func(calls []core.Call, with Set) (transcript.Transcript, error)

// Searcher looks for answers that let tools succeed. It keeps what it learns from tool to tool.
// It is for one goroutine at a time.
type Searcher struct {
	set         Set
	codeFolders []string
	// code is read when the first tool is searched.
	code    *codeIndex
	learned map[string]kind
	// solved holds the answers that took a search to find, the latest first.
	solved draft
}

// NewSearcher starts from the given answers. codeFolders hold the server's own code, and may name files.
func NewSearcher(start Set, codeFolders []string) *Searcher {
	return &Searcher{set: start, codeFolders: codeFolders, learned: map[string]kind{}}
}

// Set returns the answers found so far. Later searches do not change it.
func (s *Searcher) Set() Set { return s.set }

// toolSearch is the search for one tool's answers.
type toolSearch struct {
	guesser
	set    Set
	solved draft
	card   mcp.Tool
	probe  []core.Call
	play   Play
	// offered holds the routes for which knownShapeEdits has been called.
	offered map[Route]bool
	// plays counts up to limit, which each stage sets. stopped is set by a play's error.
	plays, limit int
	stopped      bool
}

// Tool searches for made-up API answers that let one tool succeed, and adds them to the set. probes are calls that made
// it send a request, best first. If the tool never succeeds, it keeps the answers with which it sent the most requests.
func (s *Searcher) Tool(card mcp.Tool, probes [][]core.Call, play Play) {
	if len(probes) == 0 {
		return
	}
	if s.code == nil {
		s.code = indexCode(s.codeFolders)
	}
	search := &toolSearch{
		guesser: newGuesser(s.code, s.learned, card.Name), set: s.set, solved: s.solved, card: card, play: play,
		offered: map[Route]bool{},
	}
	best, repaired := search.run(probes[:min(len(probes), maxProbes)])
	if len(best) > 0 {
		s.set = s.set.with(card.Name, best.rules())
	}
	if repaired {
		s.solved = slices.Concat(best, s.solved)
	}
}

// run returns the best answers, and whether they turned a failure into a success.
// Each probe starts from the answers of those before it, and must not spoil their success.
func (s *toolSearch) run(probes [][]core.Call) (best draft, repaired bool) {
	var succeeded []core.Call
	for i, probe := range probes {
		probe = onFirstPage(probe)
		s.probe = probe
		s.allowPlays(1)
		first := s.try(best)
		if len(first.asked) == 0 || first.succeeded && succeeded != nil && len(first.draft) == len(best) {
			continue
		}
		if s.allowPlays(repairPlays); i > 0 {
			s.allowPlays(otherRepairPlays)
		}
		found := s.repair(first, true)
		if !found.succeeded && (i > 0 || len(found.asked) == len(first.asked)) {
			continue
		}
		if s.allowPlays(MaxPlays); !first.succeeded {
			found = s.shrink(found)
		}
		if found.succeeded {
			s.allowPlays(enrichPlays)
			found = s.enrich(found)
		}
		if succeeded != nil && !first.succeeded {
			s.probe = succeeded
			if s.allowPlays(1); !s.try(found.draft).succeeded {
				continue
			}
		}
		best = found.draft.edited(keepGuesses)
		if found.succeeded {
			succeeded, repaired = probe, repaired || !first.succeeded
		}
	}
	return best, repaired
}

// allowPlays lets the search make so many more plays, up to MaxPlays in total.
func (s *toolSearch) allowPlays(plays int) { s.limit = min(s.plays+plays, MaxPlays) }

// attempt is an edit that waits to be tried on some answers of a trial.
type attempt struct {
	from   *trial
	change edit
	routes []int
	// unguided counts the edits on the way here that no failure suggested.
	unguided int
}

// repair edits the answers until the tool succeeds, going on from each new error. It returns the trial that got
// furthest. Edits that no error suggests are tried last, and only if unguided is set.
func (s *toolSearch) repair(first trial, unguided bool) trial {
	if first.succeeded || !first.played {
		return first
	}
	best, queue := first, s.attempts(&first, 0, unguided)
	failures, drafts := wordSet{first.signature(): true}, wordSet{first.draft.digest(): true}
	for len(queue) > 0 {
		a := queue[0]
		queue = queue[1:]
		d := a.from.draft.clone()
		for _, at := range a.routes {
			a.change(d[at].shape)
		}
		digest := d.digest()
		if drafts[digest] {
			continue
		}
		drafts[digest] = true
		t := s.try(d)
		switch {
		case t.succeeded:
			return t
		case !t.played:
			return best
		case failures[t.signature()] || len(t.asked) == 0:
			continue
		case len(t.asked) > len(best.asked):
			best, a.unguided = t, 0
		}
		if len(t.asked) < len(a.from.asked) && len(t.draft) == len(a.from.draft) { // most likely a step back
			a.unguided++
		}
		failures[t.signature()] = true
		queue = append(s.attempts(&t, a.unguided, unguided), queue...)
		slices.SortStableFunc(queue, func(a, b attempt) int {
			return cmp.Or(len(b.from.draft)-len(a.from.draft), a.unguided-b.unguided)
		})
	}
	return best
}

// attempts lists the edits to try after a failure, each with the routes to apply it to. The routes that were found last
// come first, as the likeliest cause.
func (s *toolSearch) attempts(t *trial, unguidedSoFar int, unguided bool) (all []attempt) {
	if len(t.asked) == 0 {
		return nil
	}
	last := len(t.asked) - 1
	latest := t.draft[t.asked[last]].found
	newest := slices.IndexFunc(t.asked, func(at int) bool { return t.draft[at].found == latest })
	scopes := [][]int{t.asked[newest:]}
	if last > 0 {
		scopes = append(scopes, t.asked)
		for i := last; i >= max(0, last-3); i-- {
			scopes = append(scopes, t.asked[i:i+1])
		}
	}
	add := func(edits []edit, scopes [][]int, cost int) {
		for _, change := range edits {
			for _, routes := range scopes {
				all = append(all, attempt{t, change, routes, cost})
			}
		}
	}
	if unguided {
		add(s.knownShapeEdits(t.draft[t.asked[last]]), scopes[:1], unguidedSoFar)
	}
	add(s.repairs(t.reply), scopes, unguidedSoFar)
	if unguided {
		add(echoRepairs(t.reply, argumentValues(s.probe)), scopes, unguidedSoFar)
		var earlier []*shape
		if output := shapeOfSchema(mcp.Member(s.card.Raw, "outputSchema")); output != nil {
			add([]edit{func(s *shape) { s.merge(output) }}, scopes[:1], unguidedSoFar+1)
		}
		for _, answer := range s.solved[:min(len(s.solved), maxEarlier)] {
			earlier = append(earlier, answer.shape)
		}
		add(s.fallbackRepairs(t.reply, earlier), scopes[:min(len(scopes), 2)], unguidedSoFar+1)
	}
	return all
}

// knownShapeEdits returns edits that give a route what is known to suit it: the answer that its request describes,
// and an earlier tool's answer on the same route. Each is offered once for a route.
func (s *toolSearch) knownShapeEdits(answer routeAnswer) (edits []edit) {
	if s.offered[answer.Route] {
		return nil
	}
	s.offered[answer.Route] = true
	known := []*shape{shapeOfRequest(answer.request)}
	if at := slices.IndexFunc(s.solved, func(a routeAnswer) bool { return a.Route == answer.Route }); at >= 0 {
		known = append(known, s.solved[at].shape)
	}
	for _, other := range known {
		if other != nil {
			edits = append(edits, func(s *shape) { s.merge(other) })
		}
	}
	return edits
}

const maxSignature = 16 << 10

var varying = regexp.MustCompile(markPrefix + `[\w-]+|input_value=.*|[0-9a-f-]*\d[0-9a-f-]*`)

// signature returns a key that is equal for trials that failed in the same way.
func (t trial) signature() string {
	return fmt.Sprint(len(t.asked), varying.ReplaceAllString(t.reply[:min(len(t.reply), maxSignature)], ""))
}

// digest is equal for drafts whose answers have the same JSON.
func (d draft) digest() string {
	hash := sha256.New()
	for _, answer := range d {
		hash.Write(answer.encode())
	}
	return string(hash.Sum(nil))
}
