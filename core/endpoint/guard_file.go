package endpoint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"touchstone/core/internal/configtext"
	"touchstone/core/internal/textfile"
)

// ConfigFile is a client's config in which guards are being installed or taken out. Nothing here writes the file.
type ConfigFile struct {
	Path string
	// Original is the file as it was read.
	Original []byte

	encoding encoding.Encoding
	text     string
	config   Config
}

// EntryChange is the text of an entry's fields before and after an edit, line by line and with secrets hidden.
type EntryChange struct {
	Removed, Added []string
}

// ErrNotInstalled means that an entry has no guard that [ConfigFile.Guard] put there.
var ErrNotInstalled = errors.New("no guard is installed")

// OpenConfig reads a config file for editing.
func OpenConfig(path string) (*ConfigFile, error) {
	path, err := filepath.Abs(expandHome(path))
	if err != nil {
		return nil, err
	}
	f := &ConfigFile{Path: path, encoding: encoding.Nop}
	if f.config, err = ReadConfig(path); err != nil { // this checks the limits
		return nil, err
	}
	if f.Original, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(f.Original, []byte(mark)) {
			f.encoding = marked
		}
	}
	text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(f.Original)))
	if f.text = string(text); err != nil || !bytes.Equal(f.Bytes(), f.Original) {
		return nil, fmt.Errorf("%s: %w", path, textfile.ErrEncoding)
	}
	return f, nil
}

// Bytes returns the file as it is after the edits so far, in its own encoding.
func (f *ConfigFile) Bytes() []byte {
	data, _ := f.encoding.NewEncoder().Bytes([]byte(f.text)) // valid UTF-8 always encodes
	return data
}

// locate returns the one place where an endpoint's entry stands.
func (f *ConfigFile) locate(e Endpoint) (entryText, error) {
	entries, err := locateEntries(f.Path, f.text)
	entries = slices.DeleteFunc(entries, func(t entryText) bool { return !t.describes(e) })
	switch {
	case err != nil:
		return entryText{}, err
	case len(entries) == 0:
		return entryText{}, errScattered
	case len(entries) > 1:
		return entryText{}, errors.New("the file has several entries of this name")
	}
	return entries[0], nil
}

// Guard makes e's entry start a guard of a reference, by the given program and with further flags. The edit is made
// only if the file then describes the same servers, and if taking the guard out would restore it exactly.
func (f *ConfigFile) Guard(e Endpoint, program, reference string, flags []string) (EntryChange, error) {
	if isInstalledPlugin(f.Path) || slices.Contains([]string{"manifest.json", "plugin.json", "gemini-extension.json"},
		filepath.Base(f.Path)) {
		return EntryChange{}, errors.New("it belongs to a plugin or an extension, whose files its client replaces")
	}
	t, err := f.locate(e)
	if err != nil {
		return EntryChange{}, err
	}
	spelling := e.Name
	if slices.ContainsFunc(f.config.Endpoints, func(o Endpoint) bool { return o.Name == e.Name && !t.describes(o) }) {
		spelling += "@" + e.location()
	}
	guard := slices.Concat([]string{program, "guard", reference}, flags,
		[]string{"--config", f.Path, serveFlag, spelling})
	var edits []configtext.Edit
	if e.Transport == Stdio {
		edits, err = t.guardLocal(guard)
	} else {
		edits, err = t.guardRemote(guard, e.environmentNames())
	}
	if err != nil {
		return EntryChange{}, err
	}
	next, err := f.edited(t.With(edits...), e, reference)
	if err != nil {
		return EntryChange{}, err
	}
	undone := next
	if _, err := undone.Unguard(e); err != nil || undone.text != f.text {
		return EntryChange{}, errors.New("its entry is written in a way that could not be restored exactly")
	}
	return f.become(next, t, e)
}

// Unguard takes the installed guard out of e's entry. It needs nothing but the file.
func (f *ConfigFile) Unguard(e Endpoint) (EntryChange, error) {
	t, err := f.locate(e)
	if err != nil {
		return EntryChange{}, err
	}
	if !isInstalledGuard(t.words()) {
		return EntryChange{}, ErrNotInstalled
	}
	edits, err := t.unguard()
	if err != nil {
		return EntryChange{}, err
	}
	next, err := f.edited(t.With(edits...), e, "")
	if err != nil {
		return EntryChange{}, err
	}
	return f.become(next, t, e)
}

// edited returns f with another text. It fails unless that has the same servers, with e behind the given guard.
func (f *ConfigFile) edited(text string, e Endpoint, guard string) (ConfigFile, error) {
	next := *f
	next.text = text
	config, err := newConfigReader().parse(f.Path, withPlainLineEnds(text))
	same := func(was, now Endpoint) bool {
		if was.Name == e.Name && was.Project == e.Project {
			was.Guard, was.GuardProgram = guard, now.GuardProgram
			was.Tools = now.Tools // the guard's flags may disable more
		}
		return reflect.DeepEqual(was, now)
	}
	if next.config = config; err != nil || !slices.EqualFunc(f.config.Endpoints, config.Endpoints, same) {
		return next, errors.New("its entry is written in a way that cannot be edited safely")
	}
	return next, nil
}

// become makes next the present state of f, and returns how e's entry has changed from before.
func (f *ConfigFile) become(next ConfigFile, before entryText, e Endpoint) (EntryChange, error) {
	after, err := next.locate(e)
	if err != nil {
		return EntryChange{}, err
	}
	*f = next
	return EntryChange{before.linesNotIn(after, e), after.linesNotIn(before, e)}, nil
}

// linesNotIn returns the lines of the members that other does not have, with e's secrets hidden.
func (t entryText) linesNotIn(other entryText, e Endpoint) (lines []string) {
	_, found := e.withoutSecrets()
	names := slices.SortedFunc(maps.Keys(found),
		func(a, b string) int { return cmp.Or(len(found[b])-len(found[a]), cmp.Compare(a, b)) })
	var pairs []string
	for _, name := range names {
		value := found[name]
		quoted := configtext.Quote(value)
		for _, form := range []string{value, quoted[1 : len(quoted)-1], strings.ReplaceAll(value, "'", "''")} {
			pairs = append(pairs, form, "${secret:"+name+"}")
		}
	}
	for _, m := range t.table.Members {
		if other.table.Index(m.Key) >= 0 && other.written(other.table.Get(m.Key)) == t.written(m.Value) {
			continue
		}
		text := t.Text[m.Start:m.Value.End]
		if m.Value.Index(recordVariable) >= 0 {
			text = t.Format.Member(m.Key, "{"+t.Format.Member(recordVariable, "the entry's own fields, as text")+"}")
		}
		indent := strings.TrimLeft(t.Separator(t.table, m.Start), ",\r\n")
		for line := range strings.Lines(strings.NewReplacer(pairs...).Replace(text)) {
			line = strings.TrimPrefix(strings.TrimRight(line, "\r\n"), indent)
			lines = append(lines, Redact(strings.ReplaceAll(line, "\t", "  ")))
		}
	}
	return lines
}
