package bank

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"touchstone/core/internal/recall"
)

// Limits on what is remembered from replies.
const (
	maxHarvested = 48  // values under one word
	maxValue     = 512 // bytes in a value
	maxHints     = 16  // lists from one tool's errors
)

// anyWord is the word under which every harvested value is also filed.
const anyWord = "*"

// harvest holds values seen in replies, for use as arguments. Each is filed under every word of the field that
// held it and of the tool that gave it.
type harvest map[string][]any

var timeLike = lazyRegexp(`\d[-/:]\d\d?[-/:]\d|\d:\d\d|^1\d{9}(\d{3})?$`)

func (t *toolSearch) addToHarvest(found []leaf) { t.search.addToHarvest(t.rng, t.nameWords, found) }

// addToHarvest keeps values from replies for use as arguments, filed under the words of their names. It skips times and
// generated ids, which would differ on another run. origin holds the words of the tool or resource that gave them.
func (s *serverSearch) addToHarvest(rng *rand.Rand, origin stems, found []leaf) {
	h := s.harvest
	for _, l := range found {
		spelled := fmt.Sprint(l.value)
		generated := s.assignsIDs && (stemsOf(l.name).hasAny(idWords) || looksLikeGeneratedID(spelled))
		if generated || recall.IsMark(l.value) || len(spelled) > maxValue || timeLike().MatchString(spelled) {
			continue
		}
		if isOwnAddress(l.name, spelled) {
			s.ownAddresses[spelled] = true
		}
		words := append(stemsOf(l.name), anyWord)
		if l.name == "" || words.hasAny(nameLikeWords) {
			words = append(words, origin...)
		}
		for _, word := range words {
			if !slices.Contains(h[word], l.value) {
				h[word] = addOrReplace(rng, h[word], maxHarvested, l.value)
			}
		}
	}
}

// shareWorkingArguments offers the arguments of a success to every parameter of the
// same name.
func (t *toolSearch) shareWorkingArguments(arguments []leaf) {
	h := t.search.harvest
	for _, l := range arguments {
		if word := workingKey(l.name); len(fmt.Sprint(l.value)) <= maxValue && !slices.Contains(h[word], l.value) {
			h[word] = addOrReplace(t.rng, h[word], maxHarvested, l.value)
		}
	}
}

// workingKey returns the harvest's key for the values that have worked in a parameter.
func workingKey(parameter string) string { return "=" + parameter }

// draw returns a random value filed under one of the words, or nil.
func (h harvest) draw(rng *rand.Rand, words stems) any {
	i := pickWeighted(rng, len(words), func(i int) float64 { return float64(oneIf(len(h[words[i]]) > 0)) })
	if i < 0 {
		return nil
	}
	return pick(rng, h[words[i]])
}

var labelledValue = lazyRegexp(`(?i)\b([a-z_]{2,30})\**\s*(?:[:=]\s*\**|#)\s*["'\x60]?([\w{./@+-][^\s,;"'\x60)]*)`)

// sampledValues returns a random sample of the values in a reply that could serve as arguments.
func (o outcome) sampledValues(rng *rand.Rand) []leaf { return sampleValues(rng, o.allValues()) }

// allValues returns everything in a reply that could be an argument.
func (o outcome) allValues() []leaf {
	found := leavesOf(o.data)
	for _, l := range found {
		// A field may hold a whole page, or the address of one.
		if s, _ := l.value.(string); strings.Contains(s, "\n") && s != o.text && len(found) < maxMarkdownValues {
			found = append(found, markdownValues(s)...)
		} else if strings.Contains(s, "://") && !strings.Contains(s, " ") && len(found) < maxMarkdownValues {
			found = append(found, addressValues(s)[1:]...)
		}
	}
	if fields, ok := o.data.(object); ok && len(fields) > 4 {
		// So many fields may be a catalogue, keyed by name.
		for _, key := range sortedKeys(fields) {
			found = append(found, leaf{"", key})
		}
	}
	if o.data == nil || strings.IndexAny(o.text, "{[") != 0 {
		found = slices.Concat(found, valuesInText(clip(o.text, maxProse)), markdownValues(o.text))
	}
	for _, r := range o.resources {
		found = append(found, r.values()...)
	}
	return found
}

