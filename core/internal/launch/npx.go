package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

const maxManifestBytes = 1 << 20

// parseNPMSpec accepts a package of the registry. Git, file and URL specs are
// refused: preparing one may run its code.
func parseNPMSpec(spec string) (Package, error) {
	m := regexp.MustCompile(`^((?:@[\w~-][\w.~-]*/)?\w[\w.~-]*)(?:@([\w^~<>=*][\w.^~<>=*|+ -]*))?$`).
		FindStringSubmatch(spec)
	if m == nil || regexp.MustCompile(`(?i)\.(tgz|tar|tar\.gz)$`).MatchString(spec) {
		return Package{}, withInstallRemedy(
			fmt.Errorf("the sandbox fetches only packages of the registry, and %q is not one", spec),
		)
	}
	p := Package{Spec: spec, Name: m[1], Floating: true}
	if regexp.MustCompile(`^\d+\.\d+\.\d+(-[\w.-]+)?$`).MatchString(m[2]) {
		p.Version, p.Floating = m[2], false
	}
	return p, nil
}

// npxOptions maps each option of npx and its like that takes a value to its long name.
var npxOptions = map[string]string{
	"-p": "--package", "--package": "--package", "--registry": "--registry", "--loglevel": "--loglevel",
	"--reporter": "--reporter", "--allow-build": "--allow-build",
}

func splitNPMOptions(r runner, all []string) (options map[string][]string, rest []string, err error) {
	return splitOptions(
		r.String(), all, npxOptions,
		"-y", "--yes", "--no", "--no-install", "-q", "--quiet", "-s", "--silent", "--prefer-offline",
		"--prefer-online", "--ignore-scripts", "--verbose", "--bun", "-b",
	)
}

// npmManager returns npm as a runner's options set it up, and so that it runs no code of any package.
func (s *requirements) npmManager(r runner, npm string, options map[string][]string) packageManager {
	// Without git, no dependency can be one whose prepare script npm would run.
	flags := []string{
		"--ignore-scripts", "--git=false-git", "--no-audit", "--no-fund", "--no-update-notifier",
		"--loglevel=error",
	}
	if registry := s.registryOf(r); registry != "" {
		flags = append(flags, "--registry="+registry)
	}
	for _, registry := range options["--registry"] {
		flags = append(flags, "--registry="+registry)
	}
	return s.newPackageManager(npm, flags, "npm_config_registry", "NPM_CONFIG_REGISTRY")
}

// fetchNPM installs the packages of a runner such as npx, and returns the command that runs them.
func (s *requirements) fetchNPM(ctx context.Context, r runner, program, npm string, all []string) ([]string, error) {
	options, args, err := splitNPMOptions(r, all)
	if err != nil {
		return nil, err
	}
	// With --bun, Bun runs the command whatever its #! line says.
	var runtime []string
	if given := all[:len(all)-len(args)]; slices.Contains(given, "--bun") || slices.Contains(given, "-b") {
		bun, err := s.findBeside(program, "bun")
		if err != nil {
			return nil, err
		}
		runtime = []string{bun}
	}
	if len(args) > 1 && args[1] == "--" {
		args = slices.Delete(slices.Clone(args), 1, 2)
	}
	if node, err := s.findBeside(npm, "node"); err == nil {
		s.addProgram(node)
	}
	specs := options["--package"]
	if len(specs) == 0 {
		if local := s.localBin(args[0]); local != "" && r.prefersLocal {
			return s.addCommand(ctx, slices.Concat(runtime, []string{local}, args[1:]))
		}
		specs = args[:1]
	}
	dir, err := s.installNPM(ctx, s.npmManager(r, npm, options), specs)
	if err != nil {
		return nil, err
	}
	bins, name := filepath.Join(dir, "node_modules", ".bin"), args[0]
	if len(options["--package"]) == 0 {
		if name, err = npmBin(dir, s.packages[len(s.packages)-1].Name); err != nil {
			return nil, err
		}
	}
	s.allowRead(dir)
	s.addInstall(dir)
	s.bins = append(s.bins, bins)
	if bin := filepath.Join(bins, name); paths.Exists(bin) {
		if name = bin; !paths.Within(paths.Real(bin), dir) {
			return nil, withInstallRemedy(fmt.Errorf("the command of %s lies outside the package", specs[0]))
		}
	}
	return s.addCommand(ctx, slices.Concat(runtime, []string{name}, args[1:]))
}

