package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/lockfile"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// LockScanRequest asks whether every configured server is what a lock file lists.
type LockScanRequest struct {
	// ScanRequest is as for a scan, but Config is read as for [Lock], every local server runs in the sandbox, and
	// Accept and Caution are not used.
	ScanRequest
	// Lock is the file. It is somebody else's text.
	Lock string
	// Bank is the most probes that a tool gets; zero means the default.
	Bank int
}

// onlyLaunchLocked is the reason of a server that was skipped when the file was written.
const onlyLaunchLocked = "only its launch is locked"

// ScanLock holds each configured server to a lock file. Where the locked code can be started again, it also admits that
// with fresh probes and verifies the configured server against it. The store gets the sessions, and nothing is read
// from it. The snapshots name no session, since they hold more than any session does.
func (a *App) ScanLock(ctx context.Context, req LockScanRequest) (Scan, error) {
	if err := errors.Join(req.Check.check(), AdmitRequest{Name: "locked", Bank: req.Bank}.check()); err != nil {
		return Scan{}, err
	}
	file, err := readLockFile(req.Lock)
	if err != nil {
		return Scan{}, err
	}
	entries, problems, err := lockEntries(req.Config)
	if err != nil {
		return Scan{}, err
	}
	req.Progress = inTurn(req.Progress)
	scan := Scan{Problems: problems, Servers: make([]Scanned, len(entries))}
	onAllCores(len(entries), func(i int) {
		entry, s := entries[i], &scan.Servers[i]
		s.Endpoint, s.Spelling = entry.Stored(), entry.key
		locked, listed := file.Servers[entry.key]
		if listed {
			s.Reference = filepath.Base(req.Lock)
		}
		if !listed || locked.Disabled && !entry.Disabled {
			s.Outcome = staleLock("it is configured, and the lock file does not list it")
		} else {
			s.Outcome = a.holdToLock(ctx, entry, locked, req)
		}
	})
	for _, key := range slices.Sorted(maps.Keys(file.Servers)) {
		configured := slices.ContainsFunc(entries, func(e lockEntry) bool { return e.key == key })
		if !configured && !file.Servers[key].Disabled {
			source, _ := filepath.Abs(req.Lock) // it was just read
			gone := Server{Endpoint: endpoint.Endpoint{Name: key, Source: source}, Spelling: key}
			gone.Reference = filepath.Base(req.Lock)
			scan.Servers = append(scan.Servers, Scanned{gone, staleLock("it is locked, and no longer configured")})
		}
	}
	scan.setLockVerdict(req.Check.FailOnSkipped)
	return scan, ctx.Err()
}

func staleLock(why string) Outcome {
	return Outcome{Verdict: core.Refused, Reason: fmt.Sprintf("%s; if that is meant, run `%s`", why, remedy.Lock)}
}

// setLockVerdict is setVerdict for a scan against a lock file, in which an entry that cannot be read is never passed.
func (s *Scan) setLockVerdict(failOnSkipped bool) {
	s.setVerdict(true)
	counts := map[string]int{}
	for _, server := range s.Servers {
		counts[limitOfCheck(server.Outcome)]++
		if server.Snapshot != nil && slices.ContainsFunc(server.Snapshot.Verification.Candidates[0].Listed,
			func(c core.ListedChange) bool { return c.Kind == core.ListedLaunch }) {
			counts[launchChanged]++
		}
	}
	for _, limit := range []string{effectsOnly, cardsOnly, launchOnly, launchChanged} {
		if counts[limit] > 0 {
			s.Reason += fmt.Sprintf("; for %s, %s", prose.Counted(counts[limit], "server"), limit)
		}
	}
	if failOnSkipped && counts[effectsOnly]+counts[cardsOnly]+counts[launchOnly] > 0 && s.Verdict == core.Verified {
		s.Verdict = core.Abstained
	}
}

// What the verdict of a scan adds about some of its servers.
const (
	effectsOnly   = "only cards, hosts and programs were held to the file, not replies"
	cardsOnly     = "only cards were held to the file, not replies"
	launchOnly    = "only the launch was held to the file"
	launchChanged = "the launch or version is not the locked one"
)

