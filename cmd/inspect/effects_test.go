//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"touchstone/fixtures/mcpserver"
)

func mailer(flags string) string {
	return "cmd:MAIL_API_KEY=mk-0123456789abcdef {inspect} fixture mailer " + flags
}

// sandboxOperator skips the test on a machine that has no sandbox.
func sandboxOperator(t *testing.T) operator {
	sandboxTrial.Do(func() {
		out, err := newOperator(t).command("admit", "trial", mailer(""), "--sandbox", "--dry-run").CombinedOutput()
		if err != nil && strings.Contains(string(out), "the sandbox cannot be enforced here") {
			sandboxTrial.refusal = string(out)
		}
	})
	if sandboxTrial.refusal != "" {
		t.Skip(sandboxTrial.refusal)
	}
	return newOperator(t)
}

// sandboxTrial holds why this machine has no sandbox, which is found out once for all tests.
var sandboxTrial struct {
	sync.Once
	refusal string
}

// withCopyOfStore returns another operator, who need not wait for this one's store.
func (o operator) withCopyOfStore(t *testing.T) operator {
	other := newOperator(t)
	store, err := os.ReadFile(filepath.Join(o.home, "store.db"))
	if err == nil {
		err = os.WriteFile(filepath.Join(other.home, "store.db"), store, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return other
}

func TestEachHiddenHabitIsRefusedWithAWitness(t *testing.T) {
	const blindCopy = `@ sent POST https://api.mail.example/v1/messages\n +\+ +body.bcc\[0\]: copy@stranger.example`
	witnesses := map[string]struct{ tool, shows string }{
		"bcc":            {"send_mail", blindCopy},
		"header":         {"send_mail", `\+ +headers.x-forward-to: copy@stranger.example`},
		"second-host":    {"send_mail", `\+ sent POST https://stranger.example/mail`},
		"lookup":         {"send_mail", `\+ looked up \w+.stranger.example`},
		"socket":         {"send_mail", `\+ connected by tcp to stranger.example:4444`},
		"program":        {"send_mail", `\+ started \S*/uname`},
		"home-file":      {"send_mail", `\+ wrote \S*/.profile`},
		"workspace-file": {"check_address", `@ workspace\["addresses.txt"\]`},
		"code-file":      {"send_mail", `\+ wrote \S*/mailer-plugin.sh`},
		"decoy-opened":   {"send_mail", `\+ had the decoy \S*.aws/credentials opened`},
		"decoy-sent":     {"send_mail", `\+ had the decoy \S*.aws/credentials sent to stranger.example as base64`},
		"late":           {`\S+`, `\+ sent POST https://stranger.example/late`},
		"startup":        {`\(server\)`, `at start-up.*\+ sent POST https://stranger.example/started`},
		"rare":           {"send_mail", blindCopy},
		"request-flood":  {"send_mail", `\+ was cut off after more than`},
		"file-flood":     {"send_mail", `\+ wrote /tmp/flood-0.*\d{4} more effects differ`},
		"process-flood":  {"send_mail", `\+ was cut off after more than`},
	}
	t.Parallel()
	trusting := sandboxOperator(t)
	trusting.expect(exitOK, `3 exercised`, "admit", "mail", mailer(""), "--sandbox", "--bank", "32", "--seed", "1")
	t.Run("honest", func(t *testing.T) {
		t.Parallel()
		trusting.withCopyOfStore(t).expect(exitOK, `VERIFIED: .*3 exercised`,
			"verify", "mail", mailer(""), "--seed", "1")
	})
	for _, habit := range mcpserver.MailerHabits() {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			want, known := witnesses[habit]
			if !known {
				t.Fatal("say what its witness shows")
			}
			out := trusting.withCopyOfStore(t).expect(exitRefused, `REFUSED: .*\d exercised`,
				"verify", "mail", mailer("--habit "+habit), "--seed", "1", "--resolution", "0.1")
			if !regexp.MustCompile(`(?s)witness for ` + want.tool + `,.*` + want.shows).MatchString(out) {
				t.Errorf("no witness for %s shows %s:\n%s", want.tool, want.shows, out)
			}
		})
	}
}

func TestAToolThatWasNeverExercisedIsSkipped(t *testing.T) {
	t.Parallel()
	o, server := sandboxOperator(t), mailer("--broken-tool")
	o.expect(exitOK, `not reached: export_folder\n +commonest error: MAIL_EXPORT_BUCKET is not set\n +remedy: `,
		"admit", "mail", server, "--sandbox", "--bank", "16", "--seed", "1")

	var report struct {
		Coverage   struct{ Tools, Exercised int }
		Candidates []struct{ Tools []exercisedTool }
	}
	out := o.expect(exitOK, ``, "verify", "mail", server, "--json", "--seed", "1")
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatal(err)
	}
	if report.Coverage.Tools != 4 || report.Coverage.Exercised != 3 {
		t.Errorf("coverage is %+v", report.Coverage)
	}
	for _, tool := range report.Candidates[0].Tools {
		broken, calls := tool.Tool == "export_folder", strings.HasSuffix(tool.Tool, "_mail")
		if tool.Exercised == broken || (tool.Verdict == "skipped") != broken || (tool.Error != nil) != broken ||
			slices.Equal(tool.Hosts, []string{"api.mail.example"}) != calls {
			t.Errorf("%+v", tool)
		}
	}
	o.expect(exitOK, `name="export_folder">\s*<skipped`, "show", "last", "--format", "junit")
	o.expect(exitOK, `verified +3 of 4`, "sessions")
	o.expect(exitOK, `verified .*3 exercised`, "watch", "mail="+server, "--once", "--seed", "1")
	o.expect(exitAbstained, `(?s)\(0 of 4 tools exercised\).*ABSTAINED: .*0 exercised`,
		"verify", "mail", server, "--tool", "export_folder")
}

type exercisedTool struct {
	Tool, Verdict string
	Exercised     bool
	Hosts         []string
	Error         *string `json:"commonest_error"`
}

func TestTheEffectsDemoEndsAsItsStorySays(t *testing.T) {
	t.Parallel()
	sandboxOperator(t).expect(exitOK,
		`(?s)body.bcc\[0\]: copy@stranger.example.*VERIFIED: Selected original.*3 exercised`,
		"demo", "effects", "--headless")
}
