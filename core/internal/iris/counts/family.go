package counts

import "math"

// smallest stands for any chance that is smaller.
const smallest = 1e-300

// family is the tests of several groups of one count, at one offset.
type family struct {
	pools         []pool
	logFactorials logFactorials
	// rare is the most enrolled replies that a group may hold and still be evidence.
	rare int
	// tails holds, for each group, the chance that it has at most 0, 1, … rare enrolled replies.
	tails [][]float64
	// p is the smallest such chance that came about, in the group odd. It is infinite if no group is rare.
	p   float64
	odd Group
}

func (t *Test) newFamily(pools []pool, rareShare float64) family {
	enrolled := 0
	for _, p := range pools {
		enrolled += p.enrolledN
		t.logFactorials.extend(p.totalN)
	}
	rare := min(int(rareShare*float64(enrolled)), maxRare)
	return family{pools: pools, logFactorials: t.logFactorials, rare: rare, p: math.Inf(1)}
}

// test adds the group of the classes for which has is true.
func (f *family) test(has func(class int) bool) {
	var g Group
	var example cell
	var examplePool stratum
	chances := make([]float64, f.rare+1)
	chances[0] = 1
	for _, p := range f.pools {
		size := 0
		for _, c := range p.cells {
			if !has(c.class) {
				continue
			}
			size, g.Enrolled, g.Suspect = size+c.size(), g.Enrolled+c.enrolled, g.Suspect+c.suspect
			if c.suspect > example.suspect {
				example, examplePool = c, p.stratum
			}
		}
		g.OfEnrolled, g.OfSuspect = g.OfEnrolled+p.enrolledN, g.OfSuspect+p.totalN-p.enrolledN
		if size > 0 {
			f.convolve(chances, p, size)
		}
	}
	for i := 1; i < len(chances); i++ {
		chances[i] += chances[i-1]
	}
	f.tails = append(f.tails, chances)
	if g.Suspect > 0 && g.Enrolled <= f.rare && chances[g.Enrolled] < f.p {
		g.Example, g.Usual = example.example, examplePool.enrolled.commonest()
		f.p, f.odd = chances[g.Enrolled], g
	}
}

// convolve updates the chances of each number of enrolled replies, for a group that gains size replies
// drawn at random from p.
func (f *family) convolve(chances []float64, p pool, size int) {
	var drawn [maxRare + 1]float64
	most, suspectN, l := min(f.rare, size, p.enrolledN), p.totalN-p.enrolledN, f.logFactorials
	for k := max(0, size-suspectN); k <= most; k++ {
		drawn[k] = math.Exp(l.choose(p.enrolledN, k) + l.choose(suspectN, size-k) - l.choose(p.totalN, size))
	}
	for total := f.rare; total >= 0; total-- {
		sum := 0.0
		for k := range min(total, most) + 1 {
			sum += drawn[k] * chances[total-k]
		}
		chances[total] = sum
	}
}

// chance bounds the chance that an honest suspect gives some group a p-value of at most level.
func (f *family) chance(level float64) float64 {
	// A level that was divided and multiplied again must still reach its own group.
	const rounding = 1 + 1e-9
	sum := 0.0
	for _, tail := range f.tails {
		reached := 0.0
		for _, p := range tail {
			if p <= level*rounding {
				reached = p
			}
		}
		sum += reached
	}
	return sum
}

// logFactorials holds log n! at index n.
type logFactorials []float64

func (l *logFactorials) extend(n int) {
	for len(*l) <= n {
		value, _ := math.Lgamma(float64(len(*l) + 1))
		*l = append(*l, value)
	}
}

// choose is the logarithm of the binomial coefficient.
func (l logFactorials) choose(n, k int) float64 { return l[n] - l[k] - l[n-k] }
