package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/llm"
)

// What the demos of language models enroll.
const (
	simulatedRepeats = 100
	simulatedClaim   = "sim-flagship"
)

// modelScenarios returns the demos that audit a simulated LLM gateway.
func modelScenarios() []Scenario {
	return []Scenario{{
		Name:  "dilution",
		Title: "A gateway that cuts its model with a cheaper one",
		Story: "A simulated gateway sells sim-flagship, and quietly sends 30% of requests to sim-small. " +
			"No single answer gives it away. " +
			"Watch the evidence climb, and the estimate of the cheap model's share close in.",
		Audit: &Audit{Behaviour: simulatedClaim + "+sim-small:0.3", options: iris.PlanOptions{Queries: 120}},
	}, {
		Name:  "substitution",
		Title: "A gateway that serves another model altogether",
		Story: "A simulated gateway sells sim-flagship and serves sim-nano. " +
			"Models have their own tastes in random numbers and words, " +
			"so a sequential audit stops as soon as it has seen enough, and names the stand-in.",
		Audit: &Audit{
			Behaviour: simulatedClaim + "+sim-nano", Sequential: true,
			options: iris.PlanOptions{Mode: core.ModeSubstitution, Alpha: 0.001, Queries: 40},
		},
	}}
}

// Audit is a demo that audits a simulated gateway.
type Audit struct {
	// Behaviour is the model name that tells the gateway what to serve.
	Behaviour  string
	Sequential bool
	options    iris.PlanOptions
}

// Plan enrolls the simulated models in memory, and plans the audit.
func (d *Audit) Plan(ctx context.Context, seed uint64) (*iris.Plan, error) {
	l, err := enrollSimulated(ctx, seed)
	if err != nil {
		return nil, err
	}
	o := d.options
	o.Claimed, o.Seed = simulatedClaim, seed
	return iris.NewPlan("simulated models", l, o)
}

// enrollSimulated enrolls three simulated models and returns their library.
func enrollSimulated(ctx context.Context, seed uint64) (*iris.Library, error) {
	e := iris.Enrolment{Repeats: simulatedRepeats}
	for _, id := range []string{"int100", "colour", "animal"} {
		probe, err := feature.Lookup(id)
		if err != nil {
			return nil, err
		}
		sampling := llm.Sampling{Temperature: llm.DefaultTemperature}
		e.Questions = append(e.Questions, iris.Question{Probe: probe, Sampling: sampling})
	}
	models := []string{simulatedClaim, "sim-small", "sim-nano"}
	for _, name := range models {
		e.Subjects = append(e.Subjects, iris.Subject{Label: name, Endpoint: name})
	}
	access := iris.Access{Names: models, Concurrency: 1, Open: Gateways(models, e.Questions, seed)}
	enroller := iris.NewEnroller(e, &iris.Library{}, iris.Price{})
	run := iris.Resume(enroller, access, nil)
	defer run.Close()
	for !run.Done() {
		if _, err := run.Step(ctx, core.Running); err != nil {
			return nil, fmt.Errorf("enroll the simulated models: %w", err)
		}
	}
	return enroller.Library(), nil
}

// Gateways returns a function that opens each of models on a simulated gateway of its own. A new
// gateway starts its answers from the beginning, so those already served are drawn again
// and dropped: a resumed demo then ends as an unbroken one does.
func Gateways(models []string, questions []iris.Question, seed uint64) func(int, map[string]int) (llm.Client, error) {
	return func(i int, served map[string]int) (llm.Client, error) {
		g, err := startGateway(models[i], seed)
		if err != nil {
			return nil, fmt.Errorf("start the simulated gateway: %w", err)
		}
		for _, q := range questions {
			for range served[q.ID] {
				if _, err := g.Ask(context.Background(), q.Request()); err != nil {
					g.Close()
					return nil, fmt.Errorf("wind the simulated gateway forward: %w", err)
				}
			}
		}
		return g, nil
	}
}

// gateway is a client with the child process that it talks to.
type gateway struct {
	llm.Client
	process *exec.Cmd
	// input keeps the process alive: it exits when this closes, after a crash too.
	input io.Closer
}

// startGateway runs this binary's simulated gateway as a child process, and connects to it with behaviour as the model
// name.
func startGateway(behaviour string, seed uint64) (*gateway, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	g := &gateway{process: exec.Command(self, "fixture", "gateway", "--until-eof", "--seed", fmt.Sprint(seed))}
	output, outputErr := g.process.StdoutPipe()
	g.input, err = g.process.StdinPipe()
	if err = errors.Join(outputErr, err); err != nil {
		return nil, err
	}
	if err := g.process.Start(); err != nil {
		return nil, err
	}
	address, err := bufio.NewReader(output).ReadString('\n')
	if err == nil {
		g.Client, err = llm.Open(endpoint.Endpoint{
			Transport: endpoint.OpenAI, Model: behaviour, URL: strings.TrimSpace(address),
		}, time.Minute, nil)
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Close closes the gateway's input, which ends it, and waits for its process.
func (g *gateway) Close() {
	if g.Client != nil {
		g.Client.Close()
	}
	_ = g.input.Close()
	_ = g.process.Wait() // how it ended no longer matters
}
