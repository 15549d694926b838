package bank

import (
	"hash/fnv"
	"math/rand/v2"
	"strconv"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

const (
	// maxUnanswered probes in a row, or twice as many in all, end a tool's search.
	maxUnanswered = 4
	// maxRepeats is how many generated calls in a row may repeat earlier ones before a tool is taken to have no
	// more inputs.
	maxRepeats = 60
	// variedReplies is how many different replies show that a tool works without any set-up.
	variedReplies = 4
	// A transcript above largeReply bytes is costly to store and to ask for again. A bank takes maxLargeBytes of
	// them, or minLargeReplies of them if that is more.
	largeReply      = 32 << 10
	maxLargeBytes   = 2 << 20
	minLargeReplies = 8
	// maxParents bounds the probes of each sort that others are derived from.
	maxParents = 48
)

// playedProbe is a probe that has been played, with what it showed.
type playedProbe struct {
	Probe
	// traits are the behaviours that it showed and the options that it took.
	// rank counts the earlier played probes with the rarest of them.
	traits []string
	rank   int
	// hadEffect says that it made the server send, start or write something, and usedNetwork that it made it send.
	hadEffect, usedNetwork bool
	// requests counts the HTTP requests that it caused.
	requests int
	// oddness scores how poor a set-up it makes, by its earlier calls and its odd strings.
	oddness int
	// blamed holds the parameters that its error points at.
	blamed []string
}

// works reports whether the call succeeded or had an effect, and so got past the tool's validation.
func (c *playedProbe) works() bool { return c.Success || c.hadEffect }

// arguments returns the decoded arguments of the call under test.
func (c *playedProbe) arguments() object {
	value, _ := decode(c.Calls[c.Focus].Arguments)
	arguments, _ := value.(object)
	return arguments
}

// toolSearch is the state of the search for one tool's bank.
type toolSearch struct {
	search *serverSearch
	rng    *rand.Rand

	name                        string
	readOnly                    bool
	schema                      *schemaNode
	schemaStated                bool
	nameWords, descriptionWords stems
	// mentioned holds the values in its description, and hints the lists in its errors.
	mentioned  []string
	hints      [][]string
	parameters map[parameterKey]*parameter
	// formatted marks the parameters whose strings must have a format.
	formatted map[string]bool

	// declared marks the names of all parameters, at any depth.
	declared map[string]bool
	// options lists what a call may choose to give, and optionWorked marks those
	// that an ordinary call that worked has given.
	options                []string
	isOption, optionWorked map[string]bool
	// listed holds the valid values that its errors have listed.
	listed listedValues
	// errorWords holds the words of the last error about each parameter, and
	// under "" those of the last that pointed at none.
	errorWords map[string]stems

	tried  map[uint64]bool
	seen   traitCounts
	played []*playedProbe
	// workingParents and failingParents are probes that showed new behaviour, kept for mutation. ordinarySuccesses
	// holds some successes with no awkward value, and ordinaryFailures some such calls that had an effect and then
	// failed.
	workingParents, failingParents, ordinarySuccesses, ordinaryFailures []*playedProbe
	// workingCallWith has, for each parameter, an ordinary call that worked with it.
	workingCallWith map[string]*playedProbe
	// requestingCall is an ordinary single call that sent a request.
	requestingCall *playedProbe
	// working and errors count the valid played probes that worked and that did not.
	working, errors int
	// replies holds the different things that its successes said, repeated arguments aside.
	replies map[uint64]bool
	// errorBlamedParameter says that some error pointed at a parameter.
	errorBlamedParameter bool
	// lastNew is the number of played probes when one last brought new behaviour.
	lastNew int
	// firstCallTries counts the newly generated calls that were made to find a first one that works.
	firstCallTries int
	// gathering says that its own bank is being filled.
	gathering bool

	calls, repeatsInARow, unanswered, unansweredInARow int
	largeBytes, largeKept, largeDropped                int

	stateUse
	networkUse
}

func newToolSearch(s *serverSearch, card mcp.Tool) *toolSearch {
	t := &toolSearch{
		search: s, rng: rand.New(rand.NewPCG(s.cfg.Seed, hash(card.Name))),
		name: card.Name, readOnly: card.ReadOnly,
		nameWords: stemsOf(card.Name), descriptionWords: stemsOf(card.Description),
		mentioned: valuesMentioned(card.Description), parameters: map[parameterKey]*parameter{},
		formatted: map[string]bool{}, tried: map[uint64]bool{}, seen: traitCounts{},
		optionWorked: map[string]bool{}, errorWords: map[string]stems{}, workingCallWith: map[string]*playedProbe{},
		replies: map[uint64]bool{},
	}
	t.singleReplyLengths, t.remotePaths = map[int]bool{}, map[string]bool{}
	t.schema, t.schemaStated = readSchema(card.InputSchema)
	t.options, t.declared = readOptions(t.schema)
	t.isOption = setOf(t.options)
	return t
}

// hash returns the FNV-1a hash of the parts, each followed by a zero byte.
func hash(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write(append([]byte(part), 0))
	}
	return h.Sum64()
}

