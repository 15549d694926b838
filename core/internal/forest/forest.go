// Package forest trains random forests and isolation forests. Training uses
// all cores, and its result depends on the data and the seed alone.
package forest

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
)

// DefaultTrees is the size of a forest unless Config says otherwise.
const DefaultTrees = 300

// Config says how to grow a forest.
type Config struct {
	// Trees is DefaultTrees when zero.
	Trees int
	Seed  uint64
}

// trees returns the number of trees to grow.
func (c Config) trees() int { return cmp.Or(c.Trees, DefaultTrees) }

// random gives each tree its own stream, whichever core grows it.
func (c Config) random(tree int) *rand.Rand {
	const golden = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG(c.Seed, uint64(tree+1)*golden))
}

// Forest is a random forest classifier. Each tree is grown in full on a bootstrap sample, tries
// √features at a split, splits by Gini impurity and weighs all classes alike. It is safe for
// concurrent use.
type Forest struct {
	trees   []tree
	classes int
	rows    [][]float32
}

// Train fits a forest to rows x with labels y in [0, classes). There must be
// at least one row, all of one length and finite. The forest keeps x.
func Train(x [][]float32, y []int, classes int, c Config) *Forest {
	data := newTable(x, y, classes)
	f := &Forest{trees: make([]tree, c.trees()), classes: classes, rows: x}
	inParallel(len(f.trees), func() func(int) {
		g := newGrower(data)
		return func(i int) { f.trees[i] = g.grow(c.random(i)) }
	})
	return f
}

// Posterior returns the probability of each class for one row.
func (f *Forest) Posterior(x []float32) []float64 {
	return f.Posteriors([][]float32{x})[0]
}

// Posteriors is Posterior for many rows, and much faster than one by one.
func (f *Forest) Posteriors(x [][]float32) [][]float64 {
	return f.averageTrees(x, func(*tree, int) bool { return true })
}

// OutOfBag returns each training row's posterior among the trees that did not
// see it. A row that every tree saw gets the uniform posterior.
func (f *Forest) OutOfBag() [][]float64 {
	return f.averageTrees(f.rows, func(t *tree, row int) bool { return !t.trainedOn(row) })
}

// blockRows is how many rows pass through one tree together, while it is in the cache.
const blockRows = 512

// averageTrees returns each row's class probabilities, averaged over the trees for which counts is
// true. It adds the trees in order, so that rounding does not depend on the number of cores.
func (f *Forest) averageTrees(x [][]float32, counts func(t *tree, row int) bool) [][]float64 {
	out := make([][]float64, len(x))
	cells := make([]float64, len(x)*f.classes)
	for row := range out {
		out[row] = cells[row*f.classes:][:f.classes:f.classes]
	}
	block := func(b int) {
		start, end := b*blockRows, min((b+1)*blockRows, len(x))
		for i := range f.trees {
			t := &f.trees[i]
			for row := start; row < end; row++ {
				if counts(t, row) {
					for _, s := range t.leaf(x[row]) {
						out[row][s.class] += float64(s.share)
					}
				}
			}
		}
		for _, posterior := range out[start:end] {
			normalise(posterior)
		}
	}
	inParallel((len(x)+blockRows-1)/blockRows, func() func(int) { return block })
	return out
}

// normalise scales p to sum to one, or makes it uniform if it is all zeros.
func normalise(p []float64) {
	var sum float64
	for _, v := range p {
		sum += v
	}
	for i := range p {
		if sum == 0 {
			p[i] = 1 / float64(len(p))
		} else {
			p[i] /= sum
		}
	}
}

// inParallel does jobs 0 to n-1, making one worker for each core.
func inParallel(n int, newWorker func() func(job int)) {
	if n == 1 {
		newWorker()(0)
		return
	}
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			work := newWorker()
			for job := int(next.Add(1)) - 1; job < n; job = int(next.Add(1)) - 1 {
				work(job)
			}
		})
	}
	wg.Wait()
}
