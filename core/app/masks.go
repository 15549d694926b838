package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/remedy"
)

// Masks returns the tools of a reference, each with the masks of its replies and its card.
// Masks of the instructions come last, under core.WholeServer.
func (a *App) Masks(name string) ([]core.AdmittedTool, error) {
	ref, err := a.loadReference(name, storeOnly)
	if err != nil {
		return nil, err
	}
	tools := make([]core.AdmittedTool, len(ref.Tools))
	for i, t := range ref.Tools {
		tools[i] = t.Describe()
		tools[i].Masks = append(tools[i].Masks, cardMasks(ref.Reference, t.Name)...)
	}
	if masks := cardMasks(ref.Reference, ""); len(masks) > 0 {
		tools = append(tools, core.AdmittedTool{Tool: core.WholeServer, Skipped: "it is not a tool", Masks: masks})
	}
	return tools, nil
}

// MaskRequest describes a mask to add.
type MaskRequest struct {
	// Path is spelled as in a diff, with [*] for every item of a list. With a Pattern it may
	// lie in the card of Tool, or be InstructionsPath, which takes no Tool.
	Tool, Path string
	// Kind is field, span, band, clock, order or keys. When empty, it is span
	// if there is a Pattern, band if there is a Width, and else field.
	Kind string
	// Pattern is the regular expression of a span.
	Pattern string
	// Width is how far a number in a band may move, such as 0.5 or 2%.
	Width string
	// Why is the operator's reason.
	Why string
}

// mask converts the request to a validated mask. Unless the kind is given, a pattern implies a span and a width a band.
func (r MaskRequest) mask() (canon.Mask, error) {
	m := canon.Mask{
		Kind: canon.Field, Path: r.Path, Pattern: r.Pattern, Why: cmp.Or(r.Why, "added by hand"), Manual: true,
	}
	if r.Pattern != "" {
		m.Kind = canon.Span
	}
	if r.Width != "" {
		number, percent := strings.CutSuffix(r.Width, "%")
		width, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return m, fmt.Errorf("the width %q is neither a number nor a percentage", r.Width)
		}
		if m.Kind, m.Absolute = canon.Band, width; percent {
			m.Absolute, m.Relative = 0, width/100
		}
	}
	m.Kind = cmp.Or(canon.MaskKind(r.Kind), m.Kind)
	switch {
	case r.Path == "":
		return m, errors.New("a mask needs a path")
	case r.Pattern != "" && m.Kind != canon.Span, r.Width != "" && m.Kind != canon.Band:
		return m, errors.New("only a span has a pattern, and only a band a width")
	case r.Pattern+r.Width != "":
		m.Why += " (" + r.Pattern + r.Width + ")"
	}
	return m, m.Check()
}

// AddMask stores the next version of a reference, with one more mask.
func (a *App) AddMask(name string, req MaskRequest) (core.Mask, error) {
	m, err := req.mask()
	if err != nil {
		return core.Mask{}, err
	}
	ref, err := a.loadReference(name, storeOnly)
	if err != nil {
		return core.Mask{}, err
	}
	if req.Tool == "" || coversCard(ref.Reference, req.Tool, m) {
		return a.addCardMask(ref, req.Tool, m)
	}
	t := ref.Tool(req.Tool)
	switch {
	case t == nil || t.Skipped != "":
		return core.Mask{}, core.WithRemedy(fmt.Errorf("reference %q probes no tool %q", name, req.Tool),
			fmt.Sprintf("list its tools with `%s`", remedy.Masks.With(name)))
	case !t.Covers(m):
		return core.Mask{}, core.WithRemedy(fmt.Errorf("a %s mask at %s would cover nothing in the replies of %s",
			m.Kind, m.Path, t.Name),
			"copy the path from the diff of a witness, such as result.content[0].text")
	case !t.Touches(m):
		m.Why += "; it matches nothing in the recorded replies, so check its path and kind"
	}
	if t.EditMasks([]canon.Mask{m}, nil); t.Compared() == 0 {
		return core.Mask{}, core.WithRemedy(fmt.Errorf("that mask would leave nothing of %s to compare", t.Name),
			"mask less, with a longer path or a pattern, or admit the server without that tool")
	}
	added := m.Describe(t.Name)
	return added, a.putEdited(ref, "added", t.Name, added)
}

// RemoveMask stores the next version of a reference, without the mask that has
// the given id. The mask stays away when the reference is approved again.
func (a *App) RemoveMask(name, id string) (core.Mask, error) {
	ref, err := a.loadReference(name, storeOnly)
	if err != nil {
		return core.Mask{}, err
	}
	for _, t := range ref.Tools {
		masks := t.Masks()
		if i := slices.IndexFunc(masks, func(m core.Mask) bool { return m.ID == id }); i >= 0 {
			t.EditMasks(nil, []string{id})
			return masks[i], a.putEdited(ref, "removed", t.Name, masks[i])
		}
	}
	for tool := range ref.CardNoise {
		for _, m := range cardMasks(ref.Reference, tool) {
			if m.ID == id {
				ref.CardNoise.Remove(tool, id)
				return m, a.putEdited(ref, "removed", tool, m)
			}
		}
	}
	return core.Mask{}, core.WithRemedy(fmt.Errorf("mask %q %w in reference %q", id, core.ErrNotFound, name),
		fmt.Sprintf("list them with `%s`", remedy.Masks.With(name)))
}

// putEdited stores the next version of a reference, with a note of the mask that was added or removed.
func (a *App) putEdited(ref loadedReference, verb, tool string, m core.Mask) error {
	note := fmt.Sprintf("%s the %s mask at %s of %s", verb, m.Kind, m.Path, cmp.Or(tool, "the server"))
	return a.putReference(ref.Reference,
		core.Artifact{Name: ref.name, Session: ref.session, Imported: ref.foreign, Note: note})
}
