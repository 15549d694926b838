package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"

	"touchstone/core"
)

type admissionJSON struct {
	Reference string             `json:"reference"`
	Session   string             `json:"session"`
	Endpoint  string             `json:"endpoint"`
	Server    string             `json:"server"`
	Sandbox   bool               `json:"sandbox"`
	DryRun    bool               `json:"dry_run"`
	Done      bool               `json:"done"`
	Reason    string             `json:"reason"`
	Calls     int                `json:"calls"`
	Coverage  core.Coverage      `json:"coverage"`
	Notes     []string           `json:"notes"`
	Tools     []admittedToolJSON `json:"tools"`
}

type admittedToolJSON struct {
	Tool         string      `json:"tool"`
	Probes       int         `json:"probes"`
	Reached      bool        `json:"reached"`
	SelfDistance float64     `json:"self_distance"`
	Skipped      *string     `json:"skipped"`
	ReadOnly     bool        `json:"read_only"`
	Successes    int         `json:"successes"`
	HeldOut      int         `json:"held_out"`
	Compared     float64     `json:"compared"`
	Isolation    *string     `json:"isolation"`
	PlannedCalls int         `json:"planned_calls,omitempty"`
	Calls        int         `json:"calls,omitempty"`
	Masks        []core.Mask `json:"masks"`
	reachJSON
}

// admissionDocument returns the JSON form of an admission.
func admissionDocument(s core.Snapshot) admissionJSON {
	a := s.Admission
	return admissionJSON{
		Reference: a.Reference, Session: s.Session.ID, Endpoint: a.Endpoint, Server: a.Server, Sandbox: a.Sandbox,
		DryRun: a.DryRun, Done: s.Done, Reason: s.Reason, Calls: s.Calls, Notes: append([]string{}, s.Notes...),
		Tools:    admittedToolDocuments(a.Tools),
		Coverage: s.Coverage(),
	}
}

// WriteApprovalJSON writes an admission, with the verification that showed
// what it changes under "changes".
func WriteApprovalJSON(w io.Writer, changes, admitted core.Snapshot) error {
	changes, admitted = changes.Reworded(nil), admitted.Reworded(nil)
	return WriteJSON(w, struct {
		admissionJSON
		Changes verificationJSON `json:"changes"`
	}{admissionDocument(admitted), verificationDocument(changes)})
}

// admittedToolDocuments returns the JSON form of an admission's tools.
func admittedToolDocuments(tools []core.AdmittedTool) []admittedToolJSON {
	docs := make([]admittedToolJSON, len(tools))
	for i, t := range tools {
		docs[i] = admittedToolJSON{
			Tool: t.Tool, Probes: t.Probes, Reached: t.Reached, SelfDistance: t.SelfDistance,
			Skipped: orNull(t.Skipped), ReadOnly: t.ReadOnly, Successes: t.Successes, HeldOut: t.HeldOut,
			Compared: t.Compared, Isolation: orNull(string(t.Isolation)), PlannedCalls: t.PlannedCalls, Calls: t.Calls,
			Masks:     append([]core.Mask{}, t.Masks...),
			reachJSON: reachDocument(t.Exercised, t.Hosts, t.CommonestError, t.Remedy),
		}
	}
	return docs
}

// WriteMasks writes the masks of a reference's tools, as Text or JSON.
func WriteMasks(w io.Writer, f Format, reference string, tools []core.AdmittedTool) error {
	tools = slices.Clone(tools)
	for i, t := range tools {
		tools[i] = t.Reworded(nil)
	}
	if f == JSON {
		return WriteJSON(w, struct {
			Reference string             `json:"reference"`
			Tools     []admittedToolJSON `json:"tools"`
		}{reference, admittedToolDocuments(tools)})
	}
	var b textWriter
	var exact []string
	for _, t := range tools {
		if t.Skipped != "" && len(t.Masks) == 0 {
			continue
		}
		if len(t.Masks) == 0 && t.SelfDistance == 0 {
			exact = append(exact, t.Tool)
			continue
		}
		if t.Skipped != "" {
			fmt.Fprintf(&b, "%s:\n", core.Visible(t.Tool))
		} else {
			fmt.Fprintf(&b, "%s: %s compared, self distance %.3f\n", core.Visible(t.Tool), prose.Percent(t.Compared),
				t.SelfDistance)
		}
		for _, m := range t.Masks {
			fmt.Fprintf(&b, "  %s  %-5s  %s\n            %s\n", m.ID, core.Visible(m.Kind), core.Visible(m.Path),
				core.Visible(m.Why))
		}
	}
	if len(exact) > 0 {
		fmt.Fprintf(&b, "compared exactly: %s\n", core.Visible(strings.Join(exact, ", ")))
	}
	tools = slices.DeleteFunc(tools, func(t core.AdmittedTool) bool { return t.Tool == core.WholeServer })
	remarksText(&b, view.SkippedRemarks(tools))
	_, err := io.WriteString(w, b.String())
	return err
}
