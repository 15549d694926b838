package counts

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A group is evidence only while it holds at most these shares of the enrolled replies. maxRare bounds
// their number, and with it the work.
const (
	rarePrompts = 0.01
	rareOutputs = 0.04
	maxRare     = 50
)

// maxClasses bounds the classes of prompt counts that are tested one by one.
const maxClasses = 32

// pool is one stratum with both samples together, and the offset taken out.
type pool struct {
	stratum
	cells             []cell
	enrolledN, totalN int
}

// cell holds the replies of a pool that count alike. Its class is how far they lie from the pool's
// commonest cell, so that a host or a diluent tends to have one class in all strata.
type cell struct {
	class, enrolled, suspect int
	// example is the commonest of the suspect's counts, as it was reported.
	example int
}

func (c cell) size() int { return c.enrolled + c.suspect }

// poolsOf pools each stratum in which both sides reported counts. Counts of one bin share a cell.
func poolsOf(strata []stratum, offset int, bin func(int) int) []pool {
	var pools []pool
	for _, s := range strata {
		if len(s.enrolled) > 0 && len(s.suspect) > 0 {
			pools = append(pools, s.pool(offset, bin))
		}
	}
	return pools
}

func (s stratum) pool(offset int, bin func(int) int) pool {
	p := pool{stratum: s}
	cellOf := func(count int) *cell {
		class := bin(count)
		i, found := slices.BinarySearchFunc(p.cells, class, func(c cell, b int) int { return cmp.Compare(c.class, b) })
		if !found {
			p.cells = slices.Insert(p.cells, i, cell{class: class})
		}
		return &p.cells[i]
	}
	for count, n := range s.enrolled {
		cellOf(count).enrolled += n
		p.enrolledN, p.totalN = p.enrolledN+n, p.totalN+n
	}
	for count, n := range s.suspect {
		c := cellOf(count - offset)
		c.suspect, c.example, p.totalN = c.suspect+n, s.suspect.commoner(c.example, count), p.totalN+n
	}
	centre := slices.MaxFunc(p.cells, func(a, b cell) int { return cmp.Compare(a.size(), b.size()) }).class
	for i := range p.cells {
		p.cells[i].class -= centre
	}
	return p
}

// commoner returns the commoner of two counts, or the smaller if they are as common.
func (t tally) commoner(a, b int) int {
	if cmp.Or(cmp.Compare(t[a], t[b]), cmp.Compare(b, a)) > 0 {
		return a
	}
	return b
}

func (t tally) commonest() (count int) {
	for other := range t {
		count = t.commoner(count, other)
	}
	return count
}

// classSizes returns how many pooled replies each class has.
func classSizes(pools []pool) map[int]int {
	sizes := map[int]int{}
	for _, p := range pools {
		for _, c := range p.cells {
			sizes[c.class] += c.size()
		}
	}
	return sizes
}

// promptFamily tests each class of prompt counts, and the rarest classes together: another tokenizer
// differs by another amount on each probe.
func (t *Test) promptFamily(offset int) family {
	pools := poolsOf(t.prompts, offset, func(count int) int { return count })
	sizes := classSizes(pools)
	f := t.newFamily(pools, rarePrompts)
	largestFirst := func(a, b int) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) }
	for _, class := range slices.SortedFunc(maps.Keys(sizes), largestFirst)[:min(len(sizes), maxClasses)] {
		f.test(func(c int) bool { return c == class })
	}
	ascending := slices.Sorted(maps.Values(sizes))
	for i := 1; i < len(ascending)-1; i++ {
		if ascending[i] < ascending[i+1] {
			f.test(func(c int) bool { return sizes[c] <= ascending[i] })
		}
	}
	return f
}

// outputFamily tests each class of output counts, the longest together and the shortest together.
func (t *Test) outputFamily(strata []stratum, offset int) family {
	pools := poolsOf(strata, offset, halfOctave)
	classes := slices.Sorted(maps.Keys(classSizes(pools)))
	f := t.newFamily(pools, rareOutputs)
	for i, class := range classes {
		f.test(func(c int) bool { return c == class })
		if i > 0 && i < len(classes)-1 {
			f.test(func(c int) bool { return c >= class })
			f.test(func(c int) bool { return c <= class })
		}
	}
	f.odd.Output = true
	return f
}

func halfOctave(count int) int { return int(math.Round(2 * math.Log2(float64(max(count, 1))))) }
