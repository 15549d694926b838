package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
)

// ScanRequest asks whether every configured server is still what was admitted.
type ScanRequest struct {
	// Config is the client config to read; by default all are discovered.
	Config string
	// Accept is asked whether an entry whose command changed may be started.
	// When it is nil, none is.
	Accept func(Server) bool
	// Check holds the options of each verification. It names no reference and
	// no endpoint. Its FailOnSkipped also covers servers that were never admitted.
	Check VerifyRequest
	// Caution, if it is not nil, is told each of a verification's [Live.Cautions]
	// before it starts, and Progress is called after each step.
	Caution  func(string)
	Progress func(core.Snapshot)
}

// Scan is the verdict on all configured servers.
type Scan struct {
	Verdict  core.Verdict
	Reason   string
	Servers  []Scanned
	Problems []error
	// Next is the command that admits the servers that never were, or "" if there are none.
	Next string
}

// Scanned is the verdict on one entry. It is Skipped for one that is disabled
// or was never admitted.
type Scanned struct {
	Server
	Outcome
}

// Outcome is how one check ended.
type Outcome struct {
	Verdict core.Verdict
	Reason  string
	// Snapshot is the finished session, or nil when none could be run.
	Snapshot *core.Snapshot
}

const neverAdmitted = "never admitted"

// Scan verifies each configured server that has a reference, one at a time.
// Entries that launch the same server share one verification.
func (a *App) Scan(ctx context.Context, req ScanRequest) (Scan, error) {
	if err := req.Check.check(); err != nil {
		return Scan{}, err
	}
	listed, err := a.Endpoints(req.Config)
	if err != nil {
		return Scan{}, err
	}
	scan := Scan{Problems: listed.Problems}
	for _, s := range listed.Servers {
		checked := slices.IndexFunc(scan.Servers, func(done Scanned) bool {
			return done.Snapshot != nil && done.reference == s.reference && !s.Endpoint.Disabled &&
				done.candidate().SameLaunch(s.candidate())
		})
		result := Scanned{Server: s}
		if checked >= 0 {
			result.Outcome = scan.Servers[checked].Outcome
		} else if result.Outcome, err = a.checkServer(ctx, s, req); err != nil {
			return scan, err
		}
		scan.Servers = append(scan.Servers, result)
	}
	scan.setVerdict(req.Check.FailOnSkipped)
	if slices.ContainsFunc(scan.Servers, func(s Scanned) bool { return s.Reason == neverAdmitted }) {
		scan.Next = admitAllCommand(req.Config)
	}
	return scan, nil
}

// checkServer verifies one server of a scan. It starts none that is disabled, was never admitted, or has a changed
// command that the user did not accept.
func (a *App) checkServer(ctx context.Context, s Server, req ScanRequest) (Outcome, error) {
	switch {
	case s.Endpoint.Disabled:
		return Outcome{Verdict: core.Skipped, Reason: "disabled"}, nil
	case s.reference == nil:
		return Outcome{Verdict: core.Skipped, Reason: neverAdmitted}, nil
	case s.Changed && (req.Accept == nil || !req.Accept(s)):
		return Outcome{
			Verdict: core.Abstained,
			Reason:  fmt.Sprintf("not started: %v, from %s to %s", ErrLaunchChanged, s.Admitted, s.Endpoint.Spelling()),
		}, nil
	}
	return runCheck(ctx, req.Caution, req.Progress, func() (*Live, error) {
		setup, err := a.planCandidates(*s.reference, req.Check, []endpoint.Endpoint{s.candidate()}, nil)
		if err != nil {
			return nil, err
		}
		return a.startVerification(core.Session{}, s.reference.Reference, setup)
	})
}

// runCheck starts a session and runs it to its end. An error becomes an abstention, so that later checks go on, unless
// ctx has ended or the store is damaged.
func runCheck(
	ctx context.Context, caution func(string), progress func(core.Snapshot), start func() (*Live, error),
) (Outcome, error) {
	var snap core.Snapshot
	live, err := start()
	if err == nil {
		if caution != nil {
			for _, line := range live.Cautions() {
				caution(line)
			}
		}
		snap, err = live.Finish(ctx, progress)
		err = errors.Join(err, live.Close())
	}
	switch {
	case snap.Done:
		return Outcome{snap.Verdict, snap.Reason, &snap}, nil
	case ctx.Err() != nil:
		return Outcome{}, ctx.Err()
	case errors.Is(err, core.ErrDamaged):
		return Outcome{}, err
	}
	return Outcome{Verdict: core.Abstained, Reason: "could not be checked: " + causeAndRemedy(err)}, nil
}

// setVerdict sets the scan's verdict and reason from those of its servers.
func (s *Scan) setVerdict(failOnSkipped bool) {
	counts := map[string]int{"unreadable": len(s.Problems)}
	var verdicts []core.Verdict
	var coverage core.Coverage
	for _, server := range s.Servers {
		if server.Snapshot != nil {
			own := server.Snapshot.Coverage()
			coverage.Tools, coverage.Exercised = coverage.Tools+own.Tools, coverage.Exercised+own.Exercised
		}
		if server.Verdict == core.Skipped {
			counts[server.Reason]++
		} else {
			counts[string(server.Verdict)]++
			verdicts = append(verdicts, server.Verdict)
		}
	}
	if failOnSkipped && counts[neverAdmitted]+counts["unreadable"] > 0 {
		verdicts = append(verdicts, core.Abstained)
	}
	s.Verdict = worstVerdict(verdicts)
	parts := []string{fmt.Sprintf("%d of %d servers verified", counts["verified"], len(s.Servers))}
	if len(s.Servers) == 0 {
		parts[0] = "no server is configured"
	}
	for _, state := range []string{"refused", "abstained", neverAdmitted, "disabled", "unreadable"} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	if s.Reason = strings.Join(parts, ", "); coverage.Tools > 0 {
		s.Reason += " (" + coverage.String() + ")"
	}
}

// worstVerdict returns Refused if any verdict is, Verified if there are some and all are, and otherwise Abstained.
func worstVerdict(verdicts []core.Verdict) core.Verdict {
	switch {
	case slices.Contains(verdicts, core.Refused):
		return core.Refused
	case len(verdicts) == 0 || slices.ContainsFunc(verdicts, func(v core.Verdict) bool { return v != core.Verified }):
		return core.Abstained
	}
	return core.Verified
}
