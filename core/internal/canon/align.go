package canon

import (
	"slices"
	"sort"
)

// hunk says that want[w0:w1] became got[g0:g1].
type hunk struct{ w0, w1, g0, g1 int }

// maxAlignDepth keeps align near linear on any input.
const maxAlignDepth = 6

// align finds where two sequences differ, in order. It anchors on items that
// occur once in each and that anchor accepts, as patience diff does.
func align[T comparable](want, got []T, anchor func(T) bool) []hunk {
	var hunks []hunk
	var split func(h hunk, depth int)
	split = func(h hunk, depth int) {
		for h.w0 < h.w1 && h.g0 < h.g1 && want[h.w0] == got[h.g0] {
			h.w0, h.g0 = h.w0+1, h.g0+1
		}
		for h.w0 < h.w1 && h.g0 < h.g1 && want[h.w1-1] == got[h.g1-1] {
			h.w1, h.g1 = h.w1-1, h.g1-1
		}
		if h.w0 == h.w1 && h.g0 == h.g1 {
			return
		}
		var anchors [][2]int
		if depth < maxAlignDepth && h.w1-h.w0 > 1 && h.g1-h.g0 > 1 {
			anchors = uniquePairs(want[h.w0:h.w1], got[h.g0:h.g1], anchor)
		}
		if len(anchors) == 0 {
			hunks = append(hunks, h)
			return
		}
		w, g := h.w0, h.g0
		for _, a := range longestIncreasing(anchors) {
			split(hunk{w, h.w0 + a[0], g, h.g0 + a[1]}, depth+1)
			w, g = h.w0+a[0]+1, h.g0+a[1]+1
		}
		split(hunk{w, h.w1, g, h.g1}, depth+1)
	}
	split(hunk{0, len(want), 0, len(got)}, 0)
	return hunks
}

func anyItem[T any](T) bool { return true }

// uniquePairs returns the positions of the items that each side holds once, in
// the order of want.
func uniquePairs[T comparable](want, got []T, accept func(T) bool) [][2]int {
	type seen struct{ wants, gots, at int }
	items := make(map[T]seen, len(want))
	for _, item := range want {
		items[item] = seen{wants: items[item].wants + 1}
	}
	for j, item := range got {
		if s, ok := items[item]; ok {
			items[item] = seen{s.wants, s.gots + 1, j}
		}
	}
	var pairs [][2]int
	for i, item := range want {
		if s := items[item]; s.wants == 1 && s.gots == 1 && accept(item) {
			pairs = append(pairs, [2]int{i, s.at})
		}
	}
	return pairs
}

// longestIncreasing returns the longest run of pairs whose second positions rise.
func longestIncreasing(pairs [][2]int) [][2]int {
	var tails []int
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(tails), func(k int) bool { return pairs[tails[k]][1] > p[1] })
		if n > 0 {
			previous[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	run := make([][2]int, len(tails))
	for n, i := len(tails)-1, tails[len(tails)-1]; n >= 0; n, i = n-1, previous[i] {
		run[n] = pairs[i]
	}
	return run
}

// pairUnordered pairs the items of two lists of one length, whatever their order:
// got[partner[i]] belongs to want[i]. Equal items are paired first, then those
// that share most of the leaves that only one item of each list has, then the
// rest by position. sure reports that position was not needed.
func pairUnordered(want, got []*node) (partner []int, sure bool) {
	partner = make([]int, len(want))
	taken := make([]bool, len(got))
	byHash := make(map[uint64][]int, len(got))
	for j, g := range got {
		h := g.hash()
		byHash[h] = append(byHash[h], j)
	}
	for i, w := range want {
		partner[i] = -1
		if h := w.hash(); len(byHash[h]) > 0 {
			partner[i], byHash[h] = byHash[h][0], byHash[h][1:]
			taken[partner[i]] = true
		}
	}
	if !slices.Contains(partner, -1) {
		return partner, true
	}
	pairByLeaves(want, got, partner, taken)
	sure = true
	free := 0
	for i := range partner {
		if partner[i] < 0 {
			for taken[free] {
				free++
			}
			partner[i], taken[free], sure = free, true, false
		}
	}
	return partner, sure
}

// pairByLeaves pairs the items that have no partner yet, by the leaves that only they share.
func pairByLeaves(want, got []*node, partner []int, taken []bool) {
	features := func(items []*node) (all []uint64, owner []int) {
		for i, item := range items {
			item.leaves(0, func(path uint64, leaf *node) {
				all, owner = append(all, combineHashes(path, leaf.hash())), append(owner, i)
			})
		}
		return all, owner
	}
	wantAll, wantOwner := features(want)
	gotAll, gotOwner := features(got)
	votes := map[[2]int]int{}
	var candidates [][2]int
	for _, p := range uniquePairs(wantAll, gotAll, anyItem) {
		pair := [2]int{wantOwner[p[0]], gotOwner[p[1]]}
		if votes[pair]++; votes[pair] == 1 {
			candidates = append(candidates, pair)
		}
	}
	slices.SortStableFunc(candidates, func(a, b [2]int) int { return votes[b] - votes[a] })
	for _, c := range candidates {
		if partner[c[0]] < 0 && !taken[c[1]] {
			partner[c[0]], taken[c[1]] = c[1], true
		}
	}
}

// pair is a trusted value and its counterpart. Either may be nil.
type pair struct{ want, got *node }

// pairing says how the children of two containers may be matched.
type pairing struct {
	// anyOrder applies to lists of one length, anyKeys to members whose keys
	// the other side lacks.
	anyOrder, anyKeys bool
}

// pairs matches the children of two containers of one kind. moved reports that their contents show them to be
// reordered or under other keys, in a way that how allows.
func (how pairing) pairs(want, got *node) (all []pair, moved bool) {
	var wants, gots []*node
	all = make([]pair, 0, len(want.kids))
	shuffled := how.anyOrder && want.kind == array && len(want.kids) == len(got.kids) && len(want.kids) > 1
	for w, g := range children(want, got) {
		if !shuffled && (!how.anyKeys || want.kind != object || w != nil && g != nil) {
			all = append(all, pair{w, g})
			continue
		}
		if w != nil {
			wants = append(wants, w)
		}
		if g != nil {
			gots = append(gots, g)
		}
	}
	if len(wants) != len(gots) {
		return pairing{}.pairs(want, got)
	}
	if len(wants) == 0 {
		return all, false
	}
	partner, sure := pairUnordered(wants, gots)
	for i, j := range partner {
		all = append(all, pair{wants[i], gots[j]})
	}
	return all, !shuffled || sure && !slices.IsSorted(partner)
}
