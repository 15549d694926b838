package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The words by which a card shows what its tool does.
var (
	readingVerbs = strings.Fields(`get list read search find fetch show describe view look lookup check count query
		retrieve return preview validate estimate calculate compute simulate explain inspect is has can`)
	writingVerbs = strings.Fields(`write rewrite overwrite delete remove erase destroy purge wipe create update upsert
		insert append edit modify rename move save upload send publish deploy install uninstall kill terminate restart
		reboot revoke cancel submit`)
	// These verbs change something only with one of lastingThings: a tool may add two numbers, or a comment.
	mixedVerbs = strings.Fields(`add set put post patch replace apply merge commit push drop clear reset store run
		execute exec start stop close archive assign approve transfer`)
	lastingThings = strings.Fields(`file folder directory disk database table row record note memory document page
		symbol source branch repository change issue ticket task comment message email user account payment fund
		setting config cache command script shell test process job container service`)
	// leadIns may come before the verb with which a description opens.
	leadIns = strings.Fields(`use this a the tool to that will permanently recursively`)
)

// openingBytes is how much of a name or a description is read.
const openingBytes = 200

// WritingWord returns the verb by which a tool's name, or the opening of its description, says that it
// changes something, or "" if there is none. Such a tool's read-only mark is not believed. Only
// English is understood.
func WritingWord(name, description string) string {
	sentence, _, _ := strings.Cut(description, ". ")
	named, described := words(name), words(sentence)
	for len(described) > 0 && slices.Contains(leadIns, described[0]) {
		described = described[1:]
	}
	lasting := slices.ContainsFunc(slices.Concat(named, described), func(w string) bool {
		return isFormOf(w, lastingThings)
	}) && !strings.Contains(strings.Join(described, " "), "read only")
	writes := func(verb string) bool { return isFormOf(verb, writingVerbs) || lasting && isFormOf(verb, mixedVerbs) }

	describedAsReading := len(described) > 0 && isFormOf(described[0], readingVerbs)
	for i, word := range named {
		// In a name, the first verb counts, and a word that ends in s is a noun. After the first word even a
		// verb may be one, as in "last_update", so there the description can overrule it.
		if slices.Contains(readingVerbs, word) {
			break
		}
		certain := i == 0 && slices.Contains(writingVerbs, word)
		if certain || !strings.HasSuffix(word, "s") && writes(word) && !describedAsReading {
			return word
		}
	}
	if len(described) > 0 && writes(described[0]) {
		return described[0]
	}
	return ""
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// words splits the start of a sentence or of a name in any case style into lower-case words.
func words(text string) []string {
	found := wordPattern().FindAllString(text[:min(len(text), openingBytes)], -1)
	for i, word := range found {
		found[i] = strings.ToLower(word)
	}
	return found
}

// isFormOf reports whether word is one of stems, with or without the ending of a plural or a third person.
func isFormOf(word string, stems []string) bool {
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		word = stem + "y"
	}
	return slices.ContainsFunc(stems, func(stem string) bool {
		ending, ok := strings.CutPrefix(word, stem)
		return ok && (ending == "" || ending == "s" || ending == "es")
	})
}
