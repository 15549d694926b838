package llm

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"touchstone/core/internal/lazy"
)

// reasoningName is what model families call their reasoning in a tag, as in <think> or <seed:think>.
const reasoningName = `(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|analysis|reflection|scratchpad)`

// The marks around reasoning. They are tags, special tokens that the host did not parse, or the names of channels.
var (
	reasoningStart = lazy.Regexp(`(?i:<` + reasoningName + `(?:\s[^<>]*)?>|◁think▷|` +
		`<\|(?:(?:begin|start)_(?:of_)?)?` + reasoningName + `\|>|<\|inner_prefix\|>)|` +
		`\[THINK\]|<\|channel\|?>(?:thought|analysis|commentary)`)
	reasoningEnd = lazy.Regexp(`(?i:</` + reasoningName + `\s*>|◁/think▷|` +
		`<\|(?:/|end_(?:of_)?)` + reasoningName + `\|>|<\|inner_suffix\|>)|` +
		`\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>|assistantfinal`)
	// answerMarks are what some families put around the answer that follows their reasoning.
	answerMarks = lazy.Regexp(`(?i)^<(?:answer|response|final)>|</(?:answer|response|final)>$|<\|\w+\|>`)
)

// StripReasoning drops the reasoning that some models write into their text, and normalizes the rest
// to NFC. Either mark may be missing: the opening one may be in the chat template, and the token limit
// may cut off the closing one.
func StripReasoning(text string) string {
	if !strings.ContainsAny(text, "<[◁") && !strings.Contains(text, "assistantfinal") {
		return norm.NFC.String(strings.TrimSpace(text))
	}
	ends := reasoningEnd().FindAllStringIndex(text, -1)
	if ends != nil {
		text = text[ends[len(ends)-1][1]:]
	}
	if start := reasoningStart().FindStringIndex(text); start != nil {
		text = text[:start[0]]
	}
	if ends != nil {
		text = answerMarks().ReplaceAllString(strings.TrimSpace(text), " ")
	}
	return norm.NFC.String(strings.TrimSpace(text))
}
