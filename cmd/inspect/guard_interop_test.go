//go:build interop

package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// installed returns a path below the folder that a variable names.
func (r guardRig) installed(variable string, path ...string) string {
	root := os.Getenv(variable)
	if root == "" {
		r.Fatalf("%s is not set", variable)
	}
	return filepath.Join(append([]string{root}, path...)...)
}

func (r guardRig) npmServer(name string) string {
	return r.installed("TOUCHSTONE_NPM", "node_modules", name, "dist", "index.js")
}

func (r guardRig) testdata(name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "guard", name))
	if err != nil {
		r.Fatal(err)
	}
	return path
}

// obligingClient answers an elicitation with the given field, and any sampling.
func obligingClient(field string) *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{field: "an elicited name"}}, nil
		},
		//nolint:staticcheck // deprecated, but servers still ask for it
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			return &sdk.CreateMessageResult{
				Model:   "none",
				Role:    "assistant",
				Content: &sdk.TextContent{Text: "a sampled text"},
			}, nil
		},
	})
}

func TestInteropClientsThroughGuard(t *testing.T) {
	rig := newGuardRig(t)
	rig.env = append(rig.env, "NODE_PATH="+rig.installed("TOUCHSTONE_NPM", "node_modules"))
	server := rig.npmServer("@modelcontextprotocol/server-everything")
	rig.run("inspect", "admit", "everything", "cmd:node "+server, "--seed", "1",
		"--tool", "echo", "--tool", "get-sum", "--tool", "get-tiny-image", "--tool", "get-structured-content")
	direct, guarded := []string{"node", server}, []string{"inspect", "guard", "everything"}
	same := func(t *testing.T, use func(argv []string) string, parts ...string) {
		without, with := use(direct), use(guarded)
		if diff := cmp.Diff(without, with); diff != "" {
			t.Errorf("-direct +guarded:\n%s", diff)
		}
		for _, part := range parts {
			if !strings.Contains(with, part) {
				t.Errorf("%q is not in %s", part, with)
			}
		}
	}

	t.Run("TypeScript SDK", func(t *testing.T) {
		same(t, func(argv []string) string {
			return rig.in(t).run(append([]string{"node", rig.testdata("agent.cjs")}, argv...)...)
		}, "is 5.5", "a sampled text", "an elicited name", "file:///project", `"progress":1`, "timed out", "Oslo",
			"Engineering")
	})
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run("Go SDK "+version, func(t *testing.T) {
			same(t, func(argv []string) string {
				return rig.in(t).agentOf(obligingClient("name"), version, argv...).tour()
			}, "is 5.5", "a sampled text", "an elicited name", "Oslo")
		})
	}
	t.Run("Inspector", func(t *testing.T) {
		cli := rig.installed("TOUCHSTONE_NPM", "node_modules", "@modelcontextprotocol", "inspector-cli", "build")
		for part, request := range map[string]string{
			"get-sum": "--method tools/list",
			"is 5":    "--method tools/call --tool-name get-sum --tool-arg a=2 --tool-arg b=3",
			"demo://": "--method resources/list",
			"Oslo":    "--method prompts/get --prompt-name args-prompt --prompt-args city=Oslo",
		} {
			same(t, func(argv []string) string {
				// It looks for its own package.json from the working folder.
				return guardRig{
					t,
					cli,
					rig.env,
				}.run(
					slices.Concat([]string{"node", "cli.js", "--cli"}, argv, strings.Fields(request))...)
			}, part)
		}
	})
}

// tour uses server-everything, and returns a line of JSON for each result.
func (a guardAgent) tour() string {
	var lines []string
	show := func(result any, err error) {
		if err != nil {
			a.Fatal(err)
		}
		var fields map[string]json.RawMessage
		text, _ := json.Marshal(result)
		if err := json.Unmarshal(text, &fields); err != nil {
			a.Fatal(err)
		}
		// These belong to the newest protocol, which only the guard speaks.
		delete(fields, "resultType")
		delete(fields, "cacheScope")
		text, _ = json.Marshal(fields)
		lines = append(lines, string(text))
	}
	ctx := a.Context()
	show(a.ListTools(ctx, nil))
	for _, call := range [][2]string{
		{"get-sum", `{"a":2,"b":3.5}`}, {"get-sum", `{"a":"two"}`}, {"get-tiny-image", `{}`},
		{"get-structured-content", `{"location":"Chicago"}`},
		{"trigger-sampling-request", `{"prompt":"Say something"}`}, {"trigger-elicitation-request", `{}`},
	} {
		show(a.CallTool(ctx, &sdk.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1])}))
	}
	resources, err := a.ListResources(ctx, nil)
	show(resources, err)
	show(a.ReadResource(ctx, &sdk.ReadResourceParams{URI: resources.Resources[0].URI}))
	show(a.ListPrompts(ctx, nil))
	show(a.GetPrompt(ctx, &sdk.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
	return strings.Join(lines, "\n")
}

func TestInteropFastMCP(t *testing.T) {
	rig := newGuardRig(t)
	shop := "cmd:" + rig.installed("TOUCHSTONE_PYTHON", "bin", "python") + " " + rig.testdata("shop.py")
	rig.run("inspect", "admit", "shop", shop+" 0.2", "--seed", "1")
	if report := rig.run("inspect", "verify", "shop"); !strings.Contains(report, "1 of 2 tools") {
		t.Errorf("verify: %s", report)
	}

	agent := rig.agentOf(obligingClient("value"), "", "inspect", "guard", "shop")
	agent.wantAnswer("gross", `{"net":100}`, "120")
	agent.wantAnswer("order", `{"item":"tea"}`, "tea goes to an elicited name")
	if hours, err := agent.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "shop://hours"}); err != nil ||
		hours.Contents[0].Text != "nine to five" {
		t.Errorf("resource = %+v, %v", hours, err)
	}
	rig.agent("inspect", "guard", "shop", shop+" 0.21").wantRefusal("gross", `{"net":100}`, "no longer behaves")
}
