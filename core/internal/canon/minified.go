package canon

import (
	"regexp"
	"strings"
	"sync"
)

// A JavaScript engine names a variable in some of its errors, and in a bundled
// server that name is the minifier's. It changes with each build and never
// between two calls, so no pass can show it to be noise.
const minifiedName = `[A-Za-z_$][\w$]{0,2}`

var (
	engineError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[:"] ?)(` + minifiedName + `)(?:[.[(]\S*)?` +
			` is not (?:a function|a constructor|iterable)\b` +
			`|Cannot (?:access|destructure property '[^']*' of) '(` + minifiedName + `)['.]`)
	})
	leadingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + minifiedName) })
)

// maxEngineError is the longest text that is searched for such an error.
const maxEngineError = 1000

// minifiedNames returns a masked range for each minified name in a JavaScript engine's error.
func minifiedNames(text string, m *Mask) []maskedRange {
	if len(text) > maxEngineError || !strings.Contains(text, " is not ") && !strings.Contains(text, "Cannot ") {
		return nil
	}
	var ranges []maskedRange
	for _, at := range engineError().FindAllStringSubmatchIndex(text, -1) {
		ranges = append(ranges,
			maskedRange{from: max(at[2], at[4]), to: max(at[3], at[5]), mask: m, pattern: leadingName()})
	}
	return ranges
}
