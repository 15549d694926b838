package llm

import (
	"strings"
	"testing"
)

func TestEveryAPIReportsItsCounts(t *testing.T) {
	for name, c := range map[string]struct {
		api  vendorAPI
		body string
		want Counts
	}{
		"chat": {chat{}, `{"choices":[],"usage":{"prompt_tokens":30,"completion_tokens":9,
			"prompt_tokens_details":{"cached_tokens":20},"completion_tokens_details":{"reasoning_tokens":7}}}`,
			Counts{30, 9, 7, 20}},
		"reasoning in the total": {chat{}, `{"choices":[],"usage":{"prompt_tokens":30,"completion_tokens":2,
			"total_tokens":39,"prompt_tokens_details":[],"completion_tokens_details":null}}`, Counts{30, 9, 7, 0}},
		"responses": {responses{}, `{"output":[],"usage":{"input_tokens":30,"output_tokens":9,
			"input_tokens_details":{"cached_tokens":20},"output_tokens_details":{"reasoning_tokens":7}}}`,
			Counts{30, 9, 7, 20}},
		"anthropic": {anthropic{}, `{"content":[],"usage":{"input_tokens":10,"output_tokens":9,
			"cache_read_input_tokens":20}}`, Counts{30, 9, 0, 20}},
		"gemini": {gemini{}, `{"usageMetadata":{"promptTokenCount":30,"candidatesTokenCount":2,
			"thoughtsTokenCount":7,"cachedContentTokenCount":20}}`, Counts{30, 9, 7, 20}},
	} {
		if d, err := c.api.decode([]byte(c.body)); err != nil || d.Report().Counts != c.want {
			t.Errorf("%s: got %+v, %v", name, d.Report().Counts, err)
		}
	}
}

func TestARecordingKeepsWhatWasReported(t *testing.T) {
	for fields, want := range map[string]Report{
		`"input_tokens":30,"output_tokens":9,"reasoning_tokens":7,"served_model":"m-1","provider":"h","id":12`: {
			Counts{30, 9, 7, 0}, "m-1", "h", "12",
		},
		`"usage":{"prompt_tokens":30,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":20}}`: {
			Counts: Counts{30, 9, 0, 20},
		},
		`"usage":"none","id":{},"input_tokens":null`: {},
	} {
		records, err := read(strings.NewReader(`{"model":"m","probe":"p","prompt":"q","text":"7",` + fields + `}`))
		if err != nil || records[0].Report.reply("7").Report() != want {
			t.Errorf("%s: got %+v, %v", fields, records, err)
		}
	}
}
