package canon

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"touchstone/core"
)

// MaskKind is the sort of noise that a mask excuses.
type MaskKind string

// The kinds of mask.
const (
	// Field excuses any value at its path, and the lack of one.
	Field MaskKind = "field"
	// Span excuses part of a text, or all of a leaf, while it keeps its form.
	Span MaskKind = "span"
	// Band excuses a number while it stays close.
	Band MaskKind = "band"
	// Clock excuses a time while it moves as a clock does.
	Clock MaskKind = "clock"
	// Order excuses the order of a list, or of the lines of a text.
	Order MaskKind = "order"
	// Keys excuses the names of an object's members, but not their values.
	Keys MaskKind = "keys"
)

// Mask is one part of a tool's replies that is not compared exactly.
type Mask struct {
	Kind MaskKind `json:"kind"`
	Path string   `json:"path"`
	// Sites limits it to the places where noise was seen. With none, it covers
	// its path in every reply.
	Sites []Site `json:"sites,omitempty"`
	// Member limits a Field to the coming and going of one member of the object at Path.
	Member *string `json:"member,omitempty"`
	// Class is what a learned Span may hold, and Pattern the regular expression
	// of a manual one.
	Class   class  `json:"class,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	// Label limits a mask with no Sites to the tokens that bear it.
	Label string `json:"label,omitempty"`
	// A Band reaches Absolute plus Relative times the trusted value either way.
	Absolute float64 `json:"absolute,omitempty"`
	Relative float64 `json:"relative,omitempty"`
	// Offsets are distances from now at which a Clock covers a time whatever the request holds.
	Offsets []time.Duration `json:"offsets,omitempty"`
	// Rate is the chance that one leaf differs, for noise that affects leaves at
	// random. A reply in which far more of them differ is not excused.
	Rate   float64 `json:"rate,omitempty"`
	Why    string  `json:"why"`
	Manual bool    `json:"manual,omitempty"`
}

// Site is a probe, a value of its trusted reply counted parents first, and a
// range of bytes in that value's text.
type Site [4]int

// Describe returns the mask as the operator sees it. Masks of one kind on one
// path share an ID.
func (m Mask) Describe(tool string) core.Mask {
	where := m.Path
	if m.Member != nil {
		p, _ := parsePath(m.Path)
		where = append(p, step{*m.Member, byKey}).String()
	}
	id := core.Digest(fmt.Appendln(nil, tool, m.Kind, where, m.Pattern, m.Manual))[:8]
	return core.Mask{ID: id, Path: where, Kind: string(m.Kind), Why: m.Why, Manual: m.Manual}
}

// Check reports what is wrong with a mask that came from a person or a file.
func (m Mask) Check() error {
	if _, err := parsePath(m.Path); err != nil {
		return err
	}
	if _, err := regexp.Compile(m.Pattern); err != nil {
		return fmt.Errorf("the mask's pattern: %w", err)
	}
	switch m.Kind {
	case Span:
		if m.Class == "" && m.Pattern == "" {
			return errors.New("a span mask needs a pattern")
		}
	case Band:
		if width := m.Absolute + m.Relative; m.Absolute < 0 || m.Relative < 0 || math.IsNaN(width) ||
			math.IsInf(width, 0) || m.Manual && width == 0 {
			return errors.New("a band mask needs a width above zero")
		}
	case Field, Clock, Order, Keys:
	default:
		return fmt.Errorf("unknown kind of mask %q", m.Kind)
	}
	return nil
}
