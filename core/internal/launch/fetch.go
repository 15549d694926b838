package launch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"touchstone/core"
	"touchstone/core/internal/paths"
)

const (
	// fetchTimeout bounds one run of a package manager.
	fetchTimeout = 10 * time.Minute
	// resolvedFor is how long a floating version stays resolved: long enough
	// for the passes of one admission to agree, short enough for a watch.
	resolvedFor = 10 * time.Minute
)

// Package is a release that was fetched for a runner such as npx or uvx.
type Package struct {
	// Spec is the package as the command spells it.
	Spec    string `json:"spec"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// Floating marks a spec that may name another release tomorrow.
	Floating bool `json:"floating,omitempty"`
}

// Pinned returns NAME@VERSION, which makes npx or uvx run exactly this release.
func (p Package) Pinned() string { return p.Name + "@" + p.Version }

// findBeside finds a program in the same folder as another, or else on the PATH.
func (s *requirements) findBeside(other, name string) (string, error) {
	file, err := s.lookPath(other)
	if err != nil {
		return "", err
	}
	if sibling := filepath.Join(filepath.Dir(file), name); paths.IsFile(sibling) {
		return sibling, nil
	}
	return s.lookPath(name)
}

// registryOf returns the registry that a runner's own variable names, in the entry or else in this process.
func (s *requirements) registryOf(r runner) string {
	return cmp.Or(s.given.Env[r.registryVariable], os.Getenv(r.registryVariable))
}

// packageManager runs a package manager outside the sandbox, as the user has set it up.
type packageManager struct {
	program string
	// options go with every command that reaches the registry.
	options []string
	env     []string
}

// newPackageManager returns a package manager that gets only the named variables of the entry, which choose a registry.
// Others, such as NODE_OPTIONS, could run the entry's code.
func (s *requirements) newPackageManager(program string, options []string, variables ...string) packageManager {
	m := packageManager{program: program, options: options}
	for _, name := range variables {
		if value, ok := s.given.Env[name]; ok {
			m.env = append(m.env, name+"="+value)
		}
	}
	return m
}

// cacheKey returns a digest of a request and of every setting that decides its answer.
func (m packageManager) cacheKey(parts ...string) string {
	settings := slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(v), "=")
		return !slices.Contains(
			[]string{"NPM_CONFIG_REGISTRY", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_PYTHON"}, name,
		)
	})
	slices.Sort(settings)
	sum := sha256.Sum256(
		[]byte(strings.Join(slices.Concat([]string{m.program}, m.options, m.env, settings, parts), "\x00")),
	)
	return hex.EncodeToString(sum[:10])
}

// run runs the manager in dir, where no project's settings apply.
func (m packageManager) run(ctx context.Context, dir, stdin string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, m.program, args...)
	cmd.Env = append(
		append(os.Environ(), m.env...),
		"PATH="+filepath.Dir(m.program)+string(filepath.ListSeparator)+os.Getenv("PATH"),
	)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, strings.NewReader(stdin), &stderr, time.Second
	out, err := cmd.Output()
	switch said := strings.Fields(strings.ReplaceAll(stderr.String(), "npm error", "")); {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(said) > 0:
		return nil, fmt.Errorf("%.400s", strings.Join(said, " "))
	}
	return nil, fmt.Errorf("%s: %w", programName(m.program), err)
}

// cacheFolder returns the folder that fetched packages are kept in, and creates it if needed.
func cacheFolder() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", core.WithRemedy(fmt.Errorf("no folder to keep packages in: %w", err), "set HOME or XDG_CACHE_HOME")
	}
	dir = filepath.Join(dir, "touchstone", "packages")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return paths.Real(dir), nil
}

var fetches struct {
	singleflight.Group
	resolved sync.Map // of resolution
}

type resolution struct {
	version string
	at      time.Time
}

// resolveVersion returns the version that ask gave for key within resolvedFor, or else calls ask.
func resolveVersion(key string, ask func(dir string) (string, error)) (string, error) {
	version, err, _ := fetches.Do("resolve "+key, func() (any, error) {
		if r, ok := fetches.resolved.Load(key); ok && time.Since(r.(resolution).at) < resolvedFor {
			return r.(resolution).version, nil
		}
		dir, err := cacheFolder()
		if err != nil {
			return "", err
		}
		version, err := ask(dir)
		if err == nil {
			fetches.resolved.Store(key, resolution{version, time.Now()})
		}
		return version, err
	})
	return version.(string), err
}

// installOnce returns the folder that install filled under key, now or earlier. The
// folder appears whole or not at all, whatever other processes do.
func installOnce(key string, install func(dir string) error) (string, error) {
	cache, err := cacheFolder()
	if err != nil {
		return "", err
	}
	final := filepath.Join(cache, key)
	_, err, _ = fetches.Do(final, func() (any, error) {
		if paths.IsDir(final) {
			return nil, nil
		}
		partial, err := os.MkdirTemp(cache, "partial")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(partial)
		if err := install(partial); err != nil {
			return nil, err
		}
		if err := os.Rename(partial, final); err != nil && !paths.IsDir(final) {
			return nil, err
		}
		return nil, nil
	})
	return final, err
}

// splitOptions parses the options at the start of a runner's arguments. valued
// maps each option that takes a value to its long name; ignored lists those
// that change nothing here.
func splitOptions(
	runner string, args []string, valued map[string]string, ignored ...string,
) (options map[string][]string, rest []string, err error) {
	options = map[string][]string{}
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		name, value, hasValue := strings.Cut(args[0], "=")
		long, takesValue := valued[name]
		switch {
		case name == "--" || slices.Contains(ignored, name):
			continue
		case !takesValue || !hasValue && len(args) == 1:
			return nil, nil, withInstallRemedy(fmt.Errorf("the sandbox cannot follow the %s option %s", runner, name))
		case !hasValue:
			args = args[1:]
			value = args[0]
		}
		options[long] = append(options[long], value)
	}
	if len(args) == 0 {
		return nil, nil, withInstallRemedy(fmt.Errorf("the %s command names no package", runner))
	}
	return options, args, nil
}

// withInstallRemedy adds the remedy for a package that the sandbox cannot fetch.
func withInstallRemedy(err error) error {
	return core.WithRemedy(err, "install the package yourself, and make the endpoint the command that runs it")
}

// fetchError adds the package's name and a remedy to an error from fetching it.
func fetchError(spec string, err error) error {
	return core.WithRemedy(
		fmt.Errorf("cannot fetch %s: %w", spec, err),
		"check the name, the version and the network; "+
			"no package is built outside the sandbox: if this one must be, install it yourself and name the "+
			"command that runs it",
	)
}
