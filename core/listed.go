package core

// ListedKind is a sort of thing that is listed of a server, beside its tools and its instructions.
type ListedKind string

// The kinds. Only a lock file lists hosts, programs and the launch.
const (
	ListedPrompt       ListedKind = "prompt"
	ListedTemplate     ListedKind = "resource template"
	ListedResource     ListedKind = "resource"
	ListedCapabilities ListedKind = "capabilities"
	ListedHost         ListedKind = "host"
	ListedProgram      ListedKind = "program"
	ListedLaunch       ListedKind = "launch"
)

// ListedChange is a difference in what is listed of a server.
type ListedChange struct {
	Kind ListedKind `json:"kind"`
	// Name is empty for a kind of which a server has only one.
	Name string `json:"name,omitempty"`
	// Change is Changed, Missing or New.
	Change Change `json:"change"`
	// Refuses is false for a change that is only noted.
	Refuses bool `json:"refuses"`
	Diff    Diff `json:"diff,omitempty"`
}

// String says in a few words what changed, as in "the prompt greet is new".
func (c ListedChange) String() string {
	if c.Name == "" {
		return "its " + string(c.Kind) + " changed"
	}
	said := map[Change]string{Changed: "changed", Missing: "is gone", New: "is new"}[c.Change]
	if c.Change == Missing && (c.Kind == ListedHost || c.Kind == ListedProgram) {
		said = "was not used"
	}
	return "the " + string(c.Kind) + " " + c.Name + " " + said
}
