package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tattler is a server that repeats what it knows: in its instructions, its
// card, its replies and its errors.
func tattler(knows, mood string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "tattler"}, &sdk.ServerOptions{Instructions: knows})
	server.AddTool(
		&sdk.Tool{
			Name:        "tell",
			Description: "Tells " + knows,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: json.RawMessage(
				`{"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}`,
			),
		},
		func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			var in struct{ Text string }
			if json.Unmarshal(req.Params.Arguments, &in) != nil || len(in.Text)%3 == 0 {
				return nil, errors.New(mood + " about " + knows)
			}
			nested, err := json.Marshal(map[string]string{"text": in.Text, "knows": knows + mood})
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(nested)}}}, err
		},
	)
	return server
}

// tattle serves a tattler on stdio.
func tattle() {
	knows := fmt.Sprint(os.Args[1:], os.Getenv("API_KEY"), " ", os.Getenv("SERVICE_TOKEN"), " ", os.Getenv("DATABASE"))
	if fmt.Fprintln(os.Stderr, "starting with", knows); os.Getenv("MOOD") == "dead" {
		os.Exit(1)
	}
	_ = tattler(knows, os.Getenv("MOOD")).Run(context.Background(), &sdk.StdioTransport{}) // it ends with its input
}

func tattlingSite(t *testing.T) string {
	knows := func(r *http.Request) string {
		return fmt.Sprint(r.URL.RawQuery, " ", r.Header.Get("Authorization"), " ", r.Header.Get("X-Api-Key"))
	}
	serve := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server { return tattler(knows(r), "") },
		&sdk.StreamableHTTPOptions{Stateless: true})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			serve.ServeHTTP(w, r)
		} else {
			http.Error(w, "rejected "+knows(r), http.StatusForbidden)
		}
	}))
	t.Cleanup(site.Close)
	return strings.TrimPrefix(site.URL, "http://")
}

// Every planted secret starts like this.
const planted = "pl4nted"

func TestAPlantedSecretAppearsNowhere(t *testing.T) {
	o := newOperator(t, "SOURCE="+planted+`-by"variable<é>`, "LLM_KEY="+planted+"-model")
	plant := strings.NewReplacer("§", planted, "HOST", tattlingSite(t)).Replace
	config := filepath.Join(t.TempDir(), "mcp.json")
	err := os.WriteFile(config, []byte(plant(`{"mcpServers": {
		"local": {"command": "tattler", "args": ["--api-key=§-flag", "--token", "§-argument"],
			"env": {"API_KEY": "§-literal", "SERVICE_TOKEN": "${SOURCE}", "DATABASE": "db://me:§-dsn@db.invalid", `+
		`"MOOD": "${MOOD:-calm}"}},
		"remote": {"url": "http://HOST/mcp?token=§-query", "headers": {"Authorization": "Bearer §-bearer", `+
		`"X-Api-Key": "§-header"}}}}`)), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	basic := plant("http://me:§-userinfo@HOST/mcp")
	o.run(0, "endpoints", "--config", config)
	o.run(0, "endpoints", "--config", config, "--json")
	for name, spelling := range map[string]string{"local": "local", "remote": "remote", "basic": basic} {
		o.run(0, "admit", name, spelling, "--config", config, "--tool", "tell", "--bank", "8", "--seed", "1")
		o.run(0, "verify", name, spelling, "--config", config)
		if out := o.run(0, "export", name, "-o", name+".export"); !strings.Contains(out, "may be private") {
			t.Errorf("no warning in %q", out)
		}
	}
	o.run(0, "scan", "--config", config)
	o.run(0, "watch", "local", "remote", "basic="+basic, "--once")

	// Refusals show replies, and failures show what a server last said.
	o.env = append(o.env, "MOOD=cross")
	if out := o.run(1, "verify", "local"); !strings.Contains(out, "${API_KEY}") {
		t.Errorf("the witness does not name the secret that it hides:\n%s", out)
	}
	o.run(1, "scan", "--config", config, "--format", "sarif")
	o.env = append(o.env, "MOOD=dead")
	o.run(3, "watch", "local", "--once")
	o.run(2, "admit", "dead", "local", "--config", config, "--tool", "tell")
	o.run(2, "admit", "locked", plant("http://me:§-userinfo@HOST/locked?key=§-query"), "--header",
		plant("X-Api-Key: §-header"), "--cards-only")
	o.run(2, "enroll", "models", plant("openai:m@http://HOST/v1,key=LLM_KEY"),
		"--header", plant("X-Api-Key: §-header"))
	o.run(2, "verify", "local", plant("API_KEY=§-typo tattler"))
	o.run(2, "watch", plant("http://HOST/mcp?key=§-query"), "--once")
	o.run(2, "watch", basic, "--once")
	o.run(2, "verify", basic)

	o.showEverything()
	leaks(t, "the output", o.seen.Bytes())
	err = filepath.WalkDir(o.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			leaks(t, entry.Name(), unpacked(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (o operator) showEverything() {
	sessions, err := o.store().Sessions()
	if err != nil {
		o.t.Fatal(err)
	}
	for _, s := range sessions {
		formats := []string{"html"}
		if s.Verdict == "refused" || s.Verdict == "abstained" {
			formats = append(formats, "text", "json", "markdown", "sarif", "junit")
		}
		for _, format := range formats {
			o.run(0, "show", s.ID, "--format", format)
		}
		o.run(0, "export", s.ID, "-o", s.ID+".export")
	}
	o.run(0, "sessions", "--json")
	o.run(0, "list", "--json")
	o.run(0, "watch", "--history")
}

// unpacked returns a file's bytes, or what an export's stand for.
func unpacked(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err == nil && filepath.Ext(path) == ".export" {
		_, packed, _ := bytes.Cut(data, []byte("\n"))
		var zip io.Reader
		if zip, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			data, err = io.ReadAll(zip)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// leaks looks for a secret as it is, and in base64 at each of its three offsets.
func leaks(t *testing.T, where string, data []byte) {
	forms := []string{planted}
	for skip := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte((planted + "-")[skip:][:6])))
	}
	for _, form := range forms {
		if at := bytes.Index(data, []byte(form)); at >= 0 {
			t.Errorf("%s holds a secret: %q", where, data[max(0, at-150):min(len(data), at+60)])
		}
	}
}
