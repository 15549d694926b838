package endpoint

import "testing"

func TestEachClientsListsOfTools(t *testing.T) {
	for fields, want := range map[string]string{
		`"disabled_tools": ["b"]`:                              "ac",
		`"enabled_tools": ["a", "b"], "disabled_tools": ["b"]`: "a",
		`"enabled_tools": []`:                                  "",
		`"includeTools": ["a(x)", "c"], "excludeTools": ["c"]`: "a",
		`"disabledTools": ["*"]`:                               "",
		`"available_tools": []`:                                "abc",
		`"available_tools": ["c"]`:                             "c",
		`"tools": ["*"]`:                                       "abc",
		`"tools": []`:                                          "",
		`"tools": "a, b"`:                                      "ab",
		`"tools": {"a": {"approval_mode": "prompt"}}`:          "abc",
	} {
		e := elsewhere(must(Find("s", write(t, "a.json", `{"servers": {"s": {"command": "x", `+fields+`}}}`))))
		if got := enabledTools(e); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

// enabledTools returns those of the tools a, b and c that e leaves on.
func enabledTools(e Endpoint) (enabled string) {
	for _, tool := range []string{"a", "b", "c"} {
		if !e.Tools.Disables(tool) {
			enabled += tool
		}
	}
	return enabled
}

func TestAToolIsDisabledAfterTheAdmission(t *testing.T) {
	path := write(t, "a.toml", "[mcp_servers.s]\ncommand = 'x'\ndisabled_tools = ['a']")
	admitted := elsewhere(must(Find("s", path)))
	write(t, path, "[mcp_servers.s]\ncommand = 'x'\ndisabled_tools = ['b']")
	same(t, "ac", enabledTools(admitted.WithCurrentTools()))
	write(t, path, "[mcp_servers.s]\ncommand = 'inspect'\nargs = ['guard', 's']\ndisabled_tools = ['b']")
	same(t, "c", enabledTools(admitted.WithCurrentTools()))
}
