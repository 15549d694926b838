package answers

import (
	"slices"
	"strings"
)

const (
	// smallAnswer is the size in bytes below which an answer is not worth a play to shrink.
	smallAnswer = 4 << 10
	// largeAnswer is the size above which an answer is not kept, even if it works.
	largeAnswer = 64 << 10
	// commonObjects is how many objects of an answer get the common fields.
	commonObjects = 3
)

// keepGuesses clears the guess flag on every field, so that trimming no longer removes them.
func keepGuesses(s *shape) {
	for _, p := range s.allValues() {
		p.guess = false
	}
}

// trimmed returns the draft without the guessed fields whose values the tool did not repeat in its reply or requests.
// With unmarked set, it keeps values that cannot be recognised, such as counts, in the objects that the tool used.
func (t trial) trimmed(unmarked bool) draft {
	return t.draft.edited(func(s *shape) { t.trim(valueAt{shape: s}, unmarked, false) })
}

// trim deletes the unused guessed fields below p, and reports whether the tool repeated any value from p. whole says
// that p lies in an object that the tool passed on unchanged.
func (t trial) trim(p valueAt, unmarked, whole bool) (shown bool) {
	if p.item != nil {
		return t.trim(valueAt{p.item, p.path}, unmarked, whole)
	}
	passedOn := t.showedWhole(p)
	var unused []string
	for name := range p.fields {
		field := p.field(name)
		if t.trim(field, unmarked, whole || passedOn) || passedOn && !whole && isBasic(name) {
			shown, field.guess = true, false
		} else if field.guess {
			unused = append(unused, name)
		}
	}
	for _, name := range unused {
		if !unmarked || !shown && len(p.path) > 0 || !p.field(name).isUnmarked() {
			delete(p.fields, name)
		}
	}
	return shown || !whole && p.shownIn(t.marks)
}

func isBasic(name string) bool { return name == unreadField || name == "id" || name == "name" }

// isUnmarked reports whether a value cannot be recognised in a reply, as with a count or a date.
func (p valueAt) isUnmarked() bool {
	if p.kind == object || p.kind == list {
		return false
	}
	_, mark := p.value()
	return mark == "" || formatOfName(p.name()) == "datetime"
}

// shrink removes the guessed fields that the tool does not need. It first drops all that the tool did not repeat. If
// the tool then fails earlier, it bisects until the answers are small or the plays run out.
func (s *toolSearch) shrink(t trial) trial {
	if trimmed := t.trimmed(false); trimmed.digest() == t.draft.digest() {
		t.draft = trimmed
		return t
	} else if smaller := s.try(trimmed); smaller.gotAsFarAs(t) {
		return smaller
	}
	needed := wordSet{}
	for t.draft.size() > smallAnswer {
		guesses := t.unusedGuesses(needed)
		if len(guesses) == 0 {
			break
		}
		// The needed guess is looked for in the second half whenever the first could go.
		for len(guesses) > 1 && t.draft.size() > smallAnswer {
			half := guesses[:len(guesses)/2]
			switch smaller := s.try(t.draft.without(half)); {
			case !smaller.played && t.draft.size() > largeAnswer:
				return trial{draft: t.trimmed(true), asked: t.asked}
			case !smaller.played:
				return t
			case smaller.gotAsFarAs(t):
				t, guesses = smaller, guesses[len(half):]
			default:
				guesses = half
			}
		}
		needed[guesses[0]] = true
		if smaller := s.try(t.draft.without(t.unusedGuesses(needed))); smaller.gotAsFarAs(t) {
			return smaller
		}
	}
	return t
}

// key identifies one value of the answer on this route.
func (a routeAnswer) key(p valueAt) string {
	return a.Method + a.Path + " " + strings.Join(p.path, "\n")
}

// unusedGuesses returns the keys of the outermost guessed fields that the tool did not pick out and that are not in
// needed.
func (t trial) unusedGuesses(needed wordSet) (keys []string) {
	for _, answer := range t.draft {
		for queue := []valueAt{{shape: answer.shape}}; len(queue) > 0; queue = queue[1:] {
			p := valueAt{queue[0].inner(), queue[0].path}
			for _, name := range p.names() {
				field := p.field(name)
				if field.guess && !needed[answer.key(field)] && (t.showedWhole(p) || t.countShown(field) == 0) {
					keys = append(keys, answer.key(field))
				} else {
					queue = append(queue, field)
				}
			}
		}
	}
	return keys
}

