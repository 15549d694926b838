package app

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/lockfile"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// DefaultLockFile is the usual name of a lock file.
const DefaultLockFile = "touchstone.lock"

// LockRequest asks for a lock file.
type LockRequest struct {
	// Config is the client config to read. By default it is those of the working folder, or if it has none, all that
	// are discovered.
	Config string
	// File is where to write.
	File string
	// Skip names the servers of which only the launch is listed, such as those that the sandbox cannot run.
	Skip []string
	// Readable lets the servers read further paths.
	Readable []string
	// Progress, if it is not nil, is called after each step, by one server at a time.
	Progress func(core.Snapshot)
}

// Locked is what a lock file was written for.
type Locked struct {
	Servers []LockedServer
	// Changed is false if the file already held the same bytes.
	Changed bool
}

// LockedServer sums up one server of a lock file.
type LockedServer struct {
	Name string `json:"name"`
	// Release is the package and the version that its launch resolved to, if it names one.
	Release   string   `json:"release"`
	Tools     int      `json:"tools"`
	Prompts   int      `json:"prompts"`
	Resources int      `json:"resources"`
	Hosts     []string `json:"hosts"`
	Programs  []string `json:"programs"`
	// Note says what a scan will not be able to compare.
	Note string `json:"note"`
}

// Lock starts each configured server in the sandbox, and writes what it finds to a lock file. A remote server is only
// asked for its lists. It reads no store. If any server fails, the file is left as it was.
func Lock(ctx context.Context, req LockRequest) (Locked, error) {
	entries, err := req.entries()
	if err != nil {
		return Locked{}, err
	}
	before, err := req.oldText()
	if err != nil {
		return Locked{}, err
	}
	found, failures := make([]lockfile.Server, len(entries)), make([]error, len(entries))
	look := survey{readable: req.Readable, progress: inTurn(req.Progress)}
	onAllCores(len(entries), func(i int) {
		e, _ := entries[i].InScratchWorkspace()
		found[i] = lockfile.Server{Launch: launchOf(entries[i].Endpoint, e), Disabled: e.Disabled}
		found[i].Skipped = !e.Disabled && slices.Contains(req.Skip, entries[i].key)
		if !e.Disabled && !found[i].Skipped {
			s, err := look.server(ctx, e, found[i].Launch)
			found[i], failures[i] = s.Server, err
		}
	})
	if err := cmp.Or(ctx.Err(), lockFailure(entries, failures)); err != nil {
		return Locked{}, err
	}
	var locked Locked
	servers := map[string]lockfile.Server{}
	for i, entry := range entries {
		servers[entry.key], locked.Servers = found[i], append(locked.Servers, summaryOf(entry.key, found[i]))
	}
	text, err := lockfile.Encode(servers)
	if err != nil {
		return Locked{}, err
	}
	if locked.Changed = !bytes.Equal(before, text); locked.Changed {
		if err := replaceFile(req.File, text, 0o644); err != nil {
			return Locked{}, fmt.Errorf("write %s: %w", req.File, withoutPath(err))
		}
	}
	return locked, nil
}

// entries returns the servers to lock.
func (req LockRequest) entries() ([]lockEntry, error) {
	entries, problems, err := lockEntries(req.Config)
	switch {
	case err != nil:
		return nil, err
	case len(problems) > 0:
		return nil, problems[0]
	case len(entries) == 0:
		return nil, errNoServers(nil)
	}
	for _, name := range req.Skip {
		if !slices.ContainsFunc(entries, func(e lockEntry) bool { return e.key == name }) {
			return nil, core.WithRemedy(fmt.Errorf("no configured server is called %q", name),
				fmt.Sprintf("`%s` lists them", remedy.Endpoints))
		}
	}
	return entries, nil
}

// oldText returns what the lock file holds now, or an error if it cannot or must not be replaced.
func (req LockRequest) oldText() ([]byte, error) {
	elsewhere := "name another file with " + remedy.Output.With("FILE")
	if !paths.IsDir(filepath.Dir(req.File)) || paths.Exists(req.File) && !paths.IsFile(req.File) {
		return nil, core.WithRemedy(fmt.Errorf("%s cannot be written: it is no file in a folder that exists", req.File),
			elsewhere)
	}
	text, _ := os.ReadFile(req.File) // one that is missing is empty
	if len(text) > 0 && !lockfile.LooksLikeOne(text) {
		return nil, core.WithRemedy(fmt.Errorf("%s is not a lock file, and would be lost", req.File), elsewhere)
	}
	return text, nil
}

// lockFailure returns one error for the servers that could not be locked, with a line for each.
func lockFailure(entries []lockEntry, failures []error) error {
	var names, lines []string
	for i, err := range failures {
		if err != nil {
			names, lines = append(names, entries[i].key), append(lines, entries[i].key+": "+causeAndRemedy(err))
			if _, said, found := strings.Cut(err.Error(), "\n"); found {
				lines = append(lines, said)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return core.WithRemedy(
		fmt.Errorf("nothing was written, because %s could not be locked: %s\n%s", prose.Counted(len(names), "server"),
			strings.Join(names, ", "), strings.Join(lines, "\n")),
		"mend what is said below, or list only the launch with "+remedy.Skip.WithEach(names))
}

func summaryOf(name string, s lockfile.Server) LockedServer {
	summary := LockedServer{
		Name: name, Tools: len(s.Tools), Prompts: len(s.Prompts), Resources: len(s.Resources) + len(s.Templates),
		Hosts: []string{}, Programs: append([]string{}, s.Programs...),
	}
	for host := range s.Hosts {
		summary.Hosts = append(summary.Hosts, host)
	}
	slices.Sort(summary.Hosts)
	switch {
	case s.Disabled:
		summary.Note = "disabled"
	case s.Skipped:
		summary.Note = "skipped: only its launch is listed"
	case s.Launch.URL != "":
		summary.Note = "remote: a scan compares no replies"
	case s.Package == "":
		summary.Note = "local code: a scan compares no replies"
	default:
		summary.Release = s.Package + "@" + s.Version
	}
	return summary
}

// lockEntry is a config entry, and the key that it has in a lock file.
type lockEntry struct {
	endpoint.Endpoint
	key string
}

// lockEntries returns the entries that a lock file covers, sorted by key. Entries of one name that launch the same
// server count once.
func lockEntries(configFile string) (entries []lockEntry, problems []error, err error) {
	config, err := endpoint.Load(configFile)
	if err != nil {
		return nil, nil, err
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	if own := config.Within(here); configFile == "" && len(own.Endpoints) > 0 {
		config = own
	}
	for _, e := range config.Endpoints {
		entry := lockEntry{e, e.Name}
		if slices.ContainsFunc(entries, func(other lockEntry) bool {
			return other.Name == e.Name && other.Disabled == e.Disabled && other.SameLaunch(e)
		}) {
			continue
		}
		for n := 2; slices.ContainsFunc(entries, func(other lockEntry) bool { return other.key == entry.key }); n++ {
			entry.key = fmt.Sprintf("%s (%d)", e.Name, n)
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b lockEntry) int { return strings.Compare(a.key, b.key) })
	return entries, config.Problems, nil
}

// Conceal hides a file from sandboxed servers, as [New] hides its store.
func Conceal(path string) { paths.Conceal(path) }
