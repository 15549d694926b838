package app

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/journal"
	"touchstone/core/internal/probeid/verify"
)

var errNoVerification = errors.New("only a verification has probes to look into")

// WhatIf judges a verification's log, up to the given step, in another way
// and with no new calls. Zero fields of s keep the run's own values.
func (l *Live) WhatIf(step int, s core.Scoring) (core.Snapshot, error) {
	if l.verification == nil {
		return core.Snapshot{}, errNoVerification
	}
	fold, err := l.verification.Question.WhatIf(s)
	if err != nil {
		return core.Snapshot{}, err
	}
	return l.session.Replay(fold, step), nil
}

// Exchange returns the probe that a step of a verification sent, with each
// candidate's answer.
func (l *Live) Exchange(step int) (core.Exchange, error) {
	if l.verification == nil {
		return core.Exchange{}, errNoVerification
	}
	return l.verification.Question.Exchange(l.session.Log(), step)
}

// Ask sends a call of the operator's own to every candidate, and to the trusted
// endpoint where that can be asked. It does not count as evidence.
func (l *Live) Ask(ctx context.Context, call core.Call) (core.Exchange, error) {
	arguments := strings.TrimSpace(string(call.Arguments))
	if arguments == "" {
		arguments = "{}"
	}
	call.Arguments = json.RawMessage(arguments)
	if arguments[0] != '{' || !json.Valid(call.Arguments) {
		return core.Exchange{}, core.WithRemedy(errors.New("the arguments are not a JSON object"),
			`write them as {"name": "value"}`)
	}
	return l.inquire(ctx, func(ctx context.Context, in *verify.Inquiry) (core.Exchange, error) {
		return in.Ask(ctx, call)
	})
}

// Shrink finds the smallest input on which the candidate that differed at a
// step still differs from the trusted endpoint.
func (l *Live) Shrink(ctx context.Context, step int) (core.Exchange, error) {
	return l.inquire(ctx, func(ctx context.Context, in *verify.Inquiry) (core.Exchange, error) {
		return in.Shrink(ctx, l.session.Log(), step)
	})
}

// inquire runs ask on connections that last as long as it does. Closing the
// session ends it, and waits for its servers to stop.
func (l *Live) inquire(
	ctx context.Context, ask func(context.Context, *verify.Inquiry) (core.Exchange, error),
) (core.Exchange, error) {
	if l.verification == nil {
		return core.Exchange{}, errNoVerification
	}
	if err := l.session.CheckCallable(); err != nil {
		return core.Exchange{}, err
	}
	l.inquiring.Lock()
	defer l.inquiring.Unlock()
	if l.session.Closed() {
		return core.Exchange{}, journal.ErrClosed
	}
	ctx, release := l.session.UntilClosed(ctx)
	defer release()

	in := l.verification.Inquire()
	x, err := ask(ctx, in)
	return x, errors.Join(err, in.Close())
}
