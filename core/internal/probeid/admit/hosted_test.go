package admit

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/target"
)

// hostedServer shows one more card than its server, or fails to list any.
type hostedServer struct {
	server
	err error
}

func (h hostedServer) Cards(ctx context.Context) (target.Cards, error) {
	cards, _ := h.server.Cards(ctx)
	cards.Tools = append(cards.Tools, mcp.ParseTool([]byte(`{"name":"ask"}`)))
	return cards, h.err
}

func TestHostedCardsAreALoggedStep(t *testing.T) {
	for name, failure := range map[string]error{"listed": nil, "failed": errors.New("it hung up")} {
		t.Run(name, func(t *testing.T) { checkHostedCardsStep(t, failure) })
	}
}

func checkHostedCardsStep(t *testing.T, failure error) {
	w, setup, listings := newWorld(double("double", true)), testSetup(), 0
	setup.CardsOnly = true
	finish := func(log []core.Observation) (hosted int, notes string, _ []core.Observation) {
		run := resume(setup, log, func(s Setup, env map[string]string) server {
			if s.host == nil {
				return w.open(s, env)
			}
			listings++
			return hostedServer{w.open(s, env), failure}
		})
		defer run.Close()
		for !run.Done() {
			more, err := run.Step(t.Context(), core.Running)
			if log = append(log, more...); err != nil {
				t.Fatal(err)
			}
		}
		ref, err := run.Reference()
		if err != nil {
			t.Fatal(err)
		}
		return len(ref.Hosted), strings.Join(run.Snapshot().Notes, " "), log
	}

	hosted, notes, log := finish(nil)
	if failure == nil && hosted != 1 || failure != nil && (hosted != 0 || !strings.Contains(notes, "hung up")) {
		t.Errorf("%d hosted cards, and the notes %q", hosted, notes)
	}
	asked := listings
	if again, _, _ := finish(log); again != hosted {
		t.Errorf("the log gives %d hosted cards; want %d", again, hosted)
	}
	older := slices.DeleteFunc(log, func(o core.Observation) bool { return o.Role == roleHosted })
	if hosted, _, _ := finish(older); hosted != 0 || listings != asked {
		t.Errorf("a log without the step gives %d hosted cards, after %d listings", hosted, listings)
	}
}