// limitOfCheck says what a server was held to, or returns "" if its replies were compared or nothing was.
func limitOfCheck(o Outcome) string {
	probed := func(t core.ToolCheck) bool { return t.Probes > 0 }
	switch {
	case o.Reason == onlyLaunchLocked:
		return launchOnly
	case o.Snapshot == nil || slices.ContainsFunc(o.Snapshot.Verification.Candidates[0].Tools, probed):
		return ""
	case o.Snapshot.Coverage().Exercised > 0:
		return effectsOnly
	}
	return cardsOnly
}

func readLockFile(path string) (lockfile.File, error) {
	if paths.Exists(path) && !paths.IsFile(path) {
		return lockfile.File{}, core.WithRemedy(fmt.Errorf("%s is not a regular file", path), "name a lock file")
	}
	f, err := os.Open(path)
	if err != nil {
		return lockfile.File{}, core.WithRemedy(fmt.Errorf("read the lock file: %w", err),
			fmt.Sprintf("check the path, or write one with `%s`", remedy.Lock))
	}
	defer f.Close()
	file, err := lockfile.Read(f)
	switch {
	case errors.Is(err, lockfile.ErrNewer):
		return file, core.WithRemedy(fmt.Errorf("%s: %w", path, err), "update Touchstone")
	case err != nil:
		return file, core.WithRemedy(fmt.Errorf("%s: %w", path, err),
			fmt.Sprintf("restore it from version control, or write it again with `%s`", remedy.Lock))
	}
	return file, nil
}

// holdToLock checks one entry against what is locked under its name.
func (a *App) holdToLock(ctx context.Context, entry lockEntry, locked lockfile.Server, req LockScanRequest) Outcome {
	e, _ := entry.InWorkspaceOf(endpoint.Endpoint{Command: locked.Launch.Command}).InScratchWorkspace()
	now := launchOf(entry.Endpoint, e)
	sameLaunch, untestable := now.Equal(locked.Launch), now.Untestable(locked.Launch)
	switch {
	case entry.Disabled && sameLaunch:
		return Outcome{Verdict: core.Skipped, Reason: "disabled"}
	case entry.Disabled:
		// Some clients start an entry whatever it says of itself.
		return staleLock("it is disabled, but its launch is not the locked one")
	case locked.Skipped && sameLaunch:
		return Outcome{Verdict: core.Skipped, Reason: onlyLaunchLocked}
	case locked.Skipped:
		return staleLock("its launch changed, which is all that is locked of it")
	case e.URL != "" && !sameLaunch && !req.Check.AcceptChanged:
		// No sandbox holds a remote server, and its headers would carry real secrets there.
		return staleLock(fmt.Sprintf("it now reaches %s, with a URL, headers or sign-in that are not as locked, "+
			"so it was not contacted (%s does)", e.Spelling(), remedy.AcceptChanged))
	case len(untestable) > 0:
		return staleLock(fmt.Sprintf("its launch differs from the lock file in %s, which the sandbox cannot try out",
			strings.Join(untestable, ", ")))
	}
	found, err := survey{req.Check.Readable, req.Check.Timeout, req.Progress}.server(ctx, e, now)
	if err != nil {
		return Outcome{Verdict: core.Abstained, Reason: "could not be checked: " + causeAndRemedy(err)}
	}
	held := heldServer{
		name: entry.key, found: found, differences: lockfile.Compare(locked, found.Server), check: req.Check,
		unset: e.UnsetVariables(),
	}
	switch {
	case locked.Launch.URL != "" || e.URL != "":
		held.uncompared, held.unsure = "a remote server cannot be started again as it was", !sameLaunch
	case locked.Package == "" && sameLaunch:
		held.uncompared = "it runs local code, which cannot be started again as it was"
		held.unsure = len(found.tools) > 0 && !found.exercised()
		if found.Package != "" {
			held.uncompared, held.unsure = "the lock file gives no version of "+found.Package, true
		}
	case len(locked.Tools) == 0:
		held.uncompared = "it had no tools"
	default:
		if held.verification, err = a.verifyAgainstLocked(ctx, e, locked, req); err != nil {
			held.uncompared = "the locked launch could not be admitted: " + prose.FirstLine(err.Error())
			held.unsure = true
		}
		held.local = locked.Package == ""
	}
	snap := held.snapshot()
	return Outcome{snap.Verdict, snap.Reason, &snap}
}

