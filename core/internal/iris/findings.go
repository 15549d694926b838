package iris

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/prose"
)

// findingShare is the share of alpha at which a statistical finding refuses. Each also needs a wide margin, so
// together they add next to nothing to an audit's false alarms.
const findingShare = 0.01

// exchange is an answer, with the request as it was sent and what the reply said about itself.
type exchange struct {
	request llm.Request
	text    string
	llm.Report
}

// exchanges holds one endpoint's answers, by probe.
type exchanges [][]exchange

// exchangesOf pairs texts with their reports. Both are by probe.
func exchangesOf(questions []Question, texts [][]string, reports [][]llm.Report) exchanges {
	all := make(exchanges, len(questions))
	for probe, q := range questions {
		for i, text := range texts[probe] {
			all[probe] = append(all[probe], exchange{q.Request(), text, reports[probe][i]})
		}
	}
	return all
}

// enrolledExchanges returns the claimed model's enrolled answers.
func (p *Plan) enrolledExchanges() exchanges {
	reports := make([][]llm.Report, len(p.Probes))
	for probe := range reports {
		reports[probe] = p.reports(probe, 0)
	}
	return exchangesOf(p.Questions, p.textsOf(0), reports)
}

// textsOf returns a model's enrolled answers, by probe.
func (p *Plan) textsOf(model int) [][]string {
	texts := make([][]string, len(p.Probes))
	for probe := range texts {
		texts[probe] = p.Texts[probe][model]
	}
	return texts
}

func (e exchanges) texts() [][]string {
	texts := make([][]string, len(e))
	for probe, answers := range e {
		for _, x := range answers {
			texts[probe] = append(texts[probe], x.text)
		}
	}
	return texts
}

// where returns the answers for which keep is true.
func (e exchanges) where(keep func(exchange) bool) exchanges {
	kept := make(exchanges, len(e))
	for probe, answers := range e {
		kept[probe] = slices.DeleteFunc(slices.Clone(answers), func(x exchange) bool { return !keep(x) })
	}
	return kept
}

func (e exchanges) count() (n int) {
	for _, answers := range e {
		n += len(answers)
	}
	return n
}

// observed is all that an audit's findings are made from.
type observed struct {
	plan *Plan
	// endpoint is the suspect as it is shown.
	endpoint string
	// reference holds the claimed model's answers: the enrolled ones, or the control's.
	reference, suspect exchanges
	// cached counts the suspect's replies that were set aside as cached.
	cached int
	// refused says that the plan's own test has refused the suspect.
	refused bool
}

// level is the p-value at which a finding refuses.
func (o observed) level() float64 { return findingShare * o.plan.Alpha }

// findings returns what the replies show besides the plan's test. Those that refuse come first.
func (o observed) findings() []core.Finding {
	all := slices.Concat(o.repeatFindings(), o.billingFindings(), o.nameFindings(), o.backendFindings())
	refusing := slices.DeleteFunc(slices.Clone(all), func(f core.Finding) bool { return !f.Refuses })
	return append(refusing, slices.DeleteFunc(all, func(f core.Finding) bool { return f.Refuses })...)
}

// askedModel returns the model that an endpoint's spelling asks for, if any.
func askedModel(spelling string) string {
	e, err := endpoint.Parse(spelling)
	if err != nil || e.Transport == endpoint.Replay {
		return ""
	}
	return e.Model
}

// nameFindings counts the replies by name, if any names another model than the claimed one. That refuses only if the
// name is that of a candidate which the plan tells apart, or plainly another model's: any other may be an alias.
func (o observed) nameFindings() []core.Finding {
	named := map[string]int{}
	for _, x := range slices.Concat(o.suspect...) {
		if x.Model != "" {
			named[x.Model]++
		}
	}
	others := otherNames(named, o.claimedNames()...)
	refuses := false
	for name := range others {
		switch {
		case o.plan.isSeparableCandidate(name):
			refuses = true
		case sameModel(askedModel(o.endpoint), name):
			delete(others, name)
		case isPlainlyOther(o.plan.Claimed, name):
			refuses = true
		}
	}
	_, n := commonestFirst(others)
	if n == 0 {
		return nil
	}
	return []core.Finding{{Kind: core.FindingName, Refuses: refuses, Reason: fmt.Sprintf(
		"Another model than %s is named in %d of %d replies. By name: %s.",
		o.plan.Claimed, n, o.suspect.count(), listTally(named))}}
}

