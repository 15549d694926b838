package iris

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// Defaults and limits of a plan.
const (
	DefaultEpsilon = 0.3
	DefaultAlpha   = 0.01
	DefaultDelta   = 0.05
	// MinAlpha keeps the number of permutations within seconds.
	MinAlpha = 1e-5
	// MaxQueries bounds one audit, and the answers enrolled for one probe.
	MaxQueries = 100_000
	// MinEnrolled is the fewest answers to a probe that a plan can use.
	MinEnrolled = 4
)

// PlanOptions is what a user asks of a plan. A zero field means the default.
type PlanOptions struct {
	Claimed string      `json:"claimed"`
	Method  core.Method `json:"method"`
	Mode    core.Mode   `json:"mode"`
	// Against names the candidates, and Probes the probes to choose from. Each
	// defaults to all that are enrolled.
	Against []string `json:"against,omitempty"`
	Probes  []string `json:"probes,omitempty"`
	Epsilon float64  `json:"epsilon"`
	Alpha   float64  `json:"alpha"`
	Delta   float64  `json:"delta"`
	// Queries fixes the number of queries.
	Queries int    `json:"queries,omitempty"`
	Price   Price  `json:"price"`
	Seed    uint64 `json:"seed"`

	Paper core.PaperOptions `json:"paper"`
}

// Plan is all that an audit needs, frozen: later enrolments do not change it.
type Plan struct {
	core.Plan
	Version int    `json:"version"`
	Seed    uint64 `json:"seed"`
	// Questions are the Probes, asked as the claimed model was.
	Questions []Question `json:"questions"`
	// Models lists the claimed model and then the candidates. Texts holds their
	// enrolled answers, by probe and then by model.
	Models []string     `json:"models"`
	Texts  [][][]string `json:"texts"`
	// Others holds, like Texts, the answers of the library's other models, if the method uses them.
	Others [][][]string `json:"others,omitempty"`
	// Reports holds what their replies reported, by the probe's id and then by model. Read it with reports.
	Reports map[string][][]llm.Report `json:"reports,omitempty"`
	// Source is where the claimed model's answers came from, and Date the day of the oldest, if it is known.
	Source string `json:"source,omitempty"`
	Date   string `json:"date,omitempty"`
	// Served lists the names that the claimed model's replies carried.
	Served []string `json:"served,omitempty"`
	// Capped lists the probes whose token cap stopped some answer of the claimed model.
	Capped []string `json:"capped,omitempty"`
	// State is the method's own.
	State json.RawMessage `json:"state,omitempty"`
}

// WithDefaults fills in the defaults, and reports a value that is out of range.
func (o PlanOptions) WithDefaults() (PlanOptions, error) {
	o.Method, o.Mode = cmp.Or(o.Method, core.MethodExact), cmp.Or(o.Mode, core.ModeDilution)
	if _, err := methodOf(o.Method); err != nil {
		return o, err
	}
	if o.Paper != (core.PaperOptions{}) && o.Method != core.MethodPaper {
		return o, core.WithRemedy(fmt.Errorf("%s and %s belong to the published method",
			remedy.FullFeatures, remedy.PointRates), "add "+remedy.Method.With("paper"))
	}
	switch o.Mode {
	case core.ModeDilution:
		o.Epsilon = cmp.Or(o.Epsilon, DefaultEpsilon)
	case core.ModeSubstitution:
		if o.Epsilon != 0 && o.Epsilon != 1 {
			return o, core.WithRemedy(fmt.Errorf("a substitution replaces every answer, so it has no %s",
				remedy.Epsilon), fmt.Sprintf("leave %s out, or use %s", remedy.Epsilon, remedy.Mode.With("dilution")))
		}
		o.Epsilon = 1
	default:
		return o, core.WithRemedy(fmt.Errorf("there is no mode %q", o.Mode), "use substitution or dilution")
	}
	o.Alpha, o.Delta = cmp.Or(o.Alpha, DefaultAlpha), cmp.Or(o.Delta, DefaultDelta)
	for _, v := range []struct {
		setting                   remedy.Ref
		value, low, high, example float64
	}{
		{remedy.Epsilon, o.Epsilon, 0.001, 1, DefaultEpsilon},
		{remedy.Alpha, o.Alpha, MinAlpha, 0.5, DefaultAlpha},
		{remedy.Delta, o.Delta, MinAlpha, 0.5, DefaultDelta},
	} {
		if inRange := v.value >= v.low && v.value <= v.high; !inRange {
			return o, core.WithRemedy(fmt.Errorf("%s is not from %g to %g", v.setting.With(v.value), v.low, v.high),
				"give a share, such as "+v.setting.With(v.example))
		}
	}
	if o.Queries < 0 || o.Queries > MaxQueries {
		return o, core.WithRemedy(fmt.Errorf("%d queries is not from 1 to %d", o.Queries, MaxQueries),
			"give a number such as 80")
	}
	return o, o.Price.check()
}

