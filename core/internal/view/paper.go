package view

import (
	"fmt"
	"strings"

	"touchstone/core"
)

func budgetText(queries int) string {
	if queries == 0 {
		return noValue
	}
	return fmt.Sprint(queries)
}

// paperPlanSections shows what the published method fixed in a plan.
func paperPlanSections(p core.Plan) []Section {
	facts := []Fact{fact("features", "content only")}
	if p.Paper.FullFeatures {
		facts[0].Value = "full"
	}
	if p.Mode == core.ModeSubstitution {
		facts = append(facts, fact("threshold", "a mean score above %.3g refuses", p.Paper.MeanThreshold))
	}
	if p.Paper.OneClass {
		for _, pair := range p.Paper.Pairs {
			if p.Mode == core.ModeDilution {
				facts = append(facts,
					fact("threshold", "%d anomaly scores above %.3g refuse", pair.Cutoff, pair.Threshold))
			}
		}
		return []Section{{Facts: facts}}
	}
	facts = append(facts, fact("rank", "%d of %d signatures", p.Paper.Rank, len(p.Paper.Pairs)))
	probes := newTable(columns(Name, "probe"), columns(Number, "queries", "indeterminate", "exponent"))
	for _, r := range p.Paper.Ranking {
		probes.add(r.Probe, budgetText(r.Queries), fmt.Sprint(r.Indeterminate), twoDecimals(r.Exponent))
	}
	return []Section{{Facts: facts}, {Tables: []Table{probes}}, {Tables: []Table{pairTable(p)}}}
}

// pairTable tabulates the published method's calibration for each candidate model.
func pairTable(p core.Plan) Table {
	byMode := columns(Number, "threshold", "honest tells", "its tells", "cutoff")
	if p.Mode == core.ModeSubstitution {
		byMode = columns(Number, "exponent at least", "intercept at most")
	}
	table := newTable(columns(Name, "pair"), columns(Number, "queries", "exponent", "kappa"), byMode)
	for _, pair := range p.Paper.Pairs {
		kappa := noValue
		if pair.Kappa != nil {
			kappa = twoDecimals(*pair.Kappa)
		}
		row := []string{pair.Model, budgetText(pair.Queries), twoDecimals(pair.Exponent), kappa}
		if p.Mode == core.ModeSubstitution {
			row = append(row, twoDecimals(pair.ExponentLow), twoDecimals(pair.InterceptHigh))
		} else {
			row = append(row, fmt.Sprintf("%.3g", pair.Threshold),
				fmt.Sprintf("%.2f (≤ %.2f)", pair.HonestRate, pair.HonestRateHigh),
				fmt.Sprintf("%.2f (≥ %.2f)", pair.TellRate, pair.TellRateLow), fmt.Sprint(pair.Cutoff))
		}
		table.add(row...)
	}
	return table
}

// paperAuditFacts returns the facts that the published method adds to an audit.
func paperAuditFacts(a *core.PaperAudit) (facts []Fact) {
	if a == nil {
		return nil
	}
	for _, c := range a.Compared {
		facts = append(facts, fact(c.Probe, "AUROC %.2f, p = %.2g", c.AUROC, c.PValue))
	}
	if len(facts) > 0 {
		return facts
	}
	facts = append(facts, fact("test", "%s; the mean score is %.3g", a.Test, a.MeanScore))
	for _, t := range a.Tells {
		text := fmt.Sprintf("%d, at an honest rate of %.2f, for %s", t.Tells, t.HonestRate, t.Model)
		facts = append(facts, Fact{Name: "tells", Value: strings.TrimSuffix(text, ", for ")})
	}
	if a.Window > 0 {
		facts = append(facts, fact("window", "%d fresh honest answers", a.Window))
	}
	if a.Block > 1 {
		facts = append(facts, fact("interval", "bootstrapped in blocks of %d", a.Block))
	}
	if a.Gate != nil {
		facts = append(facts, fact("gate", "knownness %.2f; a name needs %.2f", a.Gate.Knownness, a.Gate.Threshold))
	}
	return facts
}
