package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"touchstone/core"
)

const markup = `<script>alert("x")</script> & ` + "\x1b[2J"

// sample describes made-up sessions of every kind.
type sample struct {
	name func(i int) string
	// wide is the number of candidates, models and probes; deep that of tools and answers.
	wide, deep int
	// value passes on every figure, so that a sample can spoil them.
	value func(float64) float64
}

func samples() map[string]sample {
	same := func(v float64) float64 { return v }
	plain := func(i int) string { return fmt.Sprint("name-", i) }
	return map[string]sample{
		"plain": {plain, 3, 8, same}, "single": {plain, 1, 1, same},
		"crowded": {
			func(i int) string { return fmt.Sprint("cmd:node /srv/", strings.Repeat("long/", 30), i, "/index.js") }, 50,
			60, same,
		},
		"foreign": {func(i int) string {
			names := []string{
				"ファイルを読む道具と文件系统", "도구 résumé Ω", markup, strings.Repeat("宽", 5000),
			}
			return fmt.Sprint(i, names[i%4])
		}, 7, 13, same},
		"zeros": {plain, 2, 3, func(float64) float64 { return 0 }},
		"nan":   {plain, 2, 3, func(float64) float64 { return math.NaN() }},
		"inf":   {plain, 2, 3, func(float64) float64 { return math.Inf(1) }},
	}
}

func (m sample) snapshots() []core.Snapshot {
	random := rand.New(rand.NewPCG(1, 1))
	all := []core.Snapshot{
		{Session: core.Session{Kind: core.KindVerify}, Verification: m.verification(random), Verdict: core.Refused},
		{Session: core.Session{Kind: core.KindAdmit}, Admission: m.admission(random)},
		{Session: core.Session{Kind: core.KindAudit}, Audit: m.audit(random), Verdict: core.Refused},
		{Session: core.Session{Kind: core.KindEnroll}, Enrolment: m.enrolment(random)},
		{Session: core.Session{Kind: core.KindIdentify}, Identification: m.identification(random)},
		{Session: core.Session{Kind: core.KindReview}, Review: m.review(), Verdict: core.Refused},
	}
	for i := range all {
		s := &all[i]
		s.Step, s.Reason = 412, "The evidence on "+m.name(2)+" is made up for a test."
		s.Session.ID, s.Session.Subject, s.Session.Endpoints = "0123456789", m.name(0), []string{m.name(1)}
		s.Session.Started = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	}
	return all
}

func (m sample) identification(random *rand.Rand) *core.Identification {
	id := &core.Identification{
		Library: m.name(0), Endpoint: m.name(1), Models: m.wide, Queries: m.deep,
		Sources: []core.Source{{Name: m.name(2), Date: "2026-02-01"}},
	}
	for i := range m.deep {
		id.Likeliest, id.None = nil, m.value(random.Float64()/4)
		for j := range m.wide {
			id.Likeliest = append(id.Likeliest, core.ModelOdds{Model: m.name(j), Share: m.value(0.4 / float64(1+j*j))})
		}
		id.Clues = append(id.Clues, core.Clue{Probe: m.name(i), Likeliest: id.Likeliest, None: id.None})
	}
	return id
}

func (m sample) history(of core.Session) []core.Session {
	if of.Kind == core.KindAdmit {
		of.Kind = core.KindVerify
	}
	var runs []core.Session
	for i := range m.deep {
		of.Started = of.Started.Add(time.Duration(m.wide) * time.Hour)
		of.Progress = core.Progress{
			Done: true, Verdict: []core.Verdict{core.Verified, core.Verified, core.Abstained, core.Refused}[i%4],
			Drift: m.value(float64(i%4/3) * 0.2),
		}
		runs = append(runs, of)
	}
	return runs
}

