package guard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/remedy"
)

// callTool forwards a call to the first server on which its tool is verified, or else refuses it.
func (g *guard) callTool(ctx context.Context, r request) mcp.Reply {
	tool := mcp.Text(mcp.Member(r.Params, "name"))
	if tool == "" {
		return mcp.ErrorReply(mcp.CodeInvalidParams, "The call names no tool")
	}
	findings := make([]Finding, len(g.upstreams))
	for u := range g.inOrder {
		reply, refusal := u.callTool(ctx, tool, r)
		if refusal == nil {
			return reply
		}
		findings[slices.Index(g.upstreams, u)] = *refusal
	}
	if ctx.Err() == nil {
		g.recordBlocked(tool, findings[0])
	}
	return toolError(g.refusal(tool, findings))
}

// recordBlocked records that a call was not run.
func (g *guard) recordBlocked(tool string, why Finding) {
	g.Activity.Record(core.Event{
		Tool: g.Servers[0].Hide(tool), Blocked: "a call", Reason: why.Reason, Session: why.Session,
	})
}

// callTool forwards a call if its tool is verified, and otherwise returns the reason why the call was
// not run. A call that cannot have run is tried once more, after a new check.
func (u *upstream) callTool(ctx context.Context, tool string, r request) (mcp.Reply, *Finding) {
	if u.Disables(tool) {
		return mcp.Reply{}, &Finding{Verdict: core.Skipped, Reason: "the client's config disables it"}
	}
	for range maxSends {
		l, finding := u.verifiedConnection(ctx, tool)
		if l == nil && finding.Verdict == core.Abstained && u.sessionEnded() {
			continue // it was the check that found the session gone
		}
		if l == nil {
			return mcp.Reply{}, &finding
		}
		u.guard.prefer(u)
		r.progress.stop()
		reply, err := u.guard.relay(ctx, l, r)
		l.wakeBackground()
		if err == nil {
			u.Forwarded(tool, r.Params)
			return reply, nil
		}
		if ctx.Err() == nil {
			u.logf("%s: %v", tool, err)
		}
		if ctx.Err() != nil || !errors.Is(err, mcp.ErrNotRun) {
			// It is not tried again or elsewhere, since it may have had its effect.
			return toolError(fmt.Sprintf("The call of %s was sent, but the server did not answer: %s.", tool,
				failureText(err))), nil
		}
		l.cardVersion.Add(1) // what answers next may be another process
	}
	return mcp.Reply{}, &Finding{Verdict: core.Abstained, Reason: unreachable}
}

