package policy

import "testing"

func TestWritingWord(t *testing.T) {
	for _, tc := range []struct{ name, description, want string }{
		{"write_note", "Writes a note to disk.", "write"},
		{"deleteSearch", "Returns what is left.", "delete"},
		{"code_replace_symbol", "", "replace"},
		{"code_insert_at_symbol", "", "insert"},
		{"code_run_affected_tests", "", "run"},
		{"ISSUE-CREATE", "", "create"},
		{"add_comment", "", "add"},
		{"tidy", "Use this tool to permanently remove old entries.", "remove"},
		{"get_ready", "Modifies the project.", "modifies"},
		{"add", "Adds two numbers. No file is read.", ""},
		{"regex_replace", "Replaces matches in a text.", ""},
		{"get_update_status", "Tells whether a delete has ended.", ""},
		{"last_update", "Returns its date.", ""},
		{"commit_history", "Lists the commits of a branch.", ""},
		{"recent_updates", "", ""},
		{"run_sql", "Runs a read-only query on the database.", ""},
		{"address", "", ""},
		{"", "", ""},
	} {
		if got := WritingWord(tc.name, tc.description); got != tc.want {
			t.Errorf("%s (%s): got %q, want %q", tc.name, tc.description, got, tc.want)
		}
	}
}
