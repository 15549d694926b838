package admit

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
)

// compareWorlds admits one simulated server, from a log on, with another as its suspect.
func compareWorlds(t *testing.T, old, next *world, settles bool, log []core.Observation) outcome {
	t.Helper()
	setup := testSetup()
	setup.Bank = 64
	setup.Suspect = &Suspect{Endpoint: endpoint.Endpoint{Command: []string{"next"}}, Settles: settles}
	run := resume(setup, log, func(s Setup, env map[string]string) server {
		if s.Endpoint.Command[0] == "next" {
			return next.open(s, env)
		}
		return old.open(s, env)
	})
	defer run.Close()
	for !run.Done() {
		more, err := run.Step(context.Background(), core.Running)
		if log = append(log, more...); err != nil {
			t.Fatal(err)
		}
	}
	ref, err := run.Reference()
	if err != nil {
		t.Fatal(err)
	}
	return outcome{run.Snapshot(), ref, log}
}

func updatedPair() (old, next *world) {
	triple := fakeTool{"changed", true, func(_ *process, n int) (string, error) {
		return fmt.Sprint("twice that is ", 3*n), nil
	}}
	return newWorld(double("changed", true), double("kept", true)), newWorld(triple, double("kept", true))
}

func TestWitnessEndsTheSearchOfItsToolAlone(t *testing.T) {
	old, next := updatedPair()
	o := compareWorlds(t, old, next, true, nil)
	found := o.Admission.Witnesses
	if len(found) != 1 || found[0].Tool != "changed" || len(found[0].Diff) == 0 || found[0].Step > o.Step/5 {
		t.Fatalf("in %d steps it found %+v", o.Step, found)
	}
	changed, kept := o.ref.Tools[0], o.ref.Tools[1]
	if !changed.Partial || len(changed.Probes) > partialBank ||
		!reflect.DeepEqual(changed.Probes[0].Calls, found[0].Calls) {
		t.Errorf("the changed tool has %d probes, the first %+v", len(changed.Probes), changed.Probes[0].Calls)
	}
	if kept.Partial || len(kept.Probes) != 64 || kept.HeldOut < minHeldOut {
		t.Errorf("the other tool has %d probes and %d held-out calls", len(kept.Probes), kept.HeldOut)
	}
	if o.Calls != old.total+next.total {
		t.Errorf("%d calls are counted of %d", o.Calls, old.total+next.total)
	}
}

func TestKeptReferenceIsWhole(t *testing.T) {
	old, next := updatedPair()
	o := compareWorlds(t, old, next, false, nil)
	setup := testSetup()
	setup.Bank = 64
	alone := old.admit(t, setup)
	for i, tool := range o.ref.Tools {
		if tool.Partial || !reflect.DeepEqual(tool.Describe(), alone.ref.Tools[i].Describe()) {
			t.Errorf("got %+v, and alone %+v", tool.Describe(), alone.ref.Tools[i].Describe())
		}
	}
	if len(o.Admission.Witnesses) != 1 {
		t.Errorf("it found %+v", o.Admission.Witnesses)
	}
}

func TestNoiseIsNoEarlyWitness(t *testing.T) {
	for name, answer := range map[string]func(*process, int) string{
		"coin":  func(p *process, _ int) string { return fmt.Sprint(p.random.IntN(2)) },
		"flake": func(p *process, _ int) string { return fmt.Sprint(p.random.IntN(20) == 0) },
		"count": func(p *process, _ int) string { return fmt.Sprint(p.total) },
		"zone":  func(p *process, _ int) string { return fmt.Sprint(p.env["TZ"], p.description(0)) },
		"order": func(p *process, _ int) string {
			if p.description(0) == "" {
				return "oak, elm"
			}
			return "elm, oak"
		},
	} {
		tool := fakeTool{name, true, func(p *process, n int) (string, error) {
			return fmt.Sprintf("the answer to %d is %s", n, answer(p, n)), nil
		}}
		old, next := newWorld(tool), newWorld(tool)
		next.random.Uint64()
		next.description = func(int) string { return "next" }
		o := compareWorlds(t, old, next, true, nil)
		if len(o.Admission.Witnesses) > 0 || o.ref.Tools[0].Partial || next.total == 0 {
			t.Errorf("%s: %d calls of the suspect found %+v", name, next.total, o.Admission.Witnesses)
		}
	}
}

func TestSuspectThatFailsOrLacksAToolIsLeftAlone(t *testing.T) {
	next := newWorld(fakeTool{"changed", true, func(*process, int) (string, error) { return "", failure.Closed }})
	old, _ := updatedPair()
	o := compareWorlds(t, old, next, true, nil)
	if len(o.Admission.Witnesses) > 0 || next.total != 1 || len(o.ref.Tools[0].Probes) != 64 {
		t.Errorf("%d calls of the suspect found %+v", next.total, o.Admission.Witnesses)
	}
}

func TestComparingResumes(t *testing.T) {
	old, next := updatedPair()
	whole := compareWorlds(t, old, next, true, nil)
	at := slices.IndexFunc(whole.log, func(o core.Observation) bool { return o.Role == roleCompared && o.Reply != nil })
	for _, cut := range []int{at - 1, at, at + 1, at + 40, len(whole.log)} {
		old, next := updatedPair()
		o := compareWorlds(t, old, next, true, slices.Clone(whole.log[:cut]))
		if o.Calls != whole.Calls || !reflect.DeepEqual(o.Admission, whole.Admission) {
			t.Errorf("resumed at %d, it made %d calls and not %d: %+v", cut, o.Calls, whole.Calls, o.Admission)
		}
	}
}