// localBin returns the command of a package that the working folder has
// installed, which npx prefers to the registry's.
func (s *requirements) localBin(spec string) string {
	if p, err := parseNPMSpec(spec); err != nil || p.Name != spec {
		return ""
	}
	for dir := range ancestors(filepath.Join(s.base, "package.json")) {
		name, err := npmBin(dir, spec)
		if err != nil {
			name = spec
		}
		if bin := filepath.Join(dir, "node_modules", ".bin", name); paths.IsFile(bin) {
			return bin
		}
	}
	return ""
}

// installNPM pins and installs the packages, unless they are cached, and returns their folder.
func (s *requirements) installNPM(ctx context.Context, npm packageManager, specs []string) (string, error) {
	var pinned []string
	for _, spec := range specs {
		p, err := parseNPMSpec(spec)
		if err != nil {
			return "", err
		}
		if p.Floating {
			p.Version, err = resolveVersion(
				npm.cacheKey(spec), func(dir string) (string, error) { return npmVersion(ctx, npm, dir, p) },
			)
			if err != nil {
				return "", fetchError(spec, err)
			}
		}
		s.packages, pinned = append(s.packages, p), append(pinned, p.Pinned())
	}
	dir, err := installOnce(npm.cacheKey(pinned...), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte("{}\n"), 0o644); err != nil {
			return err
		}
		install := []string{"install", "--prefix", dir, "--save-exact"}
		_, err := npm.run(ctx, dir, "", slices.Concat(install, npm.options, pinned)...)
		return err
	})
	if err != nil {
		return "", fetchError(strings.Join(specs, " "), err)
	}
	return dir, nil
}

// npmVersion asks npm which release it would install.
func npmVersion(ctx context.Context, npm packageManager, dir string, p Package) (string, error) {
	pack := []string{"pack", "--prefix", dir, "--dry-run", "--json", "--prefer-online"}
	out, err := npm.run(ctx, dir, "", slices.Concat(pack, npm.options, []string{p.Spec})...)
	if err != nil {
		return "", err
	}
	return packedVersion(out)
}

// packedVersion reads what npm pack printed for one package: a list up to npm 11, and from npm 12 an object by name.
func packedVersion(printed []byte) (string, error) {
	type tarball struct{ Version string }
	var packed []tarball
	var byName map[string]tarball
	if json.Unmarshal(printed, &packed) != nil && json.Unmarshal(printed, &byName) == nil {
		packed = slices.Collect(maps.Values(byName))
	}
	if len(packed) == 1 {
		version, _, _ := strings.Cut(packed[0].Version, "+") // the registry ignores a build's label
		if exact, err := parseNPMSpec("package@" + version); err == nil && !exact.Floating {
			return exact.Version, nil
		}
	}
	return "", errors.New("npm did not say which version it would install")
}

// npmBin picks a package's command by npx's rule: the only one, or the one
// named after the package.
func npmBin(dir, name string) (string, error) {
	var manifest struct{ Bin json.RawMessage }
	text := readStart(filepath.Join(dir, "node_modules", name, "package.json"), maxManifestBytes)
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		return "", fmt.Errorf("reading the manifest of %s: %w", name, err)
	}
	var bins map[string]string
	if strings.HasPrefix(string(manifest.Bin), `"`) ||
		json.Unmarshal(manifest.Bin, &bins) == nil && bins[path.Base(name)] != "" {
		return path.Base(name), nil
	}
	if len(slices.Compact(slices.Sorted(maps.Values(bins)))) == 1 {
		return path.Base(slices.Min(slices.Collect(maps.Keys(bins)))), nil
	}
	return "", withInstallRemedy(
		fmt.Errorf(
			"%s has %d commands and none of its own name; choose one with npx -p %[1]s COMMAND", name, len(bins),
		),
	)
}
