package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"touchstone/core/internal/mcp"
)

const noteURI = "note:///today"

// fullServer uses every part of the protocol that must pass through.
type fullServer struct {
	*sdk.Server
	blocked, cancelled chan struct{}
}

func text(s string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
}

func (s fullServer) tool(name string, handler sdk.ToolHandler) {
	s.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
}

func newFullServer(version string) fullServer {
	s := fullServer{blocked: make(chan struct{}), cancelled: make(chan struct{})}
	s.Server = sdk.NewServer(&sdk.Implementation{Name: "full", Version: "7"}, &sdk.ServerOptions{
		Instructions: "Be brief.", SupportedProtocolVersions: []string{version},
		SubscribeHandler:   func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
	})
	s.AddResource(&sdk.Resource{URI: noteURI, Name: "note"},
		func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: noteURI, Text: "buy milk"}}}, nil
		})
	s.AddPrompt(&sdk.Prompt{Name: "greet"},
		func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			return &sdk.GetPromptResult{
				Description: "for " + r.Params.Arguments["who"], Messages: []*sdk.PromptMessage{},
			}, nil
		})
	s.tool("work", func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return text("done"), r.Session.NotifyProgress(ctx,
			&sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1})
	})
	s.tool("block", func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		close(s.blocked)
		<-ctx.Done()
		close(s.cancelled)
		return nil, ctx.Err()
	})
	s.tool("interview", func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		name, _ := r.Params.InputResponses["name"].(*sdk.ElicitResult)
		town, _ := r.Params.InputResponses["town"].(*sdk.ElicitResult)
		if name != nil && town != nil {
			return text(fmt.Sprint(name.Content["answer"], town.Content["answer"], r.Params.RequestState)), nil
		}
		schema := json.RawMessage(`{"type":"object","properties":{"answer":{"type":"string"}}}`)
		return &sdk.CallToolResult{RequestState: "kept", InputRequests: sdk.InputRequestMap{
			"name": &sdk.ElicitParams{Message: "name?", RequestedSchema: schema},
			"town": &sdk.ElicitParams{Message: "town?", RequestedSchema: schema},
		}}, nil
	})
	return s
}

func TestEverythingPassesBetweenAnyVersions(t *testing.T) {
	for _, agent := range []string{"2025-06-18", mcp.Handshake, mcp.Stateless} {
		for _, server := range []string{"2025-06-18", mcp.Handshake, mcp.Stateless} {
			t.Run("agent "+agent+" server "+server, func(t *testing.T) {
				t.Parallel()
				passThrough(t, agent, server)
			})
		}
	}
}

func passThrough(t *testing.T, agentVersion, serverVersion string) {
	ctx, server := t.Context(), newFullServer(serverVersion)
	upstream := serveHTTP(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server.Server },
		&sdk.StreamableHTTPOptions{Stateless: serverVersion == mcp.Stateless, PropagateRequestCancellation: true}))
	progress, updated, relisted := make(chan any, 1), make(chan string, 1000), make(chan bool, 1000)
	session := connect(t, Config{Servers: []Server{upstream}},
		sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, &sdk.ClientOptions{
			ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				return &sdk.ElicitResult{
					Action: "accept", Content: map[string]any{"answer": "<" + r.Params.Message + ">"},
				}, nil
			},
			ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
				progress <- r.Params.ProgressToken
			},
			ResourceUpdatedHandler: func(_ context.Context, r *sdk.ResourceUpdatedNotificationRequest) {
				updated <- r.Params.URI
			},
			ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { relisted <- true },
		}), agentVersion)

	if hello := session.InitializeResult(); hello.ProtocolVersion != agentVersion || hello.ServerInfo.Name != "full" ||
		hello.Instructions != "Be brief." {
		t.Errorf("the server's introduction = %+v", hello)
	}
	if tools, err := session.ListTools(ctx, nil); err != nil || len(tools.Tools) != 3 {
		t.Errorf("tools = %+v, %v", tools, err)
	}
	if note, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: noteURI}); err != nil ||
		note.Contents[0].Text != "buy milk" {
		t.Errorf("resource = %+v, %v", note, err)
	}
	if _, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: "note:///none"}); err == nil {
		t.Error("a missing resource is no error")
	}
	if prompt, err := session.GetPrompt(ctx,
		&sdk.GetPromptParams{Name: "greet", Arguments: map[string]string{"who": "you"}}); err != nil ||
		prompt.Description != "for you" {
		t.Errorf("prompt = %+v, %v", prompt, err)
	}
	wantIn(t, call(t, session, "interview"), "<name?><town?>kept")

	work := &sdk.CallToolParams{Name: "work"}
	work.SetProgressToken("token")
	if _, err := session.CallTool(ctx, work); err != nil || await(t, progress, nil) != "token" {
		t.Errorf("progress has another token, or the call failed: %v", err)
	}

	impatient, cancel := context.WithCancel(ctx)
	go func() { _, _ = session.CallTool(impatient, &sdk.CallToolParams{Name: "block"}) }()
	await(t, server.blocked, nil)
	wantIn(t, call(t, session, "interview"), "kept")
	cancel()
	await(t, server.cancelled, nil)

	if err := session.Subscribe(ctx, &sdk.SubscribeParams{URI: noteURI}); err != nil {
		t.Fatal(err)
	}
	poke := func() { _ = server.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: noteURI}) }
	if uri := await(t, updated, poke); uri != noteURI {
		t.Errorf("updated %q", uri)
	}

	await(t, relisted, func() { server.tool("new", nil) })
	call(t, session, "interview")
	upstream.mu.Lock()
	defer upstream.mu.Unlock()
	wantIn(t, strings.Join(upstream.checks, " "), "interview work block interview")
}
