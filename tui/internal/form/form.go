// Package form asks the operator for a few values at once.
package form

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"touchstone/tui/internal/draw"
)

// maxInput bounds the characters of one text field.
const maxInput = 1 << 16

// fieldsAPage is how far the page keys move the focus.
const fieldsAPage = 6

type kind int

const (
	text kind = iota
	choice
	toggle
)

// Field is one value of a form.
type Field struct {
	kind        kind
	label, help string
	// blank says what an empty text means, or describes a toggle.
	blank   string
	input   textinput.Model
	choices []string
	chosen  int
	on      bool
}

// Text returns a field for typing. Blank is shown while it is empty.
func Text(label, value, blank string) *Field {
	f := &Field{kind: text, label: label, blank: blank, input: textinput.New()}
	f.input.CharLimit = maxInput
	f.input.KeyMap.Paste.SetEnabled(false) // the terminal pastes; this would run xclip
	f.input.Cursor.SetMode(cursor.CursorStatic)
	f.input.Focus()
	f.input.SetValue(value)
	return f
}

// Choice returns a field that holds one of the choices: value, or else the first.
func Choice[S ~string](label string, value S, choices ...S) *Field {
	f := &Field{kind: choice, label: label, chosen: max(slices.Index(choices, value), 0)}
	for _, c := range choices {
		f.choices = append(f.choices, string(c))
	}
	return f
}

// Toggle returns a field that is on or off, with a few words beside it.
func Toggle(label string, on bool, words string) *Field {
	return &Field{kind: toggle, label: label, on: on, blank: words}
}

// Help sets the sentence that is shown while the field has the focus.
func (f *Field) Help(help string) *Field {
	f.help = help
	return f
}

// Value returns the text, without blanks at its ends, or the choice.
func (f *Field) Value() string {
	if f.kind == text {
		return strings.TrimSpace(f.input.Value())
	}
	if len(f.choices) == 0 {
		return ""
	}
	return f.choices[f.chosen]
}

// Label returns the name that stands before the field.
func (f *Field) Label() string { return f.label }

// Index returns the position of the choice.
func (f *Field) Index() int { return f.chosen }

// On reports whether a toggle is on.
func (f *Field) On() bool { return f.on }

// List returns the parts of a text that commas separate.
func (f *Field) List() []string {
	return strings.FieldsFunc(strings.ReplaceAll(f.Value(), ", ", ","), func(r rune) bool { return r == ',' })
}

// Int stores the text as a count; an empty one is zero.
func (f *Field) Int(into *int) (err error) {
	if *into = 0; f.Value() == "" {
		return nil
	}
	if *into, err = strconv.Atoi(f.Value()); err != nil || *into < 0 {
		return fmt.Errorf("%s: %q is not a whole number", f.label, f.Value())
	}
	return nil
}

// Float stores the text as a number; an empty one is zero.
func (f *Field) Float(into *float64) (err error) {
	if *into = 0; f.Value() == "" {
		return nil
	}
	if *into, err = strconv.ParseFloat(f.Value(), 64); err != nil {
		return fmt.Errorf("%s: %q is not a number", f.label, f.Value())
	}
	return nil
}

// Duration stores the text as a length of time, such as 90s; an empty one is zero.
func (f *Field) Duration(into *time.Duration) (err error) {
	if *into = 0; f.Value() == "" {
		return nil
	}
	if *into, err = time.ParseDuration(f.Value()); err != nil || *into < 0 {
		return fmt.Errorf("%s: %q is not a length of time, such as 90s or 10m", f.label, f.Value())
	}
	return nil
}

// Key lets the field handle a key.
func (f *Field) Key(key tea.KeyMsg) {
	switch n, name := len(f.choices), key.String(); {
	case f.kind == text:
		f.input, _ = f.input.Update(key) // a static cursor needs no command
	case f.kind == toggle && (name == " " || name == "left" || name == "right"):
		f.on = !f.on
	case n > 0 && (name == " " || name == "right"):
		f.chosen = (f.chosen + 1) % n
	case n > 0 && name == "left":
		f.chosen = (f.chosen + n - 1) % n
	}
}

