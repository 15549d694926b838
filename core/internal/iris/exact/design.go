package exact

import (
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// Bounds on the queries that a design chooses by itself.
const (
	minQueries = 16
	maxQueries = 400
	// defaultQueries is the size when no candidate says how many are needed.
	defaultQueries = 80
)

// MostQueries is the largest number of queries that a design chooses by itself.
const MostQueries = maxQueries

const (
	// safetyErrors is the number of standard errors taken off a measured gap before power is predicted
	// from it.
	safetyErrors = 1.1
	// A candidate counts as separable from this power on. No plan states a power above maxPower.
	separablePower = 0.5
	maxPower       = 0.99
	// Where the goal is out of reach, a design stops within powerSlack of the power that maxQueries
	// would give.
	powerSlack = 0.05
)

// Goal is what a design is asked for.
type Goal struct {
	Epsilon, Alpha, Delta float64
	// Queries fixes their number, when it is not zero.
	Queries int
	Seed    uint64
	// Pilot chooses among the probes, which are otherwise asked alike. Its
	// reference answers must be others than those that are tested: probes chosen
	// for a lucky sample would refuse honest suspects.
	Pilot *Enrolment
	// Groups numbers the probes' groups from zero. Each group gets an equal share of the queries. Nil is one group.
	Groups []int
}

// Design is a plan's statistics.
type Design struct {
	// Counts gives the queries on each probe.
	Counts []int
	// Rivals has an entry for each candidate, with no name.
	Rivals []core.Rival
	// Power is that against the hardest separable candidate, or against the
	// hardest of all when none is separable.
	Power float64
	// EnrollFactor is how many times larger the enrolment should be.
	EnrollFactor                int
	PowerCurve, Decay, DecayFit []core.BudgetPoint
	// WeakParts lists the parts that hold the power below the goal.
	WeakParts []PartPower
}

// designer holds a goal and the order in which probes take queries.
type designer struct {
	*Enrolment
	Goal
	order []int
	// critical is the z that the strongest direction must pass.
	critical float64
}

// Design chooses probes and a number of queries that refuse a dilution of
// g.Epsilon with probability 1 − g.Delta, as far as the enrolment allows.
func (e *Enrolment) Design(g Goal) Design {
	directions := float64(e.models * (1 + len(e.parts)))
	d := designer{Enrolment: e, Goal: g, critical: stats.NormalAbove(g.Alpha / math.Sqrt(directions))}
	d.allocate(max(g.Queries, maxQueries))
	queries := g.Queries
	if queries == 0 {
		queries = max(d.chooseQueries(), d.strangerQueries())
	}
	design := Design{Counts: d.counts(queries), EnrollFactor: d.enrollFactor()}
	for candidate := 1; candidate < e.models; candidate++ {
		f := d.forecast(candidate, design.Counts, 1)
		design.Rivals = append(design.Rivals, core.Rival{
			Separation: f.separation, Power: f.power, Separable: f.separable,
		})
	}
	if len(design.Rivals) == 0 {
		return design
	}
	design.WeakParts = d.weakParts(design.Counts)
	counted := d.separable(design.Counts)
	if len(counted) == 0 {
		counted = d.candidates()
	}
	var hardest int
	hardest, design.Power = d.hardestCandidate(counted, design.Counts)
	for _, n := range curveQueries(queries) {
		_, power := d.hardestCandidate(counted, d.counts(n))
		design.PowerCurve = append(design.PowerCurve, core.BudgetPoint{Queries: n, Value: power})
	}
	design.Decay, design.DecayFit = d.rankErrorCurves(hardest)
	return design
}

// curveQueries lists the numbers of queries that the power curve shows, with the chosen one among
// them.
func curveQueries(chosen int) []int {
	all := append([]int{2, 4, 8, 16, 24, 40, 60, 80, 120, 160, 240, 320, maxQueries}, chosen)
	slices.Sort(all)
	return slices.Compact(all)
}

// candidates lists the indexes of all models but the reference.
func (e *Enrolment) candidates() []int {
	var all []int
	for candidate := 1; candidate < e.models; candidate++ {
		all = append(all, candidate)
	}
	return all
}

// counts returns how many of the first queries go to each probe.
func (d *designer) counts(queries int) []int {
	counts := make([]int, len(d.tables))
	for _, probe := range d.order[:queries] {
		counts[probe]++
	}
	return counts
}

// forecast is what an audit can expect against one candidate.
type forecast struct {
	separation, power float64
	separable         bool
}

// threat is a candidate that gives a share of the answers of a part, with the z that its direction must pass.
type threat struct {
	candidate       int
	part            Part
	share, critical float64
}

func (d *designer) dilutionBy(candidate int) threat {
	return threat{candidate, nil, d.Epsilon, d.critical}
}

// forecast is that against the worst that a candidate may do: dilute all requests, or take over one part.
func (d *designer) forecast(candidate int, counts []int, enrolled float64) forecast {
	f := d.forecastOf(d.dilutionBy(candidate), counts, enrolled)
	for _, part := range d.parts {
		in := d.forecastIn(part, candidate, counts, enrolled)
		f.power, f.separable = min(f.power, in.power), f.separable && in.separable
	}
	return f
}

// forecastOf predicts the permutation test's power against a threat by a normal approximation, given
// the queries on each probe. It takes the enrolment to be enrolled times its real size.
func (d *designer) forecastOf(t threat, counts []int, enrolled float64) forecast {
	var queries, gap, gapVariance, scoreVariance, nullVariance, dilutedVariance, boundVariance float64
	for probe, count := range counts {
		if count == 0 || !t.part.has(probe) {
			continue
		}
		c, n := d.contrasts[t.candidate][probe], float64(count)
		c.honest.size, c.rival.size = enrolled*c.honest.size, enrolled*c.rival.size
		m := c.honest.size
		queries += n
		gap += n * c.gap()
		gapVariance += n * n * (c.honest.variance/m + c.rival.variance/c.rival.size)
		scoreVariance += n * (c.honest.variance + c.rival.variance) / 2
		nullVariance += (n + n*n/m) * c.mixtureVariance().At(t.share*n/(n+m))
		dilutedVariance += n*c.mixtureVariance().At(t.share) + n*n*c.honest.variance/m
		boundVariance += c.residualVariance(n).At(t.share)
	}
	if gap <= 0 {
		return forecast{}
	}
	shift := t.share * (gap - safetyErrors*math.Sqrt(gapVariance))
	z := (shift - t.critical*math.Sqrt(nullVariance)) / math.Sqrt(dilutedVariance)
	f := forecast{
		separation: gap / math.Sqrt(queries*scoreVariance),
		power:      min(stats.NormalCDF(z), maxPower),
	}
	canVerify := shift > stats.NormalAbove(boundDeltaShare*d.Delta)*math.Sqrt(boundVariance) &&
		stats.UnseenShare(int(queries), boundDeltaShare*d.Delta) < t.share
	f.separable = canVerify && f.power >= separablePower
	return f
}

// separable lists the candidates that these queries can both refuse and rule out.
func (d *designer) separable(counts []int) []int {
	return slices.DeleteFunc(d.candidates(), func(c int) bool { return !d.forecast(c, counts, 1).separable })
}

// hardestCandidate returns the candidate against which the queries have the least power.
func (d *designer) hardestCandidate(candidates, counts []int) (hardest int, power float64) {
	power = math.Inf(1)
	for _, c := range candidates {
		if p := d.forecast(c, counts, 1).power; p < power {
			hardest, power = c, p
		}
	}
	return hardest, power
}

func (d *designer) targetPower() float64 { return min(1-d.Delta, maxPower) }

// chooseQueries returns the fewest queries that reach the target power against each separable
// candidate, or nearly the best power where the target is out of reach.
func (d *designer) chooseQueries() int {
	most := d.counts(maxQueries)
	reachable := d.separable(most)
	if len(reachable) == 0 {
		return defaultQueries
	}
	needed := make([]float64, d.models)
	for _, c := range reachable {
		if needed[c] = d.forecast(c, most, 1).power; needed[c] >= d.targetPower() {
			needed[c] = d.targetPower()
		} else {
			needed[c] -= powerSlack
		}
	}
	for queries := minQueries; queries < maxQueries; queries += 4 {
		counts := d.counts(queries)
		short := func(c int) bool {
			f := d.forecast(c, counts, 1)
			return !f.separable || f.power < needed[c]
		}
		if !slices.ContainsFunc(reachable, short) {
			return queries
		}
	}
	return maxQueries
}

// enrollFactor returns the growth of the enrolment that would bring the goal
// within reach for every candidate that a larger one can help.
func (d *designer) enrollFactor() int {
	const largest = 16
	counts, factor := d.counts(len(d.order)), 1.0
	for _, c := range d.candidates() {
		for f := 1.0; f <= largest; f *= 2 {
			if d.forecast(c, counts, f).power >= d.targetPower() {
				factor = max(factor, f)
				break
			}
		}
	}
	return int(factor)
}