// sampleValues returns a few of the values under each name, so that the names
// in a catalogue are not crowded out by its other fields.
func sampleValues(rng *rand.Rand, found []leaf) []leaf {
	shuffle(rng, found)
	taken, seen := map[string]int{}, map[leaf]bool{}
	found = slices.DeleteFunc(found, func(l leaf) bool {
		if s, isText := l.value.(string); isText && (s == "" || len(s) > maxValue) || seen[l] {
			return true
		}
		seen[l] = true
		taken[l.name]++
		return taken[l.name] > maxHarvested/2
	})
	return found[:min(len(found), 4*maxHarvested)]
}

// valuesInText returns the labelled values, quotations and list items in prose.
func valuesInText(text string) (found []leaf) {
	for _, m := range labelledValue().FindAllStringSubmatch(text, maxHarvested) {
		found = append(found, leaf{m[1], m[2]})
	}
	loose := slices.Concat(quoted(text), slices.Concat(listsIn(text)...))
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && len(words) <= 3 {
			loose = append(loose, words[len(words)-1])
		}
	}
	for _, s := range distinct(loose) {
		found = append(found, leaf{"", s})
	}
	return found
}

// listsInError returns the lists of values that an error offers, in JSON or in prose, and the error's text.
func listsInError(o outcome) (lists [][]string, prose string) {
	texts := []string{o.text}
	if o.data != nil {
		texts = nil
		byField := map[string][]string{}
		for _, l := range leavesOf(o.data) {
			if s, ok := l.value.(string); ok && len(texts) < maxMentions {
				texts, byField[l.name] = append(texts, s), append(byField[l.name], s)
			}
		}
		for _, name := range sortedKeys(byField) {
			if len(byField[name]) > 1 {
				lists = append(lists, byField[name])
			}
		}
	}
	prose = strings.Join(texts, "\n")
	return append(lists, listsIn(prose)...), prose
}

// recordHints remembers the lists of values and examples in an error message, apart from the call's own arguments.
func (t *toolSearch) recordHints(o outcome, arguments []leaf) {
	lists, prose := listsInError(o)
	for _, list := range append(lists, valuesMentioned(prose)) {
		list = slices.DeleteFunc(list, func(s string) bool {
			return slices.ContainsFunc(arguments, func(l leaf) bool { return l.value == s })
		})
		if len(list) > 0 &&
			!slices.ContainsFunc(t.hints, func(known []string) bool { return slices.Equal(known, list) }) {
			t.hints = addOrReplace(t.rng, t.hints, maxHints, list)
		}
	}
}

// maxIDs bounds the ids taken from one tool's replies.
const maxIDs = 3

// recordIDLabels looks for the words that introduce an id in the reply of a tool that
// may have made something.
func (t *toolSearch) recordIDLabels(o outcome, arguments []leaf) {
	if t.onlyReads() || t.isAPIWrapper() {
		return
	}
	label, seen := "", map[string]bool{"": true}
	for word := range recall.Words(clip(o.text, maxProse)) {
		numbered := strings.ContainsAny(word, digits) &&
			(stemsOf(label).hasAny(idWords) || strings.Contains(o.text, label+" #"+word))
		if !seen[label] && len(t.idLabels) < maxIDs &&
			(numbered || looksLikeGeneratedID(word) && !looksLikeGeneratedID(label)) &&
			!slices.Contains(t.idLabels, label) &&
			!slices.ContainsFunc(arguments, func(l leaf) bool { return overlaps(fmt.Sprint(l.value), word) }) {
			t.idLabels = append(t.idLabels, label)
			t.search.assignsIDs = t.search.assignsIDs || t.nameWords.hasAny(createWords) || t.writesFiles
		}
		seen[label], label = true, word
	}
}

// overlaps reports whether a word of a reply may have come from an argument.
func overlaps(argument, word string) bool {
	return argument == word || len(word) > 3 && strings.Contains(argument, word) ||
		strings.HasPrefix(argument, workspaceMark) && strings.Contains(word, "workspace")
}

const digits = "0123456789"

func looksLikeGeneratedID(word string) bool {
	return len(word) >= 16 && !strings.ContainsAny(word, " /.") && strings.ContainsAny(word, digits) &&
		!timeLike().MatchString(word)
}
