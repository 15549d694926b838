package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"touchstone/core/internal/workspace"
)

// Each layout is built in a scratch home, with a shell script in the place of
// the runtime that prints those of the layout's files that it can read.
func TestLayouts(t *testing.T) {
	needSandbox(t)
	const lister = "#!/bin/sh\nfor f in $FILES; do if cat \"$TOP/$f\" >/dev/null 2>&1; then echo \"$f\"; fi; done\n"
	for name, c := range map[string]struct {
		runtime, command string
		links, texts     map[string]string
		shown, hidden    string
	}{
		"nvm and a project": {
			runtime: ".nvm/versions/node/v20/bin/node",
			command: "~/.nvm/versions/node/v20/bin/node ~/code/app/dist/index.js ~/code/notes.txt",
			texts:   map[string]string{"code/app/dist/package.json": `{"type":"module"}`},
			links: map[string]string{"code/node_modules/@org/linked": "~/code/linked",
				"code/node_modules/keys": "~/.ssh"},
			shown: ".nvm/versions/node/v20/lib/x code/app/package.json code/app/dist/index.js " +
				"code/app/data code/node_modules/dep/x code/linked/package.json",
			hidden: ".nvm/alias code/notes.txt code/other/package.json .ssh/key",
		},
		"a script in the home itself": {
			runtime: "bin/node", command: "~/bin/node ~/server.js",
			shown: "server.js node_modules/dep/x", hidden: "package.json diary.txt other.js bin/private",
		},
		"a script with no package": {
			runtime: ".local/bin/python3", command: "~/.local/bin/python3 ~/Downloads/server.py",
			shown: "Downloads/server.py Downloads/util.py Downloads/pkg/__init__.py " +
				".local/lib/python3.12/site-packages/x",
			hidden: "Downloads/taxes.pdf .local/share/touchstone/store.db",
		},
		"a virtual environment": {
			runtime: ".pyenv/versions/3.12/bin/python3.12", command: "~/venv/bin/python -m server",
			links: map[string]string{"venv/bin/python": "~/.pyenv/versions/3.12/bin/python3.12"},
			texts: map[string]string{
				"venv/lib/python3.12/site-packages/a-1.dist-info/direct_url.json": `{"url":"file://~/src/a",` +
					`"dir_info":{"editable":true}}`,
			},
			shown:  "venv/pyvenv.cfg .pyenv/versions/3.12/lib/python3.12/os.py src/a/pyproject.toml",
			hidden: "src/b/pyproject.toml .pyenv/version",
		},
		"conda": {
			runtime: "conda/envs/a/bin/server", command: "~/conda/envs/a/bin/server",
			shown: "conda/envs/a/conda-meta/history conda/envs/a/share/x", hidden: "conda/envs/b/lib/x .condarc",
		},
		"a script that names more than its interpreter": {
			runtime: "rt/bin/node", command: "~/app/run",
			texts: map[string]string{"app/run": "#!/usr/bin/env -S ~/rt/bin/node ~/private/tool\n"},
			shown: "app/package.json rt/lib/x", hidden: "private/tool private/package.json",
		},
		"a wrapped command, through a link": {
			runtime: "real/bin/node", command: "env A=b nice -- ~/current/bin/node ~/current/app/index.js",
			links: map[string]string{"current": "real"},
			shown: "real/app/index.js real/app/package.json", hidden: "real/other",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			inHome := strings.NewReplacer("~", home).Replace
			put(t, home, c.runtime, lister)
			files := strings.Fields(c.shown + " " + c.hidden)
			for _, file := range files {
				put(t, home, file, "{}")
			}
			for file, text := range c.texts {
				put(t, home, file, inHome(text))
			}
			for link, target := range c.links {
				link = filepath.Join(home, link)
				must(t, os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(inHome(target), link))
			}
			command := Command{
				Args: strings.Fields(inHome(c.command)),
				Env:  map[string]string{"TOP": home, "FILES": strings.Join(files, " ")}, Confine: true,
			}
			if got := strings.Fields(
				run(t, command, newWorkspace(t, workspace.Seed{})),
			); !slices.Equal(
				got, strings.Fields(c.shown),
			) {
				t.Errorf("it read %v\nwant     %v", got, c.shown)
			}
		})
	}
}

func TestRelativePathsSurviveTheMoveToTheWorkspace(t *testing.T) {
	needSandbox(t)
	t.Chdir(filepath.Dir(put(t, t.TempDir(), "server.sh", "cat notes.txt")))
	w := newWorkspace(t, workspace.Seed{{Path: "notes.txt", Data: []byte("seeded")}})
	for _, confine := range []bool{false, true} {
		if got := run(
			t, Command{Args: []string{"sh", "server.sh", workspace.Placeholder}, Confine: confine}, w,
		); got != "seeded" {
			t.Errorf("confined %v: %q", confine, got)
		}
	}
}
