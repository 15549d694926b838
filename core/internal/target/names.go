package target

import (
	"bytes"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// InstallPlaceholder stands for a folder that holds the server's own code.
const InstallPlaceholder = "{install}"

// names replaces what belongs to this machine or this run by names that are
// the same everywhere.
type names struct {
	secrets endpoint.Secrets
	// workspace is its path as it stands in a JSON string.
	workspace []byte
	folders   []folder // longest first
}

type folder struct {
	path, name []byte
	// unique marks a path that no text holds by chance.
	unique bool
}

func (n *names) setWorkspace(path string) {
	n.workspace = []byte(inJSON(path))
	n.add(path, workspace.Placeholder, true)
	n.add(filepath.Dir(path), workspace.Placeholder+"/..", true)
}

// setFolders registers the placeholders that replace the install folders and the home folders in replies.
func (n *names) setFolders(installs, homes []string) {
	for _, dir := range installs {
		n.add(dir, InstallPlaceholder, false)
	}
	for _, dir := range homes {
		n.add(dir, "{home}", false)
	}
}

// add registers name as the placeholder for path, in its plain, JSON-escaped and URL-escaped spellings. A root folder
// is ignored.
func (n *names) add(path, name string, unique bool) {
	if filepath.Dir(path) == path {
		return
	}
	slashed := filepath.ToSlash(path)
	forms := []string{
		path, inJSON(path), inJSON(inJSON(path)), slashed, strings.ReplaceAll(slashed, "/", `\/`),
		(&url.URL{Path: slashed}).EscapedPath(),
	}
	if unique {
		forms = append(forms, url.PathEscape(slashed))
	}
	slices.Sort(forms)
	for _, form := range slices.Compact(forms) {
		n.folders = append(n.folders, folder{[]byte(form), []byte(name), unique})
	}
	slices.SortStableFunc(n.folders, func(a, b folder) int { return len(b.path) - len(a.path) })
}

func inJSON(text string) string {
	quoted := mcp.Quote(text)
	return string(quoted[1 : len(quoted)-1])
}

// expand replaces {workspace} in a call's arguments with the workspace's path.
func (n *names) expand(arguments []byte) []byte {
	if n.workspace == nil {
		return arguments
	}
	return bytes.ReplaceAll(arguments, []byte(workspace.Placeholder), n.workspace)
}

// hide returns b with secrets and folders replaced. It never changes b.
func (n *names) hide(b []byte) []byte {
	b = n.secrets.Hide(b)
	for _, f := range n.folders {
		b = f.replace(b)
	}
	return b
}

// hideTraces replaces the secrets that stand in an effect in an encoding, or in a host's name.
func (n *names) hideTraces(e transcript.Effect) transcript.Effect {
	for _, address := range []*string{&e.Request, &e.Lookup, &e.Connection, &e.Use} {
		*address = n.secrets.HideInAddress(*address)
	}
	return e.Map(n.secrets.HideEncoded)
}

func (n *names) hideString(text string) string { return string(n.hide([]byte(text))) }

// replace puts the folder's placeholder in place of its path in b. Unless the path is unique, it must stand as a whole
// path.
func (f folder) replace(b []byte) []byte {
	var out []byte
	copied := 0
	for from := 0; ; {
		i := bytes.Index(b[from:], f.path)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(f.path)
		if f.unique || wholePath(b[:start], b[from:]) {
			out, copied = append(append(out, b[copied:start]...), f.name...), from
		}
	}
	if copied == 0 {
		return b
	}
	return append(out, b[copied:]...)
}

// wholePath reports whether what stands between before and after starts a
// path and ends at a folder: /root is in "/root/x", not in "/rootkit", "a/root" or "</root>".
func wholePath(before, after []byte) bool {
	after = bytes.TrimPrefix(after, []byte("."))
	return startsPath(before) && (len(after) == 0 || !inName(after[0]))
}

// startsPath reports whether a path could begin right after the text before, as after a space, a quote or "://".
func startsPath(before []byte) bool {
	n := len(before)
	return n == 0 || strings.IndexByte(" \t\r\n\"'`([=:,;|", before[n-1]) >= 0 ||
		n > 1 && before[n-2] == '\\' || // an escaped line end
		bytes.HasSuffix(
			before,
			[]byte("://"),
		) || bytes.HasSuffix(before, []byte("‘")) || bytes.HasSuffix(before, []byte("“"))
}

func inName(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_'
}

// hiddenError is an error whose text holds no secret.
type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }
func (e hiddenError) Unwrap() error { return e.cause }

// hideError hides the secrets in an error's message. Folder paths stay, since they help in finding the fault.
func (n *names) hideError(err error) error {
	return hiddenError{n.secrets.HideString(err.Error()), err}
}
