package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/sandbox"
	"touchstone/core/remedy"
)

// AdmitAllRequest asks to admit every configured server that has no reference yet.
type AdmitAllRequest struct {
	// Each holds the client config, which by default is discovered, and the options of each admission. It names no
	// reference and no endpoint.
	Each AdmitRequest
	// Jobs is how many admissions run at once. Zero means one more than there are cores.
	Jobs int
	// Progress, if it is not nil, is given the state of every server whenever one moves on. Calls do not overlap,
	// and the slice is valid only during the call.
	Progress func([]EntryAdmission)
}

// AdmissionState says how far the admission of a config entry has come.
type AdmissionState string

// The states of an entry's admission. EntryKept is for one that has a reference already.
const (
	EntryWaiting  AdmissionState = "waiting"
	EntryRunning  AdmissionState = "running"
	EntryAdmitted AdmissionState = "admitted"
	EntryKept     AdmissionState = "kept"
	EntrySkipped  AdmissionState = "skipped"
	EntryFailed   AdmissionState = "failed"
)

// EntryAdmission is the admission of one config entry.
type EntryAdmission struct {
	Server
	State AdmissionState
	// Reason says why it was not admitted, or what is particular about how it was.
	Reason string
	// Snapshot is the latest state of its session, or nil if none was started.
	Snapshot *core.Snapshot
	Took     time.Duration

	// name is the reference to make. twin is an earlier entry that makes it for both.
	name string
	twin *EntryAdmission
}

// Admissions is the result of admitting every configured server.
type Admissions struct {
	Servers  []EntryAdmission
	Problems []error
	// Next is the command that verifies these servers, for [remedy.Reword].
	Next string
}

// Count returns the number of servers in a state.
func (all Admissions) Count(state AdmissionState) (n int) {
	for _, s := range all.Servers {
		if s.State == state {
			n++
		}
	}
	return n
}

// AdmitAll admits the configured servers side by side, each under its entry's name. One that fails does not stop the
// others. An existing reference is never replaced, since that would trust a change which nobody has seen.
func (a *App) AdmitAll(ctx context.Context, req AdmitAllRequest) (Admissions, error) {
	options := req.Each
	options.Name = "any"
	if err := options.check(); err != nil {
		return Admissions{}, err
	}
	if req.Jobs < 0 {
		return Admissions{}, core.WithRemedy(fmt.Errorf("%d admissions cannot run at once", req.Jobs),
			"give a number from 1 up")
	}
	listed, err := a.Endpoints(req.Each.Config)
	if err != nil {
		return Admissions{}, err
	}
	if len(listed.Servers) == 0 {
		return Admissions{}, errNoServers(listed.Problems)
	}
	all := Admissions{Servers: chooseAdmissions(listed.Servers), Problems: listed.Problems}
	all.Next = remedy.Scan.With(configArguments(req.Each.Config)...)
	if req.Progress == nil {
		req.Progress = func([]EntryAdmission) {}
	}
	req.Progress(all.Servers)
	jobs := cmp.Or(req.Jobs, runtime.GOMAXPROCS(0)+1)
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for _, i := range a.admissionOrder(ctx, all.Servers, req.Each, jobs) {
		group.Go(func() error {
			return a.admitEntry(ctx, all.Servers[i], req.Each, func(now EntryAdmission) {
				mu.Lock()
				defer mu.Unlock()
				all.Servers[i] = now
				req.Progress(all.Servers)
			})
		})
	}
	err = group.Wait()
	for i, s := range all.Servers {
		if s.twin != nil {
			all.Servers[i].State, all.Servers[i].Reference = s.twin.State, s.twin.Reference
			all.Servers[i].Reason = "the same server as in " + s.twin.Endpoint.Source
		}
	}
	return all, err
}

func errNoServers(problems []error) error {
	return core.WithRemedy(errors.Join(append([]error{errors.New("no server is configured")}, problems...)...),
		"name a client's config with "+remedy.Config.With("FILE"))
}

