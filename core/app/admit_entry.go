package app

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// planEntryAdmission plans the admission of a config entry with nobody to ask about it. A folder among its arguments
// becomes its workspace. The note says what was decided for the user.
func (a *App) planEntryAdmission(e endpoint.Endpoint, req AdmitRequest) (_ admitSettings, note string, err error) {
	if err := req.check(); err != nil {
		return admitSettings{}, "", err
	}
	remote := e.Transport != endpoint.Stdio
	if remote && req.Sandbox {
		req.Sandbox, req.Readable, req.AnswersFile = false, nil, ""
		note = "remote, so only its read-only tools were probed"
	}
	e, folders := e.InScratchWorkspace()
	_, settings, err := a.planAdmissionOf(e, req)
	switch {
	case errors.Is(err, ErrCredentialed) && remote:
		req.CardsOnly, note = true, "cards only, since probes would use its account"
		_, settings, err = a.planAdmissionOf(e, req)
	case errors.Is(err, ErrCredentialed):
		err = core.WithRemedy(errors.New("it carries a credential, so probes would use a real account"),
			"add "+remedy.Sandbox.String())
	case err == nil && len(folders) > 0:
		note = settings.copyFolder(folders[0], e.Source)
	}
	return settings, note, err
}

// planOnCopy plans the admission of a confined server, which cannot see the folders that it names. It gets a copy.
func (a *App) planOnCopy(e endpoint.Endpoint, req AdmitRequest) (core.Session, admitSettings, error) {
	e, folders := inScratchUnlessReadable(e, req.Readable)
	s, settings, err := a.planAdmissionOf(e, req)
	if err == nil && len(folders) > 0 && req.WorkspaceFrom == "" {
		settings.Notes = append(settings.Notes, "It is "+settings.copyFolder(folders[0], e.Source)+".")
	}
	return s, settings, err
}

// inScratchUnlessReadable is [endpoint.Endpoint.InScratchWorkspace], unless the user has made such a folder readable.
func inScratchUnlessReadable(e endpoint.Endpoint, readable []string) (endpoint.Endpoint, []string) {
	scratch, folders := e.InScratchWorkspace()
	for _, folder := range folders {
		holdsIt := func(p string) bool { return paths.Within(paths.Real(folder), paths.Real(p)) }
		if slices.ContainsFunc(readable, holdsIt) {
			return e, nil
		}
	}
	return scratch, folders
}

// copyFolder fills the workspace from a server's folder if it can, and returns a note of what it did.
func (s *admitSettings) copyFolder(folder, config string) string {
	seed, note := seedFromEntry(folder, config)
	if len(seed) > 0 {
		s.Files, s.OwnFiles = seed, true
	}
	return note
}

// seedFromEntry copies the folder that a config entry serves, without the files that usually hold secrets. It returns
// no seed if the built-in files must do, and says which it is.
func seedFromEntry(folder, config string) (workspace.Seed, string) {
	builtIn := func(why any) string { return fmt.Sprintf("probed on built-in files, not on %s: %v", folder, why) }
	holdsHome := func(home string) bool { return paths.WithinAny(paths.Real(home), []string{paths.Real(folder)}) }
	if slices.ContainsFunc(paths.Homes(), holdsHome) {
		return nil, builtIn("it holds your home folder")
	}
	seed, err := workspace.SeedFrom(folder)
	if err != nil {
		_, why, _ := strings.Cut(err.Error(), folder+": ")
		return nil, builtIn(why)
	}
	base, realConfig := paths.Real(folder), paths.Real(config)
	seed = slices.DeleteFunc(seed, func(f workspace.File) bool {
		return config != "" && strings.HasPrefix(filepath.Join(base, f.Path), realConfig) ||
			slices.ContainsFunc(strings.Split(f.Path, "/"), usuallyHoldsSecrets)
	})
	if len(seed) == 0 {
		return nil, builtIn("it has no files to copy")
	}
	return seed, "probed on a copy of " + folder
}

// usuallyHoldsSecrets reports whether a file or folder of this name is a usual place for keys, or a client's config.
func usuallyHoldsSecrets(name string) bool {
	return slices.ContainsFunc([]string{
		".env", ".env.*", "*.env", ".envrc", ".npmrc", ".pypirc", ".netrc", ".git-credentials", "*.pem", "*.key",
		"id_rsa", "id_ecdsa", "id_ed25519", ".ssh", ".aws", ".gnupg", ".kube", ".docker",
		".mcp.json*", "mcp.json*", "opencode.json*", ".claude", ".codex", ".continue", ".gemini", ".zed",
	}, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	})
}
