package iris

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// Checkup says how to audit an endpoint with no reference. Its questions follow from these settings alone, and
// stored sessions are read by them, so the draws in this file must never change.
type Checkup struct {
	// Name is the endpoint as it is shown, and Claimed the model that is asked for.
	Name    string `json:"name"`
	Claimed string `json:"claimed"`
	// Context is about how many tokens the long prompt has.
	Context   int    `json:"context"`
	MaxTokens int    `json:"max_tokens"`
	Reasoning string `json:"reasoning,omitempty"`
	Price     Price  `json:"price"`
	Seed      uint64 `json:"seed"`
}

// The range of a long prompt, in tokens.
const (
	minContext = 4000
	maxContext = 1000000
)

// check returns an error if the long prompt's length is out of range.
func (c Checkup) check() error {
	if c.Context < minContext || c.Context > maxContext {
		return core.WithRemedy(
			fmt.Errorf("a long prompt of %d tokens is not from %d to %d", c.Context, minContext, maxContext),
			"give a number such as "+remedy.Context.With("32000"))
	}
	return nil
}

// purpose says what a question of a checkup is for.
type purpose string

const (
	// The first three ask for words that are planted in prompts of three lengths.
	forShort  purpose = "short"
	forMedium purpose = "medium"
	forLong   purpose = "long"
	// forCap asks for more text than its cap allows.
	forCap purpose = "cap"
	// forTools asks for a tool call, and forNoTools asks the same with no tool attached.
	forTools   purpose = "tools"
	forNoTools purpose = "no-tools"
	// forRepeat and forStream ask one open question again and again.
	forRepeat purpose = "repeat"
	forStream purpose = "stream"
)

const (
	// tries is how often something must fail before the endpoint is blamed.
	tries = 3
	// repeatsPerTry brings the replies to 40, which miss a name on a tenth of them in under 2 runs of 100.
	repeatsPerTry = 9
	smallCap      = 32
	// fillerBytesPerToken is what common tokenizers make of the filler.
	fillerBytesPerToken = 5
)

// checkupQuestion is one question of a checkup.
type checkupQuestion struct {
	Question
	purpose purpose
	// planted holds the words at the start, in the middle and at the end of the prompt.
	planted []string
	shape   llm.Shape
}

// Request returns the question as it is sent.
func (q *checkupQuestion) Request() llm.Request {
	r := q.Question.Request()
	r.Shape, r.CallTool = q.shape, q.purpose == forTools
	return r
}

// questions returns a checkup's questions in the order of asking. Prompts grow, so that a cost cap knows what the
// endpoint bills before the long ones. Plain questions stand between the streams and last, so that an endpoint
// that is down is not taken for one that cannot stream.
func (c Checkup) questions() []*checkupQuestion {
	random := rand.New(rand.NewPCG(c.Seed, 0))
	var all []*checkupQuestion
	asked := map[purpose]int{}
	add := func(p purpose, prompt string) *checkupQuestion {
		asked[p]++
		q := &checkupQuestion{purpose: p, Question: Question{
			Probe:    feature.Probe{ID: fmt.Sprintf("%s-%d", p, asked[p]), Prompt: prompt, MaxTokens: c.MaxTokens},
			Sampling: llm.Sampling{Temperature: llm.DefaultTemperature, Reasoning: c.Reasoning},
		}}
		all = append(all, q)
		return q
	}
	addPlanted := func(p purpose, fillerBytes ...int) {
		for _, n := range fillerBytes {
			prompt, words := plantWords(random, n)
			add(p, prompt).planted = words
		}
	}
	long := c.Context * fillerBytesPerToken
	order := func() string {
		return fmt.Sprintf("Use the tool %s to look up order %d.", llm.OrderTool, 10000+random.IntN(90000))
	}
	open := fmt.Sprintf("Make up 30 random digits, then a short sentence about a %s that nobody has written before.",
		codeWords[random.IntN(len(codeWords))])

	addPlanted(forShort, 100, 100, 100)
	add(forCap, "Write 200 random digits, with spaces between them.").MaxTokens = smallCap
	add(forCap, "Write 200 random letters, with spaces between them.").MaxTokens = smallCap
	addPlanted(forMedium, 2000, 8000)
	add(forNoTools, order())
	for range tries {
		add(forTools, order())
	}
	addPlanted(forLong, long, long, long)
	for range tries {
		add(forStream, open).shape.Stream = true
		for i := range repeatsPerTry {
			add(forRepeat, open).shape.CommonClient = i%2 == 1
		}
	}
	return all
}

// plantWords returns a prompt with three code words among so many bytes of filler. The task stands at both ends,
// so that it survives a cut at either. No two prompts start alike, which keeps prefix caches out of the counts.
func plantWords(random *rand.Rand, fillerBytes int) (prompt string, words []string) {
	for _, i := range random.Perm(len(codeWords))[:3] {
		words = append(words, codeWords[i])
	}
	const task = "Reply with every code word that the text states, in order, and nothing else."
	return fmt.Sprintf("Text %d. %s\n\nThe first code word is %s. %sThe second code word is %s. %s"+
		"The third code word is %s.\n\n%s", 100000+random.IntN(900000), task, words[0], filler(random, fillerBytes/2),
		words[1], filler(random, fillerBytes/2), words[2], task), words
}

// filler returns at least so many bytes of sentences, made of words that common tokenizers keep whole.
func filler(random *rand.Rand, bytes int) string {
	var b strings.Builder
	pick := func(words []string) string { return words[random.IntN(len(words))] }
	for b.Len() < bytes {
		fmt.Fprintf(&b, "The %s %s %s the %s %s. ", pick(fillerAdjectives), pick(fillerNouns), pick(fillerVerbs),
			pick(fillerAdjectives), pick(fillerNouns))
	}
	return b.String()
}

var (
	fillerAdjectives = strings.Fields("small large quiet green yellow simple modern narrow bright heavy empty famous")
	fillerNouns      = strings.Fields("house river garden market station bridge school village forest street tower")
	fillerVerbs      = strings.Fields("faces follows reaches joins meets hides passes supports")
	codeWords        = strings.Fields(`walrus trumpet pumpkin glacier falcon lobster magnet pretzel volcano
		cactus dolphin hammock kettle lizard mango nugget parrot rocket saddle tulip violin waffle zebra badger
		candle donkey goblet helmet jigsaw kayak lemon meteor noodle panda rabbit sponge turnip wizard yacht bison`)
)