func (t *toolSearch) newGenerator(earlier []earlierValues) *generator {
	return &generator{toolSearch: t, earlier: earlier}
}

// ordinaryGenerator returns a generator that, with the given chance, prefers ordinary values.
func (t *toolSearch) ordinaryGenerator(earlier []earlierValues, chance float64) *generator {
	return &generator{toolSearch: t, earlier: earlier, ordinary: t.rng.Float64() < chance}
}

// call returns a call of the tool with the given arguments.
func (t *toolSearch) call(arguments object) core.Call {
	if arguments == nil {
		arguments = object{}
	}
	return core.Call{Tool: t.name, Arguments: encode(arguments)}
}

// mustStop reports whether the tool's search must end: after an error, after too many calls, unanswered probes or
// large replies, or once it is settled.
func (t *toolSearch) mustStop() bool {
	return t.search.err != nil || t.calls >= t.search.maxCalls || t.schema.work.isSpent() ||
		t.unansweredInARow >= maxUnanswered || t.unanswered >= 2*maxUnanswered ||
		t.largeDropped > minLargeReplies && t.largeDropped > len(t.played) || t.settled()
}

// playResult is the transcript of an episode, with the outcome of each call and the transcript's size in bytes.
type playResult struct {
	transcript.Transcript
	outcomes []outcome
	size     int
}

// play makes a sequence of calls and parses the transcript. It returns nil if the search must stop or a call gets no
// answer.
func (t *toolSearch) play(calls []core.Call) *playResult {
	if t.mustStop() || t.calls+len(calls) > t.search.maxCalls {
		return nil
	}
	t.calls += len(calls)
	t.schema.work.left += stepsPerCall
	raw, err := t.search.ask(t.name, calls)
	if endsSearch(err) {
		t.search.err = err
		return nil
	}
	p := &playResult{Transcript: transcript.Parse(raw), size: len(raw)}
	if err != nil || len(p.Replies) != len(calls) {
		t.unanswered++
		t.unansweredInARow++
		return nil
	}
	t.unansweredInARow = 0
	for _, r := range p.Replies {
		p.outcomes = append(p.outcomes, outcomeOf(r))
	}
	p.outcomes[0].hadEffect = len(calls) == 1 && p.Acted()
	return p
}

// markTried notes that calls have been tried, and reports whether this is the first time.
func (t *toolSearch) markTried(calls []core.Call) bool {
	var parts []string
	for _, c := range calls {
		parts = append(parts, c.Tool, string(c.Arguments), strconv.Itoa(c.APIStatus))
	}
	key := hash(parts...)
	known := t.tried[key]
	t.tried[key] = true
	return !known
}

// try plays a probe unless it has been tried, and learns from the answer. drawn says which sources its argument values
// came from.
func (t *toolSearch) try(p Probe, drawn []drawnValue) {
	if t.repeatsInARow++; !t.markTried(p.Calls) {
		return
	}
	if answer := t.play(p.Calls); answer != nil {
		t.repeatsInARow = 0
		t.recordResult(p, answer, drawn)
	}
}
