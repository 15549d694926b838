package launch

import (
	"encoding/json"
	"io"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox"
)

// program makes an executable readable, with the runtime that it is part of
// or is written for.
func (s *survey) program(file string) {
	if !s.first("program", file) {
		return
	}
	s.read(file)
	s.prefix(file)
	s.prefix(paths.Real(file))
	if isPython(file) {
		s.userSite(file)
	}
	line, isScript := strings.CutPrefix(head(file, 1024), "#!")
	if !isScript {
		s.nodeModules(paths.Real(file))
		return
	}
	if !sandbox.IsSystem(paths.Real(file)) || strings.Contains(paths.Real(file), "/node_modules/") {
		s.script(file)
	}
	line, _, _ = strings.Cut(line, "\n")
	// The script's author wrote this line, so only what will really run is shown.
	for _, word := range strings.Fields(line) {
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") {
			continue
		}
		if s.programNamed(word); word != "/usr/bin/env" && word != "/bin/env" {
			return
		}
	}
}

func (s *survey) programNamed(name string) {
	file, err := s.lookPath(name)
	if err != nil {
		return
	}
	s.program(file)
	if dir := filepath.Dir(file); filepath.Base(name) == name && !slices.Contains(s.bins, dir) {
		s.bins = append(s.bins, dir)
	}
}

// prefix makes readable the installation that an executable belongs to: a
// virtual or conda environment, a version manager, or a folder with bin and lib.
func (s *survey) prefix(file string) {
	bin := filepath.Dir(file)
	top := filepath.Dir(bin)
	if sandbox.IsSystem(top) || !s.first("prefix", bin) {
		return
	}
	switch name := filepath.Base(bin); {
	case name == "shims":
		s.read(top)
	case name != "bin":
		return
	case holdsAny(top, "pyvenv.cfg", "conda-meta"):
		s.environment(top)
	case isInterpreter(file) || slices.Contains([]string{"java", "npm", "npx"}, programName(file)):
		if s.broad(top) { // ~/bin and ~/lib hold more than a runtime
			return
		}
		for _, part := range []string{"bin", "lib", "lib64", "libexec", "conf", "ssl"} {
			s.read(filepath.Join(top, part))
		}
		s.install(top)
		s.editables(top)
	default:
		return
	}
	if !slices.Contains(s.bins, bin) {
		s.bins = append(s.bins, bin)
	}
}

// environment makes a virtual or conda environment readable, with the Python
// that it was made from.
func (s *survey) environment(top string) {
	if !s.first("environment", top) || !s.read(top) {
		return
	}
	s.install(top)
	s.code = append(s.code, top)
	s.editables(top)
	if python := filepath.Join(top, "bin", "python"); isPython(paths.Real(python)) {
		s.program(python)
	}
	for line := range strings.Lines(head(filepath.Join(top, "pyvenv.cfg"), 4096)) {
		name, dir, _ := strings.Cut(line, "=")
		if python := filepath.Join(strings.TrimSpace(dir), "python3"); strings.TrimSpace(name) == "home" && paths.IsFile(python) {
			s.program(python)
		}
	}
}

// userSite makes readable what "pip install --user" installed, which a Python
// outside a virtual environment would find through the real home folder.
func (s *survey) userSite(python string) {
	if len(s.homes) == 0 || holdsAny(filepath.Dir(filepath.Dir(python)), "pyvenv.cfg") {
		return
	}
	base := filepath.Join(s.homes[0], ".local")
	for _, site := range sitePackages(base) {
		if s.read(site) {
			s.code = append(s.code, site)
		}
		s.env["PYTHONUSERBASE"] = base
	}
	s.editables(base)
}

func sitePackages(top string) []string {
	sites, _ := filepath.Glob(filepath.Join(top, "lib", "python3*", "site-packages"))
	return sites
}

// editables makes readable the projects that were installed by "pip install -e".
// A fetched package has none, and is not believed if it says otherwise.
func (s *survey) editables(top string) {
	if !s.given.Confine || len(s.packages) > 0 {
		return
	}
	for _, site := range sitePackages(top) {
		records, _ := filepath.Glob(filepath.Join(site, "*.dist-info", "direct_url.json"))
		for _, file := range records {
			var record struct {
				URL string
				Dir struct{ Editable bool } `json:"dir_info"`
			}
			if json.Unmarshal([]byte(head(file, 1<<16)), &record) != nil || !record.Dir.Editable {
				continue
			}
			if u, err := url.Parse(record.URL); err == nil && u.Scheme == "file" && isProject(u.Path) {
				s.project(filepath.Clean(u.Path))
			}
		}
	}
}

