package report

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"touchstone/core"
)

var markup = []string{
	hostile, "![a](https://example.invalid/a.png)", "https://example.invalid", "www.example.invalid",
	"a@example.invalid", "<https://example.invalid>", "<img src=x>", "<!--", "@name", "@org/team", "#12", "GH-12",
	"org/repo#12", "deadbeef1", ":smile:", "$x$", "&#64;name", "&lt;", "[^1]", "[a]: /b", "**a**", "_a_", "~~a~~", "|",
	`\|`, `\\|`, `\`, "`", "``", "```", "\n```\n", "~~~", strings.Repeat("`", 300), "`a b`", "\n\n# a", "\r",
	"1.", "1)", "-", "---", "===", "> a", "[ ]", "[!NOTE]", "    ", " ", "\t", "\u2028", "\u00a0", "a", "www.", "#",
}

// readMarkdown parses GitHub's Markdown. It returns the kinds of its nodes but for text and code spans, and its text
// outside code.
func readMarkdown(source []byte) (shape []string, plain string) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	_ = ast.Walk(parser.Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, isText := n.(*ast.Text); {
		case !entering:
		case n.Kind() == ast.KindCodeSpan:
			plain += "code"
			return ast.WalkSkipChildren, nil
		case isText:
			plain += string(words.Value(source))
		default:
			shape, plain = append(shape, n.Kind().String()), plain+" "
		}
		return ast.WalkContinue, nil
	})
	return shape, plain
}

// liveOnGitHub matches what GitHub acts on in text outside code, and what is left of a broken span or cell.
var liveOnGitHub = regexp.MustCompile("[@#$&<>`|\\\\\\[*_~]|:\\w+:|GH-\\d|[0-9a-f]{7}|://|www\\.")

func scanAs(t rapid.TB, f Format, scan Scan) []byte {
	var out bytes.Buffer
	if err := WriteScan(&out, f, scan); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func scanWith(s string) Scan {
	drifted := driftedServer(s)
	drifted.Verification.Candidates[0].Failure = strings.ReplaceAll(s, "\n", "") + "."
	return Scan{core.Refused, s, []Entry{
		{Finding{Name: s, Message: s, Verdict: core.Skipped}, nil},
		{Finding{Name: s, Message: s, Verdict: core.Refused}, &drifted},
	}}
}

// markdownWith returns a report of each kind, with s wherever an endpoint has a say.
func markdownWith(t rapid.TB, s string) [][]byte {
	all := [][]byte{scanAs(t, Markdown, scanWith(s))}
	for _, snap := range []core.Snapshot{
		driftedServer(s), auditEndingIn(core.Refused, s),
		{Reason: s, Admission: &core.Admission{Reference: s, Server: s, Tools: []core.AdmittedTool{{Tool: s}}}},
		{Reason: s, Enrolment: &core.Enrolment{Library: s, Models: []core.EnrolledModel{{Label: s, Endpoint: s}}}},
		{Reason: s, Review: &core.Review{Endpoint: s, Server: s, Tools: []core.ReviewedTool{{Tool: s}}}},
		{Reason: s, Identification: &core.Identification{Endpoint: s}},
	} {
		all = append(all, []byte(sessionMarkdown(snap)))
	}
	return all
}

func TestMarkdownKeepsAnEndpointsTextInert(t *testing.T) {
	var shapes [][]string
	for _, report := range markdownWith(t, "word") {
		shape, _ := readMarkdown(report)
		shapes = append(shapes, shape)
	}
	check := func(t rapid.TB, s string) {
		if strings.TrimSpace(s) == "" {
			return
		}
		for i, report := range markdownWith(t, s) {
			shape, plain := readMarkdown(report)
			if live := liveOnGitHub.FindString(plain); live != "" || !slices.Equal(shape, shapes[i]) {
				t.Fatalf("%q leaves %q outside code, or changes the structure:\n%s", s, live, report)
			}
		}
	}
	check(t, strings.Join(markup, " "))
	for _, s := range markup {
		check(t, s)
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(markup), 2, 5).Draw(t, "parts"), ""))
	})
}

func TestMarkdownGivesTheVerdictAndThenEachWitness(t *testing.T) {
	rest := string(writtenAs(t, Markdown, driftedServer("a_b")))
	for _, part := range []string{
		"## REFUSED: Verification of files\n", "#### The server's instructions changed\n",
		"#### Witness for sum, at step 0\n\n```diff\n> a_b a_b\n@ a_b\n- total 41 a_b\n+ total 42 a_b\n```\n",
		"#### Card of reworded\n", "| `sum` | **refused** |", "| `samea_b` | verified |", "**Note:** `a_b`",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order", part)
		}
	}
	long := strings.Repeat("a", 500)
	if !bytes.Contains(writtenAs(t, Markdown, driftedServer(long)), []byte("> "+long+" "+long+"\n")) {
		t.Error("a witness's call was shortened")
	}
	if strings.Contains(rest, "Cut") {
		t.Errorf("a short report was cut: %s", rest)
	}
}

func TestMarkdownFitsACommentAndSaysWhatItCut(t *testing.T) {
	crowded, wide := scanWith("x"), scanWith("x")
	noisy := driftedServer("x")
	c := &noisy.Verification.Candidates[0]
	for i := range 1500 {
		c.Tools = append(c.Tools, c.Tools[1])
		wide.Entries = append(wide.Entries, Entry{Finding: Finding{Name: fmt.Sprint(i), Message: hostile}})
	}
	crowded.Entries = slices.Insert(crowded.Entries, 0, Entry{Finding{Name: "noisy", Verdict: core.Refused}, &noisy})
	for want, scan := range map[string]Scan{
		`\d+ whole changes`: crowded, `\d+ lines`: wide, `\d+ line endings`: scanWith(strings.Repeat("é|`", 8000)),
	} {
		report := scanAs(t, Markdown, scan)
		_, plain := readMarkdown(report)
		if len(report) > 65536 || !regexp.MustCompile("Cut to fit a comment:.*"+want).MatchString(plain) {
			t.Errorf("%s: %d bytes, ending in %s", want, len(report), report[len(report)-200:])
		}
		last := report[bytes.LastIndex(report, []byte("\n### ")):]
		if !bytes.HasPrefix(report, []byte("## REFUSED")) || !bytes.Contains(last, []byte("#### Card of reworded")) {
			t.Errorf("%s: the verdict or a server's first changes were cut", want)
		}
	}
}
