package admit

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/target"
)

// counted is a simulated process that counts what is done with it.
type counted struct {
	server
	*tally
	plays atomic.Int64
}

// tally counts the processes that are open, and holds how many plays each had made when it was waited for.
type tally struct {
	open   atomic.Int64
	waited []int
}

func (c *counted) Play(ctx context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	c.plays.Add(1)
	return c.server.Play(ctx, calls, iso)
}

func (c *counted) Outside(ctx context.Context, quiet time.Duration) (target.Outside, error) {
	if quiet > 0 {
		c.waited = append(c.waited, int(c.plays.Load()))
	}
	return c.server.Outside(ctx, quiet)
}

func (c *counted) Close() error {
	c.open.Add(-1)
	return c.server.Close()
}

// confinedDiff returns the admission of a confined server whose suspect is the same, resumed from log.
func confinedDiff(w *world, log []core.Observation) (*Run, *tally) {
	setup, count := testSetup(), &tally{}
	setup.Sandbox, setup.Watch = true, target.NewWatch(false, 1)
	setup.Suspect = &Suspect{Endpoint: endpoint.Endpoint{Command: []string{"next"}}}
	return resume(setup, log, func(s Setup, env map[string]string) server {
		count.open.Add(1)
		return &counted{server: w.open(s, env), tally: count}
	}), count
}

// stepUntil steps a run until it is done, fails or has logged a mark that holds phase.
func stepUntil(run *Run, phase string) (log []core.Observation, err error) {
	reached := func(o core.Observation) bool { return o.Role == roleMark && strings.Contains(string(o.Reply), phase) }
	for more := log; err == nil && !run.Done() && !slices.ContainsFunc(more, reached); log = append(log, more...) {
		more, err = run.Step(context.Background(), core.Stepping)
	}
	return log, err
}

func TestSearchedProcessIsWaitedForAfterTheFirstPass(t *testing.T) {
	run, count := confinedDiff(newWorld(double("kept", true)), nil)
	log, err := stepUntil(run, "never")
	_, _ = run.Close()
	searchPlays := 0
	for _, o := range log {
		if o.Role == roleMark && strings.Contains(string(o.Reply), "pass 1") {
			break
		} else if o.Role == rolePlay || o.Role == roleEcho {
			searchPlays++
		}
	}
	if err != nil || !slices.Equal(count.waited, []int{searchPlays}) || count.open.Load() != 0 {
		t.Errorf("it waited after %v plays and not %d, and left %d open: %v",
			count.waited, searchPlays, count.open.Load(), err)
	}
}

func TestOverlappedAdmissionClosesAndResumes(t *testing.T) {
	for _, phase := range []string{"pass 1", "pass 2"} {
		w := newWorld(double("kept", true))
		run, count := confinedDiff(w, nil)
		log, err := stepUntil(run, phase)
		if _, _ = run.Close(); err != nil || run.Done() || count.open.Load() != 0 {
			t.Fatalf("closed in %s, it left %d open: %v", phase, count.open.Load(), err)
		}
		run, count = confinedDiff(w, log)
		_, err = stepUntil(run, "never")
		if _, _ = run.Close(); err != nil || count.open.Load() != 0 {
			t.Errorf("resumed in %s, it left %d open: %v", phase, count.open.Load(), err)
		}
	}
}

func TestComparerStartedAheadIsUsedOnlyInTheSameSurroundings(t *testing.T) {
	for _, changed := range []bool{false, true} {
		run, count := confinedDiff(newWorld(double("kept", true)), nil)
		s := run.script
		s.startComparer(target.Versions{})
		ahead := s.ahead
		var around surroundings
		if changed {
			around.State = []string{target.InstallPlaceholder + "/state"}
		}
		s.Setup = s.with(around)
		taken := s.takeComparer()
		if taken.close(); ahead == nil || (taken != ahead) != changed || count.open.Load() != 0 {
			t.Errorf("changed %v: reused %v, and left %d open", changed, taken == ahead, count.open.Load())
		}
	}
}
