package iris

import (
	"cmp"
	"slices"
	"strconv"

	"touchstone/core"
	"touchstone/core/internal/feature"
)

// unparsed is what is counted of an answer that holds nothing of the kind asked for.
const unparsed = "(other)"

// category is the value that an answer is counted as.
func category(p feature.Probe, text string) string { return cmp.Or(p.Category(text), unparsed) }

// openingsShown bounds the bins of a sequence probe. Its answers rarely repeat, so they are binned by
// their first few symbols.
const openingsShown = 16

// histogram counts one probe's answers for display.
type histogram struct {
	probe feature.Probe
	bins  []core.Bin
	index map[string]int
	// shown is the latest view, and nil once a count has changed.
	shown []core.Bin
}

func newHistogram(p feature.Probe, reference []string) *histogram {
	h := &histogram{probe: p, index: map[string]int{}}
	for _, text := range reference {
		h.bin(text).Reference++
	}
	return h
}

// bin returns an answer's bin, for the caller to count it in.
func (h *histogram) bin(text string) *core.Bin {
	value := category(h.probe, text)
	if symbols := []rune(value); h.probe.Sequence() && value != unparsed {
		alphabet, keep := len([]rune(h.probe.Alphabet)), 1
		for openings := alphabet * alphabet; openings <= openingsShown; openings *= alphabet {
			keep++
		}
		if keep < len(symbols) {
			value = string(symbols[:keep]) + "…"
		}
	}
	i, ok := h.index[value]
	if !ok {
		i = len(h.bins)
		h.index[value], h.bins = i, append(h.bins, core.Bin{Value: value})
	}
	h.shown = nil
	return &h.bins[i]
}

// view returns the bins in display order. Later counts do not change the result.
func (h *histogram) view() core.Histogram {
	if h.shown == nil {
		h.shown = slices.Clone(h.bins)
		slices.SortFunc(h.shown, h.order)
	}
	return core.Histogram{Probe: h.probe.ID, Bins: h.shown}
}

// order sorts numbers by value, words by frequency and the rest alphabetically, with unparsed answers
// last.
func (h *histogram) order(a, b core.Bin) int {
	switch {
	case a.Value == b.Value:
		return 0
	case a.Value == unparsed:
		return 1
	case b.Value == unparsed:
		return -1
	case h.probe.Parser == feature.Number:
		x, _ := strconv.ParseInt(a.Value, 10, 64) // the category of a number is one
		y, _ := strconv.ParseInt(b.Value, 10, 64)
		return cmp.Compare(x, y)
	case h.probe.Parser == feature.Word:
		return cmp.Or(cmp.Compare(b.Reference+b.Suspect, a.Reference+a.Suspect), cmp.Compare(a.Value, b.Value))
	}
	return cmp.Compare(a.Value, b.Value)
}

// views converts histograms to the form that a snapshot holds.
func views(histograms []*histogram) []core.Histogram {
	all := make([]core.Histogram, len(histograms))
	for i, h := range histograms {
		all[i] = h.view()
	}
	return all
}
