package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/lockfile"
	"touchstone/core/internal/prose"
)

// Update is what a registry says of the package that a server runs.
type Update struct {
	// Current is the version that it is pinned to, or else was locked or admitted at, or else resolves to today.
	Package, Current, Latest string
}

// Available reports whether there is a newer release than the current one.
func (u Update) Available() bool { return launch.Newer(u.Latest, u.Current) }

// ErrNoPackage means that a server is not started by a runner such as npx or uvx.
var ErrNoPackage = errors.New("its command is not npx, uvx or their like with a package of a registry")

// FindUpdate asks the user's own npm or uv for the newest release of a server's package. It starts no server.
func FindUpdate(ctx context.Context, s Server) (Update, error) {
	u, _, _, err := findUpdate(ctx, s, lockfile.Server{})
	return u, err
}

// findUpdate is FindUpdate with what a lock file lists of the server. It also returns the server as it runs in the
// sandbox, and its package.
func findUpdate(
	ctx context.Context, s Server, locked lockfile.Server,
) (u Update, e endpoint.Endpoint, release launch.Release, err error) {
	if s.Endpoint.Transport != endpoint.Stdio {
		return u, e, release, ErrNoPackage
	}
	e, _ = s.Endpoint.InScratchWorkspace()
	if e, err = forSandbox(e); err != nil {
		return u, e, release, err
	}
	release, named := launch.ReleaseOf(e.Command)
	if !named {
		return u, e, release, ErrNoPackage
	}
	u = Update{Package: release.Name, Current: release.Version}
	if locked.Package == u.Package {
		u.Current = cmp.Or(u.Current, locked.Version)
	}
	if ref := s.reference; ref != nil && len(ref.Cards.Packages) > 0 && ref.Cards.Packages[0].Name == u.Package {
		u.Current = cmp.Or(u.Current, ref.Cards.Packages[0].Version)
	}
	if u.Latest, err = release.Latest(ctx, e.Env); err == nil && u.Current == "" {
		u.Current, err = release.Resolved(ctx, e.Env)
	}
	return u, e, release, err
}

// ScanLatest compares, in the sandbox, each configured server that has a newer release with that release. req.Lock may
// be empty. A version that floats is taken from that file, or else from the server's reference.
func (a *App) ScanLatest(ctx context.Context, req LockScanRequest) (Scan, error) {
	if err := errors.Join(req.Check.check(), AdmitRequest{Name: "old", Bank: req.Bank}.check()); err != nil {
		return Scan{}, err
	}
	var file lockfile.File
	listed, err := a.Endpoints(req.Config)
	if err == nil && req.Lock != "" {
		file, err = readLockFile(req.Lock)
	}
	if err != nil {
		return Scan{}, err
	}
	req.Progress = inTurn(req.Progress)
	scan := Scan{Problems: listed.Problems, Servers: make([]Scanned, len(listed.Servers))}
	upToDate := make([]bool, len(listed.Servers))
	onAllCores(len(listed.Servers), func(i int) {
		s := &scan.Servers[i]
		s.Server = listed.Servers[i]
		s.Outcome, upToDate[i] = a.tryUpdate(ctx, s.Server, file.Servers[s.Endpoint.Name], req)
	})
	scan.setLatestVerdict(upToDate, req.Check.FailOnSkipped)
	return scan, ctx.Err()
}

// tryUpdate says what updating one server would change, and whether it has no newer release.
func (a *App) tryUpdate(
	ctx context.Context, s Server, locked lockfile.Server, req LockScanRequest,
) (_ Outcome, upToDate bool) {
	if s.Endpoint.Disabled {
		return Outcome{Verdict: core.Skipped, Reason: "disabled"}, false
	}
	u, old, release, err := findUpdate(ctx, s, locked)
	switch {
	case errors.Is(err, ErrNoPackage):
		return Outcome{Verdict: core.Skipped, Reason: err.Error()}, false
	case err != nil:
		return Outcome{Verdict: core.Abstained, Reason: "could not be checked: " + causeAndRemedy(err)}, false
	case !u.Available():
		return Outcome{Verdict: core.Skipped, Reason: fmt.Sprintf("up to date: %s %s", u.Package, u.Current)}, true
	}
	step := fmt.Sprintf("%s %s to %s: ", u.Package, u.Current, u.Latest)
	update := old
	if old.Command, err = release.At(u.Current); err == nil {
		update.Command, err = release.At(u.Latest)
	}
	var snap core.Snapshot
	if err == nil {
		snap, err = a.diffInSandbox(ctx, old, update, req.Bank, req.ScanRequest)
	}
	if err != nil {
		return Outcome{Verdict: core.Abstained, Reason: step + "could not be checked: " + causeAndRemedy(err)}, false
	}
	return Outcome{snap.Verdict, step + snap.Reason, &snap}, false
}

// setLatestVerdict is setVerdict for a scan of updates, which passes when every package is up to date. An entry that
// cannot be read is never passed.
func (s *Scan) setLatestVerdict(upToDate []bool, failOnSkipped bool) {
	var verdicts []core.Verdict
	counts := map[core.Verdict]int{}
	current, unchecked := 0, 0
	for i, server := range s.Servers {
		if counts[server.Verdict]++; server.Verdict != core.Skipped {
			verdicts = append(verdicts, server.Verdict)
		} else if upToDate[i] {
			verdicts, current = append(verdicts, core.Verified), current+1
		} else if !server.Endpoint.Disabled {
			unchecked++
		}
	}
	parts := []string{fmt.Sprintf("%d of %s up to date", current, prose.Counted(len(verdicts), "package"))}
	if len(verdicts) == 0 {
		parts[0] = "no package was found to check"
	}
	for _, part := range []struct {
		count int
		says  string
	}{
		{counts[core.Refused], "would change with an update"}, {counts[core.Verified], "would behave alike"},
		{counts[core.Abstained], "undecided"}, {unchecked, "skipped"}, {len(s.Problems), "unreadable"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.says))
		}
	}
	if len(s.Problems) > 0 || failOnSkipped && unchecked > 0 {
		verdicts = append(verdicts, core.Abstained)
	}
	s.Verdict, s.Reason = worstVerdict(verdicts), strings.Join(parts, ", ")
}
