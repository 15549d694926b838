package endpoint

import (
	"regexp"
	"strings"
	"sync"
)

// dialect rewrites a client's own ways to name a variable as ${…}.
type dialect struct {
	// folder holds the config file.
	folder string
	// bare is set for a client that expands $NAME anywhere.
	bare bool
	// own holds the variables that the client gives this file, such as a plugin's folder.
	own map[string]string
}

var dialectPatterns = sync.OnceValue(func() (p struct{ plain, braced, template, bare, whole *regexp.Regexp }) {
	p.plain = regexp.MustCompile(`\$\{[\w.-]+\}`)
	p.braced = regexp.MustCompile(`\$?\{(?:env|file):[^{}]+\}`)
	p.template = regexp.MustCompile(`\$\{\{\s*(secrets|inputs)\.([^\s{}]+)\s*\}\}`)
	p.bare = regexp.MustCompile(`\$([A-Za-z_]\w*)`)
	p.whole = regexp.MustCompile(`^(?:Bearer )?\$[A-Z_][A-Z\d_]*$`)
	return p
})

// translate returns text with each variable spelled as ${…}.
func (d dialect) translate(_ place, text string) string {
	if !strings.ContainsAny(text, "${") {
		return text
	}
	p := dialectPatterns()
	text = p.plain.ReplaceAllStringFunc(text, func(variable string) string {
		name := variable[2 : len(variable)-1]
		if value, ok := d.own[name]; ok {
			return value
		}
		if option, ok := strings.CutPrefix(name, "user_config."); ok {
			return "${input:" + option + "}"
		}
		return variable
	})
	text = p.braced.ReplaceAllStringFunc(text, func(variable string) string {
		variable = strings.TrimPrefix(variable, "$")
		if path, isFile := strings.CutPrefix(variable, "{file:"); isFile && !strings.HasPrefix(path, "~") {
			return "${file:" + inFolder(d.folder, strings.TrimSuffix(path, "}")) + "}"
		}
		return "$" + variable
	})
	text = p.template.ReplaceAllStringFunc(text, func(variable string) string {
		m := p.template.FindStringSubmatch(variable)
		if m[1] == "inputs" {
			return "${input:" + m[2] + "}"
		}
		return "${dotenv:" + m[2] + "}"
	})
	if d.bare || p.whole.MatchString(text) {
		text = p.bare.ReplaceAllString(text, "$${$1}")
	}
	return text
}
