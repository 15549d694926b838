package target

import (
	"context"

	"touchstone/core/internal/mcp"
)

// Limits on the resources that are listed, and on those that are also read.
const (
	maxResources    = 200
	maxRead         = 16
	maxResourceText = 64 << 10
)

// Resource is one of a server's resources. Text may be missing or cut short.
type Resource struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitempty"`
	Text string `json:"text,omitempty"`
}

// Resources returns the first page of the server's resources, with the text of
// the first few. They only supply values for probes, so a failure ends the list.
func (t *Target) Resources(ctx context.Context) []Resource {
	t.turn.RLock()
	defer t.turn.RUnlock()
	client, s, err := t.connect(ctx, false)
	if err != nil {
		return nil
	}
	page, err := client.Call(ctx, "resources/list", []byte("{}"))
	var resources []Resource
	listed := mcp.Elements(mcp.Member(page.Result, "resources"))
	for i, entry := range listed[:min(len(listed), maxResources)] {
		text := func(object []byte, key string) string { return mcp.Text(s.names.hide(mcp.Member(object, key))) }
		r := Resource{URI: text(entry, "uri"), Name: text(entry, "name")}
		if i < maxRead && err == nil {
			var read mcp.Reply
			read, err = client.Call(ctx, "resources/read", mcp.With(nil, "uri", mcp.Member(entry, "uri")))
			for _, content := range mcp.Elements(mcp.Member(read.Result, "contents")) {
				r.Text += text(content, "text")
			}
			r.Text = r.Text[:min(len(r.Text), maxResourceText)]
		}
		resources = append(resources, r)
	}
	t.failed(client, err)
	return resources
}
