package main

import (
	"encoding/json"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/fixtures/gateway"
)

// The enrolments that the cheats are audited against. Each is a route of the claimed model and flags of enroll.
var cheatEnrolments = map[string][]string{
	"plain":     {"sim-flagship"},
	"reasoning": {"sim-flagship/reason=280", "--max-tokens", "4000", "--probe", "letter", "--probe", "animal"},
	"shapes":    {"sim-flagship", "--shape", "long,tools"},
}

// cheat is something that a gateway does, with the right result of an audit.
type cheat struct {
	name, enrolment, route string
	right                  func(auditResult) bool
}

type auditResult struct {
	Verdict  core.Verdict
	Reason   string
	Queries  int
	Findings []core.Finding
}

const cheatQueries = 64

func (r auditResult) found(kind core.FindingKind, refuses bool, says string) bool {
	return slices.ContainsFunc(r.Findings, func(f core.Finding) bool {
		return f.Kind == kind && (f.Refuses || !refuses) && regexp.MustCompile(says).MatchString(f.Reason)
	})
}

func refusedFor(kind core.FindingKind, refuses bool, says string) func(auditResult) bool {
	return func(r auditResult) bool { return r.Verdict == core.Refused && r.found(kind, refuses, says) }
}

func refusedOn(requests string) func(auditResult) bool {
	return func(r auditResult) bool {
		return r.Verdict == core.Refused && strings.Contains(r.Reason, "lies in "+requests)
	}
}

// passes is the right result for an honest gateway. A few honest audits in a hundred abstain.
func passes(r auditResult) bool {
	return r.Verdict != core.Refused && r.Queries == cheatQueries && !r.found(core.FindingName, false, "")
}

var cheats = []cheat{
	{"hidden prompt", "plain", "sim-flagship/pad=2000", refusedFor(core.FindingBilling, true, "")},
	{"ten times the usage", "plain", "sim-flagship/inflate=10", refusedFor(core.FindingBilling, true, "")},
	{"output over the cap", "plain", "sim-flagship/output=500", refusedFor(core.FindingBilling, true, "")},
	{"dropped reasoning", "reasoning", "sim-flagship", refusedFor(core.FindingBilling, true, "Reasoning")},
	{"names the cheap model", "plain", "sim-flagship/name=small:0.1", func(r auditResult) bool {
		return r.Verdict != core.Verified && r.found(core.FindingName, false, "small")
	}},
	{"dated name", "plain", "sim-flagship/name=flagship-2026-03-01", passes},
	{"long prompts", "shapes", "sim-flagship+sim-small/only=long", refusedOn("long prompts")},
	{"tools", "shapes", "sim-flagship+sim-small/only=tools", refusedOn("requests with tools")},
	{"large caps", "plain", "sim-flagship+sim-small/only=cap", refusedOn("requests with a large")},
	{"streams", "plain", "sim-flagship+sim-small/only=stream", refusedOn("streamed")},
	{"other clients", "plain", "sim-flagship+sim-small/only=client", refusedOn("requests from a common")},
	{"only streams", "plain", "sim-flagship/stream=only", passes},
	{"temperature 0", "plain", "sim-flagship/temperature=0", refusedFor(core.FindingCache, false, "temperature")},
	{"cached text", "plain", "sim-flagship/cache=fresh", refusedFor(core.FindingCache, false, "cache|temperature 0")},
}

// buyer runs the binary against simulated gateways that sell the model "flagship".
type buyer struct {
	operator
	// plans holds the id of each enrolment's plan, once it is made.
	plans map[string]string
	seed  uint64
}

func newBuyer(t *testing.T, seed uint64) *buyer {
	return &buyer{operator: newOperator(t), plans: map[string]string{}, seed: seed << 16}
}

func (b *buyer) nextSeed() string {
	b.seed++
	return strconv.FormatUint(b.seed, 10)
}

// gateway serves a route as "flagship" until the test ends, and returns what follows a model's name in an endpoint.
func (b *buyer) gateway(route string) string {
	b.seed++
	server := httptest.NewServer(gateway.New(gateway.Options{
		Seed: b.seed, Aliases: map[string]string{"flagship": route, "small": "sim-small"},
	}))
	b.t.Cleanup(server.Close)
	return "@" + server.URL
}

// decode runs a command, whatever its verdict, and reads its JSON.
func (b *buyer) decode(into any, args ...string) {
	out, err := b.command(append(args, "--json", "--seed", b.nextSeed())...).Output()
	if json.Unmarshal(out, into) != nil {
		b.t.Fatalf("%v: %v: %s", args, err, out)
	}
}

// plan enrolls and plans on first use, with further flags of enroll.
func (b *buyer) plan(enrolment string, flags ...string) string {
	if b.plans[enrolment] == "" {
		how := cheatEnrolments[enrolment]
		at := b.gateway(how[0])
		b.run(0, slices.Concat([]string{"enroll", enrolment, "openai:flagship" + at, "openai:small" + at},
			how[1:], flags, []string{"--concurrency", "1", "--seed", b.nextSeed()})...)
		var planned struct{ Plan string }
		args := []string{"plan", enrolment, "--claimed", "flagship"}
		if enrolment != "shapes" || len(flags) > 0 { // with all the defaults, that plan sizes itself
			args = append(args, "--budget", strconv.Itoa(cheatQueries))
		}
		b.decode(&planned, args...)
		b.plans[enrolment] = planned.Plan
	}
	return b.plans[enrolment]
}

func (b *buyer) audit(c cheat) (r auditResult) {
	b.decode(&r, "audit", b.plan(c.enrolment), "openai:flagship"+b.gateway(c.route), "--concurrency", "1")
	return r
}

func TestGatewayCheats(t *testing.T) {
	t.Parallel()
	b := newBuyer(t, 0)
	b.plan("plain", "--repeats", "60", "--probe", "letter", "--probe", "animal")
	b.plan("reasoning", "--repeats", "20")
	b.plan("shapes", "--repeats", "30", "--probe", "letter")
	for _, c := range cheats {
		if r := b.audit(c); !c.right(r) {
			t.Errorf("%s: %+v", c.name, r)
		}
	}
}
