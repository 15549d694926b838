// Package policy decides whether a tool may be called, and where. Admission,
// verification, the guard and the operator's own calls all ask [Decide], which
// depends on nothing but the facts that it is given.
package policy

// Facts are what a decision about one tool on one server rests on.
type Facts struct {
	Tool      Tool
	Server    Server
	Operator  Operator
	Admission Admission
}

// Tool describes the calls in question.
type Tool struct {
	// ReadOnly means that every call is of a tool whose card says that it only reads.
	ReadOnly bool
	// Disabled means that a call is of a tool that the server's config entry switches off.
	Disabled bool
	// NeedsStandIn means that the calls were recorded on the stand-in network.
	NeedsStandIn bool
	// NeedsIsolation means that each probe needs a fresh process or workspace, or must run alone.
	NeedsIsolation bool
	// DependsOnSandbox means that an honest server answers differently outside the sandbox.
	DependsOnSandbox bool
}

// Server describes the endpoint that would be called.
type Server struct {
	// Sandbox means that a fresh copy of it runs in the sandbox.
	Sandbox bool
	// Credentialed means that it carries a credential for a real account.
	Credentialed bool
	// Workspace means that a fresh copy of it works in a scratch workspace, and
	// OnlyWorkspace that the copy is known to be given no real folder as well.
	Workspace, OnlyWorkspace bool
	// Guarded means that it serves an agent, whose data must not be touched.
	Guarded bool
}

// Operator holds what the operator said about the tool for this run.
type Operator struct {
	// Allowed lets it write and use an account. Named only lets it use an account.
	Allowed, Named bool
	// Skipped forbids every call, and CopyOnly those on the serving connection.
	Skipped, CopyOnly bool
}

// Admission describes how the tool was admitted. It is zero during an admission.
type Admission struct {
	// Local means that the operator admitted the tool. A reference from a file grants no permission.
	Local bool
	// Sandbox, Workspace and Credentialed are what Server's fields were at the time.
	Sandbox, Workspace, Credentialed bool
}

// Site is where a tool's calls are sent.
type Site int

const (
	// Nowhere means that the tool must not be called.
	Nowhere Site = iota
	// Serving is the connection on which a guard serves its agent.
	Serving
	// Fresh is a process or connection of the run's own, in the sandbox if the server has one.
	Fresh
)

// Reason says why a tool must not be called. Each caller words it for its own user.
type Reason int

const (
	// None goes with every site but Nowhere.
	None Reason = iota
	// Skipped means that the operator forbade the calls.
	Skipped
	// NoWorkspace means that the probes need a scratch workspace, which a guarded server does not take.
	NoWorkspace
	// NoStandIn means that the probes need the stand-in network, which only the sandbox has.
	NoStandIn
	// MayWrite means that the calls could change real data, and nobody has allowed that.
	MayWrite
	// UsesAccount means that the calls would use a real account, and nobody has allowed that.
	UsesAccount
	// Disabled means that the server's config entry switches the tool off. Nothing overrides that.
	Disabled
)

// Decide returns where the tool may be called, or else Nowhere and the reason.
func Decide(f Facts) (Site, Reason) {
	if reason := f.refusal(); reason != None {
		return Nowhere, reason
	}
	if f.suitsServingConnection() {
		return Serving, None
	}
	return Fresh, None
}

// refusal returns the reason why the tool may not be called, or None.
func (f Facts) refusal() Reason {
	switch {
	case f.Operator.Skipped:
		return Skipped
	case f.Tool.Disabled:
		return Disabled
	case f.Server.Guarded && f.lacksWorkspace():
		return NoWorkspace
	case f.Server.Sandbox:
		return None
	case f.Tool.NeedsStandIn:
		return NoStandIn
	case f.Operator.Allowed:
		return None
	case !f.Tool.ReadOnly && !f.admissionAllowsWrites():
		return MayWrite
	case f.usesNewAccount() && !f.Operator.Named:
		return UsesAccount
	}
	return None
}

// lacksWorkspace reports whether the tool was admitted on a scratch workspace and would now run without one.
func (f Facts) lacksWorkspace() bool { return f.Admission.Workspace && !f.Server.Workspace }

// usesNewAccount reports whether the server has a credential, and the operator did not admit it with one.
func (f Facts) usesNewAccount() bool {
	return f.Server.Credentialed && (!f.Admission.Local || !f.Admission.Credentialed)
}

// admissionAllowsWrites reports whether the operator has already allowed these
// writes outside the sandbox, with no less at stake than there is now.
func (f Facts) admissionAllowsWrites() bool {
	if !f.Admission.Local || f.Admission.Sandbox || f.lacksWorkspace() || f.usesNewAccount() {
		return false
	}
	return !f.Server.Guarded || f.Server.Workspace && f.Server.OnlyWorkspace && !f.Server.Credentialed
}

// suitsServingConnection reports whether the probes are harmless on an agent's
// connection, and should get the admitted answers there.
func (f Facts) suitsServingConnection() bool {
	if f.Server.Sandbox && (f.Server.Credentialed || f.Tool.NeedsStandIn || f.Tool.DependsOnSandbox) {
		return false
	}
	return f.Server.Guarded && f.Tool.ReadOnly && !f.Tool.NeedsIsolation && !f.Server.Workspace && !f.Operator.CopyOnly
}
