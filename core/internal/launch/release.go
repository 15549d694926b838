package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Release is the package that a command such as npx or uvx names. Its Version is empty if it is Floating.
type Release struct {
	Package
	command []string
	runner  runner
	options map[string][]string
	extras  string
}

// ReleaseOf returns the package that a command runs, or its first. ok is false for a command that is no runner's, or
// that the sandbox cannot follow.
func ReleaseOf(command []string) (release Release, ok bool) {
	r, args, ok := findRunner(command)
	if !ok {
		return release, false
	}
	split := splitNPMOptions
	if r.manager == "uv" {
		split = splitUVOptions
	}
	options, args, err := split(r, args)
	if err != nil {
		return release, false
	}
	release = Release{command: command, runner: r, options: options}
	spec := slices.Concat(options["--package"], options["--from"], args)[0]
	if r.manager == "uv" {
		p, err := parsePythonPackage(spec)
		release.Package, release.extras = p.Package, p.extras
		return release, err == nil
	}
	release.Package, err = parseNPMSpec(spec)
	return release, err == nil
}

// At returns the command with its package pinned to a version. It fails if that is not an exact one.
func (r Release) At(version string) ([]string, error) {
	spec := r.Name + "@" + version
	if r.runner.manager == "uv" && !strings.Contains(r.Spec, "@") {
		spec = r.Name + r.extras + "==" + version
	} else if r.extras != "" {
		spec = r.Name + r.extras + "@" + version
	}
	command := slices.Clone(r.command)
	for i := 1; i < len(command); i++ {
		if before, ok := strings.CutSuffix(command[i], r.Spec); ok && (before == "" || strings.HasSuffix(before, "=")) {
			command[i] = before + spec
			break
		}
	}
	if pinned, ok := ReleaseOf(command); !ok || pinned.Version != version {
		return nil, fmt.Errorf("%.40q is not an exact version of %s", version, r.Name)
	}
	return command, nil
}

// Latest asks the user's own npm or uv for the package's newest release. env holds the entry's variables.
func (r Release) Latest(ctx context.Context, env map[string]string) (string, error) {
	spec := r.Name
	if r.runner.manager == "npm" {
		spec += "@latest"
	}
	return r.resolve(ctx, env, spec)
}

// Resolved is Latest for the release that the command would run today.
func (r Release) Resolved(ctx context.Context, env map[string]string) (string, error) {
	return r.resolve(ctx, env, r.Spec)
}

func (r Release) resolve(ctx context.Context, env map[string]string, spec string) (string, error) {
	s := newRequirements(Command{Args: r.command, Env: env})
	program, err := s.findBeside(r.command[0], r.runner.manager)
	if err != nil {
		return "", err
	}
	manager := s.npmManager(r.runner, program, r.options)
	ask := func(dir string) (string, error) { return npmVersion(ctx, manager, dir, Package{Spec: spec}) }
	var python []string
	if r.runner.manager == "uv" {
		manager, python = s.uvManager(r.runner, program, r.options)
		p, _ := parsePythonPackage(spec) // ReleaseOf has accepted it
		ask = func(dir string) (string, error) { return uvVersion(ctx, manager, dir, python, p) }
	}
	version, err := resolveVersion(manager.cacheKey(append(python, spec)...), ask)
	if err != nil {
		return "", fmt.Errorf("cannot find the newest release of %s: %w", r.Name, err)
	}
	return version, nil
}

// Newer reports whether version a comes after version b. With equal numbers, a release comes after its previews.
func Newer(a, b string) bool {
	pattern := regexp.MustCompile(`^([\d.]*\d)?(.*)$`)
	parse := func(version string) (numbers []int, rank int) {
		m := pattern.FindStringSubmatch(version)
		for part := range strings.SplitSeq(m[1], ".") {
			n, _ := strconv.Atoi(part) // what is no number counts as 0
			numbers = append(numbers, n)
		}
		for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
			numbers = numbers[:len(numbers)-1]
		}
		if post, ok := strings.CutPrefix(m[2], ".post"); ok {
			rank, _ = strconv.Atoi(post)
			return numbers, rank + 1
		} else if m[2] != "" {
			rank = -1
		}
		return numbers, rank
	}
	aNumbers, aRank := parse(a)
	bNumbers, bRank := parse(b)
	order := slices.Compare(aNumbers, bNumbers)
	return order > 0 || order == 0 && aRank > bRank
}

// WithOwnManager returns a command from somebody else's file in a form whose packages the user's own npm or uv will
// fetch. Fetching is done outside the sandbox, so the file must not choose the runner's path, the PATH or the Python.
func WithOwnManager(command []string, env map[string]string) ([]string, map[string]string, error) {
	command, env = slices.Clone(command), maps.Clone(env)
	version := regexp.MustCompile(`^(?:python|cpython|pypy)?[@-]?[\d.,<>=!~]*$`)
	for i := range command {
		r, args, ok := findRunner(command[i:])
		if !ok {
			continue
		}
		command[i] = r.program
		delete(env, "PATH")
		if r.manager != "uv" {
			continue
		}
		options, _, _ := splitUVOptions(r, args) // a command that cannot be followed is not fetched
		for _, python := range options["--python"] {
			if !version.MatchString(python) {
				return nil, nil, fmt.Errorf("%s would run %.80q outside the sandbox: name the Python by its version",
					r, python)
			}
		}
	}
	return command, env, nil
}

// sourceVariables choose a registry, or make code readable in the sandbox.
var sourceVariables = slices.Concat(searchPathVariables, []string{
	"npm_config_registry", "NPM_CONFIG_REGISTRY", "BUN_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "PIP_INDEX_URL",
	"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
})

// CheckSource returns an error if c would get its code from a registry or a search path that known does not name.
func CheckSource(c, known Command) error {
	for _, name := range sourceVariables {
		if value, set := c.Env[name]; set && value != known.Env[name] {
			return fmt.Errorf("it sets %s otherwise than the config does", name)
		}
	}
	for i := 1; i < len(c.Args); i++ {
		if _, _, wrapped := findRunner(c.Args[i:]); wrapped {
			return errors.New("it fetches a package from within another command")
		}
	}
	own, _ := ReleaseOf(c.Args)
	other, _ := ReleaseOf(known.Args)
	if _, _, isRunner := findRunner(c.Args); isRunner && own.Name == "" {
		return errors.New("it names no package of a registry")
	}
	for _, option := range slices.Sorted(maps.Keys(own.options)) {
		if !slices.Contains([]string{"--package", "--from", "--with", "--python"}, option) &&
			!slices.Equal(own.options[option], other.options[option]) {
			return fmt.Errorf("it gives %s otherwise than the config does", option)
		}
	}
	return nil
}
