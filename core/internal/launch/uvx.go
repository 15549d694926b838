package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// pythonPackage is a package of a Python index.
type pythonPackage struct {
	Package
	extras, constraint string
}

// parsePythonPackage accepts a name with optional extras and versions, in the
// spelling of pip or of uvx. Paths and URLs are refused: they need a build.
func parsePythonPackage(spec string) (pythonPackage, error) {
	m := regexp.MustCompile(`^(\w[\w.-]*)(\[[\w, .-]*\])?(?:@(latest|\d[\w.!+]*)| *([<>=!~][\w.!+*<>=~, ]*))?$`).
		FindStringSubmatch(spec)
	if m == nil || regexp.MustCompile(`(?i)\.(whl|zip|tgz|tar\.gz)$`).MatchString(m[1]) {
		return pythonPackage{}, withInstallRemedy(
			fmt.Errorf("the sandbox fetches only packages of an index, and %q is not one", spec),
		)
	}
	r := pythonPackage{Package{Spec: spec, Name: m[1], Floating: true}, m[2], m[4]}
	if m[3] != "" && m[3] != "latest" {
		r.constraint = "==" + m[3]
	}
	if exact := regexp.MustCompile(`^== *(\d[\w.!+]*)$`).FindStringSubmatch(r.constraint); exact != nil {
		r.Version, r.Floating = exact[1], false
	}
	return r, nil
}

func splitUVOptions(r runner, args []string) (options map[string][]string, rest []string, err error) {
	return splitOptions(r.String(), args, map[string]string{
		"--spec": "--from", // as pipx calls it
		"--from": "--from", "--with": "--with", "-w": "--with", "--python": "--python", "-p": "--python",
		"--index": "--index", "--default-index": "--default-index", "--index-url": "--index-url", "-i": "--index-url",
		"--extra-index-url": "--extra-index-url", "--find-links": "--find-links", "-f": "--find-links",
		"--prerelease": "--prerelease", "--exclude-newer": "--exclude-newer", "--index-strategy": "--index-strategy",
	}, "-q", "--quiet", "-n", "--no-cache", "--isolated", "--refresh", "--no-progress", "--no-build", "--native-tls",
		"-v", "--verbose")
}

// uvManager returns uv as a runner's options set it up, and the options that choose its Python.
func (s *requirements) uvManager(r runner, program string, options map[string][]string) (packageManager, []string) {
	options = maps.Clone(options)
	if index := s.registryOf(r); index != "" && options["--index-url"] == nil {
		options["--index-url"] = []string{index}
	}
	var flags, python []string
	for _, option := range slices.Sorted(maps.Keys(options)) {
		for _, value := range options[option] {
			switch {
			case option == "--python":
				python = []string{option, value}
			case option == "--find-links" && paths.Exists(s.abs(value)):
				flags = append(flags, option, s.abs(value))
			case option != "--from" && option != "--with":
				flags = append(flags, option, value)
			}
		}
	}
	uv := s.newPackageManager(
		program, append(flags, "--no-build", "--quiet"), "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX",
		"UV_EXTRA_INDEX_URL",
	)
	return uv, python
}

// fetchUV installs the packages of a runner such as uvx, and returns the command that runs them.
func (s *requirements) fetchUV(ctx context.Context, r runner, program string, args []string) ([]string, error) {
	options, args, err := splitUVOptions(r, args)
	if err != nil {
		return nil, err
	}
	specs := slices.Concat(options["--from"], options["--with"])
	name := args[0]
	if len(options["--from"]) == 0 {
		specs = slices.Insert(specs, 0, name)
		name = name[:strings.IndexAny(name+"@", "@[<>=!~ ")]
	}
	uv, python := s.uvManager(r, program, options)
	dir, err := s.installUV(ctx, uv, python, specs)
	if err != nil {
		return nil, err
	}
	venv := filepath.Join(dir, "venv")
	bin := filepath.Join(venv, "bin", filepath.Base(name))
	if !paths.IsFile(bin) {
		return nil, withInstallRemedy(
			fmt.Errorf("%s has no command %s; choose one with uvx --from %[1]s COMMAND", specs[0], name),
		)
	}
	s.addProgram(filepath.Join(dir, "python"))
	s.allowRead(dir)
	s.addInstall(venv)
	s.bins = slices.Insert(s.bins, 0, filepath.Dir(bin))
	delete(s.env, "PYTHONUSERBASE")
	return append([]string{bin}, args[1:]...), nil
}

// installUV pins the first package, installs all unless they are cached, and returns their folder.
func (s *requirements) installUV(ctx context.Context, uv packageManager, python, specs []string) (string, error) {
	var wanted []string
	for i, spec := range specs {
		r, err := parsePythonPackage(spec)
		if err != nil {
			return "", err
		}
		if i == 0 && r.Floating {
			r.Version, err = resolveVersion(
				uv.cacheKey(append(python, spec)...),
				func(dir string) (string, error) { return uvVersion(ctx, uv, dir, python, r) },
			)
			if err != nil {
				return "", fetchError(spec, err)
			}
		}
		if i == 0 {
			s.packages, r.constraint = append(s.packages, r.Package), "=="+r.Version
		}
		wanted = append(wanted, r.Name+r.extras+r.constraint)
	}
	dir, err := installOnce(
		uv.cacheKey(slices.Concat(python, wanted)...),
		func(dir string) error { return fillVenv(ctx, uv, dir, python, wanted) },
	)
	if err != nil {
		return "", fetchError(specs[0], err)
	}
	return dir, nil
}

// fillVenv installs into dir/venv. It links dir/python to the interpreter
// beforehand, because a wheel can overwrite any file of the environment.
func fillVenv(ctx context.Context, uv packageManager, dir string, python, wanted []string) error {
	venv := filepath.Join(dir, "venv")
	create := []string{"venv", "--quiet", "--no-project", "--relocatable"}
	if _, err := uv.run(ctx, dir, "", slices.Concat(create, python, []string{venv})...); err != nil {
		return err
	}
	interpreter := filepath.Join(venv, "bin", "python")
	base, err := os.Readlink(interpreter)
	if err == nil {
		err = os.Symlink(base, filepath.Join(dir, "python"))
	}
	if err != nil {
		return err
	}
	// uv would compile with the environment's own Python, which runs .pth files.
	install := []string{"pip", "install", "--python", interpreter, "--no-compile-bytecode", "--link-mode", "copy"}
	if _, err := uv.run(ctx, dir, "", slices.Concat(install, uv.options, wanted)...); err != nil {
		return err
	}
	// A read-only environment would be compiled anew at every start. This runs
	// none of its code, and a file that does not compile is no reason to stop.
	compiler := packageManager{program: base}
	_, _ = compiler.run(ctx, dir, "", "-I", "-S", "-m", "compileall", "-qq", filepath.Join(venv, "lib"))
	return ctx.Err()
}

// uvVersion asks uv which release it would install.
func uvVersion(ctx context.Context, uv packageManager, dir string, python []string, r pythonPackage) (string, error) {
	compile := []string{"pip", "compile", "-", "--no-deps", "--no-header", "--no-annotate", "--refresh-package", r.Name}
	options := slices.DeleteFunc(slices.Clone(uv.options), func(option string) bool { return option == "--quiet" })
	out, err := uv.run(ctx, dir, r.Name+r.constraint+"\n", slices.Concat(compile, python, options)...)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(out)) {
		if exact, err := parsePythonPackage(strings.TrimSpace(line)); err == nil && !exact.Floating {
			return exact.Version, nil
		}
	}
	return "", errors.New("uv did not say which version it would install")
}
