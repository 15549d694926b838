package tui

import (
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
)

// questions adds the usual fields that say what models are asked, for a run that by default takes so many answers to
// each probe.
func (s *settings) questions(q *app.Questions, repeats int) {
	var ids []string
	for _, p := range app.ModelProbes() {
		if p.Default {
			ids = append(ids, p.ID)
		}
	}
	least, most := app.DefaultTokenCaps()
	s.list(&q.Probes, "Probes", strings.Join(ids, ", ")).
		Help("Ids of probes, with commas between them. A library or a recording keeps to its own.")
	s.count(&q.Repeats, "Repeats", repeats).Help("How many answers to record for each probe.")
	s.reasoning(&q.Reasoning, "the endpoint's own")
	s.tokenCap(&q.MaxTokens, fmt.Sprintf("%d to %d, by the probe", least, most))
}

// sampling adds the rarer fields that say how models are asked.
func (s *settings) sampling(q *app.Questions) {
	s.list(&q.Shapes, "Shapes", "stream, cap, client").
		Help("Add long, tools or all, which cost more. With none, the free ones are off too.")
	s.text(&q.ProbesFile, "Own probes", "none").Help("A file with probes of your own.")
	s.text(&q.System, "System", "none").Help("A system prompt to send.")
	temperature := form.Text("Temperature", "", "1").Help("The temperature to sample at.")
	s.bind(temperature, func() error {
		if q.Temperature = nil; temperature.Value() == "" {
			return nil
		}
		q.Temperature = new(float64)
		return temperature.Float(q.Temperature)
	})
	s.toggle(&q.Untruncated, "Untruncated", "no top-k, top-p or min-p cut on llama.cpp and Ollama")
}

func (s *settings) reasoning(into *string, blank string) {
	s.text(into, "Reasoning", blank).Help("An effort such as none, minimal or low.")
}

func (s *settings) tokenCap(into *int, blank any) {
	s.count(into, "Token cap", blank).Help("The cap of each answer, reasoning included.")
}

// spending adds the fields that bound the calls, cost and pace of a run on LLMs.
func (s *settings) spending(l *app.ModelLimits) {
	s.budget(&l.Limits)
	s.number(&l.MaxCost, "Max cost", "no limit").
		Help("The most to spend at these prices, retries and reasoning included.")
	s.price(&l.Price)
	s.pace(&l.Limits, app.DefaultModelTimeout)
}

func (s *settings) price(p *app.Price) {
	s.number(&p.Input, "Price in", "unknown").Help("The price of a million input tokens.")
	s.number(&p.Output, "Price out", "unknown").Help("The price of a million output tokens.")
}

// calling is spending for a run that makes several calls at once, with the field for a header.
func (s *settings) calling(l *app.ModelLimits, headers *[]string) {
	s.spending(l)
	s.count(&l.Concurrency, "Concurrency", app.DefaultConcurrency).Help("The most calls in flight.")
	s.header(headers)
}

// sizing adds the fields that say which cheat an audit is sized for.
func (s *settings) sizing(d *app.Design) {
	choose(s, &d.Mode, "Mode", core.ModeDilution, core.ModeSubstitution).
		Help("A dilution gives a share of the requests to another model, a substitution all.")
	s.number(&d.Epsilon, "Dilution", app.DefaultEpsilon).Help("The smallest share to catch.")
	s.count(&d.Queries, "Queries", "as few as will do").
		Help("A fixed number of queries; the plan then says what power that buys.")
}

// method adds the fields for the test that answers are put to, and its error rates.
func (s *settings) method(method *core.Method, alpha, delta *float64) {
	choose(s, method, "Method", core.MethodExact, core.MethodPaper).
		Help("A permutation test, or the method of the IRIS paper.")
	s.number(alpha, "α", app.DefaultAuditAlpha).Help("The chance of refusing an honest endpoint.")
	s.number(delta, "δ", app.DefaultAuditDelta).Help("The chance that what is ruled out is there after all.")
}

// paperPlan adds the variants of a plan by the published method.
func (s *settings) paperPlan(o *core.PaperOptions) {
	const help = "For the paper's method."
	s.toggle(&o.FullFeatures, "Full features", "let the forest see length and formatting too").Help(help)
	s.toggle(&o.PointRates, "Point rates", "take tell rates as measured, with no bounds").Help(help)
}

// auditing adds the fields that say how a suspect is audited under a plan.
func (s *settings) auditing(suspect *app.Suspect) {
	s.toggle(&suspect.Sequential, "Sequential", "stop as soon as the evidence allows")
	s.text(&suspect.Control, "Control", "none").
		Help("A trusted endpoint of the claimed model, whose fresh answers must confirm a refusal.")
	s.calling(&suspect.ModelLimits, &suspect.Headers)
	s.seed(&suspect.Seed)
	s.toggle(&suspect.Paper.SPRT, "SPRT", "use Wald's test in place of betting").
		Help("For the paper's method, in a sequential audit.")
	s.count(&suspect.Paper.Block, "Block", "none").
		Help("For the paper's method: allow for routing that sticks for about so many answers.")
}
