package guard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
)

const (
	// MaxLearned is how many calls of one tool are kept: the latest distinct ones.
	MaxLearned = 128
	// MaxLearnedSize is the size of the largest arguments that are kept.
	MaxLearnedSize = 16 << 10
	// learnDelay is how long calls are gathered before they are stored.
	learnDelay = 2 * time.Second
)

// Learner keeps the arguments of real calls, so that they can become probes.
type Learner struct {
	memos     core.MemoStore
	reference string
	log       func(line string)

	storing sync.Mutex
	mu      sync.Mutex
	pending map[string][]json.RawMessage
}

// NewLearner returns a Learner for a reference. It logs any failure to store calls.
func NewLearner(memos core.MemoStore, reference string, log func(line string)) *Learner {
	return &Learner{memos: memos, reference: reference, log: log}
}

func learnedKey(reference string) string { return "learned/" + reference }

// record keeps the arguments of a call, and arranges for them to be stored shortly.
func (l *Learner) record(tool string, arguments json.RawMessage) {
	if len(arguments) == 0 || len(arguments) > MaxLearnedSize || arguments[0] != '{' {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[string][]json.RawMessage{}
		time.AfterFunc(learnDelay, l.Flush)
	}
	l.pending[tool] = appendNewest(l.pending[tool], bytes.Clone(arguments))
}

// appendNewest adds arguments to the end of a tool's, and drops their earlier copy
// or else the oldest.
func appendNewest(kept []json.RawMessage, arguments json.RawMessage) []json.RawMessage {
	kept = slices.DeleteFunc(kept, func(other json.RawMessage) bool { return bytes.Equal(other, arguments) })
	return append(slices.Delete(kept, 0, max(0, len(kept)+1-MaxLearned)), arguments)
}

// Flush stores the calls that are not yet stored.
func (l *Learner) Flush() {
	l.storing.Lock()
	defer l.storing.Unlock()
	l.mu.Lock()
	pending := l.pending
	l.pending = nil
	l.mu.Unlock()
	if pending == nil {
		return
	}
	err := l.memos.UpdateMemo(learnedKey(l.reference), func(old []byte) ([]byte, error) {
		kept, err := decodeLearned(old)
		if err != nil {
			return nil, err
		}
		for tool, calls := range pending {
			for _, arguments := range calls {
				// Marshal checks that hiding has left JSON, and spells it as it is stored.
				if hidden, err := json.Marshal(redact(arguments)); err == nil {
					kept[tool] = appendNewest(kept[tool], hidden)
				}
			}
		}
		return json.Marshal(kept)
	})
	if err != nil {
		l.log("keeping learned calls: " + err.Error())
	}
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:\\.|[^"\\])*"`) })

// redact hides what looks like a secret, inside a text or by the name of its field.
func redact(arguments []byte) json.RawMessage {
	arguments = jsonString().ReplaceAllFunc(arguments, func(quoted []byte) []byte {
		text := mcp.Text(quoted)
		if hidden := endpoint.Redact(text); hidden != text {
			return mcp.Quote(hidden)
		}
		return quoted
	})
	return []byte(endpoint.Redact(string(arguments)))
}

// decodeLearned decodes the stored arguments of an agent's real calls, by tool name.
func decodeLearned(memo []byte) (map[string][]json.RawMessage, error) {
	kept := map[string][]json.RawMessage{}
	if len(memo) == 0 {
		return kept, nil
	}
	return kept, json.Unmarshal(memo, &kept)
}

// Learned returns the calls that guards have kept for a reference, by tool and
// then oldest first.
func Learned(memos core.MemoStore, reference string) ([]core.Call, error) {
	memo, err := memos.Memo(learnedKey(reference))
	if err != nil {
		return nil, err
	}
	kept, err := decodeLearned(memo)
	if err != nil {
		return nil, fmt.Errorf("reading the learned calls of %s: %w", reference, err)
	}
	var calls []core.Call
	for _, tool := range slices.Sorted(maps.Keys(kept)) {
		for _, arguments := range kept[tool] {
			calls = append(calls, core.Call{Tool: tool, Arguments: arguments})
		}
	}
	return calls, nil
}

// ForgetLearned deletes the calls that guards have kept for a reference.
func ForgetLearned(memos core.MemoStore, reference string) error {
	return memos.UpdateMemo(learnedKey(reference), func([]byte) ([]byte, error) { return nil, nil })
}
