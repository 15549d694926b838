package iris

import "testing"

func TestNamesOfOneModel(t *testing.T) {
	for _, c := range []struct {
		claimed, named string
		same           bool
	}{
		{"gpt-4o", "gpt-4o-2024-08-06", true},
		{"openai/gpt-4o", "GPT-4o", true},
		{"gpt-4-0613", "gpt-4", true},
		{"anthropic/claude-3.5-sonnet", "us.anthropic.claude-3-5-sonnet-20241022-v2:0", true},
		{"claude-sonnet-4-0", "claude-4-sonnet@20250514", true},
		{"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", true},
		{"gemini-flash-latest", "models/gemini-2.5-flash-preview-09-2025", true},
		{"gemini-2.0-flash", "gemini-2.0-flash-001", true},
		{"llama3.1:8b", "meta-llama/Meta-Llama-3.1-8B-Instruct", true},
		{"deepseek/deepseek-r1:free", "deepseek-ai/DeepSeek-R1-0528", true},
		{"mistral-large-latest", "mistral-large-2411", true},
		{"tiny", "/models/tiny.gguf", true},
		{"gpt-4o", "gpt-4o-mini-2024-07-18", false},
		{"gpt-4o", "gpt-4", false},
		{"gpt-5", "gpt-5.5", false},
		{"gpt-4o-2024-08-06", "gpt-4o-2024-05-13", false},
		{"claude-opus-4-1", "claude-opus-4-20250514", false},
		{"gemini-flash-latest", "gemini-2.5-flash-lite", false},
		{"llama-3.1-70b", "llama-3.1-8b", false},
		{"qwen3-235b-a22b", "qwen3-30b-a3b", false},
		{"sim-flagship", "sim-flagship.q4", false},
		{"", "latest", false},
	} {
		if got := sameModel(c.claimed, c.named); got != c.same {
			t.Errorf("sameModel(%q, %q) = %v", c.claimed, c.named, got)
		}
	}
}