// verifyAgainstLocked admits the locked launch, and verifies the configured one against it.
func (a *App) verifyAgainstLocked(
	ctx context.Context, configured endpoint.Endpoint, locked lockfile.Server, req LockScanRequest,
) (*core.Snapshot, error) {
	old, err := forSandbox(configured.Launching(locked.Launch.Command, locked.Launch.Env))
	if err != nil {
		return nil, err
	}
	project := filepath.Dir(configured.Source)
	if configured, err = forSandbox(configured); err != nil {
		return nil, err
	}
	err = launch.CheckSource(launch.Command{Args: old.Command, Env: old.Env},
		launch.Command{Args: configured.Command, Env: configured.Env})
	if err != nil {
		return nil, err
	}
	release, named := launch.ReleaseOf(old.Command)
	switch {
	case locked.Package == "":
	case !named || release.Name != locked.Package:
		err = fmt.Errorf("its command does not run %.80s", locked.Package)
	default:
		old.Command, err = release.At(locked.Version)
	}
	if err == nil {
		err = checkPathsWithin(project, old, configured, locked.Version)
	}
	if err != nil {
		return nil, err
	}
	snap, err := a.diffInSandbox(ctx, old, configured, req.Bank, req.ScanRequest)
	return &snap, err
}

// checkPathsWithin returns an error if a locked command, of the given version, names a path outside the project that
// the configured one does not. The sandbox might show it to that command. A path in a home folder must also follow
// the same words in both, since a mere argument is hidden and the operand of an interpreter is not.
func checkPathsWithin(project string, locked, configured endpoint.Endpoint, version string) error {
	words := func(command []string) []string {
		return slices.Concat(command, strings.FieldsFunc(strings.Join(command, " "), func(r rune) bool {
			return strings.ContainsRune(" \t\n;&|'\"", r)
		}))
	}
	r, err := locked.Resolve()
	if err != nil {
		return err
	}
	own, rest := configured.Command, locked.Command
	if release, named := launch.ReleaseOf(own); named {
		if pinned, err := release.At(version); err == nil {
			own = pinned
		}
	}
	for len(own) > 0 && len(rest) > 0 && own[0] == rest[0] {
		own, rest = own[1:], rest[1:]
	}
	project, base := paths.Real(cmp.Or(r.Base, project)), paths.Real(cmp.Or(r.Dir, r.Base, "."))
	known := words(configured.Command)
	for _, word := range words(rest) {
		path := word
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, word)
		}
		if path = paths.Real(path); paths.Exists(path) && !paths.Within(path, project) &&
			(!slices.Contains(known, word) || paths.WithinAny(path, paths.Homes())) {
			return fmt.Errorf("it names %.200s, which lies outside the project", word)
		}
	}
	return nil
}

// diffInSandbox admits one local server and verifies another against it, both in the sandbox.
func (a *App) diffInSandbox(
	ctx context.Context, old, update endpoint.Endpoint, bank int, req ScanRequest,
) (snap core.Snapshot, err error) {
	check := req.Check
	admission := AdmitRequest{
		Name: "old", Sandbox: true, Readable: check.Readable, Bank: bank, Seed: check.Seed, Limits: check.Limits,
	}
	s, settings, err := a.planAdmissionOf(old, admission)
	if err != nil {
		return snap, err
	}
	check.Sandbox = true
	then := followingVerification{Request: check, Candidates: []endpoint.Endpoint{update.Stored()}, Unlisted: true}
	planned, err := a.planCandidates(
		loadedReference{Reference: &reference.Reference{Endpoint: settings.Endpoint, Sandbox: true}}, check,
		then.Candidates, nil)
	if err != nil {
		return snap, err
	}
	settings.Then, settings.Suspect = &then, earlySuspect(settings.Setup, planned, false)
	live, err := a.start(s, settings)
	for err == nil && live != nil {
		snap, err = live.Finish(ctx, req.Progress)
		if err = errors.Join(err, live.Close()); err == nil {
			live, err = live.Next(ctx)
		}
	}
	return snap, err
}
