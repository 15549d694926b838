package forest

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// isolationSample is the number of rows that one isolation tree sees at most.
const isolationSample = 256

// Isolation scores how unlike its training rows a row is (Liu, Ting and Zhou,
// 2008). It is safe for concurrent use.
type Isolation struct {
	// The one share of a leaf is the length of the path that ends in it.
	trees []tree
	// meanPathLength is the mean length of a path in a random tree.
	meanPathLength float64
}

// TrainIsolation fits an isolation forest to at least one row.
func TrainIsolation(x [][]float32, c Config) *Isolation {
	size := min(len(x), isolationSample)
	f := &Isolation{trees: make([]tree, c.trees()), meanPathLength: max(pathLength(size), 1)}
	grow := func(i int) {
		random := c.random(i)
		rows := make([][]float32, size)
		for j, row := range random.Perm(len(x))[:size] {
			rows[j] = x[row]
		}
		g := isolationGrower{random: random, maxDepth: bits.Len(uint(size - 1)), features: random.Perm(len(x[0]))}
		g.growSubtree(rows, 0, 0)
		f.trees[i] = g.tree
	}
	inParallel(len(f.trees), func() func(int) { return grow })
	return f
}

// Anomaly returns the isolation forest's score for a row, in (0, 1]. It is near 1 for an outlier.
func (f *Isolation) Anomaly(x []float32) float64 {
	var sum float64
	for i := range f.trees {
		sum += float64(f.trees[i].leaf(x)[0].share)
	}
	return math.Exp2(-sum / float64(len(f.trees)) / f.meanPathLength)
}

// isolationGrower grows one isolation tree.
type isolationGrower struct {
	random   *rand.Rand
	maxDepth int
	// features lists those known to be constant in the node first.
	features []int
	tree     tree
}

// growSubtree splits rows at a random value of a random feature, or adds a leaf if they cannot be
// split. features[:constant] are known not to vary in rows.
func (g *isolationGrower) growSubtree(rows [][]float32, depth, constant int) {
	for ; depth < g.maxDepth && len(rows) > 1 && constant < len(g.features); constant++ {
		drawn := constant + g.random.IntN(len(g.features)-constant)
		feature := g.features[drawn]
		low, high := rows[0][feature], rows[0][feature]
		for _, row := range rows {
			low, high = min(low, row[feature]), max(high, row[feature])
		}
		if low < high {
			threshold := min(low+g.random.Float32()*(high-low), math.Nextafter32(high, low))
			g.splitRows(rows, node{feature: int32(feature), threshold: threshold}, depth, constant)
			return
		}
		g.features[drawn], g.features[constant] = g.features[constant], feature
	}
	g.tree.nodes = append(g.tree.nodes, node{feature: -1, next: int32(len(g.tree.shares))})
	g.tree.shares = append(g.tree.shares, share{share: float32(float64(depth) + pathLength(len(rows)))})
}

// splitRows adds the node by, and grows a subtree for the rows on each side of it.
func (g *isolationGrower) splitRows(rows [][]float32, by node, depth, constant int) {
	left := 0
	for i, row := range rows {
		if row[by.feature] <= by.threshold {
			rows[i], rows[left] = rows[left], row
			left++
		}
	}
	at := len(g.tree.nodes)
	g.tree.nodes = append(g.tree.nodes, by)
	g.growSubtree(rows[:left], depth+1, constant)
	g.tree.nodes[at].next = int32(len(g.tree.nodes))
	g.growSubtree(rows[left:], depth+1, constant)
}

// pathLength is the mean depth at which a search of a random binary tree of n rows fails.
func pathLength(n int) float64 {
	const euler = 0.5772156649015329
	if n <= 2 {
		return float64(max(n-1, 0))
	}
	return 2*(math.Log(float64(n-1))+euler) - 2*float64(n-1)/float64(n)
}
