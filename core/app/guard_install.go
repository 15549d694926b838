package app

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

// InstallRequest asks to put guards into clients' configs, or to take them out.
type InstallRequest struct {
	// Config is the client config to edit; by default all are discovered. Only limits the edit to the named entries.
	Config string
	Only   []string
	// Program is the path that clients start a guard by, and Flags are each guard's. Guard holds what those mean, so
	// that they can be checked. None of the three matters when guards are taken out.
	Program string
	Flags   []string
	Guard   GuardRequest
}

// ConfigEdits is a change to clients' configs that is planned, and not yet written.
type ConfigEdits struct {
	Files    []*ConfigEdit
	Problems []error
}

// ConfigEdit is the planned change to one file.
type ConfigEdit struct {
	Path    string
	Entries []EntryEdit

	file *endpoint.ConfigFile
}

// EntryEdit says what becomes of one entry.
type EntryEdit struct {
	Name string
	endpoint.EntryChange
	// Reason says why it is left as it is, or what the user should know of its change.
	Reason string
	// Settled marks one that already is as asked, and Failed one that should have been edited and could not be.
	Settled, Failed bool
}

// Changed reports whether the entry is edited.
func (e EntryEdit) Changed() bool { return len(e.Added) > 0 }

// Changed reports whether there is anything to write.
func (e *ConfigEdit) Changed() bool { return slices.ContainsFunc(e.Entries, EntryEdit.Changed) }

// PlanInstall plans to put a guard before each configured server that has a reference. It starts and writes nothing.
func (a *App) PlanInstall(req InstallRequest) (ConfigEdits, error) {
	references, err := a.loadReferences()
	if err != nil {
		return ConfigEdits{}, err
	}
	return planConfigEdits(req, func(f *endpoint.ConfigFile, e endpoint.Endpoint) EntryEdit {
		ref := referenceOf(e, references)
		changed := ref != nil && !e.InWorkspaceOf(ref.Endpoint).SameLaunch(ref.Endpoint)
		switch {
		case e.Guard != "":
			return EntryEdit{Reason: "already guarded", Settled: true}
		case e.Disabled:
			return EntryEdit{Reason: "disabled"}
		case changed && !ref.foreign && ref.Endpoint.Source != "" && !ref.recordedFrom(e):
			return EntryEdit{Reason: fmt.Sprintf("the reference %s is of another server, in %s", ref.name,
				ref.Endpoint.Source)}
		case ref == nil:
			return EntryEdit{Reason: neverAdmitted + "; run `" + admitAllCommand(req.Config) + "`"}
		}
		var edit EntryEdit
		confined, err := confinementOf(req.Guard, *ref, []endpoint.Endpoint{e})
		if err == nil {
			edit.EntryChange, err = f.Guard(e, req.Program, ref.name, req.Flags)
		}
		switch {
		case err != nil:
			edit.Reason, edit.Failed = causeAndRemedy(err), true
		case changed:
			edit.Reason = "this is not the command that was admitted, and is served only if it behaves the same"
		case len(confined.notes) > 0:
			edit.Reason = confined.notes[0]
		}
		return edit
	})
}

// PlanUninstall plans to take out the guards that an install put in. It needs no store, and writes nothing.
func PlanUninstall(req InstallRequest) (ConfigEdits, error) {
	return planConfigEdits(req, func(f *endpoint.ConfigFile, e endpoint.Endpoint) EntryEdit {
		if e.Guard == "" {
			return EntryEdit{Reason: "not guarded", Settled: true}
		}
		change, err := f.Unguard(e)
		switch {
		case errors.Is(err, endpoint.ErrNotInstalled):
			return EntryEdit{Reason: "its guard was put in by hand, and does not say what the entry was", Failed: true}
		case err != nil:
			return EntryEdit{Reason: causeAndRemedy(err), Failed: true}
		}
		return EntryEdit{EntryChange: change}
	})
}

// planConfigEdits applies edit, in memory, to each entry that the request covers.
func planConfigEdits(
	req InstallRequest, edit func(*endpoint.ConfigFile, endpoint.Endpoint) EntryEdit,
) (ConfigEdits, error) {
	config, err := endpoint.Load(req.Config)
	if err != nil {
		return ConfigEdits{}, err
	}
	if len(config.Endpoints) == 0 {
		return ConfigEdits{}, errNoServers(config.Problems)
	}
	plan, unknown := ConfigEdits{Problems: config.Problems}, slices.Clone(req.Only)
	files := map[string]*ConfigEdit{}
	for _, e := range config.Endpoints {
		spelling := config.Spelling(e)
		names := func(name string) bool { return name == e.Name || name == spelling }
		if len(req.Only) > 0 && !slices.ContainsFunc(req.Only, names) {
			continue
		}
		unknown = slices.DeleteFunc(unknown, names)
		if files[e.Source] == nil {
			files[e.Source] = &ConfigEdit{Path: e.Source}
			if files[e.Source].file, err = endpoint.OpenConfig(e.Source); err != nil {
				return plan, err
			}
			plan.Files = append(plan.Files, files[e.Source])
		}
		entry := edit(files[e.Source].file, e)
		entry.Name = spelling
		files[e.Source].Entries = append(files[e.Source].Entries, entry)
	}
	if len(unknown) > 0 {
		return plan, core.WithRemedy(fmt.Errorf("no configured server is named %q", endpoint.Redact(unknown[0])),
			fmt.Sprintf("`%s` lists them", remedy.Endpoints))
	}
	return plan, nil
}

// Write keeps a copy of the file beside it, and then replaces the file in one step. It returns the copy's path. A file
// that has changed since the plan was made is left alone.
func (e *ConfigEdit) Write() (backup string, err error) {
	info, err := os.Stat(e.Path)
	if err == nil {
		backup, err = keepBackup(e.Path, e.file.Original)
	}
	if err == nil {
		err = replaceFileIf(e.Path, e.file.Bytes(), 0o600, func(partial string) error {
			keepOwner(partial, info)
			now, err := os.ReadFile(e.Path)
			if err == nil && !bytes.Equal(now, e.file.Original) {
				err = errors.New("another program changed it meanwhile")
			}
			return cmp.Or(err, os.Chmod(partial, info.Mode().Perm()))
		})
	}
	if err != nil {
		return "", core.WithRemedy(fmt.Errorf("%s was not changed: %w", e.Path, withoutPath(err)),
			"check that its folder can be written, close its client, and try again")
	}
	return backup, nil
}

func backupName(path string, n int) string { return fmt.Sprintf("%s.%d.bak", path, n) }

// keepBackup makes sure that a file beside path holds data, and returns its name. It overwrites no earlier backup.
func keepBackup(path string, data []byte) (string, error) {
	for n := 1; ; n++ {
		backup := backupName(path, n)
		have, err := os.ReadFile(backup)
		if errors.Is(err, fs.ErrNotExist) {
			return backup, replaceFile(backup, data, 0o600)
		}
		if err != nil || bytes.Equal(have, data) {
			return backup, err
		}
	}
}
