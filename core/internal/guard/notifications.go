package guard

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
)

// An agent with a session subscribes to resources and sets a log level by
// requests of their own; a stateless one opens subscriptions/listen and names
// a level in each request. The guard keeps what was asked for, and tells each
// server in the way that it understands, also after it has been restarted.

// listFilters maps a notification to its field in subscriptions/listen.
var listFilters = map[string]string{
	"notifications/tools/list_changed":     "toolsListChanged",
	"notifications/prompts/list_changed":   "promptsListChanged",
	"notifications/resources/list_changed": "resourcesListChanged",
}

const (
	resourceFilter  = "resourceSubscriptions"
	resourceUpdated = "notifications/resources/updated"
)

// interests is the notifications that the agent has asked for.
type interests struct {
	mu    sync.Mutex
	level string
	// subscribed holds URIs, and listeners the filter of each open
	// subscriptions/listen by its id.
	subscribed []string
	listeners  map[string]json.RawMessage
}

// subscriptions is a log level and a sorted list of resources to be notified about.
type subscriptions struct {
	level string
	uris  []string
}

// current returns the log level and the resource URIs that the agent is subscribed to.
func (i *interests) current() subscriptions {
	i.mu.Lock()
	defer i.mu.Unlock()
	uris := slices.Clone(i.subscribed)
	for _, filter := range i.listeners {
		uris = append(uris, filteredURIs(filter)...)
	}
	slices.Sort(uris)
	return subscriptions{i.level, slices.Compact(uris)}
}

func filteredURIs(filter json.RawMessage) (uris []string) {
	for _, uri := range mcp.Elements(mcp.Member(filter, resourceFilter)) {
		uris = append(uris, mcp.Text(uri))
	}
	return uris
}

// edit applies change under the lock.
func (i *interests) edit(change func(*interests)) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change(i)
}

// updateInterests changes the agent's interests and tells every connected server.
func (g *guard) updateInterests(change func(*interests)) {
	g.interests.edit(change)
	for _, u := range g.upstreams {
		if l := u.connection.Load(); l != nil {
			l.sendInterests(g.interests.current())
		}
	}
}

// sentInterests is what a server has been told of the agent's interests.
type sentInterests struct {
	mu sync.Mutex
	subscriptions
	stopListening func()
}

// sendInterests sends a server whatever has changed in w. Errors are
// ignored: that server then sends no such notifications.
func (l *connection) sendInterests(w subscriptions) {
	l.sent.mu.Lock()
	defer l.sent.mu.Unlock()
	lifetime, old := l.upstream.guard.lifetime, l.sent.subscriptions
	l.sent.subscriptions = w
	if l.stateless() {
		if l.sent.stopListening == nil || !slices.Equal(old.uris, w.uris) {
			l.resubscribe(lifetime, w.uris)
		}
		return
	}
	if w.level != old.level {
		_, _ = l.Call(lifetime, "logging/setLevel", mcp.With(nil, "level", mcp.Quote(w.level)))
	}
	each := func(method string, uris, but []string) {
		for _, uri := range uris {
			if !slices.Contains(but, uri) {
				_, _ = l.Call(lifetime, method, mcp.With(nil, "uri", mcp.Quote(uri)))
			}
		}
	}
	each("resources/unsubscribe", old.uris, w.uris)
	each("resources/subscribe", w.uris, old.uris)
}

// resubscribe replaces the open subscriptions/listen request to a stateless server by one for uris.
func (l *connection) resubscribe(lifetime context.Context, uris []string) {
	if l.sent.stopListening != nil {
		l.sent.stopListening()
	}
	var filter json.RawMessage
	for _, field := range listFilters {
		filter = mcp.With(filter, field, []byte("true"))
	}
	if len(uris) > 0 {
		filter = mcp.With(filter, resourceFilter, stringList(uris))
	}
	ctx, stop := context.WithCancel(lifetime)
	l.sent.stopListening = stop
	go l.keepListening(ctx, mcp.With(nil, "notifications", filter))
}

// relistenBackoff spaces the attempts to reopen a subscriptions/listen that keeps ending.
var relistenBackoff = failure.Backoff{
	First: 250 * time.Millisecond, Max: time.Minute, MaxRequested: time.Hour, Applies: func(error) bool { return true },
}

// keepListening opens subscriptions/listen, and opens it again whenever it ends. It stops when ctx or
// the connection ends, or when the server rejects the request for any fault but one of its own.
func (l *connection) keepListening(ctx context.Context, params json.RawMessage) {
	for failures := 1; ; failures++ {
		opened := time.Now()
		reply, err := l.Forward(ctx, "subscriptions/listen", params, nil)
		rejected := reply.Error != nil && string(mcp.Member(reply.Error, "code")) != strconv.Itoa(mcp.CodeInternal)
		if rejected || l.Err() != nil || ctx.Err() != nil {
			return
		}
		l.missedNotifications.Store(true)
		if time.Since(opened) > relistenBackoff.Max/2 {
			failures = 1
		}
		if failure.Sleep(ctx, relistenBackoff.Delay(err, failures)) != nil {
			return
		}
	}
}

