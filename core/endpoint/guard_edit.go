package endpoint

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"touchstone/core/internal/configtext"
)

// An installed guard holds all that is needed to take it out again.
//
// A local server's command stays in its entry, after the guard's and "--". A remote server's fields cannot stay, since
// clients refuse them beside a command, so their text moves into the guard's variable recordVariable.
const (
	serveFlag      = "--serve"
	recordVariable = "INSPECT_UNGUARDED"
	// keptMark stands in that text for a member that stayed in the entry.
	keptMark = "<kept>"
)

var (
	environmentKeys = []string{"env", "envs", "environment"}
	// guardKeys are those that a guard of a remote server may write, and remoteKeys those that it takes out.
	guardKeys  = append([]string{"type", "command", "cmd", "args", "env_vars"}, environmentKeys...)
	remoteKeys = slices.Concat(guardKeys, launchKeys(), []string{
		"transport", "headers", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var", "apiKey",
		"requestOptions", "oauth", "auth", "oauth_resource", "scopes",
	})

	errScattered = errors.New("its entry uses aliases, dotted keys or values over several lines, which are not edited")
)

// entryText is where an entry stands in a config file.
type entryText struct {
	configtext.Document
	name, project string
	// table holds the entry's command or URL.
	table *configtext.Node
}

// entryTexts returns every table of a file that has a command or a URL.
func entryTexts(d configtext.Document, fileName string) (entries []entryText) {
	var walk func(n *configtext.Node, name string, path []string)
	walk = func(n *configtext.Node, name string, path []string) {
		if launch := n.Get(launchKeys()...); launch.Text != "" || launch.Kind == configtext.List ||
			launch.Get("path").Text != "" {
			e := entryText{Document: d, name: name, table: n}
			if len(path) > 1 && path[0] == "projects" {
				e.project = path[1]
			}
			if launch.Kind == configtext.Table {
				e.table = launch
			}
			entries = append(entries, e)
		}
		for _, m := range n.Members {
			walk(m.Value, m.Key, append(path, m.Key))
		}
		for _, item := range n.Items {
			walk(item, item.Get("name").Text, append(path, ""))
		}
	}
	walk(d.Root, fileName, nil)
	return entries
}

func (t entryText) written(n *configtext.Node) string { return t.Text[n.Start:n.End] }

func (t entryText) programIndex() int { return t.table.Index("command", "cmd", "path") }

// command returns the entry's program, and the list of its arguments. Some clients make the program its first item.
func (t entryText) command() (program, list *configtext.Node) {
	if program = t.table.Get("command", "cmd", "path"); len(program.Items) > 0 {
		return program.Items[0], program
	}
	return program, t.table.Get("args")
}

// words returns the entry's command line.
func (t entryText) words() []string {
	program, list := t.command()
	if slices.Contains(list.Items, program) {
		return list.Texts()
	}
	return append([]string{program.Text}, list.Texts()...)
}

// record returns the text that a guard of a remote server has taken out of the entry, or "".
func (t entryText) record() string { return t.table.Get(environmentKeys...).Get(recordVariable).Text }

// guardLocal returns the edits that put a guard's command line before the server's. It ends in serveFlag and its value.
func (t entryText) guardLocal(guard []string) ([]configtext.Edit, error) {
	program, list := t.command()
	if t.programIndex() < 0 || program.Scattered || list.Scattered {
		return nil, errScattered
	}
	prepend := func(items []string) configtext.Edit {
		if len(list.Items) == 0 {
			return configtext.Edit{Start: list.Start + 1, End: list.Start + 1, Text: strings.Join(items, ", ")}
		}
		at := list.Items[0].Start
		separator := t.Separator(list, at)
		return configtext.Edit{Start: at, End: at, Text: strings.Join(items, separator) + separator}
	}
	if slices.Contains(list.Items, program) {
		return []configtext.Edit{prepend(append(configtext.QuoteEach(guard...), `"--"`))}, nil
	}
	replace := configtext.Edit{Start: program.Start, End: program.End, Text: configtext.Quote(guard[0])}
	rest := []string{`"--"`, t.written(program)}
	if list.Kind == configtext.List {
		return []configtext.Edit{replace, prepend(append(configtext.QuoteEach(guard[1:]...), rest...))}, nil
	}
	if t.table.Index("args") >= 0 || t.Format == configtext.TOML && t.table.Scattered {
		return nil, errScattered
	}
	// The flag is joined to its value to tell an entry that had no list from one whose list was empty.
	last := len(guard) - 1
	items := configtext.QuoteEach(append(slices.Clone(guard[1:last-1]), serveFlag+"="+guard[last])...)
	replace.Text += t.Separator(t.table, t.table.Members[t.programIndex()].Start) +
		t.Format.Member("args", configtext.ListOf(append(items, rest...)))
	return []configtext.Edit{replace}, nil
}

