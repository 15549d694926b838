package reference

import (
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/canon"
)

// Masks lists the tool's masks, one for each kind and path.
func (t *Tool) Masks() []core.Mask {
	var masks []core.Mask
	index := map[string]int{}
	others := map[string]int{}
	for _, m := range t.noise.Masks {
		described := m.Describe(t.Name)
		if _, ok := index[described.ID]; ok {
			others[described.ID]++
			continue
		}
		index[described.ID] = len(masks)
		masks = append(masks, described)
	}
	for id, n := range others {
		masks[index[id]].Why += fmt.Sprintf(" (and %d more there)", n)
	}
	return masks
}

// ManualMasks returns the masks that the operator added, and the ids of the
// learned ones that the operator removed.
func (t *Tool) ManualMasks() (added []canon.Mask, removed []string) {
	for _, m := range t.noise.Masks {
		if m.Manual {
			added = append(added, m)
		}
	}
	return added, t.removed
}

// Covers reports whether a mask would apply to any of the trusted replies.
func (t *Tool) Covers(m canon.Mask) bool {
	for i := range t.Probes {
		if canon.NewTemplate(canon.Sample{Reply: t.Want(i)}, i, []canon.Mask{m}).Masked() {
			return true
		}
	}
	return false
}

// Touches reports whether a mask finds something in any recorded reply. One that [Tool.Covers] accepts need not,
// as it may name a member that is yet to appear.
func (t *Tool) Touches(m canon.Mask) bool {
	for _, p := range t.Probes {
		for _, r := range slices.Concat(p.Replies, p.HeldOut) {
			if canon.Touches(m, r.Transcript) {
				return true
			}
		}
	}
	return false
}

// EditMasks adds the operator's masks, each in place of any with its id, and
// removes those with the given ids. The self distance is measured again.
func (t *Tool) EditMasks(add []canon.Mask, remove []string) {
	gone := slices.Clone(remove)
	for _, m := range add {
		gone = append(gone, m.Describe(t.Name).ID)
	}
	t.noise.Masks = slices.DeleteFunc(t.noise.Masks, func(m canon.Mask) bool {
		id := m.Describe(t.Name).ID
		if !slices.Contains(gone, id) {
			return false
		}
		if !m.Manual && !slices.Contains(t.removed, id) {
			t.removed = append(t.removed, id)
		}
		return true
	})
	t.noise.Masks = append(t.noise.Masks, add...)
	t.remask()
}
