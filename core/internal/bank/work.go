package bank

import "encoding/json"

// Limits on the work that one tool's schema may cause. A step takes very roughly a tenth of a microsecond. Steps are
// counted, and not timed, so that a resumed search stops where the first one did.
const (
	// maxSteps is what a search starts with. Each call that is played adds stepsPerCall.
	maxSteps     = 5_000_000
	stepsPerCall = 200_000
	bytesPerStep = 16
	// The steps that it takes to handle a property's name or draw a value, and to set up a parameter's sources.
	stepsPerValue     = 20
	stepsPerParameter = 1000
)

// workBudget counts the steps that may still be taken. A nil one has no limit.
type workBudget struct{ left int64 }

func newWorkBudget() *workBudget { return &workBudget{maxSteps} }

// spend counts steps that are about to be taken, and reports whether they may be.
func (b *workBudget) spend(steps int64) bool {
	if b != nil {
		b.left -= steps
	}
	return !b.isSpent()
}

func (b *workBudget) isSpent() bool { return b != nil && b.left < 0 }

// sizeOf returns about how many bytes a value takes as JSON.
func sizeOf(value any) int64 {
	const punctuation = 4
	size := int64(punctuation)
	switch v := value.(type) {
	case string:
		size += int64(len(v))
	case json.Number:
		size += int64(len(v))
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case object:
		for name, item := range v {
			size += int64(len(name)) + sizeOf(item)
		}
	}
	return size
}

// countSteps returns the steps that it takes to go through n's own keywords once.
func (n *schemaNode) countSteps() int64 {
	entries := len(n.types) + len(n.enum) + len(n.examples) + len(n.patterns) + len(n.names) + len(n.required) +
		len(n.patternProperties) + len(n.prefix) + len(n.allOf) + len(n.anyOf) + len(n.oneOf)
	text := sizeOf(n.enum) + int64(len(n.description)+len(n.format))
	for _, names := range [][]string{n.names, n.required} {
		for _, name := range names {
			text += int64(len(name))
		}
	}
	// Each name may be looked for among the required ones.
	lookups := int64(len(n.names)+len(n.required)) * int64(len(n.required))
	return 1 + int64(entries) + (text+lookups)/bytesPerStep
}
