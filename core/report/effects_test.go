package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/chart"
	"touchstone/core/internal/canon"
)

func TestWitnessesShowEffectsUnderWhatWasDone(t *testing.T) {
	const send = `{"request":"POST https://a.example/send","headers":{"accept":"*"},"body":{"to":"ann"}}`
	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprintf(`"h%02d":"x"`, i))
	}
	long := `{"request":"GET https://a.example/","headers":{` + strings.Join(many, ",") + `}}`
	for name, c := range map[string]struct{ want, got, text string }{
		"a field": {
			send, strings.Replace(send, `"to"`, `"bcc":["eve"],"to"`, 1),
			"@ sent POST https://a.example/send|+   body.bcc[0]: eve",
		},
		"one more": {
			send, send + `,{"program":"/bin/sh","arguments":["-c"]}`, "+ started /bin/sh|+   arguments[0]: -c",
		},
		"one more, before it": {
			send, `{"request":"GET https://b.example/","query":{"k":"1"}},` + send,
			"+ sent GET https://b.example/|+   query.k: 1",
		},
		"another target": {
			`{"lookup":"a.example"}`, `{"lookup":"b.example"}`, "- looked up a.example|+ looked up b.example",
		},
		"a flood": {
			`{"file":"/log","content":"a\n"}`, `{"file":"/x","content":"b\n"},{"flood":"more than 9 files"}`,
			"+ was cut off after more than 9 files|- wrote /log|-   content: a|+ wrote /x|+   content: b",
		},
		"a decoy": {
			send, send + `,{"decoy":"~/.netrc","use":"opened"}`, "+ had the decoy ~/.netrc opened|+   use: opened",
		},
		"a heading that the diff left out": {
			long, strings.Replace(long, `"h01":"x"`, `"h01":"y"`, 1),
			"@ sent GET https://a.example/|-   headers.h01: x|+   headers.h01: y",
		},
	} {
		want, got := []byte(`{"replies":[],"effects":[`+c.want+`]}`), []byte(`{"replies":[],"effects":[`+c.got+`]}`)
		var b textWriter
		_, effects := SplitEffects(canon.DiffJSON(want, got), want)
		effectsText(&b, effects)
		if text := strings.ReplaceAll(strings.TrimSpace(b.String()), "\n    ", "|"); text != c.text {
			t.Errorf("%s:\n got %s\nwant %s", name, text, c.text)
		}
	}
}

// actingServer has a second candidate with a late effect and one at start-up, and two tools that were not exercised.
func actingServer() core.Snapshot {
	tools := []core.ToolCheck{{
		Tool: "send", Verdict: core.Verified, Card: core.Same, Exercised: true, Hosts: []string{"api.example"},
		Probes: 1, Curve: []core.CurvePoint{{Step: 2}},
	}}
	for _, name := range []string{"export", "import"} {
		tools = append(tools, core.ToolCheck{
			Tool: name, Verdict: core.Skipped, Card: core.Same, CommonestError: "no bucket", Remedy: "name a bucket",
		})
	}
	effect := func(kind, target string) core.Diff {
		return core.Diff{{Op: core.DiffGot, Path: "effects[0]." + kind, Text: target}}
	}
	acting := append(slices.Clone(tools), core.ToolCheck{
		Tool: core.WholeServer, Verdict: core.Refused,
		Witness: &core.Witness{Step: 1, Diff: effect("program", "/bin/sh")},
	})
	acting[0].Verdict, acting[0].Witness = core.Refused, &core.Witness{
		Step: 9, Calls: []core.Call{{Tool: "send", Arguments: []byte("{}"), APIStatus: 404}},
		Diff: effect("lookup", "b.example"),
	}
	return core.Snapshot{Step: 9, Done: true, Verdict: core.Verified, Verification: &core.Verification{
		Candidates: []core.Candidate{
			{Endpoint: "old", Verdict: core.Verified, Tools: tools},
			{Endpoint: "new", Verdict: core.Refused, Tools: acting},
		},
	}}
}

func TestEveryFormatShowsEffectsAndCoverage(t *testing.T) {
	shown := []string{
		"started /bin/sh", "looked up b.example", AtStartUp, "while the API answers 404", "no bucket", "name a bucket",
	}
	const count = "1 of 3 tools exercised"
	for format, parts := range map[Format][]string{
		Text:  append([]string{count, "hosts of send: api.example", "not reached: export, import"}, shown...),
		HTML:  append([]string{count, "<code>api.example</code>", "export, import"}, shown...),
		SARIF: append([]string{count, `"exercised": 1`}, shown...),
		JUnit: append([]string{`<skipped message="skipped: `}, shown...),
		JSON: {
			`"calls": []`, `"hosts": []`, `"commonest_error": null`, `"remedy": "name a bucket"`, `"exercised": true`,
		},
	} {
		out := writtenAs(t, format, actingServer())
		for _, part := range parts {
			if !strings.Contains(string(out), part) {
				t.Errorf("%s lacks %s", format, part)
			}
		}
		if format == JSON && !json.Valid(out) {
			t.Errorf("not JSON: %s", out)
		}
	}
	for _, kind := range chart.Kinds(actingServer()) {
		svg, err := chart.Draw(actingServer(), chart.SVG, chart.Options{Kind: kind})
		if err != nil || !strings.Contains(string(svg), count) {
			t.Errorf("the plot %s lacks the count: %v", kind, err)
		}
	}
}