func (m sample) verification(random *rand.Rand) *core.Verification {
	v := &core.Verification{Reference: m.name(0), Scoring: core.Scoring{Rule: core.RuleHoeffding, Delta: 0.05}}
	for i := range m.wide {
		c := core.Candidate{Endpoint: m.name(i), Verdict: core.Verified}
		for j := range m.deep {
			t := core.ToolCheck{Tool: m.name(j), Verdict: core.Verified, Card: core.Same}
			t.DistanceGate, t.GapGate = core.Gate{
				State: core.GatePassed, Threshold: m.value(0.05),
			}, core.Gate{
				State: core.GatePassed, Threshold: 0.1,
			}
			rate := float64(i*j%3) * random.Float64() / 4
			for t.Probes < 60 && j%7 != 6 {
				if t.Probes++; random.Float64() < rate {
					t.Mismatches, t.Verdict, c.Verdict = t.Mismatches+1, core.Refused, core.Refused
					t.Witness = &core.Witness{
						Step: t.Probes,
					}
				}
				d, radius := float64(t.Mismatches)/float64(t.Probes), 0.4/math.Sqrt(float64(t.Probes))
				t.Distance, t.Low, t.High = m.value(d), m.value(max(d-radius, 0)), m.value(min(d+radius, 1))
				t.Curve = append(
					t.Curve,
					core.CurvePoint{
						Step: t.Probes, Distance: t.Distance, Low: t.Low, High: t.High, Threshold: m.value(0.05),
					},
				)
			}
			if t.Probes == 0 {
				t.Verdict, t.Card = core.Refused, core.Missing
			}
			c.Tools = append(c.Tools, t)
		}
		v.Candidates = append(v.Candidates, c)
	}
	return v
}

func (m sample) admission(random *rand.Rand) *core.Admission {
	a := &core.Admission{Reference: m.name(0)}
	for j := range m.deep {
		a.Tools = append(
			a.Tools,
			core.AdmittedTool{
				Tool: m.name(j), Probes: 256, Successes: random.IntN(200), Reached: true, HeldOut: 64,
				Compared: m.value(1),
			},
		)
	}
	return a
}

func (m sample) histograms(random *rand.Rand) []core.Histogram {
	all := make([]core.Histogram, m.wide)
	for i := range all {
		all[i].Probe = m.name(i)
		for j := range m.deep {
			all[i].Bins = append(all[i].Bins,
				core.Bin{Value: m.name(j), Reference: random.IntN(40), Suspect: 1 + random.IntN(20)})
		}
	}
	return all
}

func (m sample) enrolment(random *rand.Rand) *core.Enrolment {
	e := &core.Enrolment{Library: m.name(0)}
	for i := range m.wide {
		e.Models = append(e.Models, core.EnrolledModel{Label: m.name(i), Fingerprint: m.histograms(random)})
	}
	return e
}

func (m sample) audit(random *rand.Rand) *core.Audit {
	a := &core.Audit{
		Endpoint: m.name(1), Queries: m.deep * m.deep, Threshold: m.value(2), Histograms: m.histograms(random),
		Diluent: m.name(2),
	}
	a.Plan = core.Plan{
		Library: m.name(3), Claimed: m.name(0), Mode: core.ModeDilution, Epsilon: 0.3, Alpha: 0.01, Delta: 0.1,
		Queries: a.Queries, Paper: &core.PaperPlan{},
	}
	odds := 0.0
	for n := 1; n <= a.Queries; n++ {
		odds += 0.05 + random.NormFloat64()/4
		radius := 1 / math.Sqrt(float64(n))
		a.Fraction = &core.Interval{
			Estimate: m.value(0.3), Low: m.value(max(0.3-radius, 0)), High: m.value(min(0.3+radius, 1)),
		}
		a.Curve = append(a.Curve, core.EvidencePoint{Step: n, Evidence: m.value(odds), Fraction: *a.Fraction})
	}
	for n := 1; n <= m.deep; n++ {
		fit := math.Exp(-float64(n))
		a.Plan.PowerCurve = append(a.Plan.PowerCurve, core.BudgetPoint{Queries: n * m.deep, Value: m.value(1 - fit)})
		a.Plan.Decay = append(a.Plan.Decay, core.BudgetPoint{Queries: n, Value: m.value(math.Round(fit*500) / 500)})
		a.Plan.DecayFit = append(a.Plan.DecayFit, core.BudgetPoint{Queries: n, Value: m.value(fit)})
	}
	for i := range m.wide {
		kappa, fibres := random.Float64(), make([]float64, 72)
		pair := core.PaperPair{Model: m.name(i), Kappa: &kappa}
		for level := 0.2; level > 0.002; level /= 2 {
			pair.Tail = append(pair.Tail, core.TailPoint{Level: level, TellRate: m.value(math.Pow(level, kappa))})
		}
		for j := range fibres {
			fibres[j] = m.value(random.NormFloat64())
		}
		a.Plan.Paper.Pairs = append(a.Plan.Paper.Pairs, pair)
		a.Plan.Paper.Gallery = append(a.Plan.Paper.Gallery, core.Fingerprint{Model: m.name(i), Fibres: fibres})
	}
	return a
}
