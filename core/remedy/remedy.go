// Package remedy lets a message point to a setting or an action without knowing
// how its reader gets at it: by a flag, a command, a form field or a key.
//
// Errors, reasons and notes are plain strings, and some are stored, so a [Ref]
// stands in them as a short mark, such as ‹sandbox› or ‹allow write_file›. A
// front end replaces the marks with its own [Wording] before it shows the text.
package remedy

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
)

// Ref refers to a setting or an action. Its value is its mark. Marks are
// stored in sessions and references, so a value never changes.
type Ref string

// What a mark starts and ends with. Among its arguments, markEnd is doubled.
const (
	markStart = "‹"
	markEnd   = "›"
)

var markPattern = regexp.MustCompile(`‹([a-z-]+)(?: ((?:[^›]|››)*))?›`)

// Action returns the action that starts a session of the given kind.
func Action[Kind ~string](kind Kind) Ref { return Ref(markStart + kind + markEnd) }

// String returns the placeholder that stands for r in a message, until a [Wording] replaces it.
func (r Ref) String() string { return string(r) }

// With returns the placeholder for a setting with its value, or for an action with its arguments, which may be
// placeholders themselves.
func (r Ref) With(args ...any) string {
	mark := strings.TrimSuffix(string(r), markEnd)
	for _, arg := range args {
		mark += " " + strings.ReplaceAll(fmt.Sprint(arg), markEnd, markEnd+markEnd)
	}
	return mark + markEnd
}

// WithEach returns the marks of a setting that is given once for each value.
func (r Ref) WithEach(values []string) string {
	marks := make([]string, len(values))
	for i, value := range values {
		marks[i] = r.With(value)
	}
	return strings.Join(marks, " ")
}

// Wording returns a front end's words for ref and its arguments, which may hold
// further marks. It reports false when it has none.
type Wording func(ref Ref, args string) (words string, ok bool)

// Reword replaces the marks in text. One that w has no words for is given to
// the default wording, and stays if that has none either. Use it on our own
// sentences, never on a reply, arguments or a diff.
func (w Wording) Reword(text string) string {
	if !strings.Contains(text, markStart) {
		return text
	}
	wordings := []Wording{w}
	if fallback := defaultWording.Load(); fallback != nil {
		wordings = append(wordings, *fallback)
	}
	return markPattern.ReplaceAllStringFunc(text, func(mark string) string {
		parts := markPattern.FindStringSubmatch(mark)
		ref, args := Ref(markStart+parts[1]+markEnd), strings.ReplaceAll(parts[2], markEnd+markEnd, markEnd)
		for _, wording := range wordings {
			if wording == nil {
				continue
			}
			if words, ok := wording(ref, args); ok {
				return words
			}
		}
		return mark
	})
}

var defaultWording atomic.Pointer[Wording]

// SetDefault sets the program's wording for what is read away from any screen:
// reports, plots, and what a guard logs and tells its agent. Until it is set,
// they show the marks.
func SetDefault(w Wording) { defaultWording.Store(&w) }

// Reword replaces the marks in text by the default wording.
func Reword(text string) string { return Wording(nil).Reword(text) }
