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

func TestOnlyAPlainlyOtherNameRefuses(t *testing.T) {
	for _, c := range []struct {
		claimed, named string
		other          bool
	}{
		{"openai/gpt-4o", "gpt-4o-mini-2024-07-18", true},
		{"gpt-5.4-mini", "gpt-5.4-nano", true},
		{"claude-opus-4-1", "us.anthropic.claude-3-5-haiku-20241022-v1:0", true},
		{"claude-sonnet-4", "deepseek-chat", true},
		{"gemini-2.5-pro", "gemini-2.5-flash", true},
		{"llama3.1:70b", "meta-llama/Meta-Llama-3.1-8B-Instruct", true},
		{"deepseek-r1", "DeepSeek-R1-Distill-Qwen-32B", true},
		{"openrouter/auto", "openai/gpt-4o-mini", false},
		{"gpt-5-router", "gpt-5-nano", false},
		{"prod-chat-2", "gpt-4o-mini", false},
		{"gpt", "gpt-4o-mini", false},
		{"gpt-4", "gpt-4o", false},
		{"gpt-4o", "eastus-deployment-7", false},
		{"deepseek-chat", "deepseek-v4-flash", false},
		{"deepseek-r1:8b", "DeepSeek-R1-Distill-Llama-8B", false},
		{"claude-3.5", "claude-3-5-haiku", false},
		{"llama-3.3-70b", "llama-3.3-70b-versatile", false},
		{"llama-4-maverick-400b", "Llama-4-Maverick-17B-128E-Instruct", false},
		{"qwen3-235b", "Qwen3-235B-A22B-FP8", false},
	} {
		if got := isPlainlyOther(c.claimed, c.named); got != c.other {
			t.Errorf("isPlainlyOther(%q, %q) = %v", c.claimed, c.named, got)
		}
	}
}
