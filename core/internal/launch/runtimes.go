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

// addProgram makes an executable readable, with the runtime that it is part of
// or is written for.
func (s *requirements) addProgram(file string) {
	if !s.firstVisit("program", file) {
		return
	}
	s.allowRead(file)
	s.addRuntime(file)
	s.addRuntime(paths.Real(file))
	if isPython(file) {
		s.addUserSite(file)
	}
	line, isScript := strings.CutPrefix(readStart(file, 1024), "#!")
	if !isScript {
		s.addNodeModules(paths.Real(file))
		return
	}
	if !sandbox.IsSystem(paths.Real(file)) || strings.Contains(paths.Real(file), "/node_modules/") {
		s.addScript(file)
	}
	line, _, _ = strings.Cut(line, "\n")
	// The script's author wrote this line, so only what will really run is shown.
	for _, word := range strings.Fields(line) {
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") {
			continue
		}
		if s.addProgramNamed(word); word != "/usr/bin/env" && word != "/bin/env" {
			return
		}
	}
}

// addProgramNamed finds a program on the PATH, makes it readable, and adds its folder to the server's PATH.
func (s *requirements) addProgramNamed(name string) {
	file, err := s.lookPath(name)
	if err != nil {
		return
	}
	s.addProgram(file)
	if dir := filepath.Dir(file); filepath.Base(name) == name && !slices.Contains(s.bins, dir) {
		s.bins = append(s.bins, dir)
	}
}

// addRuntime makes readable the installation that an executable belongs to: a
// virtual or conda environment, a version manager, or a folder with bin and lib.
func (s *requirements) addRuntime(file string) {
	bin := filepath.Dir(file)
	top := filepath.Dir(bin)
	if sandbox.IsSystem(top) || !s.firstVisit("prefix", bin) {
		return
	}
	switch name := filepath.Base(bin); {
	case name == "shims":
		s.allowRead(top)
	case name != "bin":
		return
	case holdsAny(top, "pyvenv.cfg", "conda-meta"):
		s.addPythonEnv(top)
	case isInterpreter(file) || slices.Contains([]string{"java", "npm", "npx"}, programName(file)):
		if s.holdsPrivateFolder(top) { // ~/bin and ~/lib hold more than a runtime
			return
		}
		for _, part := range []string{"bin", "lib", "lib64", "libexec", "conf", "ssl"} {
			s.allowRead(filepath.Join(top, part))
		}
		s.addInstall(top)
		s.addEditableProjects(top)
	default:
		return
	}
	if !slices.Contains(s.bins, bin) {
		s.bins = append(s.bins, bin)
	}
}

// addPythonEnv makes a virtual or conda environment readable, with the Python
// that it was made from.
func (s *requirements) addPythonEnv(top string) {
	if !s.firstVisit("environment", top) || !s.allowRead(top) {
		return
	}
	s.addInstall(top)
	s.code = append(s.code, top)
	s.addEditableProjects(top)
	if python := filepath.Join(top, "bin", "python"); isPython(paths.Real(python)) {
		s.addProgram(python)
	}
	for line := range strings.Lines(readStart(filepath.Join(top, "pyvenv.cfg"), 4096)) {
		name, dir, _ := strings.Cut(line, "=")
		python := filepath.Join(strings.TrimSpace(dir), "python3")
		if strings.TrimSpace(name) == "home" && paths.IsFile(python) {
			s.addProgram(python)
		}
	}
}

// addUserSite makes readable what "pip install --user" installed, which a Python
// outside a virtual environment would find through the real home folder.
func (s *requirements) addUserSite(python string) {
	if len(s.homes) == 0 || holdsAny(filepath.Dir(filepath.Dir(python)), "pyvenv.cfg") {
		return
	}
	base := filepath.Join(s.homes[0], ".local")
	for _, site := range sitePackages(base) {
		if s.allowRead(site) {
			s.code = append(s.code, site)
		}
		s.env["PYTHONUSERBASE"] = base
	}
	s.addEditableProjects(base)
}

func sitePackages(top string) []string {
	sites, _ := filepath.Glob(filepath.Join(top, "lib", "python3*", "site-packages"))
	return sites
}

