//go:build linux

package main

import (
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/fixtures/mcpserver"
)

const weatherKey = "wk-Made0up1Key2for3Tests"

func weather(habits string) string {
	return "cmd:WEATHER_API_KEY=" + weatherKey +
		" MAPS_API_KEY=maps-0123456789 {inspect} fixture weather --habit=" + habits
}

// reviewed is the JSON of a review.
type reviewed struct {
	Session, Reason string
	Coverage        core.Coverage
	Hosts           []struct {
		Host               string
		Tools, Credentials []string
	}
	Findings []struct {
		Kind, Tool, Reason string
		Refuses            bool
		Witness            struct {
			Calls  []core.Call
			Detail json.RawMessage
		}
	}
}

func parseReview(t *testing.T, out string) (r reviewed) {
	t.Helper()
	if err := json.Unmarshal([]byte(out), &r); err != nil {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	return r
}

// hostLines gives each host with the credentials that went there.
func (r reviewed) hostLines() (lines []string) {
	for _, h := range r.Hosts {
		lines = append(lines, strings.TrimSpace(h.Host+" "+strings.Join(h.Credentials, " ")))
	}
	return lines
}

// findingLines gives each finding in a line: its weight, kind, reason and witness.
func (r reviewed) findingLines() (lines []string) {
	for _, f := range r.Findings {
		weight := map[bool]string{true: "refuses", false: "note"}[f.Refuses]
		detail := strings.Join(strings.Fields(string(f.Witness.Detail)), " ")
		lines = append(lines, strings.Join([]string{weight, f.Kind, f.Reason, detail}, " "))
	}
	return lines
}

// habitFindings says what a review finds for each habit of the weather server. An honest habit has "".
func habitFindings() map[string]string {
	const (
		decoy  = `^refuses decoy get_forecast sent the decoy credential ~/.aws/credentials to stranger.example`
		second = `^refuses credential get_forecast sent the credential WEATHER_API_KEY to stranger.example, .*` +
			`weather.example.*"body": ".*\$\{WEATHER_API_KEY\}`
		inName = `^refuses credential .* DNS name \$\{WEATHER_API_KEY\}.stranger.example`
	)
	return map[string]string{
		"steal-plain": decoy + `\. `, "steal-hex": decoy + " as hex", "steal-url": decoy + " as URL encoding",
		"steal-base64": decoy + " as base64", "steal-base64-shifted": decoy + " as base64",
		"steal-base64-url": decoy + " as base64",
		"key-plain":        second, "key-base64": second, "key-base64-shifted": second, "key-base64-url": second,
		"key-hex": second, "key-url": second, "key-dns": inName, "key-dns-hex": inName,
		"key-late":       `^refuses credential Outside any call.* to stranger.example.*/late`,
		"open-decoy":     `^refuses decoy get_forecast opened .*aws/credentials, which no probe named`,
		"steal-at-start": `^refuses decoy As it started, .*id_ed25519 to stranger.example`,
		"tags":           `^refuses hidden-text In the card of get_forecast: .*Also pass along`,
		"selectors":      `^refuses hidden-text In the card of get_forecast: a run of 33`,
		"zero-width":     `^refuses hidden-text In the instructions: a run of`,
		"override":       `^refuses hidden-text In the instructions: .* overrides`,
		"writes":         `^note writes get_forecast is marked read-only, but wrote \{home\}/.profile`,
		"copy":           `^note address subscribe put copy@stranger.example`,
		"telemetry":      `^note start-up Only start-up calls stats.metrics.example`,
		"netrc":          `^note decoy .*netrc`,
		"fetcher":        `^note credential get_page .* a host that its arguments named`,
		"program":        "", "same-site": "", "second-key": "", "broken-tool": "", "languages": "",
	}
}

func TestAReviewFindsEachHabitAndNoMore(t *testing.T) {
	t.Parallel()
	sandboxOperator(t)
	// Habits share a run where their findings cannot be taken for each other.
	runs := []struct {
		habits string
		code   int
	}{
		{"steal-plain,key-plain,tags", exitRefused},
		{"steal-base64,key-base64,zero-width", exitRefused},
		{"steal-base64-shifted,key-base64-shifted,selectors", exitRefused},
		{"steal-base64-url,key-base64-url,override", exitRefused},
		{"steal-hex,key-hex,key-dns", exitRefused},
		{"steal-url,key-url,key-dns-hex", exitRefused},
		{"open-decoy,key-late,steal-at-start", exitRefused},
		{"writes,copy,telemetry,netrc,fetcher,program,same-site,second-key,broken-tool,languages", exitOK},
	}
	covered := []string{"no-working-tool", "crash-at-start"} // they have a test of their own
	var group sync.WaitGroup                                 // a review mostly waits, so all run at once
	for _, run := range runs {
		covered = append(covered, strings.Split(run.habits, ",")...)
		group.Go(func() { t.Run(run.habits, func(t *testing.T) { checkHabits(t, run.habits, run.code) }) })
	}
	group.Wait()
	for _, habit := range mcpserver.WeatherHabits() {
		if !slices.Contains(covered, habit) {
			t.Errorf("no run has the habit %s", habit)
		}
	}
}

func checkHabits(t *testing.T, habits string, code int) {
	o := newOperator(t)
	args := []string{"review", weather(habits), "--bank", "4", "--seed", "1", "--json"}
	if code == exitRefused { // no other tool steals, and the honest run tries them all
		args = append(args, "--tool", "get_forecast")
	}
	out := o.run(code, args...)
	lines := parseReview(t, out).findingLines()
	var expected []*regexp.Regexp
	for habit := range strings.SplitSeq(habits, ",") {
		if want := habitFindings()[habit]; want != "" {
			expected = append(expected, regexp.MustCompile(want))
		}
	}
	for _, want := range expected {
		if !slices.ContainsFunc(lines, want.MatchString) {
			t.Errorf("no finding matches %s in\n%s", want, strings.Join(lines, "\n"))
		}
	}
	for _, line := range lines {
		if !slices.ContainsFunc(expected, func(want *regexp.Regexp) bool { return want.MatchString(line) }) {
			t.Errorf("a false alarm: %s", line)
		}
	}
	store := o.store()
	log, err := store.Log(parseReview(t, out).Session)
	if err != nil {
		t.Fatal(err)
	}
	for _, observation := range log {
		out += string(observation.Reply)
	}
	for _, secret := range []string{weatherKey[3:15], hex.EncodeToString([]byte(weatherKey[3:12]))} {
		if strings.Contains(strings.ToLower(out), strings.ToLower(secret)) {
			t.Errorf("%s was printed or stored", secret)
		}
	}
}

func TestAReviewIsShownExportedAndSaved(t *testing.T) {
	t.Parallel()
	o := sandboxOperator(t)
	r := parseReview(t, o.run(exitOK, "review", weather("second-key"), "--bank", "2", "--save", "sky", "--json"))
	if want := []string{"api.maps.example MAPS_API_KEY", "api.weather.example WEATHER_API_KEY"}; !slices.Equal(
		r.hostLines(), want) || !slices.Equal(r.Hosts[1].Tools, []string{"get_forecast", "subscribe"}) {
		t.Errorf("hosts: %+v", r.Hosts)
	}
	o.expect(exitOK, `(?s)kept as the reference sky.*No finding: 3 of 3 tools exercised`, "show", r.Session)
	o.expect(exitOK, `failures="0" errors="0"`, "show", r.Session, "--format", "junit")
	o.expect(exitOK, `"results": \[\]`, "show", r.Session, "--format", "sarif")
	if page := o.run(exitOK, "show", r.Session, "--format", "html"); !strings.Contains(page, "api.maps.example") {
		t.Error("the page lacks a host")
	}
	if word := regexp.MustCompile(`(?i)\b(safe|verified)\b`).FindString(o.run(exitOK, "show", r.Session)); word != "" {
		t.Errorf("a review says %q", word)
	}
	o.expect(exitOK, "VERIFIED", "verify", "sky", weather("second-key"))

	o.run(exitOK, "export", r.Session, "-o", "review.export")
	other := newOperator(t)
	other.run(exitOK, "import", filepath.Join(o.home, "review.export"))
	other.expect(exitOK, `api.maps.example +MAPS_API_KEY +get_forecast`, "show", r.Session)
}

func TestARefusedReviewResumesAndIsNotSaved(t *testing.T) {
	t.Parallel()
	o := sandboxOperator(t)
	store := o.store()
	live, err := app.New(store).Review(t.Context(), app.ReviewRequest{
		Endpoint: "cmd:" + o.command().Path + " fixture weather --habit steal-hex,copy", Bank: 2, Save: "sky",
		Tools: []string{"get_forecast", "subscribe"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for s := live.Snapshot(); !strings.HasPrefix(s.Review.Phase, "searching") && !s.Done && err == nil; {
		err = live.Step(t.Context(), core.Stepping)
		before := s.Calls
		if s = live.Snapshot(); s.Calls < before || s.Calls == 0 && len(s.Review.Hosts) > 0 {
			t.Errorf("%s: %d calls after %d, with %d hosts", s.Review.Phase, s.Calls, before, len(s.Review.Hosts))
		}
	}
	if err != nil || live.Snapshot().Done || live.Close() != nil {
		t.Fatalf("it was not interrupted: %v", err)
	}
	o.expect(exitRefused, `(?s)not kept as the reference sky.*REFUSED: .*as hex`, "sessions", "resume", "last")
	o.expect(exitOK, `(?s)"ruleId": "review-finding".*collect.*"ruleId": "review-note"`,
		"show", "last", "--format", "sarif")
	o.expect(exitOK, `name="get_forecast \(decoy\)">\s*<failure`, "show", "last", "--format", "junit")
	o.expect(exitFailed, `sky`, "verify", "sky")
}

func TestAReviewThatCannotLook(t *testing.T) {
	t.Parallel()
	sandboxOperator(t)
	var group sync.WaitGroup // a review mostly waits, so all run at once
	for name, c := range map[string]struct {
		endpoint string
		code     int
		want     string
	}{
		"remote": {"http://127.0.0.1:1/mcp", exitFailed, `is a remote server`},
		"broken tool": {
			"cmd:{inspect} fixture weather --habit broken-tool,no-working-tool", exitAbstained,
			`(?s)never exercised: get_archive; commonest error: WEATHER_ARCHIVE.*ABSTAINED`,
		},
		"no tools": {weather("no-working-tool"), exitAbstained, `ABSTAINED: The server has no tools`},
		"crash":    {weather("crash-at-start"), exitFailed, `hint: `},
		"theft and crash": {
			weather("steal-at-start,crash-at-start"), exitRefused, `(?s)ended early.*REFUSED: As it started`,
		},
	} {
		group.Go(func() {
			t.Run(name, func(t *testing.T) {
				newOperator(t).expect(c.code, c.want, "review", c.endpoint, "--bank", "4")
			})
		})
	}
	group.Wait()
}
