package forest

import "slices"

// split divides a node's samples by a column: ranks up to low go left, and ranks from high go right.
type split struct {
	column    *column
	low, high uint32
	// purity sums, over both sides, the squared class weights over the side's
	// weight. The greatest purity is the least Gini impurity.
	purity float64
}

// splitter finds the best split of one node, in time that does not depend on
// the number of classes.
type splitter struct {
	classWeight    []float64
	present        []int32
	total, squares float64
	// position, by item, is its place among the tree's samples, or -1. The
	// node's samples begin at start.
	position []int32
	start    int32

	right        []float64 // by class
	keys, sorted []uint64  // rank in the high 32 bits, position in the node in the low ones
	starts       []int32
}

func newSplitter(items, classes int) splitter {
	return splitter{
		classWeight: make([]float64, classes), right: make([]float64, classes), position: make([]int32, items),
		keys: make([]uint64, items), sorted: make([]uint64, items), starts: make([]int32, items+1),
	}
}

// startNode sums the class weights of a node's samples, before its splits are tried.
func (s *splitter) startNode(samples []sample) {
	s.start = s.position[samples[0].item]
	for _, class := range s.present {
		s.classWeight[class] = 0
	}
	s.present, s.total, s.squares = s.present[:0], 0, 0
	for _, x := range samples {
		if s.classWeight[x.class] == 0 {
			s.present = append(s.present, x.class)
		}
		s.classWeight[x.class] += x.weight
	}
	for _, class := range s.present {
		w := s.classWeight[class]
		s.total += w
		s.squares += w * w
	}
}

// trySplit replaces best if the column has a better split, and reports whether it has any. It moves
// samples to the right, highest rank first. Those of rank zero, the bulk of a sparse feature, never
// move and need no sorting.
func (s *splitter) trySplit(best *split, c *column, samples []sample) bool {
	keys := s.nonZeroKeys(c, samples)
	n := len(keys)
	if n == 0 {
		return false
	}
	top := uint32(keys[n-1] >> 32)
	bottom := uint32(0)
	if n == len(samples) {
		if bottom = uint32(keys[0] >> 32); bottom == top {
			return false
		}
	}
	var moved, rightSquares float64
	leftSquares := s.squares
	for i, high := n-1, top; high != bottom; i-- {
		x := &samples[uint32(keys[i])]
		right := s.right[x.class]
		rightSquares += x.weight * (2*right + x.weight)
		leftSquares -= x.weight * (2*(s.classWeight[x.class]-right) - x.weight)
		s.right[x.class] = right + x.weight
		moved += x.weight
		low := uint32(0)
		if i > 0 {
			low = uint32(keys[i-1] >> 32)
		}
		if low != high {
			if purity := rightSquares/moved + leftSquares/(s.total-moved); purity > best.purity {
				*best = split{c, low, high, purity}
			}
			high = low
		}
	}
	for _, class := range s.present {
		s.right[class] = 0
	}
	return true
}

// nonZeroKeys returns, in order, the keys of the samples whose rank is not zero. In a large node it is
// quicker to pick them from the column's sorted list. Both loops count without a branch, since the
// processor could not predict one.
func (s *splitter) nonZeroKeys(c *column, samples []sample) []uint64 {
	keys, n := s.keys, 0
	if len(c.nonZero) < 3*len(samples)/2 {
		position, start, size := s.position, s.start, uint64(len(samples))
		for _, key := range c.nonZero {
			at := uint64(uint32(position[uint32(key)] - start))
			keys[n] = key>>32<<32 | at
			n += int((at - size) >> 63)
		}
		return keys[:n]
	}
	rank, top := c.rank, uint32(0)
	for i := range samples {
		r := rank[samples[i].item]
		keys[n] = uint64(r)<<32 | uint64(i)
		n += int(-uint64(r) >> 63)
		top = max(top, r)
	}
	return s.sort(keys[:n], top)
}

// sort orders keys by counting, unless their ranks are too spread out for that to pay.
func (s *splitter) sort(keys []uint64, top uint32) []uint64 {
	if len(keys) < 6 || int(top) > 8*len(keys) {
		slices.Sort(keys)
		return keys
	}
	starts := s.starts[:top+1]
	clear(starts)
	for _, key := range keys {
		starts[key>>32]++
	}
	var sum int32
	for r, n := range starts {
		starts[r] = sum
		sum += n
	}
	sorted := s.sorted[:len(keys)]
	for _, key := range keys {
		sorted[starts[key>>32]] = key
		starts[key>>32]++
	}
	return sorted
}
