package iris

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/iris/exact"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// Shaping says how a question's requests look. The free shapes (a stream, a large cap, a common client) do not move an
// honest endpoint's answers, so they are mixed over the queries. A long prompt or tools do, so a question that has them
// is a probe of its own: a variant.
type Shaping struct {
	// Always holds the shapes that make this question a variant, and Never the free shapes that are turned off.
	Always llm.Shape `json:"always,omitzero"`
	Never  llm.Shape `json:"never,omitzero"`
}

// trait is one of the ways in which the shapes of requests differ.
type trait struct {
	name  string
	free  bool
	field func(*llm.Shape) *bool
	// with and without describe the requests on each side.
	with, without string
}

var traits = []trait{
	{"stream", true, func(s *llm.Shape) *bool { return &s.Stream }, "streamed requests", "unstreamed requests"},
	{
		"cap", true, func(s *llm.Shape) *bool { return &s.LargeCap },
		"requests with a large token cap", "requests with a small token cap",
	},
	{
		"client", true, func(s *llm.Shape) *bool { return &s.CommonClient },
		"requests from a common client", "requests from Go's client",
	},
	{"long", false, func(s *llm.Shape) *bool { return &s.LongContext }, "long prompts", "short prompts"},
	{"tools", false, func(s *llm.Shape) *bool { return &s.Tools }, "requests with tools", "requests without tools"},
}

func (t trait) in(s llm.Shape) bool { return *t.field(&s) }

// side returns the name and the description of the requests that have the trait, or of those that lack it.
func (t trait) side(has bool) (name, description string) {
	if has {
		return t.name, t.with
	}
	return "no-" + t.name, t.without
}

// ParseShapes returns the shapes that a user chose: the free ones, unless "none" is among the names, and those named.
func ParseShapes(names []string) (llm.Shape, error) {
	var chosen llm.Shape
	known := []string{"all", "none"}
	for _, t := range traits {
		known = append(known, t.name)
		*t.field(&chosen) = slices.Contains(names, t.name) || slices.Contains(names, "all") ||
			t.free && !slices.Contains(names, "none")
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return chosen, core.WithRemedy(fmt.Errorf("there is no shape %q", name),
				"choose from "+strings.Join(known, ", "))
		}
	}
	if slices.Contains(names, "all") && slices.Contains(names, "none") {
		return chosen, core.WithRemedy(fmt.Errorf("%s names both all and none", remedy.Shape), "give one of them")
	}
	return chosen, nil
}

// WithShapes returns the questions in the chosen shapes. Each gets a variant for every combination of those that are
// not free, so that half of the queries have each shape.
func WithShapes(questions []Question, chosen llm.Shape) []Question {
	var shaped []Question
	for _, q := range questions {
		if q.Always != (llm.Shape{}) {
			continue
		}
		for _, t := range traits {
			*t.field(&q.Never) = t.free && !t.in(chosen)
		}
		variants := []Question{q}
		for _, t := range traits {
			if t.free || !t.in(chosen) {
				continue
			}
			for _, v := range slices.Clone(variants) {
				v.ID, *t.field(&v.Always) = v.ID+"+"+t.name, true
				variants = append(variants, v)
			}
		}
		shaped = append(shaped, variants...)
	}
	return shaped
}

// VariantOf returns the id of the probe that a question with this id and shaping is a variant of, or else id.
func (s Shaping) VariantOf(id string) string {
	for _, t := range slices.Backward(traits) {
		if t.in(s.Always) {
			id = strings.TrimSuffix(id, "+"+t.name)
		}
	}
	return id
}

// variantGroups numbers the combinations of shapes that make variants, and returns each question's number.
func variantGroups(questions []Question) []int {
	var seen []llm.Shape
	groups := make([]int, len(questions))
	for i, q := range questions {
		if !slices.Contains(seen, q.Always) {
			seen = append(seen, q.Always)
		}
		groups[i] = slices.Index(seen, q.Always)
	}
	return groups
}

// variantParts returns each side of each trait in which the questions differ, such as long prompts and short ones.
func variantParts(questions []Question) (parts []exact.Part, sides []blame) {
	for _, t := range traits {
		for _, has := range []bool{true, false} {
			part := make(exact.Part, len(questions))
			for i, q := range questions {
				part[i] = t.in(q.Always) == has
			}
			if slices.Contains(part, true) && slices.Contains(part, false) {
				parts, sides = append(parts, part), append(sides, blame{trait: t, has: has})
			}
		}
	}
	return parts, sides
}

// freeShapeStream keeps the draws of shapes apart from the other uses of a seed.
const freeShapeStream = 1 << 62

// freeShape returns the free shapes of an endpoint's nth query. Every eight queries hold each combination once, in an
// order that follows from the seed.
func freeShape(seed uint64, n int) llm.Shape {
	const combinations = 8
	bits := rand.New(rand.NewPCG(seed, freeShapeStream+uint64(n/combinations))).Perm(combinations)[n%combinations]
	return llm.Shape{Stream: bits&1 != 0, LargeCap: bits&2 != 0, CommonClient: bits&4 != 0}
}

// request returns the query as it is sent.
func (q query) request() llm.Request {
	r := q.question.Request()
	for _, t := range traits {
		if t.in(q.free) && !t.in(q.question.Never) {
			*t.field(&r.Shape) = true
		}
	}
	return r
}
