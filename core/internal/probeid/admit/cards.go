package admit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/offers"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/remedy"
)

// listing is what an observation of cards holds.
type listing struct {
	target.Cards
	// Others are the first listings of further processes, if any of them differed from the pinned cards.
	Others []target.Cards `json:"others,omitempty"`
}

// askCards lists the cards, from the log or else live, where complete adds to the listing.
func (s *script) askCards(complete func(*listing) error) (l listing, err error) {
	got, err := s.ask("", [][]byte{nil}, func(int) ([]core.Observation, error) {
		cards, err := s.ensureStarted(s.ctx)
		live := listing{Cards: cards}
		if err == nil {
			err = complete(&live)
		}
		if err != nil {
			return nil, err
		}
		reply, err := json.Marshal(live)
		return []core.Observation{{Role: roleCards, Reply: reply, At: now(), Elapsed: cards.StartTime}}, err
	})
	if err != nil {
		return l, err
	}
	if s.startTime == 0 {
		s.startTime = got[0].Elapsed
	}
	if json.Unmarshal(got[0].Reply, &l) != nil {
		return l, errDiverged
	}
	return l, nil
}

// pinCards lists the cards that the reference will hold.
func (s *script) pinCards() error {
	l, err := s.askCards(s.addLateTools)
	s.cards, s.late, s.cardNoise = l.Cards, l.Late, s.CardMasks
	if len(s.late) > 0 {
		s.stopServer() // the next one waits for them whenever it starts
	}
	s.firstListings = nil
	return err
}

// A server whose tools may change is listed again after lateToolsWait, for as long as it has gained tools,
// and at most lateToolsRounds times.
const (
	lateToolsWait   = 1500 * time.Millisecond
	lateToolsRounds = 5
)

// addLateTools waits for the tools that a server adds by itself, before any has been called.
func (s *script) addLateTools(l *listing) error {
	if string(mcp.Member(l.Info.Capabilities, "tools", "listChanged")) != "true" {
		return nil
	}
	s.startComparer(l.Versions)
	for range lateToolsRounds {
		if err := failure.Sleep(s.ctx, lateToolsWait); err != nil {
			return err
		}
		later, err := s.ensureStarted(s.ctx)
		later.Late = l.Late
		for _, card := range later.Tools {
			if _, known := reference.CardNamed(l.Tools, card.Name); !known {
				later.Late = append(later.Late, card.Name)
			}
		}
		if err != nil || len(later.Late) == len(l.Late) {
			return err
		}
		l.Cards = later
	}
	return nil
}

// The noise of cards is learned from steadyListings further processes, or noisyListings once one differs.
// No more are started after listingTime, unless there are fewer than two that noise could be learned from.
const (
	steadyListings = 5
	noisyListings  = 10
	listingTime    = 5 * time.Second
)

// addOtherListings lists the cards in fresh processes, one at a time.
func (s *script) addOtherListings(l *listing) error {
	defer s.stopServer()
	differs := func(c target.Cards) bool { what, _ := cardChange(nil, s.cards, c); return what != "" }
	noisy := func() bool { return differs(l.Cards) || slices.ContainsFunc(s.firstListings, differs) }
	enough := func(late bool) bool {
		n := len(s.firstListings)
		if noisy() {
			return n >= noisyListings || late && n >= 2
		}
		return n >= steadyListings || late
	}
	for began := time.Now(); !enough(time.Since(began) > listingTime); {
		s.stopServer()
		if _, err := s.ensureStarted(s.ctx); err != nil {
			break // the listings so far must do
		}
	}
	if noisy() {
		l.Others = s.firstListings
	}
	return context.Cause(s.ctx)
}

// listOffers lists the prompts and resources, with the files and the answers that a verification will give a suspect.
func (s *script) listOffers(info mcp.Info) offers.Offers {
	options := s.targetOptions(nil, s.limiter)
	options.Watch = s.watched()
	server := target.New(s.Endpoint, options)
	defer server.Close()
	return server.SteadyOffers(s.ctx, info)
}

// checkCards fails an admission whose cards are no longer those that it began with, noise aside: no
// verification could ever pass against them. The last check learns the noise even if it finds no difference.
func (s *script) checkCards(last bool) error {
	now, err := s.askCards(func(l *listing) error {
		if last {
			l.Offers = s.listOffers(l.Info)
		}
		if what, _ := cardChange(s.cardNoise, s.cards, l.Cards); what == "" && !last {
			return nil
		}
		return s.addOtherListings(l)
	})
	if err != nil {
		return err
	}
	s.cards.Offers = now.Offers
	if len(now.Others) > 0 {
		s.cardNoise = reference.LearnCardNoise(s.cards, now.Others)
		for name, manual := range s.CardMasks {
			s.cardNoise[name] = append(s.cardNoise[name], manual...)
		}
	}
	what, diff := cardChange(s.cardNoise, s.cards, now.Cards)
	if what == "" {
		return nil
	}
	var detail strings.Builder
	for _, line := range diff {
		if sign, ok := map[core.DiffOp]string{core.DiffWant: "-", core.DiffGot: "+"}[line.Op]; ok {
			fmt.Fprintf(&detail, "\n%s %s: %s", sign, line.Path, line.Text)
		}
	}
	return core.WithRemedy(
		fmt.Errorf("the cards of %s are not stable: %s while it was being admitted%s", s.Endpoint, what, &detail),
		fmt.Sprintf(
			"do not trust it until you know why; if one of its tools switches others on, leave that one out with %s",
			remedy.Tool,
		),
	)
}

// cardChange describes the first difference between two listings that is not noise, or returns "".
func cardChange(noise reference.CardNoise, before, after target.Cards) (what string, diff core.Diff) {
	if !noise.SameInstructions(before.Info.Instructions, after.Info.Instructions) {
		return "its instructions changed", core.Diff{
			{Op: core.DiffWant, Path: "instructions", Text: before.Info.Instructions},
			{Op: core.DiffGot, Path: "instructions", Text: after.Info.Instructions},
		}
	}
	unseen := map[string][][]byte{}
	for _, t := range before.Tools {
		unseen[t.Name] = append(unseen[t.Name], t.Raw)
	}
	for _, t := range after.Tools {
		was := unseen[t.Name]
		if len(was) == 0 {
			return fmt.Sprintf("the tool %q appeared", t.Name), nil
		}
		if !noise[t.Name].Match(was[0], t.Raw) {
			return fmt.Sprintf("the card of %q changed", t.Name), noise[t.Name].Diff(was[0], t.Raw)
		}
		unseen[t.Name] = was[1:]
	}
	for _, t := range before.Tools {
		if len(unseen[t.Name]) > 0 {
			return fmt.Sprintf("the tool %q went away", t.Name), nil
		}
	}
	return "", nil
}
