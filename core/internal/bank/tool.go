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
	// maxStale ideas in a row that are not new show that a tool has no more inputs.
	maxStale = 60
	// variedReplies shows that a tool has something to say without any set-up.
	variedReplies = 4
	// A transcript above bulkyReply bytes is costly to store and to ask for
	// again. A bank takes maxBulk bytes of them, or minBulky if that is more.
	bulkyReply = 32 << 10
	maxBulk    = 2 << 20
	minBulky   = 8
	// maxParents bounds the probes of each sort that others are derived from.
	maxParents = 48
)

// candidate is a probe that has been answered.
type candidate struct {
	Probe
	// traits are the behaviours that it showed and the options that it took.
	// rank counts the earlier candidates with the rarest of them.
	traits []string
	rank   int
	// acted says that it made the server send, start or write something, and sent the first of these.
	acted, sent bool
	// requests counts the HTTP requests that it caused.
	requests int
	// clutter counts what makes it a poor set-up: earlier calls, and odd strings.
	clutter int
	// suspects are the parameters that its error points at.
	suspects []string
}

// works reports whether the call got past the tool's checks.
func (c *candidate) works() bool { return c.Success || c.acted }

func (c *candidate) arguments() object {
	value, _ := decode(c.Calls[c.Focus].Arguments)
	arguments, _ := value.(object)
	return arguments
}

// tool is the search for one tool's bank.
type tool struct {
	search *search
	rng    *rand.Rand

	name                  string
	readOnly              bool
	schema                *node
	schemaStated          bool
	nameWords, proseWords stems
	// mentioned holds the values in its description, and hints the lists in its errors.
	mentioned []string
	hints     [][]string
	slots     map[slotKey]*slot
	// formatted marks the parameters whose strings must have a format.
	formatted map[string]bool

	// declared marks the names of all parameters, at any depth.
	declared map[string]bool
	// options lists what a call may choose to give, and optionWorked marks those
	// that a tidy call that worked has given.
	options                []string
	isOption, optionWorked map[string]bool
	listed                 listedValues
	// complaints holds the words of the last error about each parameter, and
	// under "" those of the last that pointed at none.
	complaints map[string]stems

	tried      map[uint64]bool
	seen       traitCounts
	candidates []*candidate
	// wins worked and losses did not, and both brought new behaviour. plain holds
	// some successes with nothing awkward in them, and attempts some such calls
	// that failed after they had made the server act.
	wins, losses, plain, attempts []*candidate
	// holders has, for each parameter, a tidy call that worked with it.
	holders map[string]*candidate
	// requester is a tidy lone call that sent a request.
	requester *candidate
	// working and errors count the valid candidates that worked and that did not.
	working, errors int
	// replies holds the different things that its successes said, echoes aside.
	replies map[uint64]bool
	// blamed says that some error pointed at a parameter.
	blamed bool
	// lastNew is the number of candidates when one last brought new behaviour.
	lastNew int
	// openings counts the fresh calls that were made to find a first one that works.
	openings int

	calls, stale, unanswered, unansweredInARow int
	bulk, bulky, tooBulky                      int

	links
	traffic
}

func newTool(s *search, card mcp.Tool) *tool {
	t := &tool{
		search: s, rng: rand.New(rand.NewPCG(s.cfg.Seed, hash(card.Name))),
		name: card.Name, readOnly: card.ReadOnly,
		nameWords: stemsOf(card.Name), proseWords: stemsOf(card.Description), mentioned: mentions(card.Description),
		slots: map[slotKey]*slot{}, formatted: map[string]bool{}, tried: map[uint64]bool{}, seen: traitCounts{},
		optionWorked: map[string]bool{}, complaints: map[string]stems{}, holders: map[string]*candidate{},
		replies: map[uint64]bool{},
	}
	t.loneReplies, t.remotePaths = map[int]bool{}, map[string]bool{}
	t.schema, t.schemaStated = readSchema(card.InputSchema)
	t.options, t.declared = readOptions(t.schema)
	t.isOption = setOf(t.options)
	return t
}

func hash(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write(append([]byte(part), 0))
	}
	return h.Sum64()
}

func (t *tool) generator(cast []role) *generator { return &generator{tool: t, cast: cast} }

// tidyGenerator returns a generator that, with the given chance, is tidy.
func (t *tool) tidyGenerator(cast []role, chance float64) *generator {
	return &generator{tool: t, cast: cast, tidy: t.rng.Float64() < chance}
}

func (t *tool) call(arguments object) core.Call {
	if arguments == nil {
		arguments = object{}
	}
	return core.Call{Tool: t.name, Arguments: encode(arguments)}
}

// spent reports whether nothing more should be asked on this tool's behalf.
func (t *tool) spent() bool {
	return t.search.err != nil || t.calls >= t.search.maxCalls ||
		t.unansweredInARow >= maxUnanswered || t.unanswered >= 2*maxUnanswered ||
		t.tooBulky > minBulky && t.tooBulky > len(t.candidates)
}

// played is an episode with its answers.
type played struct {
	transcript.Transcript
	outcomes []outcome
	size     int
}

// play asks for an episode, and returns nil if it gets no answer.
func (t *tool) play(calls []core.Call) *played {
	if t.spent() || t.calls+len(calls) > t.search.maxCalls {
		return nil
	}
	t.calls += len(calls)
	raw, err := t.search.ask(t.name, calls)
	if stops(err) {
		t.search.err = err
		return nil
	}
	p := &played{Transcript: transcript.Parse(raw), size: len(raw)}
	if err != nil || len(p.Replies) != len(calls) {
		t.unanswered++
		t.unansweredInARow++
		return nil
	}
	t.unansweredInARow = 0
	for _, r := range p.Replies {
		p.outcomes = append(p.outcomes, outcomeOf(r))
	}
	p.outcomes[0].acted = len(calls) == 1 && p.Acted()
	return p
}

// isNew reports whether calls have not been tried, and notes that they now are.
func (t *tool) isNew(calls []core.Call) bool {
	var parts []string
	for _, c := range calls {
		parts = append(parts, c.Tool, string(c.Arguments), strconv.Itoa(c.APIStatus))
	}
	key := hash(parts...)
	known := t.tried[key]
	t.tried[key] = true
	return !known
}

// try plays a probe unless it has been tried, and learns from the answer. The
// choices are those that made it.
func (t *tool) try(p Probe, choices []choice) {
	if t.stale++; !t.isNew(p.Calls) {
		return
	}
	if answer := t.play(p.Calls); answer != nil {
		t.stale = 0
		t.learn(p, answer, choices)
	}
}
