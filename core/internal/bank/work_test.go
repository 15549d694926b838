package bank

import (
	"fmt"
	"strings"
	"testing"
)

// numbered joins n copies of a format, each with its number.
func numbered(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func listSchema(n int, items string) string {
	return fmt.Sprintf(`{"type":"array","minItems":%d,"items":%s}`, n, items)
}

func TestASchemaPastTheLimitsIsSkippedUncalled(t *testing.T) {
	const long = `{"type":"string","minLength":4000}`
	for name, schema := range map[string]string{
		"items":            with(listSchema(1e6, listSchema(1e6, `{"type":"string","minLength":1e9}`))),
		"length":           with(`{"type":"string","minLength":1e12,"pattern":"((a{99}){9})*("}`),
		"properties":       with(`{"type":"object","minProperties":1e9}`),
		"top properties":   `{"type":"object","minProperties":1e9}`,
		"cycle":            with(listSchema(2, `{"$ref":"#/properties/v"}`)),
		"product of lists": with(listSchema(100, listSchema(100, listSchema(100, `{"type":"boolean"}`)))),
		"product of bytes": with(listSchema(100, long)),
		"large constant":   with(listSchema(100, `{"const":"`+strings.Repeat("a", 1e5)+`"}`)),
		"many required":    `{"required":[` + numbered(2e4, `"p%d"`) + `]}`,
		"slow patterns": with(`{"type":"string","minLength":4000,"allOf":[` +
			numbered(60, `{"pattern":"(a?){1000}(a?){1000}(a?){1000}b%d"}`) + `]}`),
		"two large enums": with(`{"allOf":[{"enum":[` + numbered(2e4, "%d") + `]},{"enum":[` +
			numbered(2e4, "-%d.5") + `]}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			var skipped []string
			banks := server{
				{name: "bulk", schema: schema, answer: func(object) (string, error) {
					t.Error("it was called")
					return "", nil
				}},
				{name: "plain", schema: takes("word"), answer: echo},
			}.search(t, Config{Size: 4, TooCostly: func(tool string) { skipped = append(skipped, tool) }})
			if fmt.Sprint(skipped) != "[bulk]" || len(banks["bulk"]) != 0 || len(banks["plain"]) != 4 {
				t.Errorf("skipped %v, with banks of %d and %d", skipped, len(banks["bulk"]), len(banks["plain"]))
			}
		})
	}
}

func TestALargeSchemaWithinTheLimitsIsProbed(t *testing.T) {
	huge := listSchema(1e6, `{"type":"string"}`)
	for name, schema := range map[string]string{
		"optional":     `{"properties":{"all":` + huge + `,"word":{"type":"string"}},"required":["word"]}`,
		"one branch":   with(`{"anyOf":[` + huge + `,{"type":"string"}]}`),
		"longest list": with(listSchema(maxItems, `{"type":"integer"}`)),
		"longest text": with(fmt.Sprintf(`{"type":"string","minLength":%d}`, maxLength)),
		"wide":         `{"properties":{` + numbered(200, `"p%d":{"type":"string"}`) + `}}`,
		"large enum":   with(`{"enum":[` + numbered(5000, `"zone %d"`) + `]}`),
		"huge pattern": with(`{"type":"string","pattern":"` + strings.Repeat("a{1000}", 500) + `"}`),
	} {
		t.Run(name, func(t *testing.T) {
			probes := server{{name: "t", schema: schema, answer: echo}}.search(t, Config{Size: 8})["t"]
			if n := tally(probes, succeeded); n < 4 {
				t.Errorf("only %d valid probes", n)
			}
		})
	}
}