// script makes a source file readable, with its package and its dependencies.
func (s *survey) script(file string) {
	s.read(file)
	file = paths.Real(file)
	if !s.first("script", file) {
		return
	}
	s.nodeModules(file)
	if top := s.projectOf(file); top != "" {
		s.project(top)
	} else if filepath.Base(filepath.Dir(file)) != "bin" {
		s.sources(filepath.Dir(file), filepath.Ext(file))
		s.install(filepath.Dir(file))
		if dir := filepath.Dir(file); !s.broad(dir) && !sandbox.IsSystem(dir) {
			s.code = append(s.code, dir)
		}
	}
}

// projectOf returns the nearest folder above file that has a package manifest.
// It passes over a package.json that only sets the module type of a subfolder.
func (s *survey) projectOf(file string) string {
	nearest := ""
	for dir := range ancestors(file) {
		if s.broad(dir) || holdsAny(dir, "pyvenv.cfg", "conda-meta") {
			break
		}
		if !isProject(dir) {
			continue
		}
		manifest := head(filepath.Join(dir, "package.json"), 256)
		if len(manifest) == 256 || !strings.Contains(manifest, `"type"`) || strings.Contains(manifest, `"name"`) {
			return dir
		}
		if nearest != "" {
			break
		}
		nearest = dir
	}
	return nearest
}

func (s *survey) project(dir string) {
	if !s.first("project", dir) || !s.read(dir) {
		return
	}
	s.install(dir)
	s.code = append(s.code, dir)
	s.nodeModules(filepath.Join(paths.Real(dir), "package.json"))
	if venv := filepath.Join(dir, ".venv"); holdsAny(venv, "pyvenv.cfg") {
		s.environment(venv)
	}
}

// sources makes readable the code beside a script that has no package: files
// in the same language, and Python packages. It reports whether there is any.
func (s *survey) sources(dir, ext string) (found bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		p := filepath.Join(dir, entry.Name())
		sibling := entry.Type().IsRegular() && isSource(p) && (filepath.Ext(p) == ".py") == (ext == ".py") && filepath.Ext(p) != ".sh"
		if isSource(ext) && sibling && !s.broad(dir) || entry.IsDir() && ext == ".py" && holdsAny(p, "__init__.py", "__main__.py") {
			found = s.read(p) || found
		}
	}
	return found
}

// nodeModules makes readable every folder in which Node would look for the
// dependencies of file, and the packages that are linked into them.
func (s *survey) nodeModules(file string) {
	if ext := filepath.Ext(file); !strings.Contains(file, "/node_modules/") && !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".json"}, ext) {
		return
	}
	for dir := range ancestors(file) {
		modules := filepath.Join(dir, "node_modules")
		if !s.first("modules", modules) || !paths.IsDir(modules) || filepath.Base(paths.Real(modules)) != "node_modules" || !s.read(modules) {
			continue
		}
		s.install(dir)
		s.code = append(s.code, modules)
		s.install(filepath.Dir(paths.Real(modules)))
		s.nodeModules(filepath.Join(paths.Real(modules), "package.json"))
		if s.given.Confine && len(s.packages) == 0 {
			s.linkedPackages(modules)
		}
	}
}

func (s *survey) linkedPackages(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		p := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"):
			s.linkedPackages(p)
		case entry.Type() == os.ModeSymlink && holdsAny(p, "package.json") && !paths.Within(paths.Real(p), paths.Real(dir)):
			if s.read(p) {
				s.project(paths.Real(p))
			}
		}
	}
}

// ancestors yields the folders above p, nearest first.
func ancestors(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(p); dir != p && yield(dir); {
			p, dir = dir, filepath.Dir(dir)
		}
	}
}

// head returns the first bytes of a regular file, or "" when it cannot be read.
func head(file string, limit int64) string {
	if !paths.IsFile(file) {
		return ""
	}
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return string(data)
}
