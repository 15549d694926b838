package bank

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"touchstone/core/internal/mcp"
)

// oracle returns an independent validator's judgement of arguments.
func oracle(t interface{ Fatal(...any) }, schema string, formats bool) func(json.RawMessage) error {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if formats {
		compiler.AssertFormat()
	}
	if err := compiler.AddResource("mem:///schema", doc); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("mem:///schema")
	if err != nil {
		t.Fatal(err)
	}
	return func(arguments json.RawMessage) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(arguments))
		if err != nil {
			return err
		}
		return compiled.Validate(value)
	}
}

func with(property string) string {
	return `{"type":"object","required":["v"],"properties":{"v":` + property + `}}`
}

func TestBanksAreFullAndValid(t *testing.T) {
	schemas := map[string]string{
		"cyclic": `{"type":"object","required":["tree"],"properties":{"tree":{"$ref":"#/$defs/a~1b"}},
			"$defs":{"a/b":{"type":"object","required":["label","children"],
			"properties":{"label":{"type":"string"},"children":{"type":"array","items":{"$ref":"#/$defs/a~1b"}}}}}}`,
		"root cycle": `{"type":"object","required":["next","n"],"properties":{"n":{"type":"integer"},` +
			`"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]}}}`,
		"anchor": `{"required":["v"],"properties":{"v":{"$ref":"#n"}},"$defs":{"x":{"$anchor":"n",` +
			`"type":"integer","minimum":5000}}}`,
		"tagged union": `{"oneOf":[{"required":["kind","r"],"properties":{"kind":{"const":"circle"},
			"r":{"type":"number","exclusiveMinimum":0}},"additionalProperties":false},
			{"required":["kind","side"],"properties":{"kind":{"const":"square"},
			"side":{"type":"integer"}},"additionalProperties":false}]}`,
		"exclusive": with(`{"type":"integer","oneOf":[{"multipleOf":3},{"multipleOf":5}]}`),
		"allOf": `{"allOf":[` + with(`{"type":"number","minimum":10}`) + `,{"required":["w"],` +
			`"properties":{"v":{"type":"integer","maximum":900},"w":{"type":"boolean"}}}]}`,
		"conditional": `{"properties":{"a":{"enum":[1,2]},"b":{"type":"string"},"c":{"type":"integer"}},` +
			`"required":["a"],"if":{"properties":{"a":{"const":1}}},"then":{"required":["b"]},` +
			`"else":{"required":["c"]},"dependentRequired":{"b":["c"]}}`,
		"pattern": with(`{"type":"string","pattern":"^[A-Z]{2}-\\d{3,}(/[a-f]+)?$","minLength":9}`),
		"step":    with(`{"type":"number","multipleOf":0.05,"minimum":0.1,"exclusiveMaximum":40}`),
		"narrow":  with(`{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.01}`),
		"long":    with(`{"type":"string","minLength":200,"maxLength":210}`),
		"short":   with(`{"type":"string","minLength":2,"maxLength":2}`),
		"matrix": with(`{"type":"array","minItems":2,"items":{"type":"array","minItems":3,"maxItems":3,` +
			`"uniqueItems":true,"items":{"type":"integer"}}}`),
		"tuple": with(`{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}],"items":false,` +
			`"minItems":2}`),
		"old tuple": `{"$schema":"http://json-schema.org/draft-04/schema#","required":["v"],` +
			`"properties":{"v":{"type":"array","items":[{"type":"number","minimum":0,"exclusiveMinimum":true}],` +
			`"additionalItems":false}}}`,
		"contains": with(`{"type":"array","items":{"type":"integer"},"contains":{"const":77}}`),
		"map": with(`{"type":"object","minProperties":2,"propertyNames":{"pattern":"^x_[a-z]+$"},` +
			`"additionalProperties":{"type":"array","items":{"type":"number"}}}`),
		"patterned": `{"type":"object","patternProperties":{"^n[0-9]$":{"type":"integer"}},` +
			`"additionalProperties":false}`,
		"not":      with(`{"not":{"type":"string"}}`),
		"booleans": `{"required":["a"],"properties":{"a":true,"b":false}}`,
		"true":     `true`,
	}
	for _, format := range strings.Fields("date date-time time email uri uuid ipv4 ipv6 hostname") {
		schemas[format] = with(`{"type":"string","format":"` + format + `"}`)
	}
	for name, schema := range schemas {
		t.Run(name, func(t *testing.T) {
			valid := oracle(t, schema, true)
			probes := server{{name: "t", schema: schema, answer: echo}}.search(t, Config{Size: 64, Seed: 1})["t"]
			for _, p := range probes {
				if err := valid(p.Calls[0].Arguments); (err != nil) != p.Invalid {
					t.Errorf("%s is marked invalid=%v, but: %v", p.Calls[0].Arguments, p.Invalid, err)
				}
			}
			if n := tally(probes, succeeded); n < 12 {
				t.Errorf("only %d valid probes", n)
			}
		})
	}
}

