package endpoint

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAShellsVariableIsNoLiteralSecret(t *testing.T) {
	for _, c := range []struct {
		command []string
		literal bool
	}{
		{[]string{"sh", "-c", `exec x --token "$SERVICE_TOKEN"`}, false},
		{[]string{"/bin/bash", "-l", "-c", `API_KEY="$(cat key.txt)" x`}, false},
		{[]string{"cmd", "/c", "x", "--token", "%SERVICE_TOKEN%"}, false},
		{[]string{"sh", "-c", `x --token '$SERVICE_TOKEN'`}, true},
		{[]string{"sh", "-c", `x --token "` + planted + `"`}, true},
		{[]string{"x", "-c", "--token", "$ecretPassword"}, true},
	} {
		stored := Endpoint{Transport: Stdio, Command: c.command}.Stored()
		if got := strings.Contains(strings.Join(stored.Command, " "), "${secret:"); got != c.literal {
			t.Errorf("%q is stored as %q", c.command, stored.Command)
		}
	}
}

func TestAnEntrysScriptGetsTheVariablesThatItReads(t *testing.T) {
	t.Setenv("SERVICE_TOKEN", planted)
	path := write(t, "a.toml", "[mcp_servers.s]\ncommand = 'sh'\nargs = ['-c', 'x $HOME $UNSET_ $SERVICE_TOKEN']")
	r := must(must(Find("s", path)).Resolve())
	same(t, map[string]string{"SERVICE_TOKEN": planted}, r.Env)
	same(t, "${SERVICE_TOKEN}", r.Secrets.HideString(planted))
}

func TestInheritingLeavesOutSecretsAndTheLocale(t *testing.T) {
	for _, name := range []string{"DOCKER_HOST", "OWN", "OTHER_TOKEN", "INSPECT_STORE", "TZ"} {
		t.Setenv(name, "outer")
	}
	t.Setenv("DATABASE", "postgres://me:"+planted+"@db.invalid/a")
	env := must(must(Parse("cmd:OWN=inner x")).Inheriting().Resolve()).Env
	same(t, []string{"outer", "inner", ""}, []string{
		env["DOCKER_HOST"], env["OWN"], env["OTHER_TOKEN"] + env["INSPECT_STORE"] + env["TZ"] + env["DATABASE"],
	})
}

func TestAProjectsEntryStartsFromTheProject(t *testing.T) {
	project := t.TempDir()
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	t.Chdir(filepath.Dir(write(t, filepath.Join(project, "src", "run.sh"), "")))
	for _, file := range []string{".mcp.json", ".vscode/mcp.json", "opencode.json", ".continue/mcpServers/a.json"} {
		path := write(t, filepath.Join(project, file),
			`{"servers": {"a": {"command": "sh", "args": ["run.sh", "${CLAUDE_PROJECT_DIR}"]}}}`)
		r := must(elsewhere(must(Find("a", path))).Resolve())
		same(t, []string{project, "run.sh", project}, []string{r.Base, r.Command[1], r.Command[2]})
	}
}
