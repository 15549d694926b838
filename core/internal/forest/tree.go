package forest

import (
	"math"
	"math/rand/v2"
	"slices"
)

// tree is stored in preorder: a node's left child follows it.
type tree struct {
	nodes  []node
	shares []share
	bag    []uint64 // one bit for each training row
}

// node is a split, or when feature is negative a leaf that owns -feature
// shares starting at next.
type node struct {
	feature   int32
	threshold float32
	next      int32 // the right child
}

// share is one class's part of the weight in a leaf.
type share struct {
	class int32
	share float32
}

// trainedOn reports whether a training row was in the tree's bootstrap sample.
func (t *tree) trainedOn(row int) bool { return t.bag[row/64]>>(row%64)&1 != 0 }

// leaf returns the class shares of the leaf that a row falls in.
func (t *tree) leaf(x []float32) []share {
	for i := int32(0); ; {
		n := &t.nodes[i]
		switch {
		case n.feature < 0:
			return t.shares[n.next : n.next-n.feature]
		case x[n.feature] <= n.threshold:
			i++
		default:
			i = n.next
		}
	}
}

// sample is an item of the table with its weight in one bootstrap sample.
type sample struct {
	item, class int32
	weight      float64
}

// grower holds the scratch space of one core.
type grower struct {
	splitter
	data    *table
	random  *rand.Rand
	tries   int
	weight  []float64 // by item
	samples []sample
	// order lists the columns, those known to be constant in the node first.
	order []int32
	tree  tree
}

func newGrower(data *table) *grower {
	return &grower{
		splitter: newSplitter(len(data.label), len(data.classWeights)),
		data:     data,
		tries:    max(1, int(math.Sqrt(float64(data.width)))),
		weight:   make([]float64, len(data.label)),
		order:    make([]int32, len(data.columns)),
	}
}

// grow draws a bootstrap sample of the rows, and grows one tree on it.
func (g *grower) grow(random *rand.Rand) tree {
	g.random = random
	rows := len(g.data.itemOf)
	bag := make([]uint64, (rows+63)/64)
	clear(g.weight)
	for range rows {
		row := random.IntN(rows)
		bag[row/64] |= 1 << (row % 64)
		g.weight[g.data.itemOf[row]]++
	}
	g.samples = g.samples[:0]
	for item, n := range g.weight {
		g.position[item] = -1
		if class := g.data.label[item]; n > 0 {
			g.position[item] = int32(len(g.samples))
			g.samples = append(g.samples, sample{int32(item), class, n * g.data.classWeights[class]})
		}
	}
	for i := range g.order {
		g.order[i] = int32(i)
	}
	g.tree.nodes, g.tree.shares = g.tree.nodes[:0], g.tree.shares[:0]
	g.growSubtree(g.samples, 0)
	return tree{slices.Clone(g.tree.nodes), slices.Clone(g.tree.shares), bag}
}

// growSubtree adds the subtree for samples. The columns order[:constant] are known not to vary in
// them.
func (g *grower) growSubtree(samples []sample, constant int) {
	g.startNode(samples)
	var best split
	first := g.data.pattern[samples[0].item]
	if len(g.present) > 1 &&
		slices.ContainsFunc(samples, func(s sample) bool { return g.data.pattern[s.item] != first }) {
		best, constant = g.bestSplit(samples, constant)
	}
	if best.column == nil {
		g.tree.nodes = append(g.tree.nodes, node{feature: -int32(len(g.present)), next: int32(len(g.tree.shares))})
		for _, class := range g.present {
			g.tree.shares = append(g.tree.shares, share{class, float32(g.classWeight[class] / g.total)})
		}
		return
	}
	left := 0
	for i, s := range samples {
		if best.column.rank[s.item] <= best.low {
			other := samples[left]
			samples[i], samples[left] = other, s
			g.position[other.item], g.position[s.item] = g.start+int32(i), g.start+int32(left)
			left++
		}
	}
	at := len(g.tree.nodes)
	g.tree.nodes = append(g.tree.nodes, node{
		feature: best.column.feature, threshold: best.column.thresholdBetween(best.low, best.high),
	})
	g.growSubtree(samples[:left], constant)
	g.tree.nodes[at].next = int32(len(g.tree.nodes))
	g.growSubtree(samples[left:], constant)
}

// bestSplit tries √features drawn without replacement, and returns the best split and the new count of
// constant columns. As in scikit-learn, a constant feature uses up a try, but the search goes on until
// one can split.
func (g *grower) bestSplit(samples []sample, constant int) (split, int) {
	var best split
	knownConstant := constant + g.data.width - len(g.order)
	untried := len(g.order)
	for tried := 0; constant < untried && (tried < g.tries || best.column == nil); tried++ {
		if tried >= g.tries {
			knownConstant = 0
		}
		draw := g.random.IntN(knownConstant+untried-constant) - knownConstant
		if draw < 0 {
			knownConstant--
			continue
		}
		drawn, to := constant+draw, constant
		if g.trySplit(&best, &g.data.columns[g.order[drawn]], samples) {
			untried--
			to = untried
		} else {
			constant++
		}
		g.order[drawn], g.order[to] = g.order[to], g.order[drawn]
	}
	return best, constant
}
