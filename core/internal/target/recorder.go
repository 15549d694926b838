package target

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"touchstone/core"
	"touchstone/core/internal/answers"
	"touchstone/core/internal/background"
	"touchstone/core/internal/decoy"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/standin"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

const (
	// backToBack is the longest pause in which a play follows on from the last with no look in between.
	backToBack = 5 * time.Millisecond
	// maxArrival is how long a play waits for a request that is on its way.
	maxArrival = 100 * time.Millisecond
	// maxOutside and maxOutsideBytes bound the effects that wait for [Target.Outside].
	maxOutside      = 4000
	maxOutsideBytes = 16 << 20
	maxMissing      = 10_000
)

// recorder collects what a server does beside replying, and undoes its writes.
// What happens during a play that overlaps no other belongs to that play.
// Anything else is kept as outside any call.
type recorder struct {
	server      *server
	watch       *Watch
	noteMissing bool
	// call and answers say how the stand-in answers just now.
	call    atomic.Pointer[core.Call]
	answers atomic.Pointer[answers.Set]

	mu sync.Mutex // guards what follows, and the workspace
	// monitor and network are those of the present process, if it is watched in a sandbox.
	monitor  *sandbox.Monitor
	network  *standin.Network
	versions Versions
	// playing counts the plays under way. overlapped says that there have been two since there were none.
	playing    int
	overlapped bool
	// unchecked says that a play has run with no look at the workspace.
	unchecked    bool
	lastActive   time.Time
	outside      []background.Sighting
	outsideBytes int
	missing      []string
}

// command returns the command for the server's next process. A watched one gets a new monitor and stand-in network.
func (r *recorder) command() (*exec.Cmd, error) {
	s := r.server
	if !s.confined || !r.watch.SeesEffects() {
		return s.program.Cmd(s.workspace)
	}
	ca, err := authority()
	if err != nil {
		return nil, err
	}
	decoys := decoy.New(r.watch.Decoys)
	network := standin.New(standin.Options{Authority: ca, Respond: r.respond, Decoys: decoys})
	around := s.surroundings(r.watch, decoys, ca)
	around.Network, around.NoteMissing = network, r.noteMissing
	cmd, monitor, err := s.program.Watched(s.workspace, around)
	if err != nil {
		network.Close()
		return nil, err
	}
	r.call.Store(&core.Call{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.monitor, r.network = monitor, network
	return cmd, nil
}

// respond returns the stand-in network's answer to a request, for the tool that is being called.
func (r *recorder) respond(method string, u *url.URL, header http.Header, body []byte) (int, http.Header, []byte) {
	call := r.call.Load()
	return r.answers.Load().Respond(call.Tool, call.APIStatus, method, u, header, body)
}

// renew resets the workspace, if there is one, to its original files.
func (r *recorder) renew() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.server.workspace == nil {
		return nil
	}
	return r.server.workspace.Renew()
}

// started records the effects of a process's start-up, and makes the files that it wrote the baseline. The channel,
// which may be nil, closes if the process passes a network limit.
func (r *recorder) started(versions Versions) (flooded <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.versions, r.lastActive, r.unchecked = versions, time.Now(), false
	r.keepOutside(r.collect())
	if r.server.workspace != nil {
		r.server.workspace.Keep()
	}
	if r.monitor == nil {
		return nil
	}
	r.monitor.Keep()
	return r.network.Flooded()
}

// stopping collects a process's last effects. It returns a function that frees the monitor and the network, to be
// called once the process has ended.
func (r *recorder) stopping() (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watch != nil {
		r.keepOutside(r.collect())
	}
	monitor, network := r.monitor, r.network
	r.monitor, r.network = nil, nil
	return func() {
		if monitor != nil {
			monitor.Close()
			network.Close()
		}
	}
}

// cutOff says which limit a watched process passed, and returns "" if it passed none.
func (r *recorder) cutOff() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.monitor == nil {
		return ""
	}
	effects, changes := r.collect()
	if r.keepOutside(effects, changes); !transcript.Flooded(effects) {
		return ""
	}
	return effects[0].String()
}

// begin starts recording a play, and must be followed by end. It first undoes file changes from outside any play, and
// fails if it cannot, as when the server is still writing.
func (r *recorder) begin(alone bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.playing++
	r.overlapped = r.playing > 1
	if !r.overlapped && (alone && r.unchecked || r.watch != nil && time.Since(r.lastActive) > backToBack) {
		r.keepOutside(r.collect())
		return r.reset()
	}
	return nil
}