// unguardLocal undoes guardLocal.
func (t entryText) unguardLocal() ([]configtext.Edit, error) {
	program, list := t.command()
	words := list.Texts()
	own := slices.Index(words, "--") + 1
	if own == 0 || own == len(words) {
		return nil, errors.New("the server's own command is missing after the guard's")
	}
	if program.Scattered || list.Items[own].Scattered {
		return nil, errScattered
	}
	remove := configtext.Edit{Start: list.Items[0].Start, End: list.Items[own].Start}
	if list.Items[0] == program {
		return []configtext.Edit{remove}, nil
	}
	added := slices.ContainsFunc(words[:own], func(word string) bool { return strings.HasPrefix(word, serveFlag+"=") })
	switch i := t.table.Index("args"); {
	case own+1 < len(words):
		remove.End = list.Items[own+1].Start
	case added && i > 0:
		remove = configtext.Edit{Start: t.table.Members[i-1].Value.End, End: list.End}
	case list.Bracketed && !strings.Contains(t.Text[list.Items[own].End:list.End], ","):
		remove.End = list.Items[own].End
	default:
		remove = configtext.Edit{Start: t.table.Members[i].Start, End: list.End, Text: t.Format.Member("args", "[]")}
	}
	return []configtext.Edit{{Start: program.Start, End: program.End, Text: t.written(list.Items[own])}, remove}, nil
}

// split goes through the members from the first to the last that has one of the keys. It returns an empty edit of
// their text, that text with keptMark for each other member, and those others, each with what separates it from the
// member before.
func (t entryText) split(keys []string, last int) (span configtext.Edit, marked string, kept []string, err error) {
	first := t.table.Index(keys...)
	span.Start = t.table.Members[first].Start
	span.End = span.Start
	for _, m := range t.table.Members[first : last+1] {
		if m.Value.Scattered || m.Value.End < span.End {
			return span, "", nil, errScattered
		}
		text := t.Text[span.End:m.Value.End]
		if !slices.Contains(keys, m.Key) {
			kept, text = append(kept, text), keptMark
		}
		marked, span.End = marked+text, m.Value.End
	}
	return span, marked, kept, nil
}

// lastIndex returns the index of the last member that has one of the keys, or -1.
func (t entryText) lastIndex(keys []string) int {
	for i, m := range slices.Backward(t.table.Members) {
		if slices.Contains(keys, m.Key) {
			return i
		}
	}
	return -1
}

// guardRemote returns the edit that turns a remote server's entry into one that starts a guard, in the same client's
// fields. variables are those that the server's entry reads.
func (t entryText) guardRemote(guard, variables []string) ([]configtext.Edit, error) {
	span, record, kept, err := t.split(remoteKeys, t.lastIndex(remoteKeys))
	if err != nil || t.Format == configtext.TOML && t.table.Scattered {
		return nil, errScattered
	}
	f, words := t.Format, configtext.QuoteEach(guard...)
	kind, programKey, environmentKey := "stdio", "command", "env"
	if t.table.Index("uri") >= 0 { // Goose
		programKey, environmentKey = "cmd", "envs"
	}
	members := []string{f.Member(programKey, words[0]), f.Member("args", configtext.ListOf(words[1:]))}
	if t.table.Get("type").Text == "remote" { // OpenCode
		kind, environmentKey, members = "local", "environment", []string{f.Member("command", configtext.ListOf(words))}
	}
	if t.table.Index("type") >= 0 {
		members = slices.Insert(members, 0, f.Member("type", configtext.Quote(kind)))
	}
	// Codex passes on only the variables that an entry lists.
	if f == configtext.TOML && len(variables) > 0 {
		members = append(members, f.Member("env_vars", configtext.ListOf(configtext.QuoteEach(variables...))))
	}
	members = append(members, f.Member(environmentKey, "{"+f.Member(recordVariable, configtext.Quote(record))+"}"))
	span.Text = strings.Join(members, t.Separator(t.table, span.Start)) + strings.Join(kept, "")
	return []configtext.Edit{span}, nil
}

// unguardRemote undoes guardRemote. Members that were added, changed or removed since are taken as they are now.
func (t entryText) unguardRemote() ([]configtext.Edit, error) {
	pieces := strings.Split(t.record(), keptMark)
	last := t.lastIndex(guardKeys)
	_, _, among, err := t.split(guardKeys, last)
	last = min(last+max(0, len(pieces)-1-len(among)), len(t.table.Members)-1)
	span, _, kept, lateErr := t.split(guardKeys, last)
	span.Text = pieces[0]
	for _, piece := range pieces[1:] {
		if len(kept) > 0 {
			span.Text, kept = span.Text+kept[0], kept[1:]
		}
		span.Text += piece
	}
	span.Text += strings.Join(kept, "")
	return []configtext.Edit{span}, cmp.Or(err, lateErr)
}

func (t entryText) unguard() ([]configtext.Edit, error) {
	if t.record() != "" {
		return t.unguardRemote()
	}
	return t.unguardLocal()
}
