package iris

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"touchstone/core/internal/lazy"
)

var (
	// namePrefix matches a vendor or a path, and Bedrock's region and vendor.
	namePrefix = lazy.Regexp(`^(.*[/\\])?((us|eu|apac|global)\.)?((anthropic|meta|amazon|mistral|cohere|openai)\.)?`)
	// nameSuffix matches Bedrock's revision, a router's variant and a file's extension.
	nameSuffix = lazy.Regexp(`(-v\d:\d|:(free|nitro|floor|beta|exacto)|\.gguf)$`)
	// nameDate matches 2024-08-06, 20240806, 08-2024, 05-20, 0613, 2411 and 001.
	nameDate = lazy.Regexp(`[-_@:.](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|[01]\d-[0-3]\d|[012]\d{3}|00\d)\b`)
	namePart = lazy.Regexp(`\pL+|\d+`)
)

// nameFillers are the words that do not tell one model from another.
var nameFillers = []string{
	"latest", "preview", "exp", "instruct", "it", "chat", "meta", "openai", "anthropic", "google",
}

// modelName is a model's name in the parts that matter.
type modelName struct {
	// words are sorted, since vendors write both claude-4-sonnet and claude-sonnet-4.
	words, numbers []string
	date           string
}

func parseModelName(name string) modelName {
	name = strings.ToLower(strings.TrimSpace(name))
	name = nameSuffix().ReplaceAllString(namePrefix().ReplaceAllString(name, ""), "")
	n := modelName{date: strings.Join(namePart().FindAllString(nameDate().FindString(name), -1), "")}
	for _, part := range namePart().FindAllString(nameDate().ReplaceAllString(name, ""), -1) {
		switch {
		case part[0] > '9' && !slices.Contains(nameFillers, part):
			n.words = append(n.words, part)
		case part[0] <= '9' && (part != "0" || len(n.numbers) == 0): // 4.0 is 4
			n.numbers = append(n.numbers, part)
		}
	}
	slices.Sort(n.words)
	return n
}

// sameModel reports whether the name in a reply is the claimed one: the same, with or without a vendor's prefix or
// a date, or the version that an alias such as gemini-flash-latest stands for. Two dates are two models.
func sameModel(claimed, named string) bool {
	if strings.EqualFold(claimed, named) {
		return true
	}
	c, n := parseModelName(claimed), parseModelName(named)
	sameDate := strings.HasSuffix(c.date, n.date) || strings.HasSuffix(n.date, c.date)
	floating := len(c.numbers) == 0 && strings.HasSuffix(strings.ToLower(claimed), "latest")
	return len(c.words) > 0 && slices.Equal(c.words, n.words) && sameDate &&
		(floating || slices.Equal(c.numbers, n.numbers))
}

// isAnyModel reports whether named is the same model as any of the claimed names.
func isAnyModel(claimed []string, named string) bool {
	return slices.ContainsFunc(claimed, func(c string) bool { return sameModel(c, named) })
}

// otherNames returns the part of named, which counts replies by the model that they name, that is none of the
// claimed names. A reply with no name names no other model.
func otherNames(named map[string]int, claimed ...string) map[string]int {
	others := maps.Clone(named)
	maps.DeleteFunc(others, func(name string, _ int) bool { return name == "" || isAnyModel(claimed, name) })
	return others
}

// commonestFirst returns the keys of a tally, and its total.
func commonestFirst[K cmp.Ordered](tally map[K]int) (keys []K, total int) {
	for _, n := range tally {
		total += n
	}
	return slices.SortedFunc(maps.Keys(tally), func(a, b K) int {
		return cmp.Or(cmp.Compare(tally[b], tally[a]), cmp.Compare(a, b))
	}), total
}

// listTally lists a tally, commonest first, as "a (72), b (8)".
func listTally[K cmp.Ordered](tally map[K]int) string {
	keys, _ := commonestFirst(tally)
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = fmt.Sprintf("%v (%d)", key, tally[key])
	}
	return listNames(parts)
}

// listCounts lists a tally of token counts, commonest first, as "24 tokens (72), 30 tokens (8)".
func listCounts(tally map[int]int) string {
	worded := map[string]int{}
	for tokens, n := range tally {
		worded[fmt.Sprint(tokens, " tokens")] = n
	}
	return listTally(worded)
}