// chooseAdmissions decides which entries are admitted, and under which names.
func chooseAdmissions(servers []Server) []EntryAdmission {
	entries := make([]EntryAdmission, len(servers))
	// holders has, for each reference, the entry that it is or will be a record of.
	holders := map[string]*EntryAdmission{}
	for i, s := range servers {
		if entries[i].Server = s; s.reference != nil && !s.Changed {
			holders[s.Reference] = &entries[i]
		}
	}
	for i := range entries {
		s := &entries[i]
		s.name = cmp.Or(s.Endpoint.Guard, s.Endpoint.Name)
		if s.State, s.Reason = s.firstState(holders[s.Reference] != nil); s.State != EntryWaiting {
			continue
		}
		s.Reference, s.Admitted, s.Changed, s.Last, s.reference = "", "", false, nil, nil
		switch holder := holders[s.name]; {
		case holder == nil:
			holders[s.name] = s
		case holder.Endpoint.SameLaunch(s.Endpoint):
			s.twin = holder
		default:
			s.name += "@" + cmp.Or(s.Endpoint.Project, s.Endpoint.Source)
		}
	}
	return entries
}

// firstState says whether an entry is to be admitted, and if not, why. held means that some entry still launches what
// this one's reference recorded.
func (s *EntryAdmission) firstState(held bool) (AdmissionState, string) {
	e, ref := s.Endpoint, s.reference
	recorded := ref != nil && ref.recordedFrom(e)
	switch {
	case e.Disabled:
		return EntrySkipped, "disabled"
	case ref == nil && e.Transport == "":
		return EntrySkipped, "it runs a guard of " + e.Guard + ", which is not stored, and names no server"
	case ref == nil, !recorded && (ref.name != s.name || s.Changed && held):
		return EntryWaiting, ""
	case s.Changed:
		return EntryKept, fmt.Sprintf("its command changed since admission; to trust the new one, run `%s`",
			remedy.Approve.With(s.approvalArguments()...))
	}
	return EntryKept, "admitted before"
}

func (s *EntryAdmission) approvalArguments() []any {
	return []any{
		shellWord(s.Reference), shellWord(s.Spelling), remedy.Config.With(shellWord(s.Endpoint.Source)),
		remedy.AcceptChanged,
	}
}

// admitEntry runs one admission, and reports each change of its state. It fails only if ctx has ended or the store is
// damaged.
func (a *App) admitEntry(ctx context.Context, s EntryAdmission, req AdmitRequest, report func(EntryAdmission)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	began := time.Now()
	s.State, req.Name = EntryRunning, s.name
	report(s)
	settings, note, err := a.planEntryAdmission(s.Endpoint, req)
	var live *Live
	if err == nil {
		live, err = a.start(admitSession(settings.Setup), settings)
	}
	if err == nil {
		var last core.Snapshot
		last, err = live.Finish(ctx, func(snap core.Snapshot) {
			s.Snapshot = &snap
			report(s)
		})
		s.Snapshot, err = &last, errors.Join(err, live.Close())
	}
	s.Took = time.Since(began)
	switch {
	case err == nil && req.DryRun:
		s.State, s.Reason = EntrySkipped, s.Snapshot.Reason
	case err == nil:
		s.State, s.Reason, s.Reference = EntryAdmitted, note, s.name
	default:
		s.State, s.Reason = EntryFailed, causeAndRemedy(err)
	}
	report(s)
	if errors.Is(err, core.ErrDamaged) {
		return err
	}
	return ctx.Err()
}

// causeAndRemedy words an error as one line.
func causeAndRemedy(err error) string {
	if advice := core.Remedy(err); advice != "" {
		return prose.FirstLine(err.Error()) + "; " + advice
	}
	return prose.FirstLine(err.Error())
}

// shellWord quotes a word of a suggested command, if it needs that.
func shellWord(word string) string {
	return endpoint.Endpoint{Transport: endpoint.Stdio, Command: []string{word}}.Spelling()[len("cmd:"):]
}

// admitAllCommand returns the command that admits the servers of a config, or of all that are discovered.
func admitAllCommand(config string) string {
	arguments := []any{remedy.All}
	if sandbox.Available() == nil {
		arguments = append(arguments, remedy.Sandbox)
	}
	return remedy.Admit.With(append(arguments, configArguments(config)...)...)
}

// configArguments names the config, if there is one, in a suggested command.
func configArguments(config string) []any {
	if config == "" {
		return nil
	}
	return []any{remedy.Config.With(shellWord(config))}
}