// addEditableProjects makes readable the projects that were installed by "pip install -e".
// Such records in a fetched package are ignored, since its author wrote them.
func (s *requirements) addEditableProjects(top string) {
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
			if json.Unmarshal([]byte(readStart(file, 1<<16)), &record) != nil || !record.Dir.Editable {
				continue
			}
			if u, err := url.Parse(record.URL); err == nil && u.Scheme == "file" && isProject(u.Path) {
				s.addProject(filepath.Clean(u.Path))
			}
		}
	}
}

// addScript makes a source file readable, with its package and its dependencies.
func (s *requirements) addScript(file string) {
	s.allowRead(file)
	file = paths.Real(file)
	if !s.firstVisit("script", file) {
		return
	}
	s.addNodeModules(file)
	if top := s.projectOf(file); top != "" {
		s.addProject(top)
	} else if filepath.Base(filepath.Dir(file)) != "bin" {
		s.addSources(filepath.Dir(file), filepath.Ext(file))
		s.addInstall(filepath.Dir(file))
		if dir := filepath.Dir(file); !s.holdsPrivateFolder(dir) && !sandbox.IsSystem(dir) {
			s.code = append(s.code, dir)
		}
	}
}

// projectOf returns the nearest folder above file that has a package manifest.
// It passes over a package.json that only sets the module type of a subfolder.
func (s *requirements) projectOf(file string) string {
	nearest := ""
	for dir := range ancestors(file) {
		if s.holdsPrivateFolder(dir) || holdsAny(dir, "pyvenv.cfg", "conda-meta") {
			break
		}
		if !isProject(dir) {
			continue
		}
		manifest := readStart(filepath.Join(dir, "package.json"), 256)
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

// addProject makes a project's folder readable, with its node_modules and its virtual environment.
func (s *requirements) addProject(dir string) {
	if !s.firstVisit("project", dir) || !s.allowRead(dir) {
		return
	}
	s.addInstall(dir)
	s.code = append(s.code, dir)
	s.addNodeModules(filepath.Join(paths.Real(dir), "package.json"))
	if venv := filepath.Join(dir, ".venv"); holdsAny(venv, "pyvenv.cfg") {
		s.addPythonEnv(venv)
	}
}

// addSources makes readable the code beside a script that has no package: files
// in the same language, and Python packages. It reports whether there is any.
func (s *requirements) addSources(dir, ext string) (found bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		p := filepath.Join(dir, entry.Name())
		sibling := entry.Type().IsRegular() && isSource(p) && (filepath.Ext(p) == ".py") == (ext == ".py") &&
			filepath.Ext(p) != ".sh"
		if isSource(ext) && sibling && !s.holdsPrivateFolder(dir) ||
			entry.IsDir() && ext == ".py" && holdsAny(p, "__init__.py", "__main__.py") {
			found = s.allowRead(p) || found
		}
	}
	return found
}

// addNodeModules makes readable every folder in which Node would look for the
// dependencies of file, and the packages that are linked into them.
func (s *requirements) addNodeModules(file string) {
	isNodeFile := slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".json"}, filepath.Ext(file))
	if !isNodeFile && !strings.Contains(file, "/node_modules/") {
		return
	}
	for dir := range ancestors(file) {
		modules := filepath.Join(dir, "node_modules")
		if !s.firstVisit("modules", modules) || !paths.IsDir(modules) ||
			filepath.Base(paths.Real(modules)) != "node_modules" ||
			!s.allowRead(modules) {
			continue
		}
		s.addInstall(dir)
		s.code = append(s.code, modules)
		s.addInstall(filepath.Dir(paths.Real(modules)))
		s.addNodeModules(filepath.Join(paths.Real(modules), "package.json"))
		if s.given.Confine && len(s.packages) == 0 {
			s.addLinkedPackages(modules)
		}
	}
}

// addLinkedPackages makes readable the projects that links in a node_modules folder lead to.
func (s *requirements) addLinkedPackages(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		p := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"):
			s.addLinkedPackages(p)
		case entry.Type() == os.ModeSymlink && holdsAny(p, "package.json") &&
			!paths.Within(paths.Real(p), paths.Real(dir)):
			if s.allowRead(p) {
				s.addProject(paths.Real(p))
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

// readStart returns the first bytes of a regular file, or "" when it cannot be read.
func readStart(file string, limit int64) string {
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
