package core

// Method names a way to audit an LLM endpoint.
type Method string

// The methods. MethodPaper is IRIS as published; MethodExact is the default.
const (
	MethodExact Method = "exact"
	MethodPaper Method = "paper"
)

// Mode is the kind of cheating that a plan is sized for.
type Mode string

// A substitution answers every request with another model, a dilution a share.
const (
	ModeDilution     Mode = "dilution"
	ModeSubstitution Mode = "substitution"
)

// Plan is an audit's design, frozen before the suspect is asked anything.
type Plan struct {
	ID      string `json:"plan"`
	Library string `json:"library"`
	Claimed string `json:"claimed"`
	Method  Method `json:"method"`
	Mode    Mode   `json:"mode"`
	// Alpha bounds the chance of refusing an honest endpoint. Delta bounds the
	// chance of verifying one that a candidate dilutes by Epsilon or more.
	Epsilon float64 `json:"epsilon"`
	Alpha   float64 `json:"alpha"`
	Delta   float64 `json:"delta"`
	// Queries is the number of calls. Counts divides it among Probes.
	Queries int      `json:"queries"`
	Probes  []string `json:"probes"`
	Counts  []int    `json:"counts"`
	// Expected is what the queries will use, judged by the enrolment.
	Expected Spend `json:"expected"`
	// Power is the promised chance of refusing a dilution of Epsilon by the
	// hardest candidate outside CannotRuleOut.
	Power         float64  `json:"power"`
	Candidates    []Rival  `json:"candidates"`
	CannotRuleOut []string `json:"cannot_rule_out"`
	// EnrollMore is how many answers to each probe would let the plan reach
	// its goal, when the size of the enrolment is what stops it; else zero.
	EnrollMore int `json:"enroll_more"`
	// PowerCurve gives Power under other numbers of queries.
	PowerCurve []BudgetPoint `json:"power_curve"`
	// Decay is the pilot's chance of ranking the hardest candidate's answers
	// as more like the reference than its own, and DecayFit the curve that the
	// method assumes for it.
	Decay    []BudgetPoint `json:"decay"`
	DecayFit []BudgetPoint `json:"decay_fit"`
	Notes    []string      `json:"notes"`
	// Published is the data set that the claimed model's answers come from, if they come from one.
	Published *Source `json:"published,omitempty"`
	// Paper is set by MethodPaper alone.
	Paper *PaperPlan `json:"paper,omitempty"`
}

// Rival is what a plan expects against one enrolled candidate.
type Rival struct {
	Model string `json:"model"`
	// Separation is how far its answers lie from the claimed model's, in
	// standard deviations of one answer.
	Separation float64 `json:"separation"`
	Power      float64 `json:"power"`
	// Separable is false for those that the plan cannot rule out.
	Separable bool `json:"separable"`
}

// BudgetPoint is a probability at some number of queries.
type BudgetPoint struct {
	Queries int     `json:"queries"`
	Value   float64 `json:"value"`
}
