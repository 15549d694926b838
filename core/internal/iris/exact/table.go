// Package exact is the default method of auditing, as pure functions of counted answers.
//
// The reference is the claimed model's enrolled answers, the suspect is the endpoint under audit, and
// a candidate is another enrolled model that might stand in. An honest suspect's answers and the
// reference's come from one distribution, so swapping them changes no probability. Any score that
// treats the two samples alike therefore gives a permutation test, and a sequential test, whose
// false-alarm rate holds at every sample size. The candidates' answers only choose the scores.
package exact

import (
	"math"
	"slices"
	"strconv"
)

// reference is the claimed model's place among the models. The candidates follow it.
const reference = 0

// Smoothing adds a constant to an answer's count. For a number it also adds a share of the answers in
// the same one of about rangeCount ranges, and of those with the same last digit: among hundreds of
// possible answers few repeat, but models favour some ranges and last digits. All of it is scaled by
// the share of distinct answers, since a model that repeats itself is known well from its counts
// alone.
const (
	unseenWeight    = 0.5
	rangeWeight     = 0.2
	lastDigitWeight = 0.1
	rangeCount      = 12
)

// Probe is the enrolled answers to one probe, reduced to what is counted.
type Probe struct {
	// Answers is by model, the claimed one first. Each has two or more.
	Answers [][]string
	// Others holds the answers of models that are no candidates. They show how models answer at large, and
	// are never named or ruled out.
	Others [][]string
	// Numeric says that the answers are integers, where they parse as such.
	Numeric bool
	// Pilot holds other answers of the claimed model. They sharpen the scores, and are not tested.
	Pilot []string
}

// table counts one probe's answers, with a row for each model and the others last. A cell is a column: one distinct
// answer, or one group of numbers (a range or a last digit).
type table struct {
	cells map[string]int
	// groups gives, for an answer's cell, the cells of its range and its last digit, or nil. isGroup
	// marks those cells.
	groups  [][]int
	isGroup []bool
	// width is that of a range, and zero when the answers are not grouped.
	width float64
	// counts is by row and then by cell. Each model is a row. sizes counts a
	// row's answers, and distinct the different ones.
	counts          [][]float64
	sizes, distinct []float64
	// pilot counts the pilotSize untested answers of the claimed model, and piloted does so by cell.
	pilot     map[string]float64
	piloted   []float64
	pilotSize float64
}

// newTable counts each model's enrolled answers to a probe.
func newTable(p Probe) *table {
	models := slices.Concat(p.Answers, p.Others)
	rows := len(models)
	t := &table{
		cells: map[string]int{}, counts: make([][]float64, rows), sizes: make([]float64, rows),
		distinct: make([]float64, rows), pilot: map[string]float64{}, pilotSize: float64(len(p.Pilot)),
	}
	for _, answer := range p.Pilot {
		t.pilot[answer]++
	}
	if p.Numeric {
		t.width = rangeWidth(p.Answers)
	}
	for m, answers := range models {
		for _, answer := range answers {
			t.add(m, t.cell(answer))
		}
	}
	return t
}

// rangeWidth returns the width of the ranges that numbers are grouped in, or zero if they span too
// little. It is a power of two, so that it hardly depends on the sample.
func rangeWidth(answers [][]string) float64 {
	var numbers []float64
	for _, answer := range slices.Concat(answers...) {
		if n, err := strconv.ParseInt(answer, 10, 64); err == nil {
			numbers = append(numbers, float64(n))
		}
	}
	if len(numbers) == 0 {
		return 0
	}
	slices.Sort(numbers)
	trim := len(numbers) / 50
	span := numbers[len(numbers)-1-trim] - numbers[trim]
	if span < 2*rangeCount {
		return 0
	}
	return math.Exp2(math.Round(math.Log2(span / rangeCount)))
}

// cell returns the cell of an answer, adding it if it is new.
func (t *table) cell(answer string) int {
	if cell, ok := t.cells[answer]; ok {
		return cell
	}
	var groups []int
	if n, err := strconv.ParseInt(answer, 10, 64); err == nil && t.width > 0 {
		rangeIndex := int64(math.Floor(float64(n) / t.width))
		groups = []int{t.group("\x00stretch" + strconv.FormatInt(rangeIndex, 10)),
			t.group("\x00ending" + answer[len(answer)-1:])}
	}
	return t.addCell(answer, groups, false)
}

// group returns the cell of a group, adding it if it is new.
func (t *table) group(name string) int {
	if cell, ok := t.cells[name]; ok {
		return cell
	}
	return t.addCell(name, nil, true)
}

// addCell adds a cell with a count of zero in every row, and returns it.
func (t *table) addCell(name string, groups []int, isGroup bool) int {
	t.cells[name] = len(t.groups)
	t.groups, t.isGroup = append(t.groups, groups), append(t.isGroup, isGroup)
	t.piloted = append(t.piloted, t.pilot[name])
	for m := range t.counts {
		t.counts[m] = append(t.counts[m], 0)
	}
	return len(t.groups) - 1
}

// add counts an answer in its own cell and in its groups.
func (t *table) add(row, cell int) {
	counts := t.counts[row]
	if counts[cell] == 0 {
		t.distinct[row]++
	}
	t.sizes[row]++
	counts[cell]++
	for _, group := range t.groups[cell] {
		counts[group]++
	}
}

// frequency is a row's smoothed frequency of an answer, which is never zero.
// If without is 1, one copy of the answer is first taken out of the row.
func (t *table) frequency(row, cell int, without float64) float64 {
	counts, size, distinct := t.counts[row], t.sizes[row]-without, t.distinct[row]
	own, smoothing := counts[cell]-without, unseenWeight
	if own == 0 {
		distinct -= without
	}
	if groups := t.groups[cell]; groups != nil {
		smoothing += rangeWeight*(counts[groups[0]]-without) + lastDigitWeight*(counts[groups[1]]-without)
	}
	return (own + smoothing*distinct/size) / size
}

// answers lists the cells of the distinct answers that counts holds.
func (t *table) answers(counts []float64) []int {
	var cells []int
	for cell, n := range counts {
		if n > 0 && !t.isGroup[cell] {
			cells = append(cells, cell)
		}
	}
	return cells
}

// score says how much an answer speaks for a candidate, from its frequency in the candidate's answers
// and in the base that it is compared with. It is the likelihood ratio of the candidate to a slight
// dilution of the base, which is bounded, so that no single answer decides.
func score(inCandidate, base float64) float64 {
	const share = 0.2
	return inCandidate / ((1-share)*base + share*inCandidate)
}