func drawSchema(t *rapid.T, depth int) any {
	small := func(label string) int { return rapid.IntRange(0, 6).Draw(t, label) }
	kinds := 10
	if depth == 0 {
		kinds = 5
	}
	switch rapid.IntRange(0, kinds).Draw(t, "kind") {
	case 0:
		return object{"type": "string", "minLength": small("min"), "maxLength": 6 + small("max")}
	case 1:
		return object{"type": "integer", "minimum": -small("min"), "exclusiveMaximum": 1 + small("max"),
			"multipleOf": 1 + small("step")}
	case 2:
		return object{"type": []any{"number", "null"}, "exclusiveMinimum": 100 * small("min")}
	case 3:
		return object{"enum": []any{"a", small("n"), nil, []any{true}}}
	case 4:
		return object{"type": "string",
			"pattern": rapid.SampledFrom([]string{`^\d+$`, `^[a-f]{4}(-\w+)?$`, `x|y`, `^[^a-z]*$`}).Draw(t, "pattern")}
	case 5:
		return true
	case 6:
		return object{"type": "array", "items": drawSchema(t, depth-1), "maxItems": small("max"),
			"uniqueItems": small("unique") > 3}
	case 7:
		return object{rapid.SampledFrom([]string{"anyOf", "oneOf", "allOf"}).Draw(t,
			"how"): []any{drawSchema(t, depth-1), drawSchema(t, depth-1)}}
	case 8:
		return object{"anyOf": []any{object{"$ref": "#"}, drawSchema(t, depth-1)}}
	case 9:
		return object{"type": "object", "additionalProperties": drawSchema(t, depth-1)}
	}
	return drawObject(t, depth-1)
}

func drawObject(t *rapid.T, depth int) object {
	properties, required := object{}, []any{}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "count", "path", "url", "date",
		"delay"}), 1, 3, rapid.ID).Draw(t, "names") {
		if properties[name] = drawSchema(t, depth); rapid.Bool().Draw(t, "required") {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required,
		"additionalProperties": rapid.Bool().Draw(t, "open")}
}

func TestProbesSatisfyTheirSchemaUnlessMarked(t *testing.T) {
	total, valid := 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		schema := string(encode(drawObject(rt, 3)))
		check := oracle(rt, schema, false)
		for _, p := range (server{{name: "t", schema: schema, answer: echo}}).search(t,
			Config{Size: 24, Seed: rapid.Uint64().Draw(rt, "seed")})["t"] {
			if err := check(p.Calls[0].Arguments); (err != nil) != p.Invalid {
				rt.Fatalf("%s is marked invalid=%v under %s, but: %v", p.Calls[0].Arguments, p.Invalid, schema, err)
			}
			total, valid = total+1, valid+oneIf(!p.Invalid)
		}
	})
	if valid < total*8/10 {
		t.Errorf("only %d of %d probes are valid", valid, total)
	}
}

