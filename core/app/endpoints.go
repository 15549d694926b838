package app

import (
	"encoding/json"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/probeid/verifysession"
)

// Configured is what the user's MCP clients are set up to run.
type Configured struct {
	Servers []Server
	// Problems name the files and entries that could not be read.
	Problems []error
}

// Server is a config entry, with what the store knows of it.
type Server struct {
	// Endpoint has its secrets taken out.
	Endpoint endpoint.Endpoint
	// Spelling names this entry in a request, among others of the same name.
	Spelling string
	// Reference is the one that it is checked against, or "" if it was never
	// admitted. Admitted spells what that was recorded from, and Changed says
	// that the entry now launches something else.
	Reference, Admitted string
	Changed             bool
	// Last is its latest verification against the present reference, if any.
	Last *core.Session

	reference *loadedReference
}

// Endpoints lists the entries of a client config, or of all that are discovered
// when configFile is "". It starts nothing.
func (a *App) Endpoints(configFile string) (Configured, error) {
	config, err := endpoint.Load(configFile)
	listed := Configured{Problems: config.Problems}
	if err != nil || len(config.Endpoints) == 0 {
		return listed, err
	}
	references, err := a.loadReferences()
	if err != nil {
		return listed, err
	}
	var sessions []core.Session
	if len(references) > 0 {
		if sessions, err = a.store.Sessions(); err != nil {
			return listed, err
		}
	}
	for _, e := range config.Endpoints {
		s := Server{Endpoint: e, Spelling: config.Spelling(e)}
		if ref := referenceOf(e, references); ref != nil {
			s.setReference(ref)
			s.Last = a.lastVerification(s, sessions)
		}
		s.Endpoint = s.Endpoint.Stored()
		listed.Servers = append(listed.Servers, s)
	}
	return listed, nil
}

// loadReferences loads the latest version of every reference.
func (a *App) loadReferences() ([]*loadedReference, error) {
	versions, err := a.store.Artifacts(core.ArtifactReference)
	if err != nil {
		return nil, err
	}
	var references []*loadedReference
	for _, meta := range latestVersions(versions) {
		ref, err := a.loadReference(meta.Name, storeOnly)
		if err != nil {
			return nil, err
		}
		references = append(references, &ref)
	}
	return references, nil
}

// referenceOf returns the reference that a config entry should be checked against, matched by guard, name, origin or
// command. It returns nil if there is none.
func referenceOf(e endpoint.Endpoint, references []*loadedReference) *loadedReference {
	if e.Guard != "" {
		return firstMatch(references, func(r *loadedReference) bool { return r.name == e.Guard })
	}
	named := func(r *loadedReference) bool { return r.name == e.Name }
	fits := func(r *loadedReference) bool { return e.InWorkspaceOf(r.Endpoint).SameLaunch(r.Endpoint) }
	origin := func(r *loadedReference) bool { return r.recordedFrom(e) }
	return firstMatch(references,
		func(r *loadedReference) bool { return named(r) && fits(r) },
		func(r *loadedReference) bool { return origin(r) && fits(r) },
		// An entry that was admitted has changed, even if into another admitted server.
		origin, named, fits,
		func(r *loadedReference) bool { return r.Endpoint.Name == e.Name })
}

// recordedFrom reports whether the reference was admitted from this config entry.
func (r *loadedReference) recordedFrom(e endpoint.Endpoint) bool {
	return r.Endpoint.Name == e.Name && r.Endpoint.Source == e.Source && r.Endpoint.Project == e.Project
}

// firstMatch tries the tests in order, and returns the first reference that passes one, or nil.
func firstMatch(references []*loadedReference, tests ...func(*loadedReference) bool) *loadedReference {
	for _, test := range tests {
		if i := slices.IndexFunc(references, test); i >= 0 {
			return references[i]
		}
	}
	return nil
}

// setReference sets the reference that s is checked against, and whether its command has changed since.
func (s *Server) setReference(ref *loadedReference) {
	if !ref.foreign {
		s.Endpoint = s.Endpoint.Guarding(ref.Endpoint)
	}
	s.reference, s.Reference, s.Admitted = ref, ref.name, ref.Endpoint.Spelling()
	s.Changed = s.Endpoint.Transport != "" && !s.candidate().SameLaunch(ref.Endpoint)
}

// candidate returns the endpoint to start for a check: the config entry, with {workspace} where its reference has that.
func (s *Server) candidate() endpoint.Endpoint {
	return s.Endpoint.InWorkspaceOf(s.reference.Endpoint)
}

// maxSessionsSearched bounds the verifications of a reference that are searched for an entry's.
const maxSessionsSearched = 100

// lastVerification returns an entry's latest verification, or nil. It compares launch
// commands, since the entry's name may have stood for another command at the time.
func (a *App) lastVerification(s Server, sessions []core.Session) *core.Session {
	looked := 0
	for _, session := range slices.Backward(sessions) {
		if session.Kind != core.KindVerify || !session.Done || session.Imported || isPartialCheck(session) ||
			len(session.Endpoints) != 1 ||
			!slices.Contains(session.Uses, s.reference.digest) {
			continue
		}
		if looked++; looked > maxSessionsSearched {
			break
		}
		var setup verifysession.Setup
		_, stored, _ := a.store.Session(session.ID) // one that was just removed is passed over
		if json.Unmarshal(stored, &setup) != nil || len(setup.Endpoints) == 0 {
			continue
		}
		if launched := setup.Endpoints[0]; launched.SameLaunch(s.candidate()) || launched.SameLaunch(s.Endpoint) {
			return &session
		}
	}
	return nil
}