// end adds a play's effects to its transcript. Those of a play that got no
// answer are kept as outside, unless it was cut off for flooding.
func (r *recorder) end(t *transcript.Transcript, alone, answered bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.playing--
	r.unchecked = true
	if r.playing > 0 || !alone && r.watch == nil {
		return nil
	}
	for until := time.Now().Add(maxArrival); r.network != nil && r.network.Busy() && time.Now().Before(until); {
		time.Sleep(time.Millisecond)
	}
	effects, changes := r.collect()
	if t == nil || r.overlapped || !answered && !transcript.Flooded(effects) {
		r.keepOutside(effects, changes)
	} else {
		t.Effects, t.Workspace = effects, r.server.workspaceChanges(changes)
	}
	err := r.reset()
	r.lastActive = time.Now()
	return err
}

// collect returns the effects and workspace changes since it was last called. If the server passed a limit, only that
// Flood effect is returned, since the rest depends on timing.
func (r *recorder) collect() (effects []transcript.Effect, changes []workspace.Change) {
	s := r.server
	if s.workspace != nil {
		changes = s.workspace.Changes()
	}
	if r.monitor == nil {
		return nil, changes
	}
	did := r.monitor.Take() // first, since it hands the last datagrams to the network
	effects = r.network.Take()
	r.missing = append(r.missing, did.Missing[:min(len(did.Missing), maxMissing-len(r.missing))]...)
	if did.Flood != "" {
		effects = append(effects, transcript.Effect{Flood: did.Flood})
	}
	if i := slices.IndexFunc(effects, func(e transcript.Effect) bool { return e.Flood != "" }); i >= 0 {
		if !r.watch.Traces {
			return effects[i : i+1], nil
		}
		return r.withDecoys(effects[i], effects, did.Opened), nil
	}
	for _, p := range did.Programs {
		effects = append(effects, transcript.Effect{Program: p.Path, Arguments: p.Args})
	}
	for _, path := range did.Opened {
		effects = append(effects, transcript.Effect{Decoy: path, Use: "opened"})
	}
	for i, e := range effects {
		e.Headers = r.versions.replaceIn(e.Headers, r.watch.Versions)
		if effects[i] = e.Map(s.names.hide); r.watch.Traces {
			effects[i] = s.names.hideTraces(effects[i])
		}
	}
	effects = append(effects, s.fileEffects("", did.Files)...)
	transcript.Sort(effects)
	return effects, changes
}

// withDecoys returns a Flood effect, and after it the decoys that were sent or opened.
func (r *recorder) withDecoys(flood transcript.Effect, sent []transcript.Effect, opened []string) []transcript.Effect {
	effects := []transcript.Effect{flood}
	for _, path := range opened {
		sent = append(sent, transcript.Effect{Decoy: path, Use: "opened"})
	}
	for _, e := range sent {
		if e.Decoy != "" {
			effects = append(effects, r.server.names.hideTraces(e.Map(r.server.names.hide)))
		}
	}
	return effects
}

// reset undoes the server's changes to files, in the sandbox and in the workspace.
func (r *recorder) reset() error {
	r.unchecked = false
	if r.monitor != nil {
		if err := r.monitor.Reset(); err != nil {
			return err
		}
	}
	if r.server.workspace == nil {
		return nil
	}
	return r.server.workspace.Reset()
}

// keepOutside stores effects that happened outside any call, unless they are known background. Past a limit it stores
// one Flood effect and no more.
func (r *recorder) keepOutside(effects []transcript.Effect, changes []workspace.Change) {
	if r.watch == nil {
		return
	}
	now := time.Now().UTC()
	for _, e := range append(effects, r.server.fileEffects(workspace.Placeholder+"/", changes)...) {
		if len(r.outside) > maxOutside || r.outsideBytes > maxOutsideBytes || r.watch.Background.Explains(e, now) {
			continue
		}
		if r.outsideBytes += len(e.Encode()); len(r.outside) == maxOutside || r.outsideBytes > maxOutsideBytes {
			e = transcript.Effect{
				Flood: fmt.Sprintf("more than %d effects or %d MB outside any call", maxOutside, maxOutsideBytes>>20),
			}
		}
		r.outside = append(r.outside, background.Sighting{Effect: e, At: now})
	}
}

// takeOutside returns the effects outside any play, once the server has been left alone for a while.
func (r *recorder) takeOutside(ctx context.Context, quiet time.Duration) ([]background.Sighting, error) {
	r.mu.Lock()
	if r.monitor == nil {
		quiet = 0 // only the sandbox shows enough to be worth the wait
	}
	wait := quiet - time.Since(r.lastActive)
	r.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keepOutside(r.collect())
	r.unchecked = r.reset() != nil
	outside := r.outside
	r.outside, r.outsideBytes = nil, 0
	return outside, nil
}
