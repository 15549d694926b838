package iris

import (
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/lazy"
)

// The words by which a name says what kind of model it is.
var (
	familyWords = []string{
		"gpt", "claude", "gemini", "gemma", "llama", "qwen", "deepseek", "mistral", "grok", "kimi", "glm",
	}
	// routerWords mark a name that may stand for several models.
	routerWords = []string{"auto", "router", "route", "default", "fallback", "mix", "or"}
	// lesserWords make a smaller model of the one that is named without them.
	lesserWords = []string{"mini", "nano", "lite", "air", "distill"}
	// tierWords each list the sizes of one line of models, largest first.
	tierWords = [][]string{{"opus", "sonnet", "haiku"}, {"pro", "flash"}, {"large", "medium", "small"}}
	// nameSize matches the billions of parameters, and the experts that leave them in doubt.
	nameSize = lazy.Regexp(`[-_:/](\d+(?:\.\d+)?)b\b(-\d+e\b)?`)
)

// isPlainlyOther reports whether named cannot be another name for claimed. That takes a claimed name with a known
// family and a version, which is therefore no deployment's alias, and a named one of another family or a lesser size.
// Another version or date is not enough: vendors point old names at new models.
func isPlainlyOther(claimed, named string) bool {
	c, n := parseModelName(claimed), parseModelName(named)
	families := c.among(familyWords)
	if len(families) == 0 || len(c.numbers) == 0 || len(c.among(routerWords)) > 0 || len(n.among(familyWords)) == 0 {
		return false
	}
	size := parameters(named)
	return len(n.among(families)) == 0 || n.isLesser(c) || size > 0 && 2*size < parameters(claimed)
}

// among returns those of some words that the name has.
func (n modelName) among(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(w string) bool { return !slices.Contains(n.words, w) })
}

// isLesser reports whether the name's words give it a smaller size than those of another in its family.
func (n modelName) isLesser(than modelName) bool {
	for _, tiers := range tierWords {
		if own, other := n.among(tiers), than.among(tiers); len(own) == 1 && len(other) == 1 &&
			slices.Index(tiers, own[0]) > slices.Index(tiers, other[0]) {
			return true
		}
	}
	// Hosts leave "distill" out of a name that gives the size.
	lesser := n.among(lesserWords)
	return len(than.among(lesser)) < len(lesser) && !slices.Contains(than.words, "b")
}

// parameters returns the billions of parameters that a name states, or zero.
func parameters(name string) float64 {
	m := nameSize().FindStringSubmatch(strings.ToLower(name))
	if m == nil || m[2] != "" {
		return 0
	}
	billions, _ := strconv.ParseFloat(m[1], 64) // the pattern admits only numbers
	return billions
}