// Draw returns the field's value in w cells.
func (f *Field) Draw(focused bool, w int) draw.Line {
	switch {
	case f.kind == toggle && f.on:
		return draw.Concat(draw.Text(draw.Good|draw.Bold, "[x] "), draw.Text(draw.Plain, f.blank))
	case f.kind == toggle:
		return draw.Concat(draw.Text(draw.Dim, "[ ] "), draw.Text(draw.Dim, f.blank))
	case f.kind == choice && len(f.choices) > 1:
		place := draw.Textf(draw.Dim, "  %d of %d", f.chosen+1, len(f.choices))
		return draw.Concat(draw.Text(draw.Accent, "‹ "),
			draw.Text(draw.Plain, f.Value()).ClipMiddle(w-4-place.Width()), draw.Text(draw.Accent, " ›"), place)
	case f.kind == choice || !focused && f.Value() != "":
		return draw.Text(draw.Plain, f.Value()).ClipMiddle(w)
	case !focused:
		return draw.Text(draw.Dim, f.blank)
	}
	runes, at := []rune(f.input.Value()+" "), f.input.Position()
	before := draw.Text(draw.Plain, string(runes[max(at-w, 0):at]))
	if over := before.Width() - (w - 3); over > 0 {
		before = draw.Concat(draw.Text(draw.Dim, "…"), before.From(over+1))
	}
	after := draw.Text(draw.Plain, string(runes[at+1:min(at+1+w, len(runes))]))
	if len(runes) == 1 {
		after = draw.Text(draw.Dim, f.blank)
	}
	return draw.Concat(before, draw.Text(draw.Reverse, string(runes[at])), after)
}

// Form is a column of fields with one focus.
type Form struct {
	Title, Intro string
	Fields       []*Field
	// Warning, if set, says what is risky about the values as they stand.
	Warning func() string
	// Problem says why the values were not accepted.
	Problem string
	focus   int
}

// Key moves the focus, or lets the focused field handle the key.
func (f *Form) Key(key tea.KeyMsg) {
	n := len(f.Fields)
	if n == 0 {
		return
	}
	switch key.Type {
	case tea.KeyTab, tea.KeyDown:
		f.focus = (f.focus + 1) % n
	case tea.KeyShiftTab, tea.KeyUp:
		f.focus = (f.focus + n - 1) % n
	case tea.KeyPgDown:
		f.focus = min(f.focus+fieldsAPage, n-1)
	case tea.KeyPgUp:
		f.focus = max(f.focus-fieldsAPage, 0)
	default:
		f.Problem = ""
		f.Fields[f.focus].Key(key)
	}
}

// Hint names the key that changes the focused field, if it is not for typing.
func (f *Form) Hint() (key, does string) {
	switch {
	case len(f.Fields) == 0 || f.Fields[f.focus].kind == text:
		return "", ""
	case f.Fields[f.focus].kind == toggle:
		return "space", "switch"
	}
	return "←→", "choose"
}

// Draw returns the form's rows: as many as it needs, and at most s.H.
func (f *Form) Draw(s draw.Size) draw.Block {
	var head, foot draw.Block
	for line := range strings.Lines(f.Intro) {
		head = append(head, draw.Text(draw.Plain, strings.TrimSuffix(line, "\n")).Wrap(s.W)...)
	}
	label, helpRows := 0, 0
	for _, field := range f.Fields {
		label = min(max(label, draw.Text(draw.Plain, field.label).Width()), s.W/2)
		if field.help != "" {
			helpRows = max(helpRows, len(draw.Text(draw.Dim, field.help).Wrap(s.W)))
		}
	}
	if helpRows > 0 { // always as tall, so that the form stands still
		foot = append(
			draw.Block{nil},
			draw.Text(draw.Dim, f.Fields[f.focus].help).Wrap(s.W).Fit(draw.Size{W: s.W, H: helpRows})...)
	}
	if alert := f.alert(s.W); alert != nil {
		foot = slices.Concat(foot, draw.Block{nil}, alert.Head(draw.Size{W: s.W, H: s.H / 3}))
	}
	if len(f.Fields) == 0 {
		return append(head.Head(draw.Size{W: s.W, H: s.H - len(foot)}), foot...)
	}
	if head = head.Head(draw.Size{W: s.W, H: s.H / 4}); len(head) > 0 {
		head = append(head, nil)
	}
	room := draw.Size{W: s.W, H: max(s.H-len(head)-len(foot), 1)}
	table := draw.Table{
		NoTitles: true, Rows: len(f.Fields), Cursor: f.focus,
		Columns: []draw.Column{{Width: label}, {Width: 8, Grow: 1}},
		Row: func(i int, widths []int) []draw.Line {
			return []draw.Line{draw.Text(draw.Bold, f.Fields[i].label), f.Fields[i].Draw(i == f.focus, widths[1])}
		},
	}
	if len(f.Fields) <= room.H {
		return slices.Concat(head, table.Draw(room), foot)
	}
	room.H--
	position := draw.Concat(draw.Text(draw.Dim, "↑↓ field "), table.Position(room))
	return slices.Concat(head, table.Draw(room), draw.Block{position.Right(s.W)}, foot)
}

// alert draws the form's error, or else its warning, if there is one.
func (f *Form) alert(w int) draw.Block {
	if f.Problem != "" {
		return draw.WrapBeside(draw.Text(draw.Bad, "✗ "), draw.Text(draw.Bad, f.Problem), w)
	}
	if f.Warning != nil && f.Warning() != "" {
		return draw.WrapBeside(draw.Text(draw.Warn|draw.Bold, "! "), draw.Text(draw.Warn, f.Warning()), w)
	}
	return nil
}
