// Package failure names the reasons why a call gets no answer, and holds the
// one loop that tries such a call again.
package failure

import "errors"

// Kind is a reason why a call got no answer. It is an error, which others wrap
// to add the details. Admission logs store its text, so that must not change.
type Kind string

// The kinds of failure.
const (
	// Other is a failure of none of the kinds below.
	Other     Kind = ""
	TooLarge  Kind = "too large"
	Login     Kind = "not authorised"
	Throttled Kind = "throttled"
	Malformed Kind = "malformed reply"
	Timeout   Kind = "timed out"
	// Incomplete is a result that asks for input or starts a task.
	Incomplete Kind = "no final result"
	// Closed is a connection that ended or could not be made.
	Closed Kind = "connection closed"
)

func (k Kind) Error() string { return string(k) }

// KindOf returns the kind that err wraps. Of several it returns the likeliest
// cause: a message that is too large also closes the connection, for example.
func KindOf(err error) Kind {
	for _, kind := range [...]Kind{TooLarge, Login, Throttled, Malformed, Timeout, Incomplete, Closed} {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return Other
}

// New returns an error of the given kind whose message is exactly text.
func New(kind Kind, text string) error { return &described{kind, text} }

type described struct {
	kind Kind
	text string
}

func (d *described) Error() string { return d.text }
func (d *described) Unwrap() error { return d.kind }
