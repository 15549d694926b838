package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// projectRoot is the folder of the README, as seen from this package.
const projectRoot = "../.."

// codeBlock is a fenced block of a Markdown page. Its info is the text after the opening fence.
type codeBlock struct {
	info  string
	lines []string
}

// readPage splits a Markdown page into its lines of prose and its blocks of code.
func readPage(t *testing.T, path string) (prose []string, blocks []codeBlock) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	fence := ""
	for line := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n") {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			info := strings.TrimLeft(line, "`")
			fence = strings.TrimSuffix(line, info)
			blocks = append(blocks, codeBlock{info: info})
		case fence == "":
			prose = append(prose, line)
		case line == fence:
			fence = ""
		default:
			last := &blocks[len(blocks)-1]
			last.lines = append(last.lines, line)
		}
	}
	if fence != "" {
		t.Fatalf("%s ends inside a block of code", path)
	}
	return prose, blocks
}

// manualPages returns the README and the pages that the patterns match under docs.
func manualPages(t *testing.T, patterns ...string) []string {
	t.Helper()
	pages := []string{filepath.Join(projectRoot, "README.md")}
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(projectRoot, "docs", pattern))
		if err != nil || len(found) == 0 {
			t.Fatalf("no page matches docs/%s (%v)", pattern, err)
		}
		pages = append(pages, found...)
	}
	return pages
}

// example is a command as a page shows it.
type example struct {
	command string
	// exitCode is 0, unless a comment after the command starts with "exits N".
	exitCode int
	output   []string
	// outside says that this command, or an earlier one in its block, needs a service outside the machine.
	outside bool
}

var (
	commentPattern  = regexp.MustCompile(`(?:^|\s+)# (?:exits (\d))?.*$`)
	outsideServices = regexp.MustCompile(`\b(npx|uvx) |https://|openrouter:|origin/main|--latest`)
)

// examples returns the commands of a block. A "sh" block holds only commands. In a "console" block each follows
// "$ ", and the other lines are its output.
func (b codeBlock) examples() []example {
	if b.info != "sh" && b.info != "console" {
		return nil
	}
	var found []example
	outside := false
	for line := range strings.SplitSeq(strings.ReplaceAll(strings.Join(b.lines, "\n"), "\\\n", ""), "\n") {
		command, prompted := strings.CutPrefix(line, "$ ")
		if b.info == "console" && !prompted {
			last := &found[len(found)-1]
			last.output = append(last.output, line)
			continue
		}
		code := 0
		if comment := commentPattern.FindStringSubmatch(command); comment != nil {
			command = strings.TrimSuffix(command, comment[0])
			code, _ = strconv.Atoi(comment[1]) // 0 if the comment gives none
		}
		if command != "" {
			outside = outside || outsideServices.MatchString(command)
			found = append(found, example{command: command, exitCode: code, outside: outside})
		}
	}
	return found
}
