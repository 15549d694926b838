package paper

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"touchstone/core"
)

// A gallery shows at most maxGalleryFeatures features, with scores cut off at ±maxGalleryScore.
const (
	maxGalleryFeatures = 72
	maxGalleryScore    = 3
)

// featureSummary says how one feature of one probe differs between the models.
type featureSummary struct {
	means []float64 // by model
	// betweenShare is the share of the feature's variance that lies between models.
	betweenShare float64
}

// gallery gives each model a fingerprint for display: its standardised means on the features that
// differ most between the models (S19).
func gallery(models []string, calibrations []*calibration) []core.Fingerprint {
	var summaries []featureSummary
	for _, t := range calibrations {
		for feature := range t.encoded.rows[0][0] {
			if f := summarizeFeature(t.encoded.rows, feature); f.betweenShare > 0 {
				summaries = append(summaries, f)
			}
		}
	}
	if len(summaries) == 0 {
		return nil
	}
	slices.SortStableFunc(summaries, func(a, b featureSummary) int {
		return cmp.Compare(b.betweenShare, a.betweenShare)
	})
	prints := make([]core.Fingerprint, len(models))
	for _, f := range summaries[:min(len(summaries), maxGalleryFeatures)] {
		for i, z := range robustScores(f.means) {
			prints[i] = core.Fingerprint{Model: models[i], Fibres: append(prints[i].Fibres, z)}
		}
	}
	return prints
}

// summarizeFeature measures one feature of rows, which is by model and then by answer.
func summarizeFeature(rows [][][]float32, feature int) featureSummary {
	var f featureSummary
	var within float64
	var values []float64
	for _, model := range rows {
		values = values[:0]
		for _, row := range model {
			values = append(values, float64(row[feature]))
		}
		mean, variance := stat.PopMeanVariance(values, nil)
		f.means, within = append(f.means, mean), within+variance/float64(len(rows))
	}
	if between := stat.PopVariance(f.means, nil); between > 1e-12 {
		f.betweenShare = between / (between + within)
	}
	return f
}

// robustScores centres on the median and scales by the median absolute
// deviation, or by the standard deviation when most values are equal.
func robustScores(values []float64) []float64 {
	const normalMAD = 1.4826
	centre := median(values)
	deviations := make([]float64, len(values))
	for i, v := range values {
		deviations[i] = math.Abs(v - centre)
	}
	scale := cmp.Or(normalMAD*median(deviations), stat.PopStdDev(values, nil))
	scores := make([]float64, len(values))
	for i, v := range values {
		scores[i] = math.Round(100*min(max((v-centre)/scale, -maxGalleryScore), maxGalleryScore)) / 100
	}
	return scores
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