func TestLengthsHoldInUTF16Too(t *testing.T) {
	schema, _ := readSchema(json.RawMessage(`{"maxLength":2}`))
	for s, want := range map[string]bool{"語é": true, "🍎": true, "a🍎": false, "abc": false} {
		if schema.accepts(s) != want {
			t.Errorf("accepts(%q) is not %v", s, want)
		}
	}
}

func TestLookaheadsAreHonoured(t *testing.T) {
	probes := server{{name: "t", schema: with(`{"type":"string","pattern":"^(?!a)(?=.*\\d)[a-c0-9\\u00e9]{3}$"}`),
		answer: echo}}.search(t, Config{Size: 32})["t"]
	shape := regexp.MustCompile(`^\{"v":"[bc0-9é][a-c0-9é]{2}"\}$`)
	for _, p := range probes {
		if args := p.Calls[0].Arguments; !p.Invalid && (!shape.Match(args) || !bytes.ContainsAny(args, digits)) {
			t.Errorf("%s does not match", args)
		}
	}
	if n := tally(probes, succeeded); n < 30 {
		t.Errorf("only %d valid probes", n)
	}
}

// hostileSchemas would each take a naive generator or validator for ever.
func hostileSchemas() []string {
	var doubling []string
	for i := range 60 {
		doubling = append(doubling,
			fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1))
	}
	return []string{
		``, `null`, `false`, `[]`, `{"type":7,"properties":[],"required":"v","enum":{}}`, `{"$ref":"#"}`,
		with(`{"$ref":"file:///nowhere.json"}`), with(`{"$ref":"#"}`),
		`{"required":["v"],"properties":{"v":{"$ref":"#/$defs/d0"}},"$defs":{` + strings.Join(doubling, ",") + `}}`,
		with(`{"type":"string","pattern":"((a{99}){9})*("}`),
		with(`{"type":"number","minimum":1e308,"maximum":-1e999,"multipleOf":1e-320}`),
	}
}

func TestAnySchemaIsProbed(t *testing.T) {
	for _, schema := range hostileSchemas() {
		if probes := (server{{name: "t", schema: schema, answer: echo}}).search(t,
			Config{Size: 2})["t"]; len(probes) == 0 {
			t.Errorf("no probes for %.80s", schema)
		}
	}
}

func FuzzSchema(f *testing.F) {
	for _, schema := range hostileSchemas()[:7] {
		f.Add(schema, "e.g. 'a', [1] or b")
	}
	f.Add(with(`{"oneOf":[{"type":"array","prefixItems":[{"minimum":1}]},{"pattern":"^(?=a)\\u0061+","default":"x"}]}`),
		"")
	f.Fuzz(func(t *testing.T, schema, prose string) {
		s := server{{name: "t", description: prose, schema: schema, answer: func(object) (string, error) {
			return prose, nil
		}}}
		skipped := false
		probes := s.search(t, Config{Size: 4, TooCostly: func(string) { skipped = true }})["t"]
		for _, p := range probes {
			if args := p.Calls[0].Arguments; !json.Valid(args) || args[0] != '{' {
				t.Fatalf("the arguments are %s", args)
			}
		}
		if len(probes) == 0 && !skipped {
			t.Fatal("no probes")
		}
	})
}

func FuzzTranscript(f *testing.F) {
	f.Add(`{"replies":[{"result":{"content":[{"type":"text","text":"{\"id\":\"a1\",\"error\":[\"x, y\"]}"}]}}],` +
		`"workspace":{"a":null}}`)
	f.Add(`{"replies":[{"error":{"message":"use one of: a, b","data":7}}]}`)
	cards := []mcp.Tool{{Name: "create", InputSchema: json.RawMessage(takes("name"))},
		{Name: "get", InputSchema: json.RawMessage(takes("id"))}}
	f.Fuzz(func(t *testing.T, transcript string) {
		banks, err := Search(Config{Tools: cards, Size: 4}, always(transcript))
		if err != nil || len(banks["get"]) > 4 {
			t.Fatal(banks, err)
		}
	})
}
