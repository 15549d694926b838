package bank

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// listing returns a long text with a line for each of 40 made-up pages, after an
// introduction that is longer than what is read as prose.
func listing(head, line string) string {
	text := strings.Repeat("This library has many parts, and `each` has a page of its own.\n", 80) + "\n" + head
	for i := range 40 {
		text += strings.ReplaceAll(line, "NAME", fmt.Sprint("quux-", string(rune('a'+i%26)), i)) + "\n"
	}
	return text
}

func TestValuesAreHarvestedFromListings(t *testing.T) {
	const name = `quux-[a-z]\d+`
	inText := func(text string) []json.RawMessage {
		return []json.RawMessage{encode(object{"type": "text", "text": text})}
	}
	var links []json.RawMessage
	var resources []Resource
	for i := range 8 {
		uri := fmt.Sprint("docs://pages/quux-a", i)
		links = append(links, encode(object{"type": "resource_link", "uri": uri, "name": "Page"}))
		resources = append(resources, Resource{URI: uri})
	}
	for title, c := range map[string]struct {
		parameter, valid string
		blocks           []json.RawMessage
		resources        []Resource
	}{
		"link text":    {"component", name, inText(listing("", "- [NAME](https://a.example/x): a part")), nil},
		"last segment": {"slug", name, inText(listing("", "See [A part](https://a.example/ui/NAME.md).")), nil},
		"link path":    {"path", "/ui/" + name, inText(listing("", "- [A part](/ui/NAME)")), nil},
		"address path": {"page", "ui/" + name, inText(listing("", "[A part](https://a.example/ui/NAME)")), nil},
		"list":         {"name", name, inText(listing("", "1. **NAME** - a part of the library")), nil},
		"table":        {"widget", name, inText(listing("| Use | Widget |\n|---|:-:|\n", "| x | `NAME` |")), nil},
		"heading":      {"topic", name, inText(listing("", "## NAME (a part of the library)")), nil},
		"inline code":  {"what", name, inText(listing("", "Use `NAME` for this and that.")), nil},
		"inside JSON":  {"name", name, inText(string(encode(object{"text": listing("", "- NAME: a part")}))), nil},
		"embedded": {"name", name, []json.RawMessage{encode(object{
			"type": "resource", "resource": object{"uri": "docs://index", "text": listing("", "- NAME: a part")},
		})}, nil},
		"resource links": {"id", name, links, nil},
		"resources":      {"uri", "docs://pages/" + name, nil, resources},
		"resource text":  {"name", name, nil, []Resource{{URI: "docs://index", Text: listing("", "- NAME: a part")}}},
	} {
		s := server{{name: "get_page", schema: takes(c.parameter), answer: only("^"+c.valid+"$", "Not found")}}
		cards := append(s.cards(), mcp.Tool{Name: "overview", ReadOnly: true, InputSchema: []byte(`{"type":"object"}`)})
		index := transcript.Transcript{Replies: []transcript.Reply{{Result: encode(object{"content": c.blocks})}}}
		for seed := range uint64(3) {
			cfg := Config{Tools: cards, Size: 64, Seed: seed, Resources: c.resources, Files: workspace.DefaultSeed()}
			banks, err := Search(cfg, func(tool string, calls []core.Call) ([]byte, error) {
				if calls[0].Tool == "overview" {
					return index.Encode(), nil
				}
				return s.ask(tool, calls)
			})
			if n := tally(banks["get_page"], succeeded); err != nil || n < 5 {
				t.Errorf("%s, seed %d: %d successes, %v", title, seed, n, err)
			}
		}
	}
}

func TestProjectFiles(t *testing.T) {
	for _, c := range []struct{ missing, want string }{
		{"jsconfig.json tsconfig.json components.json", "components.json tsconfig.json"},
		{"next.config.js vite.config.ts vite.config.js", "vite.config.js"},
		{"docker-compose.yml compose.yaml Dockerfile .env", ".env Dockerfile compose.yaml"},
		{".git", ".git/HEAD .git/config .git/objects .git/refs/heads"},
		{".acmerc .acmerc.json acme.config.json .config/acme.toml other.yml", ".acmerc other.yml"},
		{".vscode/settings.json", ".vscode/settings.json"},
		{"acme.config.js .pnp.cjs sitecustomize.py .envrc .bashrc .npmrc .yarnrc.yml bunfig.toml", ""},
		{"memory.json tasks.yaml state.toml report.json notes.md src .cache", ""},
		{"node_modules/x/package.json absent/tsconfig.json ../go.mod /go.mod notes.txt/a.yaml", ""},
	} {
		missing := strings.Fields(c.missing)
		seed := ProjectFiles(missing)
		var got []string
		for _, f := range seed {
			got = append(got, f.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("for %s got %v, want %s", c.missing, got, c.want)
		}
		slices.Reverse(missing)
		if diff := cmp.Diff(seed, ProjectFiles(missing)); diff != "" {
			t.Errorf("the order matters: %s", diff)
		}
	}
}

func TestProjectFilesAreValidAndBounded(t *testing.T) {
	var all []string
	for _, family := range projectFiles {
		for name := range strings.FieldsSeq(strings.ReplaceAll(family.names, "*", "base")) {
			all = append(all, name)
			seed := ProjectFiles([]string{name})
			if len(seed) != 1 || strings.HasSuffix(name, ".json") && !json.Valid(seed[0].Data) {
				t.Errorf("%s: %v", name, seed)
			}
		}
	}
	if n := len(ProjectFiles(all)); n != maxProjectFiles {
		t.Errorf("%d files", n)
	}
}
