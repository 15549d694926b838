package endpoint

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestFoldersAmongAServersArgumentsBecomeItsWorkspace(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("data/notes", 0o700); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"npx -y files ./data data/notes":               "npx -y files {workspace} {workspace}",
		"uvx git-server --repository .":                "uvx git-server --repository {workspace}",
		"server --root=./data":                         "server --root={workspace}",
		"uv --directory ./data run main.py data/notes": "uv --directory ./data run main.py {workspace}",
		"python3.12 ./data":                            "",
		"npx -y ./data":                                "",
		"docker run image ./data":                      "",
		"server data ./absent":                         "",
		"server {workspace} ./data":                    "",
	} {
		e := Endpoint{Transport: Stdio, Command: strings.Fields(command)}
		scratch, folders := e.InScratchWorkspace()
		if want == "" && len(folders) == 0 {
			want = command
		}
		if !slices.Equal(scratch.Command, strings.Fields(want)) {
			t.Errorf("%s became %q, want %s", command, scratch.Command, want)
		}
		if !e.InWorkspaceOf(scratch).SameLaunch(scratch) {
			t.Errorf("%s does not count as what was admitted from it", command)
		}
	}
}