// NewPlan designs an audit of the claim that an endpoint serves o.Claimed.
func NewPlan(name string, l *Library, o PlanOptions) (*Plan, error) {
	o, err := o.WithDefaults()
	if err != nil {
		return nil, err
	}
	claimed, err := l.Model(o.Claimed)
	if err != nil {
		return nil, err
	}
	probes, err := usableProbes(l, claimed, o.Probes)
	if err != nil {
		return nil, err
	}
	candidates, unenrolled, err := candidatesOf(l, o, probes)
	if err != nil {
		return nil, err
	}
	p := &Plan{Version: formatVersion, Seed: o.Seed, Served: claimed.Served, Plan: core.Plan{
		Library: name, Claimed: o.Claimed, Method: o.Method, Mode: o.Mode, Epsilon: o.Epsilon, Alpha: o.Alpha,
		Delta: o.Delta,
	}}
	if err := p.addSharedProbes(append([]Model{claimed}, candidates...), probes); err != nil {
		return nil, err
	}
	if o.Method == core.MethodExact {
		p.addOthers(l)
	}
	m, err := methodOf(o.Method)
	if err != nil {
		return nil, err
	}
	if err := m.design(p, o); err != nil {
		return nil, err
	}
	if len(unenrolled) > 0 {
		p.CannotRuleOut = append(p.CannotRuleOut, unenrolled...)
		p.Notes = append(p.Notes, "Enrolled on too few of these probes: "+strings.Join(unenrolled, ", ")+".")
	}
	p.dropUnasked()
	p.noteOtherSettings(candidates)
	p.estimateSpend(claimed, o.Price)
	p.describeReference(claimed)
	p.Notes = append(p.Notes, p.noCountsNote()...)
	p.notePublished()
	p.keepCapped(claimed)
	return p, nil
}

// dropUnasked removes the probes that got no queries, and totals the queries.
func (p *Plan) dropUnasked() {
	p.Probes, p.Questions = onlyAsked(p.Probes, p.Counts), onlyAsked(p.Questions, p.Counts)
	p.Texts, p.Others = onlyAsked(p.Texts, p.Counts), onlyAsked(p.Others, p.Counts)
	p.Counts, p.Queries = onlyAsked(p.Counts, p.Counts), 0
	for _, n := range p.Counts {
		p.Queries += n
	}
	maps.DeleteFunc(p.Reports, func(id string, _ [][]llm.Report) bool { return !slices.Contains(p.Probes, id) })
}

// onlyAsked returns the items of the probes that have queries.
func onlyAsked[T any](byProbe []T, queries []int) (kept []T) {
	for i, item := range byProbe {
		if queries[i] > 0 {
			kept = append(kept, item)
		}
	}
	return kept
}

// noteOtherSettings adds a note that names the candidates enrolled with other settings than the audit
// uses. At the audit's settings they may answer differently.
func (p *Plan) noteOtherSettings(candidates []Model) {
	var labels []string
	for _, m := range candidates {
		if slices.ContainsFunc(p.Questions, func(q Question) bool {
			s := m.Samples[q.ID]
			return s.Sampling != q.Sampling || s.System != q.System
		}) {
			labels = append(labels, m.Label)
		}
	}
	if len(labels) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Enrolled with other settings than %s, "+
			"and so ruled out only at those: %s.", p.Claimed, listNames(labels)))
	}
}

// estimateSpend sets the tokens and cost that the queries are expected to take: as much as the
// enrolled answers did, or, for recordings, as much as their length suggests.
func (p *Plan) estimateSpend(claimed Model, price Price) {
	for i, q := range p.Questions {
		s := claimed.Samples[q.ID]
		if s.Used.Input == 0 {
			s.Used.Input = len(s.Texts) * promptTokens(q.Request())
			s.Used.Output = len(s.Texts) + len(strings.Join(s.Texts, ""))/bytesPerToken
		}
		p.Expected.InputTokens += p.Counts[i] * s.Used.Input / len(s.Texts)
		p.Expected.OutputTokens += p.Counts[i] * s.Used.Output / len(s.Texts)
	}
	p.Expected.Cost = price.cost(p.Expected.InputTokens, p.Expected.OutputTokens)
}

// planIDLength is the number of hex digits in a plan's id.
const planIDLength = 10

// Encode names the plan after its content, and returns it as it is stored.
func (p *Plan) Encode() ([]byte, error) {
	p.ID = ""
	worded := *p // the id is that of the plan as it is printed
	worded.Plan = p.Reworded(nil)
	unnamed, err := json.Marshal(&worded)
	if err != nil {
		return nil, fmt.Errorf("encode the plan: %w", err)
	}
	p.ID = core.Digest(unnamed)[:planIDLength]
	return json.Marshal(p)
}

// DecodePlan reads a stored plan.
func DecodePlan(body []byte) (*Plan, error) {
	var p Plan
	if err := decode(body, "plan", &p, &p.Version); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	for _, texts := range slices.Concat(p.Texts...) {
		stripStoredReasoning(texts)
	}
	return &p, nil
}

// check reports a decoded plan whose parts are missing or do not agree.
func (p *Plan) check() error {
	n := len(p.Probes)
	if n == 0 || len(p.Models) == 0 || len(p.Counts) != n || len(p.Questions) != n || len(p.Texts) != n ||
		p.Others != nil && len(p.Others) != n {
		return errors.New("its probes and their answers do not line up")
	}
	queries := 0
	for i, q := range p.Questions {
		if err := q.Validate(); err != nil {
			return err
		}
		few := func(texts []string) bool { return len(texts) < MinEnrolled }
		if len(p.Texts[i]) != len(p.Models) || slices.ContainsFunc(p.Texts[i], few) || p.Counts[i] < 1 ||
			p.Counts[i] > MaxQueries ||
			p.Others != nil && (len(p.Others[i]) != len(p.Others[0]) || slices.ContainsFunc(p.Others[i], few)) {
			return fmt.Errorf("the probe %q lacks answers or queries", q.ID)
		}
		queries += p.Counts[i]
	}
	if queries != p.Queries || p.Epsilon == 0 || p.Alpha == 0 || p.Delta == 0 {
		return errors.New("its queries or its levels are missing")
	}
	_, err := PlanOptions{Method: p.Method, Mode: p.Mode, Epsilon: p.Epsilon, Alpha: p.Alpha, Delta: p.Delta,
		Queries: queries}.WithDefaults()
	return err
}
