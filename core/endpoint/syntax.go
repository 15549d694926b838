package endpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"touchstone/core/internal/configtext"
)

// object is a JSON object whose keys are matched exactly, as clients do.
type object map[string]json.RawMessage

// parseFile reads JSON with comments and trailing commas, TOML or YAML. Errors
// name the line, and quote nothing that could be a secret.
func parseFile(path, text string) (object, error) {
	if strings.HasPrefix(text, "```") {
		return nil, errors.New("line 1: the file starts with a Markdown code fence; remove the lines with ```")
	}
	data, err := converterFor(path, text)(text)
	if err != nil {
		return nil, err
	}
	var top object
	if err := json.Unmarshal(data, &top); err != nil {
		return nil, errors.New("line 1: the file is not an object with servers in it")
	}
	return top, nil
}

func lineAt(text string, offset int) int {
	return strings.Count(text[:min(offset, len(text))], "\n") + 1
}

// converterFor chooses the function that turns a file into JSON.
func converterFor(path, text string) func(string) ([]byte, error) {
	switch formatOf(path, text) {
	case configtext.TOML:
		return fromTOML
	case configtext.YAML:
		return fromYAML
	default:
		return fromJSONC
	}
}

// formatOf tells a file's format by its extension, or else by its content.
func formatOf(path, text string) configtext.Format {
	if strings.HasPrefix(strings.TrimSpace(text), "{") && len(text) <= maxSmallFile && json.Valid([]byte(text)) {
		return configtext.JSON
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json", ".jsonc":
		return configtext.JSON
	case ".toml":
		return configtext.TOML
	case ".yaml", ".yml":
		return configtext.YAML
	}
	switch {
	case regexp.MustCompile(`^\s*[{/]`).MatchString(text):
		return configtext.JSON
	case len(text) <= maxSmallFile && regexp.MustCompile(`(?m)^\s*\[?\s*mcp_servers\s*[].=]`).MatchString(text):
		return configtext.TOML
	}
	return configtext.YAML
}

// fromJSONC converts JSON with comments and trailing commas to plain JSON.
func fromJSONC(text string) ([]byte, error) {
	if err := checkJSONLimits(text, maxJSONValues); err != nil {
		return nil, err
	}
	plain := []byte(text)
	if json.Valid(plain) {
		return plain, nil
	}
	if err := checkJSONLimits(text, maxValues); err != nil {
		return nil, fmt.Errorf("%w for anything but plain JSON", err)
	}
	// A client's settings start out empty, or as comments alone.
	if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil {
		return []byte("{}"), nil
	}
	data, err := hujson.Standardize([]byte(text + "\n"))
	if err == nil {
		return data, nil
	}
	cause := strings.TrimPrefix(err.Error(), "hujson: ")
	if where, literal, found := strings.Cut(cause, "invalid literal: "); found {
		switch cause = where; {
		case !strings.HasPrefix(literal, `"`):
			cause += "a value is not in straight double quotes"
		case strings.ContainsAny(literal, "\n\t"):
			cause += "a string is not closed, or holds a tab"
		default:
			cause += `a string holds a lone backslash; write \\ for each`
		}
	}
	return nil, errors.New(cause)
}

// fromTOML converts the mcp_servers table of a TOML file to JSON. Long quoted values are left out of syntax errors.
func fromTOML(text string) ([]byte, error) {
	if err := checkSmallFile(text); err != nil {
		return nil, err
	}
	if err := checkTOMLLimits(text); err != nil {
		return nil, err
	}
	var top map[string]any
	_, err := toml.Decode(text, &top)
	if syntax := (toml.ParseError{}); errors.As(err, &syntax) {
		cause := regexp.MustCompile(`"[^"]{8,}"|: '.{8,}'`).ReplaceAllString(syntax.Message, " …")
		return nil, fmt.Errorf("line %d: %s", syntax.Position.Line, strings.Join(strings.Fields(cause), " "))
	}
	if err != nil {
		return nil, err
	}
	// Other settings may hold numbers that JSON lacks, such as inf.
	maps.DeleteFunc(top, func(key string, _ any) bool {
		return !strings.Contains(strings.ToLower(key), "mcp") && key != "plugins"
	})
	return json.Marshal(top)
}

// fromYAML converts YAML to JSON, within limits on its expanded size and depth.
func fromYAML(text string) ([]byte, error) {
	if err := checkSmallFile(text); err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if strings.Contains(cause, "exceeded max depth") {
			return nil, fmt.Errorf("it is over the limit of %d levels", maxLevels)
		}
		if !strings.Contains(cause, "line ") && !strings.Contains(cause, "anchor") {
			cause = "line 1: " + cause // the parser counts from zero, and leaves zero out
		}
		return nil, errors.New(cause)
	}
	c := yamlConverter{budget: maxValues}
	value := c.convert(&root, 0)
	if c.budget < 0 {
		return nil, fmt.Errorf("it expands to more than the limit of %d values or %d levels", maxValues, maxLevels)
	}
	return json.Marshal(value)
}

// yamlConverter turns YAML into values for JSON. Numbers keep their spelling,
// since an argument such as 1.10 is text.
type yamlConverter struct{ budget int }

// convert turns a YAML node into maps, lists and strings, following aliases. Past a limit it leaves budget negative.
func (c *yamlConverter) convert(n *yaml.Node, depth int) any {
	if c.budget -= 1 + len(n.Value)/64; c.budget < 0 || depth > maxLevels {
		c.budget = -1
		return nil
	}
	switch n.Kind {
	case yaml.DocumentNode:
		return c.convert(n.Content[0], depth)
	case yaml.AliasNode:
		return c.convert(n.Alias, depth+1)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = c.convert(item, depth+1)
		}
		return list
	case yaml.MappingNode:
		return c.mapping(n, depth)
	case yaml.ScalarNode:
		if n.Tag != "!!null" {
			return n.Value
		}
	}
	return nil
}

// mapping converts a YAML mapping, and applies its "<<" merge keys.
func (c *yamlConverter) mapping(n *yaml.Node, depth int) map[string]any {
	members := map[string]any{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], c.convert(n.Content[i+1], depth+1)
		c.budget -= len(key.Value) / 64
		if key.Tag != "!!merge" {
			members[key.Value] = value
			continue
		}
		bases, isList := value.([]any)
		if !isList {
			bases = []any{value}
		}
		for _, base := range bases {
			inherited, _ := base.(map[string]any)
			for name, v := range inherited {
				if _, own := members[name]; !own {
					members[name] = v
				}
			}
		}
	}
	return members
}
