package guard

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/remedy"
)

// cachedFinding is a finding that lets a tool's calls through on one connection.
type cachedFinding struct {
	Finding
	expires     time.Time
	cardVersion int64
	calls       int
}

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
	for range maxSends {
		l, finding := u.verifiedConnection(ctx, tool)
		if l == nil && finding.Verdict == core.Abstained && u.sessionEnded() {
			continue // it was the check that found the session gone
		}
		if l == nil {
			return mcp.Reply{}, &finding
		}
		u.guard.prefer(u)
		reply, err := u.guard.relay(ctx, l, r)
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
	u.busy.Lock()
	defer u.busy.Unlock()
	if finding, refused := u.refused[tool]; refused {
		return nil, finding
	}
	if err != nil || ctx.Err() != nil {
		return nil, Finding{Verdict: core.Abstained, Reason: unreachable}
	}
	p := l.findings[tool]
	if !l.isCurrent(p) {
		if p = l.check(tool); p.Verdict == core.Skipped && !u.guard.RefuseSkipped {
			if undecided := l.checkToolsFirst(tool); undecided != nil {
				delete(l.findings, tool) // so that its next call asks again
				return nil, *undecided
			}
		}
	}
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
	p.calls++
	return l, p.Finding
}

// checkToolsFirst runs the checks that must come before a call of a tool that cannot itself be probed, unless they have
// been run already. It returns the finding of one that abstained, or nil.
func (l *connection) checkToolsFirst(skipped string) *Finding {
	for _, tool := range l.upstream.ToolsToCheckFirst(skipped) {
		if l.findings[tool] != nil || l.upstream.firstRefused != "" {
			continue
		}
		if f := l.check(tool).Finding; f.Verdict == core.Abstained {
			f.Reason = fmt.Sprintf("only its card can be checked, and the same server's %s was not decided: %s", tool,
				f.Reason)
			return &f
		}
	}
	return nil
}

// isCurrent reports whether p exists, is for the present cards, and has time and calls left.
func (l *connection) isCurrent(p *cachedFinding) bool {
	limit := l.upstream.guard.EveryCalls
	return p != nil && p.cardVersion == l.cardVersion.Load() && time.Now().Before(p.expires) &&
		(limit == 0 || p.calls < limit)
}

// check verifies a tool and keeps the finding. It runs to its end even if the call
// that needs it is cancelled, so that the agent's next try finds it done.
func (l *connection) check(tool string) *cachedFinding {
	u, g := l.upstream, l.upstream.guard
	p := &cachedFinding{cardVersion: l.cardVersion.Load()}
	l.checking.Store(true)
	p.Finding = u.Check(g.lifetime, tool)
	l.checking.Store(false)
	p.expires = time.Now().Add(g.Every)
	u.logf("%s: %s", tool, p.Finding)
	if g.lifetime.Err() == nil {
		g.Activity.Record(core.Event{Tool: u.Hide(tool), Verdict: p.Verdict, Reason: p.Reason, Session: p.Session})
	}

	delete(l.findings, tool)
	switch p.Verdict {
	case core.Verified, core.Skipped:
		l.findings[tool] = p
	case core.Refused:
		u.refused[tool] = p.Finding
		if u.firstRefused == "" {
			u.firstRefused = tool
		}
	}
	return p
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
	return mcp.Reply{Result: mcp.With(nil, "tools", list(cards))}
}

// trackCards makes every cached finding out of date if the cards are not those last seen.
func (l *connection) trackCards(tools []mcp.Tool) {
	digest := sha256.New()
	for _, tool := range tools {
		digest.Write(tool.Raw)
	}
	if sum := string(digest.Sum(nil)); l.cards.Swap(sum) != sum {
		l.cardVersion.Add(1)
	}
}
