//go:build linux

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"touchstone/core/endpoint"
	"touchstone/fixtures/console"
)

// The commands that build and test the project. CI runs them, the first in .ci/install-test.
var projectCommands = []string{"go install ./cmd/inspect", "go test ./..."}

// ownServer stands for a server in the reader's own client config.
const ownServer = `{"mcpServers": {"my-server": {"command": "inspect", "args": ["fixture", "handbook"]}}}`

var (
	assignment   = regexp.MustCompile(`^[A-Z_]+=\S+$`)
	opensUI      = regexp.MustCompile(`^inspect( demo( \w+)?)?$`)
	needsSandbox = regexp.MustCompile(`--sandbox|--lock|^inspect (review|lock)\b`)
	newPlan      = regexp.MustCompile(`^plan ([0-9a-f]{10}):`)
	auditOfPlan  = regexp.MustCompile(`audit [0-9a-f]{10}`)
	spelled      = regexp.MustCompile(`^(cmd|https?|openai|openrouter):`)
)

// TestManualCommandsRun follows the README and each task page from top to bottom, as a reader would. A block whose
// fence says file=NAME is saved under that name.
func TestManualCommandsRun(t *testing.T) {
	for _, page := range manualPages(t, "tasks/*.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			_, blocks := readPage(t, page)
			for _, block := range blocks {
				if _, name, found := strings.Cut(block.info, "file="); found {
					r.save(filepath.Join(r.project, name), strings.Join(block.lines, "\n")+"\n")
				}
				for _, e := range block.examples() {
					r.follow(e)
				}
			}
			if r.ran == 0 {
				t.Error("the page has no command that can be run")
			}
		})
	}
}

// TestManualCommandsParse also covers the commands that need an outside service or the sandbox.
func TestManualCommandsParse(t *testing.T) {
	for _, page := range manualPages(t, "tasks/*.md") {
		r := newReader(t)
		_, blocks := readPage(t, page)
		for _, block := range blocks {
			for _, e := range block.examples() {
				if assignment.MatchString(e.command) {
					r.env = append(r.env, e.command)
				} else if err := r.parse(e.command); err != nil {
					t.Errorf("%s: %s: %v", page, e.command, err)
				}
			}
		}
	}
}

// reader types a page's commands into a shell, in a project folder of its own.
type reader struct {
	t       *testing.T
	project string
	env     []string
	// hasSandbox says that the sandbox has been tried, and works.
	hasSandbox bool
	// port is where the gateway listens that the page starts on port 8099.
	port string
	// plan is the id of the last plan that was made, which stands for the one that the page shows.
	plan string
	ran  int
}

func newReader(t *testing.T) *reader {
	o := newOperator(t)
	r := &reader{t: t, project: t.TempDir(), env: o.env, port: "8099"}
	r.save(filepath.Join(o.home, ".cursor", "mcp.json"), ownServer)
	return r
}

func (r *reader) save(path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) shell(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "sh", args...)
	cmd.Dir, cmd.Env = r.project, slices.Clone(r.env)
	return cmd
}

// parse has the shell split a command, and checks inspect's subcommand, flags, arguments and endpoints.
func (r *reader) parse(command string) error {
	rest, isInspect := strings.CutPrefix(strings.TrimSuffix(command, " &"), "inspect ")
	if !isInspect {
		return r.shell("-n", "-c", command).Run()
	}
	rest, _, _ = strings.Cut(rest, " > ")
	words, err := r.shell("-c", `printf '%s\0' `+rest).Output()
	if err != nil {
		return err
	}
	cmd, args, err := new(cli).rootCommand().Find(strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00"))
	if err != nil {
		return err
	}
	for _, arg := range args {
		if _, err := endpoint.Parse(arg); err != nil && spelled.MatchString(arg) {
			return err
		}
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	if !cmd.DisableFlagParsing {
		args = cmd.Flags().Args()
	}
	return cmd.ValidateArgs(args)
}

// follow runs one example. Without a sandbox it skips the rest of the page, which may build on that example.
func (r *reader) follow(e example) {
	if e.outside || slices.Contains(projectCommands, e.command) {
		return
	}
	if !r.hasSandbox && needsSandbox.MatchString(e.command) {
		sandboxOperator(r.t)
		r.hasSandbox = true
	}
	r.ran++
	switch {
	case assignment.MatchString(e.command):
		r.env = append(r.env, strings.ReplaceAll(e.command, ":8099", ":"+r.port))
	case strings.HasSuffix(e.command, " &"):
		r.serve(strings.TrimSuffix(e.command, " &"))
	case opensUI.MatchString(e.command):
		r.openAndQuit(e.command)
	default:
		r.run(e)
	}
}

// serve starts the gateway on a free port, until the test ends.
func (r *reader) serve(command string) {
	cmd := r.shell("-c", "exec "+strings.ReplaceAll(command, "--port 8099", "--port 0"))
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = cmd.Wait() }) // it ends by being killed
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		r.t.Fatalf("%s printed no URL: %v", command, err)
	}
	r.port, _, _ = strings.Cut(strings.TrimPrefix(url, "http://127.0.0.1:"), "/")
}

func (r *reader) openAndQuit(command string) {
	cmd := r.shell("-c", "exec "+command)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	c, err := console.Start(cmd, console.Options{Width: 110, Height: 30})
	if err != nil {
		r.t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Await(`my-server|paused`); err != nil {
		r.t.Fatalf("%s: %v", command, err)
	}
	if err := c.Type("q"); err != nil {
		r.t.Fatal(err)
	}
	if code, err := c.Exit(); code != exitOK || err != nil {
		r.t.Fatalf("%s ended with code %d (%v)", command, code, err)
	}
}

// run checks the exit code, and that the lines which the page shows were printed in that order.
func (r *reader) run(e example) {
	cmd := r.shell("-c", auditOfPlan.ReplaceAllString(e.command, "audit "+r.plan))
	out, err := cmd.CombinedOutput()
	if made := newPlan.FindSubmatch(out); made != nil {
		r.plan = string(made[1])
	}
	if cmd.ProcessState.ExitCode() != e.exitCode {
		r.t.Fatalf("%s ended with %v, want exit code %d:\n%s", e.command, err, e.exitCode, out)
	}
	printed := strings.Split(string(out), "\n")
	for _, shown := range e.output {
		if line := steadyPart(shown); line == "" || line == "…" {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(steadyPart(shown)), "…", ".*") + "$")
		at := slices.IndexFunc(printed, func(line string) bool { return pattern.MatchString(steadyPart(line)) })
		if at < 0 {
			r.t.Fatalf("%s did not print the line\n%s\nin its place, but:\n%s", e.command, shown, out)
		}
		printed = printed[at+1:]
	}
}

var (
	witnessArguments = regexp.MustCompile(`^(> \w+) \{.*`)
	folders          = regexp.MustCompile(`(^|[ "])/[^ "]*/`)
	numbersAndIDs    = regexp.MustCompile(`\b[0-9a-f]{10}\b|\d+(\.\d+)?(e-\d+)?`)
)

// steadyPart leaves out of a line what may differ from run to run: its spacing, a witness's arguments, the folders
// of a path, numbers and ids. A page writes "…" for anything else that it leaves out.
func steadyPart(line string) string {
	line = strings.Join(strings.Fields(line), " ")
	line = witnessArguments.ReplaceAllString(line, "$1")
	line = folders.ReplaceAllString(line, "$1")
	return numbersAndIDs.ReplaceAllString(line, "#")
}
