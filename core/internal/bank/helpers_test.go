package bank

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/recall"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// fake is a tool that answers in process. An error becomes an error result,
// unless it is a noAnswer.
type fake struct {
	name, description, schema string
	writes                    bool
	answer                    func(args object) (string, error)
}

type noAnswer struct{ error }

func (e noAnswer) Unwrap() error { return e.error }

type server []fake

func (s server) cards() (cards []mcp.Tool) {
	for _, f := range s {
		cards = append(cards, mcp.Tool{Name: f.name, Description: f.description, InputSchema: json.RawMessage(f.schema),
			ReadOnly: !f.writes})
	}
	return cards
}

func (s server) ask(_ string, calls []core.Call) ([]byte, error) {
	var results []json.RawMessage
	var replies []any
	for _, c := range calls {
		args, _ := decode(recall.Expand(c.Arguments, results))
		text, err := s[slices.IndexFunc(s, func(f fake) bool { return f.name == c.Tool })].answer(args.(object))
		if errors.As(err, new(noAnswer)) {
			return nil, err
		}
		if err != nil {
			text = err.Error()
		}
		results = append(results,
			encode(object{"content": []any{object{"type": "text", "text": text}}, "isError": err != nil}))
		replies = append(replies, object{"result": results[len(results)-1]})
	}
	return encode(object{"replies": replies}), nil
}

func (s server) search(t testing.TB, cfg Config) map[string][]Probe {
	t.Helper()
	cfg.Tools = s.cards()
	banks, err := Search(cfg, s.ask)
	if err != nil {
		t.Fatal(err)
	}
	return banks
}

func echo(args object) (string, error) { return string(encode(args)), nil }

// takes returns the schema of an object whose properties are all required strings.
func takes(names ...string) string {
	properties := object{}
	for _, name := range names {
		properties[name] = object{"type": "string"}
	}
	return string(encode(object{"type": "object", "properties": properties, "required": names}))
}

func text(args object, name string) string { return fmt.Sprint(args[name]) }

func tally(probes []Probe, holds func(Probe) bool) (n int) {
	for _, p := range probes {
		n += oneIf(holds(p))
	}
	return n
}

func succeeded(p Probe) bool { return p.Success && !p.Invalid }