// verifiedConnection returns the connection on which a call of tool may go, or else nil and
// the reason. It runs a check if none is current.
func (u *upstream) verifiedConnection(ctx context.Context, tool string) (*connection, Finding) {
	l, err := u.connect()
	if err != nil || ctx.Err() != nil {
		return nil, u.standingRefusal(tool, Finding{Verdict: core.Abstained, Reason: unreachable})
	}
	p := l.currentFinding(ctx, tool)
	if p.Verdict == core.Skipped && !u.guard.RefuseSkipped {
		if undecided := l.checkToolsFirst(ctx, tool, p); undecided != nil {
			return nil, *undecided
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case p.Verdict == core.Verified:
	case p.Verdict != core.Skipped:
		return nil, p.Finding
	case u.guard.RefuseSkipped:
		return nil, Finding{
			Verdict: core.Skipped, Session: p.Session,
			Reason: p.Reason + ", and this guard runs with " + remedy.Skipped.With("refuse"),
		}
	case u.firstRefused != "":
		return nil, Finding{Verdict: core.Refused, Session: u.refused[u.firstRefused].Session,
			Reason: fmt.Sprintf("%s, and the same server's %s was refused", p.Reason, u.firstRefused)}
	}
	state := l.state(tool)
	p.calls, state.calls, state.tries = p.calls+1, state.calls+1, 0
	l.markUsed()
	if !u.written && !u.OnlyReads(tool) {
		l.beforeFirstWrite()
	}
	return l, p.Finding
}

// standingRefusal returns the finding that refused a tool, or else otherwise.
func (u *upstream) standingRefusal(tool string, otherwise Finding) Finding {
	u.mu.Lock()
	defer u.mu.Unlock()
	return cmp.Or(u.refused[tool], otherwise)
}

// checkToolsFirst runs the checks that must come before a call of a tool that cannot itself be probed, unless they have
// been run already. It returns the finding of one that abstained, or nil.
func (l *connection) checkToolsFirst(ctx context.Context, skipped string, p *cachedFinding) *Finding {
	u := l.upstream
	u.mu.Lock()
	done := p.othersChecked
	u.mu.Unlock()
	if done {
		return nil
	}
	for _, tool := range u.ToolsToCheckFirst(skipped) {
		u.mu.Lock()
		decided := l.state(tool).finding != nil || u.firstRefused != ""
		u.mu.Unlock()
		if decided {
			continue
		}
		if f := l.currentFinding(ctx, tool).Finding; f.Verdict == core.Abstained {
			f.Reason = fmt.Sprintf("only its card can be checked, and the same server's %s was not decided: %s", tool,
				f.Reason)
			return &f
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	p.othersChecked = true
	return nil
}

// String is the finding as the log shows it.
func (f Finding) String() string {
	text := fmt.Sprintf("%s: %s", f.Verdict, f.Reason)
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	if f.Session != "" {
		text += " (session " + f.Session + ")"
	}
	return text
}

// refusal tells the agent why no server may take a call.
func (g *guard) refusal(tool string, findings []Finding) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Touchstone refused this call of %s, and it was not run: "+
		"the tool is not verified against the reference %q.", tool, g.Reference)
	for i, f := range findings {
		text.WriteString("\n")
		if len(findings) > 1 {
			fmt.Fprintf(&text, "Endpoint %d: ", i+1)
		}
		text.WriteString(strings.ToUpper(f.Reason[:1]) + f.Reason[1:] + ".")
		if f.Session != "" {
			fmt.Fprintf(&text, " The evidence is in session %s; the user can read it with `%s`.", f.Session,
				remedy.Show.With(f.Session))
		}
	}
	return text.String()
}

func toolError(text string) mcp.Reply {
	text = remedy.Reword(text)
	return mcp.Reply{
		Result: fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true}`, mcp.Quote(text)),
	}
}

// listTools answers tools/list with admitted cards only, since a description can instruct the agent even if the tool is
// never called.
func (g *guard) listTools(ctx context.Context) mcp.Reply {
	server, listed := g.Servers[0], []mcp.Tool(nil)
	_ = g.onCurrent(func(l *connection) (err error) { // with no list, the admitted cards are shown
		server = l.upstream.Server
		if listed, err = l.ListTools(ctx); err != nil {
			l.upstream.logf("%v", err)
			return err
		}
		for _, why := range l.LeftOut() {
			l.upstream.logf("%s", why)
		}
		listed = append([]mcp.Tool{}, listed...)
		l.trackCards(listed)
		return nil
	})
	cards := server.AdmittedCards(listed)
	if listed != nil && len(g.Servers) > 1 { // another may have what this one lacks
		for _, card := range server.AdmittedCards(nil) {
			if _, found := reference.CardNamed(listed, mcp.ParseTool(card).Name); !found {
				cards = append(cards, card)
			}
		}
	}
	cards = slices.DeleteFunc(cards, func(card json.RawMessage) bool {
		return !slices.ContainsFunc(g.Servers, func(s Server) bool { return !s.Disables(mcp.ParseTool(card).Name) })
	})
	return mcp.Reply{Result: mcp.With(nil, "tools", list(cards))}
}

// trackCards makes every cached finding out of date if the cards are not those last seen.
func (l *connection) trackCards(tools []mcp.Tool) {
	digest := sha256.New()
	for _, tool := range tools {
		digest.Write(tool.Raw)
	}
	if sum := string(digest.Sum(nil)); l.cards.Swap(sum) != sum {
		l.outdateFindings()
	}
}
