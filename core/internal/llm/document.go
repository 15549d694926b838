package llm

import (
	"fmt"
	"strings"
	"sync"
)

// documentBytes is the least size of the long document, which is about 6,000 tokens.
const documentBytes = 28_000

// document returns the text that a long request starts with. Libraries hold answers that followed it, so it must never
// change. It has no digits, colours, animals or cities, which the probes ask for.
var document = sync.OnceValue(func() string {
	who := []string{
		"The support team", "The finance group", "Our supplier", "The review board", "The night shift",
		"The design team", "The warehouse lead",
	}
	did := []string{"reviewed", "postponed", "approved", "questioned", "rewrote"}
	what := []string{
		"the delivery schedule", "the hiring plan", "the refund policy", "the maintenance contract",
		"the training material", "the travel budget", "the stock report", "the release checklist",
		"the safety procedure", "the customer survey", "the office lease",
	}
	why := []string{
		"because the earlier draft left several questions open", "after a long discussion with the people affected",
		"and asked for written comments before the next meeting",
	}
	const sentencesInParagraph = 6
	var text strings.Builder
	text.WriteString("Here are the notes of our recent meetings, for background.\n\n")
	for i := 0; text.Len() < documentBytes; i++ {
		fmt.Fprintf(&text, "%s %s %s %s.", who[i%len(who)], did[i%len(did)], what[i%len(what)], why[i%len(why)])
		if (i+1)%sentencesInParagraph == 0 {
			text.WriteString("\n\n")
		} else {
			text.WriteString(" ")
		}
	}
	return strings.TrimSpace(text.String()) + "\n\nThat is the end of the notes. Now a separate request.\n\n"
})
