package launch

import (
	"strings"
	"testing"
)

func TestReleaseIsPinnedInItsRunnersSpelling(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @a/b@latest x":         "npx -y @a/b@2.0.0 x",
		"pnpm dlx --package=b@^1 b":    "pnpm dlx --package=b@2.0.0 b",
		"uvx b --port 1":               "uvx b==2.0.0 --port 1",
		"uvx --from b[cli]>=1 b":       "uvx --from b[cli]==2.0.0 b",
		"uv tool run -p 3.12 b@latest": "uv tool run -p 3.12 b@2.0.0",
	} {
		release, _ := ReleaseOf(strings.Fields(command))
		if got, err := release.At("2.0.0"); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
		if got, err := release.At("git+https://b.example"); err == nil {
			t.Errorf("%s: took an address for a version: %q", command, got)
		}
	}
}

func TestNewer(t *testing.T) {
	inOrder := []string{"0.8.4", "0.8.10", "1.0.0-rc.1", "1.0", "1.0.post1", "2025.1.17"}
	for i, a := range inOrder {
		for k, b := range inOrder {
			if Newer(a, b) != (i > k) {
				t.Errorf("Newer(%s, %s) is wrong", a, b)
			}
		}
	}
}

func TestAFileChoosesNoProgramOutsideTheSandbox(t *testing.T) {
	command, env, err := WithOwnManager(strings.Fields("env A=1 ./own/npx b"), map[string]string{"PATH": "./own"})
	if err != nil || command[2] != "npx" || len(env) > 0 {
		t.Errorf("got %q, %v, %v", command, env, err)
	}
	if _, _, err := WithOwnManager(strings.Fields("uvx --python ./own/python b"), nil); err == nil {
		t.Error("a Python was taken by its path")
	}
	known := Command{Args: strings.Fields("npx -y b@2.0.0")}
	if err := CheckSource(Command{Args: strings.Fields("npx b@1.0.0")}, known); err != nil {
		t.Error(err)
	}
	for _, c := range []Command{
		{Args: strings.Fields("npx --registry https://r.example b")},
		{Args: strings.Fields("env npx --registry https://r.example b")},
		{Args: known.Args, Env: map[string]string{"npm_config_registry": "https://r.example"}},
		{Args: known.Args, Env: map[string]string{"NODE_PATH": "/private"}},
	} {
		if CheckSource(c, known) == nil {
			t.Errorf("%v passed", c)
		}
	}
}
