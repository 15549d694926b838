package admit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/launch"
	"touchstone/core/remedy"
)

// floatingNotes returns a warning for each package whose version is not pinned, since the command may later run another
// release.
func (s *script) floatingNotes() []string {
	packages, source := s.cards.Packages, "resolved to"
	if p, ok := runnerPackage(s.Endpoint.Command); ok && len(packages) == 0 {
		// Only the sandbox fetches packages, and so knows what it got.
		p.Version = cmp.Or(s.cards.Info.Version, "VERSION")
		packages, source = []launch.Package{p}, "calls itself"
	}
	var notes []string
	for _, p := range packages {
		if !p.Floating {
			continue
		}
		if s.looksOnly() {
			notes = append(notes, fmt.Sprintf(
				"%s is a floating version, which %s %s: a later release may do otherwise.", p.Spec, source, p.Version))
			continue
		}
		pinned := s.Endpoint
		pinned.Command = slices.Clone(pinned.Command)
		for i, arg := range pinned.Command {
			if before, ok := strings.CutSuffix(arg, p.Spec); ok && (before == "" || strings.HasSuffix(before, "=")) {
				pinned.Command[i] = before + p.Pinned()
				break
			}
		}
		diff := []any{strconv.Quote(pinned.Spelling()), strconv.Quote(s.Endpoint.Spelling())}
		if s.Sandbox {
			diff = slices.Insert(diff, 0, any(remedy.Sandbox))
		}
		notes = append(notes, fmt.Sprintf(
			"%s is a floating version, which %s %s: this trusts today's release. To see what a later one changes: %s",
			p.Spec, source, p.Version, remedy.Diff.With(diff...)))
	}
	return notes
}

// runnerPackage returns the package that a command such as npx runs.
func runnerPackage(command []string) (launch.Package, bool) {
	args, ok := launch.RunnerArgs(command)
	if !ok {
		return launch.Package{}, false
	}
	command = append([]string{command[0]}, args...)
	spec := regexp.MustCompile(`^((?:@[\w.-]+/)?\w[\w.-]*)(?:(?:@|==)(\S+))?$`)
	exact := regexp.MustCompile(`^v?\d+\.\d+\.\d+\S*$`)
	for i, arg := range command[1:] {
		// After a flag that is not known to be plain, a word may be its value.
		flag := command[i]
		if strings.HasPrefix(arg, "-") || strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") &&
			!slices.Contains([]string{
				"-y", "--yes", "-q", "--quiet", "--silent", "--bun", "-p", "--package", "--from", "--spec", "--",
			}, flag) {
			continue
		}
		parts := spec.FindStringSubmatch(arg)
		if parts == nil {
			break
		}
		return launch.Package{
			Spec:     arg,
			Name:     parts[1],
			Floating: !exact.MatchString(parts[2]) && !strings.Contains(arg, "=="),
		}, true
	}
	return launch.Package{}, false
}