// without returns a copy without the fields that keys identify.
func (d draft) without(keys []string) draft {
	unwanted := wordSet{}
	for _, key := range keys {
		unwanted[key] = true
	}
	c := d.clone()
	for _, answer := range c {
		for _, p := range answer.objects() {
			for name := range p.fields {
				if unwanted[answer.key(p.field(name))] {
					delete(p.fields, name)
				}
			}
		}
	}
	return c
}

// enrich adds fields to working answers, so that more of their data reaches the tool's reply. It offers all known
// fields at once, keeps those whose values come back, and replays to check the result. It returns base if that check
// fails.
func (s *toolSearch) enrich(base trial) trial {
	if !slices.ContainsFunc(base.asked, func(at int) bool {
		return !base.showedWhole(valueAt{shape: base.draft[at].inner()})
	}) {
		return base
	}
	base.draft = base.draft.edited(keepGuesses)
	s.limit--
	best := s.richest(base)
	s.limit++
	final := s.try(s.withCommonFields(best, best.trimmed(false)))
	if final.gotAsFarAs(base) && final.gaps <= best.gaps {
		return final
	}
	if s.allowPlays(1); best.showsMoreThan(base) {
		if second := s.try(best.trimmed(true)); second.gotAsFarAs(base) &&
			(!final.succeeded || second.gaps < final.gaps) {
			return second
		}
	}
	if final.gotAsFarAs(base) {
		return final
	}
	return base
}

// richest keeps adding fields to the answers while the tool repeats more of their values. If it repeats few, it tries a
// list or a "data" object at the top.
func (s *toolSearch) richest(best trial) trial {
	try := func(change edit) bool {
		from := best.trimmed(best.gaps == 0 && best.draft.size() > smallAnswer)
		d := from.edited(change)
		if d.digest() == from.digest() {
			return false
		}
		t := s.repair(s.try(d), false)
		if t.succeeded && t.gaps > best.gaps && !t.showsMoreThan(best) { // it found objects, and nothing in them
			t = s.try(t.draft.edited(s.addLikelyFields))
		}
		if strings.Contains(t.reply, "[object Object]") && t.succeeded {
			if asText := s.try(t.draft.edited(t.unusedObjectsToText)); asText.showsMoreThan(t) {
				t = asText
			}
		}
		if !t.showsMoreThan(best) {
			return false
		}
		best = t
		return true
	}
	addAll := func(a *shape) { s.addAllKnownFields(a, best.reply, best.showsWhole(a)) }
	if selected := shapeOfRequest(best.draft[best.asked[0]].request); selected != nil {
		try(func(a *shape) { a.merge(selected) })
	}
	if strings.Contains(best.reply, `""`) {
		try(func(a *shape) { addZeroedFields(a, best.reply) })
	}
	progress := try(addAll)
	if best.shown == 0 || best.gaps > 0 && !progress {
		progress = try(func(a *shape) { a.changeKind(list); a.inner().hasAllFields = false; addAll(a) }) ||
			try(func(a *shape) { dataAsObject(a); addAll(a) })
	}
	for progress {
		progress = try(addAll)
	}
	return best
}

// showsWhole returns a function that reports whether the tool passed an object of s on unchanged, alone or inside
// another.
func (t trial) showsWhole(s *shape) func(valueAt) bool {
	whole := map[*shape]bool{}
	for _, p := range s.objects() {
		if whole[p.shape] = whole[p.shape] || t.showedWhole(p); whole[p.shape] {
			for _, field := range p.fields {
				whole[field.inner()] = true
			}
		}
	}
	return func(p valueAt) bool { return whole[p.shape] }
}

// unusedObjectsToText turns each nested object of which the tool repeated no value into a string.
func (t trial) unusedObjectsToText(s *shape) {
	for _, p := range s.objects() {
		if len(p.path) > 0 && t.countShown(p) == 0 {
			p.changeKind(text)
		}
	}
}

// withCommonFields adds the common fields to the outermost objects from which the tool picks values.
func (s *toolSearch) withCommonFields(t trial, d draft) draft {
	return d.edited(func(a *shape) {
		read := slices.DeleteFunc(a.objects(), func(p valueAt) bool {
			return t.showedWhole(p) || len(p.path) > 0 && t.countShown(p) == 0
		})
		for _, p := range read[:min(len(read), commonObjects)] {
			for _, name := range commonFields {
				if s.add(p.shape, name, 0); p.fields[name].guess && s.learned[name] == unknown {
					p.fields[name].changeKind(kindOfName(name))
				}
			}
		}
	})
}
