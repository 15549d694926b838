package bank

import (
	"maps"
	"slices"
	"strings"
)

const (
	// maxOptions bounds the options read from one schema.
	maxOptions = 512
	// soloOptions is how many options of a tool can each have a call of their own.
	soloOptions = 24
)

// optionReader lists the options of a schema. An option is something that a call may choose to give: an
// optional parameter, spelled as its path ("/filter/state"), or one value of an enum or a boolean
// (`/filter/state="open"`). An item of an array has the path of the array.
type optionReader struct {
	options  []string
	known    map[string]bool
	declared map[string]bool
	// inside marks the schemas that lead to the present one, and stepsLeft bounds the walk.
	inside    map[*schemaNode]bool
	stepsLeft int
	work      *workBudget
}

// readOptions lists a schema's options, the shallowest first, and marks the
// names of all its parameters.
func readOptions(schema *schemaNode) (options []string, declared map[string]bool) {
	r := optionReader{known: map[string]bool{}, declared: map[string]bool{}, inside: map[*schemaNode]bool{},
		stepsLeft: maxChecks, work: newWorkBudget()}
	r.read(schema, "", 0)
	depth := func(option string) int {
		at, _, _ := strings.Cut(option, "=")
		return strings.Count(at, "/")
	}
	slices.SortStableFunc(r.options, func(a, b string) int { return depth(a) - depth(b) })
	return r.options[:min(len(r.options), maxOptions)], r.declared
}

func (r *optionReader) add(option string) {
	if !r.known[option] {
		r.known[option] = true
		r.options = append(r.options, option)
	}
}

// read walks a schema and collects its options: optional properties, enum values and booleans. at is the path to n.
func (r *optionReader) read(n *schemaNode, at string, depth int) {
	if r.stepsLeft--; n == nil || n.rejectsAll || r.inside[n] || r.stepsLeft < 0 || depth > optionalDepth {
		return
	}
	// Each of its options repeats the path.
	if !r.work.spend(n.steps + int64(len(n.names)+len(n.enum))*int64(stepsPerValue+len(at)/bytesPerStep)) {
		return
	}
	r.inside[n] = true
	defer delete(r.inside, n)
	values := n.enum
	if values == nil && slices.Contains(n.types, "boolean") {
		values = []any{true, false}
	}
	for _, value := range values[:min(len(values), maxOptions)] {
		r.add(valueOption(at, value))
	}
	for _, name := range n.names {
		r.declared[name] = true
		if !slices.Contains(n.required, name) {
			r.add(at + "/" + name)
		}
		r.read(n.properties[name], at+"/"+name, depth+1)
	}
	r.read(n.items, at, depth+1)
	for _, branch := range slices.Concat(n.allOf, n.anyOf, n.oneOf, []*schemaNode{n.thenSchema, n.elseSchema}) {
		r.read(branch, at, depth)
	}
}

func valueOption(at string, value any) string { return at + "=" + string(encode(value)) }

// optionsIn returns the options that the arguments in value use: optional properties, enum values and booleans.
func (t *toolSearch) optionsIn(at string, value any) (taken []string) {
	switch v := value.(type) {
	case object:
		for _, key := range sortedKeys(v) {
			if t.isOption[at+"/"+key] {
				taken = append(taken, at+"/"+key)
			}
			taken = append(taken, t.optionsIn(at+"/"+key, v[key])...)
		}
		return taken
	case []any:
		for _, item := range v {
			taken = append(taken, t.optionsIn(at, item)...)
		}
		return taken
	}
	if option := valueOption(at, value); len(t.isOption) > 0 && t.isOption[option] {
		return []string{option}
	}
	return nil
}

// wantsOptionAt reports whether a wanted option lies at a path or below it.
func (g *generator) wantsOptionAt(at string) bool {
	return slices.ContainsFunc(g.wantedOptions, func(option string) bool {
		rest, found := strings.CutPrefix(option, at)
		return found && (rest == "" || rest[0] == '/' || rest[0] == '=')
	})
}

// pickOption returns the value that is wanted as an option at a path, or else a random one.
func (g *generator) pickOption(at string, values []any) any {
	if g.wantsOptionAt(at) && g.schema.work.spend(int64(len(values))*int64(4+len(at)/bytesPerStep)) {
		for _, value := range values {
			if slices.Contains(g.wantedOptions, valueOption(at, value)) {
				return value
			}
		}
	}
	return pick(g.rng, values)
}

// tryOptions tries each option in an ordinary call. It first adds options to a call that works, as few at a
// time as there is room for, since one may override another. Those that still have not worked are then tried in
// calls of their own.
func (t *toolSearch) tryOptions() {
	base := slices.MinFunc(t.baseProbes(), func(a, b *playedProbe) int {
		return 100*(len(a.Calls)-len(b.Calls)) + len(a.arguments()) - len(b.arguments())
	})
	untried := func() []string {
		return slices.DeleteFunc(slices.Clone(t.options), func(option string) bool { return t.optionWorked[option] })
	}
	options, room := untried(), t.search.cfg.Size/3
	if t.sendsRequests && len(t.options) <= soloOptions {
		options = t.options
	}
	for _, batch := range splitOptions(options, max(min(soloOptions, room), 1)) {
		if room--; room >= 0 {
			t.tryWithOptions(base, base.arguments(), batch)
		}
	}
	for _, option := range untried() {
		if !t.optionWorked[option] && room > 0 {
			room--
			t.tryWithOptions(base, nil, []string{option})
		}
	}
	t.repeatsInARow = 0
}

// splitOptions splits options among about n calls, or more where one path has more values than that.
func splitOptions(options []string, n int) (split [][]string) {
	last := map[string]int{}
	for i, option := range options {
		at, _, _ := strings.Cut(option, "=")
		place := i % n
		if previous, ok := last[at]; ok && previous+1 >= n && len(options) > n {
			place = previous + 1
		}
		for last[at] = place; len(split) <= place; {
			split = append(split, nil)
		}
		split[place] = append(split[place], option)
	}
	return slices.DeleteFunc(split, func(batch []string) bool { return len(batch) == 0 })
}

// tryWithOptions replays parent with new arguments that use the wanted options, and take the other properties from
// kept.
func (t *toolSearch) tryWithOptions(parent *playedProbe, kept object, wanted []string) {
	g := t.ordinaryGenerator(t.search.earlierValuesOf(parent.Calls[:parent.Focus]), 1)
	g.wantedOptions, g.optional = wanted, noOptionals
	arguments, ok := g.retryUntilValid(func() any {
		made := g.object(flatten(g.rng, g.schema), position{})
		others := maps.Clone(kept)
		maps.DeleteFunc(others, func(name string, _ any) bool { return g.wantsOptionAt("/" + name) })
		maps.Copy(made, others)
		// The option may lie in a branch of the schema that was not chosen.
		if !slices.Contains(t.optionsIn("", made), wanted[0]) {
			return nil
		}
		return made
	})
	if ok {
		t.try(t.withArguments(parent, arguments, fromOption), nil)
	}
}