// catchUpOnCards acts as if the server had announced new cards, unless it still lists those last seen.
func (l *connection) catchUpOnCards() {
	before := l.cardVersion.Load()
	tools, err := l.ListTools(l.upstream.guard.lifetime)
	if err == nil {
		l.trackCards(tools)
	}
	if err != nil || l.cardVersion.Load() != before {
		l.handleNotification("notifications/tools/list_changed", nil)
	}
}

// relayOther relays a request that is not about tools, and notes any interest
// that it states.
func (g *guard) relayOther(ctx context.Context, l *connection, r request) (mcp.Reply, error) {
	var change func(*interests)
	switch uri := mcp.Text(mcp.Member(r.Params, "uri")); r.Method {
	case "logging/setLevel":
		change = func(i *interests) { i.level = mcp.Text(mcp.Member(r.Params, "level")) }
	case "resources/subscribe", "resources/unsubscribe":
		change = func(i *interests) {
			i.subscribed = slices.DeleteFunc(i.subscribed, func(other string) bool { return other == uri })
			if r.Method == "resources/subscribe" {
				i.subscribed = append(i.subscribed, uri)
			}
		}
	default:
		return g.relay(ctx, l, r)
	}
	if l.stateless() {
		g.updateInterests(change)
		return empty(), nil
	}
	reply, err := g.relay(ctx, l, r)
	if reply.Result != nil {
		l.sent.mu.Lock()
		g.interests.edit(change)
		l.sent.subscriptions = g.interests.current()
		l.sent.mu.Unlock()
		g.updateInterests(func(*interests) {})
	}
	return reply, err
}

// listen serves subscriptions/listen, until the agent cancels it or leaves.
func (g *guard) listen(ctx context.Context, r request) mcp.Reply {
	id, filter := string(r.ID), mcp.Member(r.Params, "notifications")
	if filter == nil {
		return mcp.ErrorReply(mcp.CodeInvalidParams, "The request names no notifications")
	}
	if _, err := g.current(); err != nil {
		return mcp.ErrorReply(mcp.CodeInternal, unreachable)
	}
	g.agent.notify("notifications/subscriptions/acknowledged",
		withMeta(mcp.With(nil, "notifications", filter), mcp.MetaSubscription, r.ID))
	g.updateInterests(func(i *interests) {
		if i.listeners == nil {
			i.listeners = map[string]json.RawMessage{}
		}
		i.listeners[id] = filter
	})
	defer g.updateInterests(func(i *interests) { delete(i.listeners, id) })
	select {
	case <-ctx.Done():
	case <-g.agent.gone:
	}
	return mcp.Reply{Result: withMeta(nil, mcp.MetaSubscription, r.ID)}
}

// handleNotification passes a server's notification to the agent.
func (l *connection) handleNotification(method string, params json.RawMessage) {
	g := l.upstream.guard
	if method == "notifications/tools/list_changed" {
		l.outdateFindings()
	}
	select {
	case <-g.agent.hello.Load().ready:
	default:
		return
	}
	subscribed := listFilters[method] != "" || method == resourceUpdated
	switch {
	case method == "notifications/subscriptions/acknowledged":
		if l.missedNotifications.Swap(false) {
			go l.catchUpOnCards()
		}
	case l.calls.Load() == 0 && (!g.prefers(l.upstream) || l.probing.Load() > 0 && method == "notifications/message"):
		// It comes from a server that is not in use, or from a probe.
	case method == "notifications/progress":
		g.agent.notify(method, g.risingProgress(params))
	case subscribed && g.agent.stateless():
		for id, filter := range g.interests.openListeners() {
			if string(mcp.Member(filter, listFilters[method])) == "true" ||
				method == resourceUpdated &&
					slices.Contains(filteredURIs(filter), mcp.Text(mcp.Member(params, "uri"))) {
				g.agent.notify(method, withMeta(params, mcp.MetaSubscription, []byte(id)))
			}
		}
	case subscribed && mcp.Member(params, "_meta", mcp.MetaSubscription) != nil:
		g.agent.notify(method, withMeta(params, mcp.MetaSubscription, nil))
	default:
		g.agent.notify(method, params)
	}
}

func (i *interests) openListeners() map[string]json.RawMessage {
	i.mu.Lock()
	defer i.mu.Unlock()
	return maps.Clone(i.listeners)
}
