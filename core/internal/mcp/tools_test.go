package mcp

import "testing"

func TestAReadOnlyMarkThatItsCardContradictsIsNotBelieved(t *testing.T) {
	for name, want := range map[string]string{"write_note": "write", "read_note": ""} {
		tool := ParseTool(With([]byte(`{"annotations":{"readOnlyHint":true}}`), "name", Quote(name)))
		if tool.WritingWord != want || tool.ReadOnly != (want == "") {
			t.Errorf("%s: read-only is %v, for the word %q", name, tool.ReadOnly, tool.WritingWord)
		}
	}
}

func TestAStoredMarkThatItsCardContradictsIsNotBelieved(t *testing.T) {
	for name, want := range map[string]bool{"get_note": true, "delete_note": false} {
		if got := (Tool{Name: name, ReadOnly: true}).OnlyReads(); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
