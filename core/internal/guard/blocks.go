package guard

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/activity"
	"touchstone/core/internal/egress"
	"touchstone/core/internal/lazy"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/sandbox"
	"touchstone/core/remedy"
)

const (
	// maxTold is how many blocks one result names.
	maxTold = 8
	// In each logWindow, a line is logged once, and at most maxLogged lines are.
	logWindow = time.Minute
	maxLogged = 100
)

// Confinement holds the serving processes of a guard to some hosts, and tells of what they were kept from. It is safe
// for concurrent use.
type Confinement struct {
	allowed []egress.Host
	log     func(line string)
	record  *activity.Recorder
	// monitors has the *sandbox.Monitor of each running server as a key.
	monitors sync.Map

	mu sync.Mutex
	// untold holds the blocks that the agent has not heard of, and more says that there were others.
	untold []string
	more   bool
	// logged holds the lines that were logged since windowStart.
	logged      map[string]bool
	windowStart time.Time
}

// NewConfinement returns a Confinement to the allowed hosts, which logs and records each block.
func NewConfinement(allowed []egress.Host, log func(line string), record *activity.Recorder) *Confinement {
	return &Confinement{allowed: allowed, log: log, record: record, logged: map[string]bool{}}
}

// blocked reports a block to the operator and the store, and keeps it for the agent.
func (c *Confinement) blocked(kind egress.Kind, secrets endpoint.Secrets, target string) {
	what := fmt.Sprintf("%s %s", kind, shownHost(secrets.HideInAddress(secrets.HideString(target))))
	why := "the reference did not call that host and port"
	switch kind {
	case egress.Datagram:
		why = "a confined server sends no UDP"
	case egress.ServerName, egress.Request, egress.Unreadable:
		why = "a connection to an allowed host must name that host"
	}
	c.mu.Lock()
	if known := slices.Contains(c.untold, what); !known && len(c.untold) < maxTold {
		c.untold = append(c.untold, what)
	} else if !known {
		c.more = true
	}
	c.mu.Unlock()
	if c.logOnce(fmt.Sprintf("blocked %s: %s", what, why)) {
		c.record.Record(core.Event{Blocked: what, Reason: why})
	}
}

// logOnce logs a line unless it was logged lately. It reports false if the line is one too many to keep.
func (c *Confinement) logOnce(line string) bool {
	c.mu.Lock()
	if time.Since(c.windowStart) > logWindow {
		clear(c.logged)
		c.windowStart = time.Now()
	}
	kept := c.logged[line] || len(c.logged) < maxLogged
	if !kept {
		line = fmt.Sprintf("more than %d blocks in a minute; the rest are blocked, but not logged", maxLogged)
	}
	fresh := !c.logged[line]
	c.logged[line] = true
	c.mu.Unlock()
	if fresh {
		c.log(line)
	}
	return kept
}

var plainLabel = lazy.Regexp(`^([\w:-]{0,15}|[a-zA-Z-]{16,24}|\$\{[\w:]{1,40}\})$`)

// shownHost returns a host that the server chose, without the parts that look like data. Those may be a secret in an
// encoding that we do not know, or text for the agent.
func shownHost(target string) string {
	const maxLabels = 5
	name, port, err := net.SplitHostPort(target)
	if net.ParseIP(name) != nil && len(port) <= len("65535") {
		return target
	}
	if err != nil || !plainLabel().MatchString(port) {
		name, port = target, ""
	}
	labels := strings.Split(name, ".")
	for i := range labels {
		if !plainLabel().MatchString(labels[i]) {
			labels[i] = "…"
		}
	}
	if len(labels) > maxLabels {
		labels = append([]string{"…"}, labels[len(labels)-3:]...)
	}
	return strings.TrimSuffix(strings.Join(labels, ".")+":"+port, ":")
}

// tell adds to the reply to a tool call what was blocked since the last such reply. A nil Confinement adds nothing.
func (c *Confinement) tell(method string, reply mcp.Reply) mcp.Reply {
	if c == nil || method != "tools/call" {
		return reply
	}
	for monitor := range c.monitors.Range {
		monitor.(*sandbox.Monitor).Take() // it hands on the datagrams that still wait
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.untold) == 0 || mcp.NeedsInput(reply.Result) {
		return reply
	}
	blocks := strings.Join(c.untold, "; ")
	if c.more {
		blocks += "; and more"
	}
	c.untold, c.more = nil, false
	text := remedy.Reword(fmt.Sprintf("Touchstone confines this server, and blocked this during or before the call: "+
		"%s. Tell the user, who can allow a host that they trust with %s.", blocks, remedy.AllowHost.With("HOST")))
	if reply.Error != nil {
		message := mcp.Text(mcp.Member(reply.Error, "message"))
		reply.Error = mcp.With(reply.Error, "message", mcp.Quote(message+"\n"+text))
		return reply
	}
	content := append(mcp.Elements(mcp.Member(reply.Result, "content")),
		fmt.Appendf(nil, `{"type":"text","text":%s}`, mcp.Quote(text)))
	reply.Result = mcp.With(reply.Result, "content", list(content))
	return reply
}