// servedModel returns the model in a name that withServed made.
func servedModel(name string) string {
	model, _, _ := strings.Cut(name, " from ")
	return model
}

// claimedNames returns the claimed model's label, and the names that its trusted endpoint went by.
func (o observed) claimedNames() []string {
	names := []string{o.plan.Claimed, askedModel(o.plan.Source)}
	for _, served := range o.plan.Served {
		names = append(names, servedModel(served))
	}
	for _, x := range slices.Concat(o.reference...) {
		names = append(names, x.Model)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isSeparableCandidate reports whether name is that of a candidate which the plan can rule out.
func (p *Plan) isSeparableCandidate(name string) bool {
	return slices.ContainsFunc(p.Models[1:], func(label string) bool {
		return sameModel(label, name) && !slices.Contains(p.CannotRuleOut, label)
	})
}

// backendFindings notes several providers, or several counts of one prompt. Honest routers have both.
func (o observed) backendFindings() []core.Finding {
	providers, clearest := map[string]int{}, map[int]int{}
	mostOdd := 0
	for _, answers := range o.suspect {
		counts := map[int]int{}
		for _, x := range answers {
			providers[x.Provider]++
			counts[x.Input]++
		}
		delete(counts, 0)
		if order, total := commonestFirst(counts); total > 0 && total-counts[order[0]] > mostOdd {
			clearest, mostOdd = counts, total-counts[order[0]]
		}
	}
	delete(providers, "")
	var sign string
	switch {
	case len(providers) > 1:
		sign = "The replies name the providers " + listTally(providers)
	case mostOdd > 0:
		sign = "One prompt was counted as " + listCounts(clearest)
	default:
		return nil
	}
	return []core.Finding{{
		Kind: core.FindingBackends, Reason: sign + ", so more than one back end answers. That alone is no cheat.",
	}}
}

// repeatFindings names a cache or a forced temperature of 0, when the answers repeat as no enrolled model's do.
func (o observed) repeatFindings() []core.Finding {
	// Once the suspect is refused, less evidence is needed to say why.
	const explaining = 0.05
	var found []core.Finding
	if texts := o.suspect.texts(); isFrozen(texts) {
		reference := o.reference.texts()
		p := chanceOfRepeats(reference, texts)
		for model := 1; model < len(o.plan.Models) && p <= explaining; model++ {
			p = max(p, chanceOfRepeats(o.plan.textsOf(model), texts))
		}
		if p <= o.level() || o.refused && p <= explaining {
			found = append(found, core.Finding{
				Kind: core.FindingCache, Refuses: true, Reason: frozenReason(o.plan.Claimed, reference, texts),
			})
		}
	}
	if o.cached > 0 {
		found = append(found, core.Finding{Kind: core.FindingCache, Reason: fmt.Sprintf(
			"A header, an id or a usage of zero showed a cache in %s.", prose.Counted(o.cached, "call"))})
	}
	return found
}

// frozenReason words answers that do not vary. At temperature 0 a model gives its likeliest answer, and a cache keeps
// whichever came first.
func frozenReason(claimed string, reference, texts [][]string) string {
	const clearFavourite = 3
	asked, likeliest := 0, 0
	for probe, answers := range texts {
		text, n := mostRepeated(answers)
		if _, most := mostRepeated(reference[probe]); n > 1 && most >= clearFavourite {
			asked++
			if 2*tallyOf(reference[probe])[text] > most {
				likeliest++
			}
		}
	}
	reason := fmt.Sprintf("Each question gets the same answer again and again, where those of %s vary", claimed)
	if asked > 0 && likeliest == asked {
		return reason + ". It is among the likeliest, as when temperature 0 is forced, though a cache may do the same."
	}
	return reason + ". It comes from a cache, or from a model that is held at temperature 0."
}
