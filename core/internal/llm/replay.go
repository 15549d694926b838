package llm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"touchstone/core"
)

// modelsInRemedy is how many of a recording's models a remedy lists.
const modelsInRemedy = 8

// replay is a Client that serves each recorded answer once, in file order.
type replay struct {
	mu   sync.Mutex
	left map[string][]Record
}

// Replayed returns the records that replay:path#model serves: those of model,
// or all of them when model is empty, as a gateway that mixes models would.
func Replayed(path, model string) ([]Record, error) {
	records, err := ReadFile(path)
	if err != nil || model == "" {
		return records, err
	}
	var own []Record
	var others []string
	for _, r := range records {
		if r.Model == model {
			own = append(own, r)
		} else if len(others) < modelsInRemedy && !slices.Contains(others, r.Model) {
			others = append(others, r.Model)
		}
	}
	if len(own) == 0 {
		return nil, core.WithRemedy(fmt.Errorf("%s holds no answers of the model %q", path, model),
			"name one that it holds, such as "+strings.Join(others, ", "))
	}
	return own, nil
}

// openReplay returns a client that answers from a recording. It skips as many answers to each probe as served gives.
func openReplay(path, model string, served map[string]int) (Client, error) {
	records, err := Replayed(path, model)
	if err != nil {
		return nil, err
	}
	left := map[string][]Record{}
	for _, r := range records {
		left[r.Probe] = append(left[r.Probe], r)
	}
	for probe, all := range left {
		left[probe] = all[min(served[probe], len(all)):]
	}
	return &replay{left: left}, nil
}

// Ask returns the next recorded answer to the probe. The reply names a model only if the recorded
// reply did, so that the recording's label cannot inform an audit.
func (p *replay) Ask(ctx context.Context, r Request) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	left := p.left[r.Probe]
	if len(left) == 0 {
		return Reply{}, &Failure{Cause: CauseExhausted, Detail: fmt.Sprintf("no answer to %s is left", r.Probe)}
	}
	record := left[0]
	if strings.TrimSpace(record.Prompt) != strings.TrimSpace(r.Prompt) {
		return Reply{}, &Failure{
			Cause: CauseOtherPrompt, Detail: fmt.Sprintf("line %d, probe %s", record.Line, r.Probe),
		}
	}
	p.left[r.Probe] = left[1:]
	if record.Text == "" {
		return Reply{}, &Failure{Cause: CauseEmpty, Detail: fmt.Sprintf("line %d holds no text", record.Line)}
	}
	return record.Report.reply(record.Text), nil
}

func (*replay) Close() {}
