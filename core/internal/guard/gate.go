package guard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/remedy"
)

// pass is a finding that lets a tool's calls through on one connection.
type pass struct {
	Finding
	expires time.Time
	edition int64
	calls   int
}

func (g *guard) callTool(ctx context.Context, r request) mcp.Reply {
	tool := mcp.Text(mcp.Member(r.Params, "name"))
	if tool == "" {
		return mcp.Failure(mcp.CodeInvalidParams, "The call names no tool")
	}
	findings := make([]Finding, len(g.upstreams))
	for u := range g.inOrder {
		l, finding := u.clear(ctx, tool)
		if l == nil {
			findings[slices.Index(g.upstreams, u)] = finding
			continue
		}
		g.prefer(u)
		reply, err := g.relay(ctx, l, r)
		if err != nil {
			// It is not tried elsewhere, since it may have had its effect.
			if ctx.Err() == nil {
				u.logf("%s: %v", tool, err)
			}
			return toolError(fmt.Sprintf("The call of %s was sent, but the server did not answer: %s.", tool, failureText(err)))
		}
		u.Forwarded(tool, r.Params)
		return reply
	}
	return toolError(g.refusal(tool, findings))
}

// clear returns the connection on which a call of tool may go, or else nil and
// the reason. It runs a check if none is current.
func (u *upstream) clear(ctx context.Context, tool string) (*link, Finding) {
	l, err := u.connect()
	u.busy.Lock()
	defer u.busy.Unlock()
	if finding, refused := u.refused[tool]; refused {
		return nil, finding
	}
	if err != nil || ctx.Err() != nil {
		return nil, Finding{Verdict: core.Abstained, Reason: unreachable}
	}
	p := l.passes[tool]
	if !l.honours(p) {
		if p = l.check(tool); p.Verdict == core.Skipped && !u.guard.RefuseSkipped {
			if doubt := l.vouch(tool); doubt != nil {
				delete(l.passes, tool) // so that its next call asks again
				return nil, *doubt
			}
		}
	}
	switch {
	case p.Verdict == core.Verified:
	case p.Verdict != core.Skipped:
		return nil, p.Finding
	case u.guard.RefuseSkipped:
		return nil, Finding{Verdict: core.Skipped, Session: p.Session, Reason: p.Reason + ", and this guard runs with " + remedy.Skipped.With("refuse")}
	case u.firstRefused != "":
		return nil, Finding{Verdict: core.Refused, Session: u.refused[u.firstRefused].Session,
			Reason: fmt.Sprintf("%s, and the same server's %s was refused", p.Reason, u.firstRefused)}
	}
	p.calls++
	return l, p.Finding
}

// vouch checks the tools that stand in for a skipped one, and have no finding
// yet. It returns a finding if one of them could not be decided.
func (l *link) vouch(skipped string) *Finding {
	for _, tool := range l.upstream.Vouchers(skipped) {
		if l.passes[tool] != nil || l.upstream.firstRefused != "" {
			continue
		}
		if f := l.check(tool).Finding; f.Verdict == core.Abstained {
			f.Reason = fmt.Sprintf("only its card can be checked, and the same server's %s was not decided: %s", tool, f.Reason)
			return &f
		}
	}
	return nil
}

func (l *link) honours(p *pass) bool {
	limit := l.upstream.guard.EveryCalls
	return p != nil && p.edition == l.edition.Load() && time.Now().Before(p.expires) && (limit == 0 || p.calls < limit)
}

// check runs to its end even if the call that needs it is cancelled, so that
// an impatient agent's next try finds it done.
func (l *link) check(tool string) *pass {
	u, g := l.upstream, l.upstream.guard
	p := &pass{edition: l.edition.Load()}
	l.checking.Store(true)
	p.Finding = u.Check(g.life, tool)
	l.checking.Store(false)
	p.expires = time.Now().Add(g.Every)
	u.logf("%s: %s", tool, p.Finding)

	delete(l.passes, tool)
	switch p.Verdict {
	case core.Verified, core.Skipped:
		l.passes[tool] = p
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

func (g *guard) refusal(tool string, findings []Finding) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Touchstone refused this call of %s, and it was not run: the tool is not verified against the reference %q.", tool, g.Reference)
	for i, f := range findings {
		text.WriteString("\n")
		if len(findings) > 1 {
			fmt.Fprintf(&text, "Endpoint %d: ", i+1)
		}
		text.WriteString(strings.ToUpper(f.Reason[:1]) + f.Reason[1:] + ".")
		if f.Session != "" {
			fmt.Fprintf(&text, " The evidence is in session %s; the user can read it with `%s`.", f.Session, remedy.Show.With(f.Session))
		}
	}
	return text.String()
}

func toolError(text string) mcp.Reply {
	text = remedy.Reword(text)
	return mcp.Reply{Result: fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true}`, mcp.Quote(text))}
}

// listTools shows the agent only admitted cards, since a description is an
// instruction to it whether or not the tool is ever called.
func (g *guard) listTools(ctx context.Context) mcp.Reply {
	server, listed := g.Servers[0], []mcp.Tool(nil)
	if l, err := g.current(); err == nil {
		server = l.upstream.Server
		if listed, err = l.ListTools(ctx); err != nil {
			l.upstream.logf("%v", err)
		} else {
			listed = append([]mcp.Tool{}, listed...)
			l.noteCards(listed)
		}
	}
	cards := server.Screen(listed)
	if listed != nil && len(g.Servers) > 1 { // another may have what this one lacks
		for _, card := range server.Screen(nil) {
			if _, found := reference.CardNamed(listed, mcp.ParseTool(card).Name); !found {
				cards = append(cards, card)
			}
		}
	}
	return mcp.Reply{Result: mcp.With(nil, "tools", list(cards))}
}

// noteCards ends every pass if the cards are not those last seen.
func (l *link) noteCards(tools []mcp.Tool) {
	digest := sha256.New()
	for _, tool := range tools {
		digest.Write(tool.Raw)
	}
	if sum := string(digest.Sum(nil)); l.cards.Swap(sum) != sum {
		l.edition.Add(1)
	}
}
