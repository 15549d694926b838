package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

// fibreLimit is the score at which a fingerprint's fibres are clipped.
const fibreLimit = 3

func hasGallery(s core.Snapshot) bool {
	return s.Enrolment != nil || s.Audit != nil && s.Audit.Plan.Paper != nil && len(s.Audit.Plan.Paper.Gallery) > 0
}

// galleryFigure plots what tells the models of a library apart.
func galleryFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	if snap.Enrolment != nil {
		return answerGallery(s, snap)
	}
	return fibreGallery(s, snap.Audit.Plan), nil
}

// keepFirst returns the first n models, and notes on the figure if any are left out.
func keepFirst[T any](f *figure, models []T, n int) []T {
	if len(models) > n {
		f.note = fmt.Sprintf("the first %d of %d models", n, len(models))
	}
	return models[:min(n, len(models))]
}

// answerAcrossModels is one answer to one probe, with its share among each model's answers.
type answerAcrossModels struct {
	probe, value string
	shares       []float64
}

// spread returns the range of the answer's shares across the models, or its share if there is only one model.
func (h answerAcrossModels) spread() float64 {
	if len(h.shares) == 1 {
		return h.shares[0]
	}
	return slices.Max(h.shares) - slices.Min(h.shares)
}

// answersAcrossModels lists the answers to each probe, with how often each enrolled model gave them.
func answersAcrossModels(v view.View, models []core.EnrolledModel) []answerAcrossModels {
	var allAnswers []answerAcrossModels
	index := map[[2]string]int{}
	for m, model := range models {
		for _, h := range model.Fingerprint {
			shares, _, _ := v.Shares(h)
			for _, b := range shares {
				i, ok := index[[2]string{h.Probe, b.Value}]
				if !ok {
					i, allAnswers = len(allAnswers), append(allAnswers,
						answerAcrossModels{h.Probe, b.Value, make([]float64, len(models))})
					index[[2]string{h.Probe, b.Value}] = i
				}
				allAnswers[i].shares[m] = b.Reference
			}
		}
	}
	return allAnswers
}

// answerGallery plots how often each model gives the answers on which the models differ most.
func answerGallery(s page, snap core.Snapshot) (*figure, error) {
	f := &figure{
		title: "Fingerprints of the library “" + snap.Enrolment.Library + "”",
		subtitle: "How often each model gives the answers that tell most about it. Models " +
			"with alike rows are hard to tell apart.",
		legend: shadeEntries("share of answers", prose.Percent),
	}
	models := keepFirst(f, snap.Enrolment.Models, s.itemLimit(60, 10))
	allAnswers := answersAcrossModels(view.Of(snap), models)
	if len(allAnswers) == 0 {
		return nil, errNothingToPlot(snap)
	}
	slices.SortStableFunc(allAnswers, func(a, b answerAcrossModels) int { return cmp.Compare(b.spread(), a.spread()) })
	allAnswers = allAnswers[:min(len(allAnswers), s.itemLimit(30, 24))]
	slices.SortStableFunc(allAnswers, func(a, b answerAcrossModels) int { return cmp.Compare(a.probe, b.probe) })

	var labels, names []string
	room := vg.Length(s.itemLimit(12, 8)) * s.em
	for _, h := range allAnswers {
		value := ": " + clip(s.small(), h.value, room/2)
		labels = append(labels, clip(s.small(), h.probe, room-s.small().Width(value))+value)
	}
	for _, m := range models {
		names = append(names, m.Label)
	}
	f.bodyHeight = s.rowsHeight(len(models)) + 0.8*room
	f.body = func(c draw.Canvas) {
		rows := categoryAxis("Model", shorten(s.small(), names, 0.25*s.innerWidth()), true)
		s.grid(c, categoryAxis("Probe: answer", labels, false), rows,
			func(row, column int) cell { return cell{share: allAnswers[column].shares[row]} })
	}
	return f, nil
}

// fibreGallery plots each model as a ring of spokes, which the published method calls fibres: one for each feature.
func fibreGallery(s page, plan core.Plan) *figure {
	above, below := mark{color: vermilion, line: 2}, mark{color: blue, line: 2}
	f := &figure{
		title: "Fingerprints of the library “" + plan.Library + "”",
		subtitle: fmt.Sprintf(
			"Angle: one feature of the answers, the same for every model. Radius: its standard score "+
				"across the models, from −%d at the centre to +%[1]d.",
			fibreLimit,
		),
		legend: []legendEntry{
			{"outward: above the median", above}, {"inward: below it", below}, {"the median model", guide()},
		},
	}
	prints := keepFirst(f, plan.Paper.Gallery, s.itemLimit(36, 10))
	columns := min(len(prints), max(int(math.Ceil(math.Sqrt(float64(len(prints))))), 5))
	names := make([]string, len(prints))
	for i, p := range prints {
		names[i] = p.Model
	}
	width := s.innerWidth() / vg.Length(columns)
	names = shorten(s.bold(0.95), names, width-1.5*s.em)
	f.bodyHeight = min(width+s.em, s.plotHeight()) * vg.Length((len(prints)+columns-1)/columns)
	f.body = func(c draw.Canvas) {
		for i, panel := range s.panels(c, len(prints), columns) {
			s.fibres(s.caption(panel, names[i]), prints[i].Fibres, above, below)
		}
	}
	return f
}

// fibres draws scores as spokes around a ring: outward if positive, inward if negative, and cut off at fibreLimit.
func (s page) fibres(c draw.Canvas, scores []float64, above, below mark) {
	radius := min(c.Size().X, c.Size().Y) / 2
	at := func(turn, score float64) vg.Point {
		sin, cos := math.Sincos(2 * math.Pi * turn)
		return c.Center().
			Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(radius * vg.Length(0.55+0.45*score/fibreLimit)))
	}
	ring := func(m mark, score float64) {
		points := make([]vg.Point, 73)
		for i := range points {
			points[i] = at(float64(i)/72, score)
		}
		m.stroke(s, c, points...)
	}
	ring(mark{color: gridGrey, line: 0.8}, fibreLimit)
	ring(guide(), 0)
	for i, score := range scores {
		turn, m := float64(i)/float64(len(scores)), above
		if score < 0 {
			m = below
		}
		if finite(score) {
			m.stroke(s, c, at(turn, 0), at(turn, min(max(score, -fibreLimit), fibreLimit)))
		}
	}
}
