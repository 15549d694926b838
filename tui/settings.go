package tui

import (
	"fmt"
	"strconv"
	"time"

	"touchstone/core/app"
	"touchstone/tui/internal/form"
)

// settings collects the fields of a form, each bound to its place in a request.
type settings struct {
	fields []*form.Field
	reads  []func() error
}

// read stores every field in its place, and stops at the first that makes no sense.
func (s *settings) read() error {
	for _, read := range s.reads {
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

// bind adds a field, with the function that stores it.
func (s *settings) bind(f *form.Field, read func() error) *form.Field {
	s.fields, s.reads = append(s.fields, f), append(s.reads, read)
	return f
}

// assign adds a field that is valid whatever it holds.
func assign[T any](s *settings, f *form.Field, into *T, value func() T) *form.Field {
	return s.bind(f, func() error {
		*into = value()
		return nil
	})
}

// text adds a field for any text. Like those below, it shows blank while it is empty, to say what the default is.
func (s *settings) text(into *string, label, blank string) *form.Field {
	f := form.Text(label, *into, blank)
	return assign(s, f, into, f.Value)
}

// list adds a field for texts with commas between them.
func (s *settings) list(into *[]string, label, blank string) *form.Field {
	f := form.Text(label, "", blank)
	return assign(s, f, into, f.List)
}

func (s *settings) count(into *int, label string, blank any) *form.Field {
	f := form.Text(label, "", fmt.Sprint(blank))
	return s.bind(f, func() error { return f.Int(into) })
}

func (s *settings) number(into *float64, label string, blank any) *form.Field {
	f := form.Text(label, "", fmt.Sprint(blank))
	return s.bind(f, func() error { return f.Float(into) })
}

func (s *settings) duration(into *time.Duration, label string, blank time.Duration) *form.Field {
	f := form.Text(label, "", blank.String())
	return s.bind(f, func() error { return f.Duration(into) })
}

func (s *settings) toggle(into *bool, label, words string) *form.Field {
	f := form.Toggle(label, *into, words)
	return assign(s, f, into, f.On)
}

// choose adds a field for one of the choices. It starts on the present value, or else on the first.
func choose[T ~string](s *settings, into *T, label string, choices ...T) *form.Field {
	f := form.Choice(label, *into, choices...)
	return assign(s, f, into, func() T { return T(f.Value()) })
}

// header adds the field for a header, which may hold commas.
func (s *settings) header(into *[]string) {
	f := form.Text("Header", "", "none").Help("Sent with each request, such as Authorization: Bearer ${TOKEN}")
	assign(s, f, into, func() []string {
		if f.Value() == "" {
			return nil
		}
		return []string{f.Value()}
	})
}

func (s *settings) seed(into **uint64) {
	f := form.Text("Seed", "", "secret and fresh").Help("A whole number that makes the draws repeatable.")
	s.bind(f, func() error {
		if *into = nil; f.Value() == "" {
			return nil
		}
		n, err := strconv.ParseUint(f.Value(), 10, 64)
		if *into = &n; err != nil {
			return fmt.Errorf("%s: %q is not a whole number", f.Label(), f.Value())
		}
		return nil
	})
}

func (s *settings) budget(l *app.Limits) {
	s.count(&l.Budget, "Budget", "no limit").Help("The most calls to make.")
}

// pace adds the fields for the rate of calls and their time-out.
func (s *settings) pace(l *app.Limits, timeout time.Duration) {
	s.number(&l.Rate, "Rate", "no limit").Help("The most calls a second.")
	s.duration(&l.Timeout, "Timeout", timeout).Help("How long to wait for one call, such as 10s.")
}
