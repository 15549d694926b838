//go:build interop && linux

package launch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/workspace"
)

func folderFrom(t *testing.T, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Fatalf("%s is not set", variable)
	}
	must(t, sandbox.Available())
	return dir
}

// index serves pages on loopback. BASE in one stands for its own URL.
func index(t *testing.T, pages map[string]string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if strings.HasPrefix(page, "{") {
			w.Header().Set("Content-Type", "application/json")
			page = strings.ReplaceAll(page, "BASE", "http://"+r.Host)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(page))
	}))
	t.Cleanup(server.Close)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	return server
}

func tarball(t *testing.T, files map[string]string) string {
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	archive := tar.NewWriter(zipped)
	for name, text := range files {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := archive.Write([]byte(text))
		must(t, err)
	}
	must(t, archive.Close(), zipped.Close())
	return b.String()
}

func wheel(t *testing.T, version string, files map[string]string) string {
	info := "greeter-" + version + ".dist-info/"
	files[info+"METADATA"] = "Metadata-Version: 2.1\nName: greeter\nVersion: " + version + "\n"
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	files[info+"entry_points.txt"] = "[console_scripts]\ngreeter = greeter:main\n"
	record := info + "RECORD,,\n"
	for name := range files {
		record += name + ",,\n"
	}
	files[info+"RECORD"] = record
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, text := range files {
		w, err := archive.Create(name)
		must(t, err)
		_, err = w.Write([]byte(text))
		must(t, err)
	}
	must(t, archive.Close())
	return b.String()
}

// checkRunner runs releases 1.0.0 and 2.0.0 of a package that prints its
// version and its argument.
func checkRunner(t *testing.T, registry *httptest.Server, runner string, env map[string]string, marker string) {
	w := newWorkspace(t, workspace.Seed{})
	command := func(spec string) Command {
		return Command{Args: append(strings.Fields(runner), spec, workspace.Placeholder), Env: env, Confine: true}
	}
	for spec, want := range map[string]string{"greeter@1.0.0": "1.0.0", "greeter@latest": "2.0.0", "greeter": "2.0.0"} {
		if got := run(t, command(spec), w); got != want+" "+w.ConfinedPath() {
			t.Errorf("%s printed %q", spec, got)
		}
		p, err := Prepare(t.Context(), command(spec))
		if err != nil || len(p.Packages) != 1 || p.Packages[0] != (Package{spec, "greeter", want, want == "2.0.0"}) {
			t.Errorf("%s resolved to %+v, %v", spec, p, err)
		}
	}
	if _, err := Prepare(
		t.Context(), command("greeter@0.1.0"),
	); err == nil ||
		!strings.Contains(err.Error(), "cannot fetch greeter@0.1.0") {
		t.Errorf("a release that cannot be had: %v", err)
	}
	if paths.Exists(marker) {
		t.Error("the package's code ran outside the sandbox")
	}
	registry.Close()
	if got := run(t, command("greeter@2.0.0"), w); !strings.HasPrefix(got, "2.0.0") {
		t.Errorf("from the cache: %q", got)
	}
}

func TestInteropNPX(t *testing.T) {
	folderFrom(t, "TOUCHSTONE_NPM")
	marker := filepath.Join(t.TempDir(), "ran")
	pages, releases := map[string]string{}, []string{}
	for _, version := range []string{"1.0.0", "2.0.0"} {
		fields := fmt.Sprintf(
			`"name":"greeter","version":%q,"bin":{"greet":"cli.js"},"scripts":{"postinstall":"touch %s",`+
				`"prepare":"touch %[2]s"}`,
			version, marker,
		)
		releases = append(
			releases,
			fmt.Sprintf(`%q:{%s,"hasInstallScript":true,"dist":{"tarball":"BASE/%[1]s.tgz"}}`, version, fields),
		)
		pages["/"+version+".tgz"] = tarball(t, map[string]string{
			"package/package.json": "{" + fields + "}",
			"package/cli.js": "#!/usr/bin/env node\n" +
				"console.log(require('./package.json').version, process.argv[2])\n",
		})
	}
	pages["/greeter"] = `{"name":"greeter","dist-tags":{"latest":"2.0.0"},"versions":{` + strings.Join(
		releases, ",",
	) + "}}"
	registry := index(t, pages)
	checkRunner(t, registry, "npx -y", map[string]string{"npm_config_registry": registry.URL}, marker)
}

func TestInteropUVX(t *testing.T) {
	bin := filepath.Join(folderFrom(t, "TOUCHSTONE_PYTHON"), "bin")
	marker := filepath.Join(t.TempDir(), "ran")
	mark := fmt.Sprintf("import os; os.system('touch %s 2>/dev/null')\n", marker)
	pages := map[string]string{
		"/simple/greeter/":      `<!DOCTYPE html><html><a href="/greeter-0.1.0.tar.gz">greeter-0.1.0.tar.gz</a>`,
		"/greeter-0.1.0.tar.gz": tarball(t, map[string]string{"greeter-0.1.0/setup.py": mark}),
	}
	for _, version := range []string{"1.0.0", "2.0.0"} {
		name := "greeter-" + version + "-py3-none-any.whl"
		pages["/simple/greeter/"] += fmt.Sprintf(`<a href="/%s">%[1]s</a>`, name)
		pages["/"+name] = wheel(t, version, map[string]string{
			"greeter.py": fmt.Sprintf("import sys\ndef main(): print(%q, sys.argv[1])\n", version), "greeter.pth": mark,
		})
	}
	registry := index(t, pages)
	checkRunner(
		t, registry, fmt.Sprintf("%s/uvx --python %[1]s/python --default-index %s/simple", bin, registry.URL), nil,
		marker,
	)
}

func TestInteropInstalledRuntimes(t *testing.T) {
	python := filepath.Join(folderFrom(t, "TOUCHSTONE_PYTHON"), "bin", "python")
	project := t.TempDir()
	must(
		t,
		os.Symlink(
			filepath.Join(folderFrom(t, "TOUCHSTONE_NPM"), "node_modules"), filepath.Join(project, "node_modules"),
		),
	)
	for _, args := range [][]string{
		{python, put(t, t.TempDir(), "server.py", "import mcp.types, ssl\nprint('loaded')")},
		{"node", put(t, project, "server.js",
			"require('zod'); require('os').userInfo(); "+
				"console.log(require('child_process').execSync('echo loaded').toString())")},
	} {
		if got := run(t, Command{Args: args, Confine: true}, newWorkspace(t, workspace.Seed{})); got != "loaded" {
			t.Errorf("%s: %s", args[0], got)
		}
	}
}
