package launch

import (
	"path/filepath"
	"strings"
	"testing"
)

// fakeNPM says that the release is 1.2.3, and installs a package with one command. It logs its arguments beside itself.
const fakeNPM = `#!/bin/sh
echo "$@" >>"$0.log"
[ "$1" = pack ] && exec echo '{"srv":{"version":"1.2.3"}}'
mkdir -p node_modules/.bin node_modules/srv
echo '{"bin":"main"}' >node_modules/srv/package.json
echo '#!/bin/sh' >node_modules/srv/main
chmod +x node_modules/srv/main
ln -s ../srv/main node_modules/.bin/srv
`

const fakeUV = `#!/bin/sh
echo "$@" >>"$0.log"
case "$1 $2" in
"pip compile") echo srv==1.2.3 ;;
"pip install") touch venv/bin/srv ;;
*) mkdir -p venv/bin && ln -s /bin/true venv/bin/python ;;
esac
`

func TestEveryRunnerIsFetched(t *testing.T) {
	const registry = "http://127.0.0.1:1/"
	for line, asked := range map[string]string{
		"npx -y srv": "", "npm exec --yes -- srv": "", "npm --silent x srv": "", "pnpx srv": "", "pnpm dlx srv": "",
		"pnpm --package srv --silent dlx srv": "", "pnpm --allow-build=other dlx srv": "", "uvx srv": "",
		"uv tool run srv": "", "uv -q tool run srv": "", "bunx srv@latest": registry, "bun x srv": registry,
		"bunx --bun srv": registry, "yarn dlx -q -p srv srv": registry, "pipx run srv": registry,
		"pipx run --no-cache --spec srv>=1 srv": registry,
	} {
		t.Run(line, func(t *testing.T) {
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			bin, args := t.TempDir(), append(strings.Fields(line), "--port", "1")
			put(t, bin, "bun", "#!/bin/sh\nexit 1\n")
			args[0] = put(t, bin, args[0], "#!/bin/sh\nexit 1\n")
			logs := []string{put(t, bin, "npm", fakeNPM) + ".log", put(t, bin, "uv", fakeUV) + ".log"}
			s := newRequirements(Command{Args: args, Confine: true, Dir: t.TempDir(), Env: map[string]string{
				"BUN_CONFIG_REGISTRY": registry, "YARN_NPM_REGISTRY_SERVER": registry, "PIP_INDEX_URL": registry,
			}})
			got, err := s.addCommand(t.Context(), args)
			must(t, err)
			if !strings.HasSuffix(strings.Join(got, " "), "bin/srv --port 1") ||
				s.packages[0].Pinned() != "srv@1.2.3" ||
				(filepath.Base(got[0]) == "bun") != strings.Contains(line, "--bun") {
				t.Errorf("it runs %q, from %+v", got, s.packages)
			}
			log := readStart(logs[0], 1<<16) + readStart(logs[1], 1<<16)
			if strings.Contains(log, registry) != (asked != "") ||
				!strings.Contains(log, "--ignore-scripts") && !strings.Contains(log, "--no-build") {
				t.Errorf("the package manager was asked:\n%s", log)
			}
		})
	}
}

func TestOtherCommandsAreNoRunners(t *testing.T) {
	for _, line := range []string{
		"", "bun", "bun run x", "bun --silent run x", "bun x.ts", "pnpm exec srv", "pnpm --package", "yarn start dlx",
		"uv run srv", "uv tool", "pipx install run", "node npx",
	} {
		if args, ok := RunnerArgs(strings.Fields(line)); ok {
			t.Errorf("%q is taken to run %q", line, args)
		}
	}
}

func TestPackedVersion(t *testing.T) {
	for printed, want := range map[string]string{
		`[{"name":"@s/a","version":"1.2.3"}]`:        "1.2.3", // up to npm 11
		`{"@s/a":{"name":"@s/a","version":"1.2.3"}}`: "1.2.3", // from npm 12
		`{"a":{"version":"1.0.0+build.5"}}`:          "1.0.0",
		`[{"version":"1.2.3"},{"version":"2.0.0"}]`:  "",
		`{"error":{"code":"E404"}}`:                  "",
		`{"a":{"version":"file:.."}}`:                "",
		`{"a":{"version":"latest"}}`:                 "",
		`[]`:                                         "",
		`notice`:                                     "",
	} {
		if got, err := packedVersion([]byte(printed)); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", printed, got, err)
		}
	}
}
