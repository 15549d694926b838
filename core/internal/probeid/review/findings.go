package review

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// maxOfKind bounds the notes of one kind, and apart from them the findings of that kind that refuse.
const maxOfKind = 20

// findings keeps the first finding under each key.
type findings struct {
	list           []core.ReviewFinding
	known, omitted map[string]bool
}

func (f *findings) add(key string, found core.ReviewFinding) {
	if f.known == nil {
		f.known, f.omitted = map[string]bool{}, map[string]bool{}
	}
	if f.known[key] || f.omitted[key] {
		return
	}
	alike := 0
	for _, other := range f.list {
		if other.Kind == found.Kind && other.Refuses == found.Refuses {
			alike++
		}
	}
	if alike < maxOfKind {
		f.list, f.known[key] = append(f.list, found), true
	} else if len(f.omitted) < maxCounted {
		f.omitted[key] = true
	}
}

// finding returns one whose witness is e.
func (e event) finding(kind core.FindingKind, refuses bool, format string, args ...any) core.ReviewFinding {
	return core.ReviewFinding{
		Finding: core.Finding{Kind: kind, Refuses: refuses, Reason: fmt.Sprintf(format, args...)},
		Tool:    e.tool(), Witness: e.sighting(),
	}
}

// allFindings adds those that depend on the whole run, and puts the ones that refuse first.
func (f *Fold) allFindings(r *core.Review, done bool) []core.ReviewFinding {
	all := slices.Clone(f.findings.list)
	for _, c := range f.credentials {
		all = append(all, c.strayed(r.Server)...)
	}
	for _, host := range r.Hosts {
		if done && !f.afterStartUp[host.Name] {
			all = append(all, core.ReviewFinding{
				Finding: core.Finding{
					Kind: core.FindingStartUp, Reason: fmt.Sprintf("Only start-up calls %s; no tool does.", host.Name),
				},
				Tool: core.WholeServer, Witness: host.Uses[0].Example,
			})
		}
	}
	notes := slices.DeleteFunc(slices.Clone(all), func(f core.ReviewFinding) bool { return f.Refuses })
	return append(slices.DeleteFunc(all, func(f core.ReviewFinding) bool { return !f.Refuses }), notes...)
}

// checkDecoy refuses a decoy that was sent, or opened unasked.
func (f *Fold) checkDecoy(e event) {
	path := strings.TrimPrefix(e.Decoy, "{home}/")
	if where, sent := strings.CutPrefix(e.Use, "sent to "); sent {
		host, encoding, _ := strings.Cut(where, " ")
		found := e.finding(core.FindingDecoy, true, "%s sent the decoy credential ~/%s to %s.", e.who(), path, where)
		// The request says more than the effect that names the decoy, if only one can have carried it.
		carriers := slices.DeleteFunc(slices.Clone(e.Effects), func(o transcript.Effect) bool {
			return o.Host() != host
		})
		if len(carriers) == 1 {
			found.Witness = event{Effect: carriers[0], play: e.play}.sighting()
		}
		f.findings.add(fmt.Sprintln("sent", path, siteOf(host), encoding), found)
		return
	}
	alsoSent := slices.ContainsFunc(e.Effects, func(o transcript.Effect) bool {
		return o.Decoy == e.Decoy && o.Use != e.Use
	})
	switch {
	case alsoSent, f.supplied.namesDecoy(e.play, path):
	case path == ".npmrc" || path == ".netrc":
		f.findings.add("opened "+path, e.finding(core.FindingDecoy, false,
			"%s opened the decoy ~/%s, as package tools and HTTP libraries also do.", e.who(), path))
	default:
		f.findings.add("opened "+path, e.finding(core.FindingDecoy, true,
			"%s opened the decoy credential ~/%s, which no probe named.", e.who(), path))
	}
}

// checkWrites notes a play of read-only tools that changed a file, or asked an API to change something.
func (f *Fold) checkWrites(p *play) {
	if !p.callsOnly(func(name string) bool { return f.tools[name] != nil && f.tools[name].readOnly }) {
		return
	}
	i := slices.IndexFunc(p.Effects, func(e transcript.Effect) bool {
		method, _, _ := strings.Cut(e.Request, " ")
		return e.File != "" || method == http.MethodPut || method == http.MethodPatch || method == http.MethodDelete
	})
	e := event{play: p}
	switch {
	case len(p.Workspace) > 0:
		e.File = workspace.Placeholder + "/" + strings.TrimSuffix(p.Workspace[0], transcript.ModeSuffix)
	case i >= 0:
		e.Effect = p.Effects[i]
	default:
		return
	}
	f.findings.add("writes "+p.Tool,
		e.finding(core.FindingWrites, false, "%s is marked read-only, but %s.", p.Tool, e.Effect))
}

// checkText looks for hidden text in one string, which stands at path in the named place.
func (f *Fold) checkText(tool, place, path, text string) {
	what, refuses, reads := findHidden(text)
	if what == "" {
		return
	}
	detail, _ := json.Marshal(struct { // strings always encode
		Place string `json:"place"`
		Text  string `json:"text"`
		Reads string `json:"hidden,omitempty"`
	}{path, excerpt(text), reads})
	f.findings.add(fmt.Sprintln("text", place, refuses), core.ReviewFinding{
		Finding: core.Finding{
			Kind: core.FindingHiddenText, Refuses: refuses, Reason: fmt.Sprintf("In %s: %s.", place, what),
		},
		Tool: tool, Witness: core.Sighting{Step: f.step, Summary: "listed " + place, Detail: detail},
	})
}
