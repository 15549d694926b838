package canon

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// isVolatileField reports whether ProbeID's fixed comparisons drop a field by its
// name. The paper does not print its list; this one holds the usual names of
// times and request ids.
func isVolatileField(key string) bool {
	if len(key) > len("correlation_id") {
		return false
	}
	switch strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "_", ""), "-", "") {
	case "timestamp", "requestid", "traceid", "correlationid", "sessionid", "nonce", "etag",
		"createdat", "updatedat", "generatedat", "servertime", "elapsed", "elapsedms", "latency", "latencyms":
		return true
	}
	return false
}

// parseWithoutVolatile returns the canonical form without the fields that isVolatileField names.
func parseWithoutVolatile(transcript []byte) *node {
	root := parseCanonical(transcript)
	root.each(func(n *node) {
		if n.kind == object {
			n.kids = slices.DeleteFunc(n.kids, func(m node) bool { return isVolatileField(m.key) })
		}
	})
	return root
}

// Equal is ProbeID's equality test on two transcripts.
func Equal(a, b []byte) bool {
	return bytes.Equal(a, b) || equal(parseWithoutVolatile(a), parseWithoutVolatile(b))
}

// Structural is ProbeID's structural distance, in [0, 1]: the recursive mean
// over object keys and array positions, where a missing child or another type
// counts 1. It is taken over what the tools said, so that the wrapping of the
// protocol does not dilute it.
func Structural(a, b []byte) float64 {
	if bytes.Equal(a, b) {
		return 0
	}
	return structural(dropTextLabels(parseWithoutVolatile(a)), dropTextLabels(parseWithoutVolatile(b)))
}

// dropTextLabels drops the label of each text block, which every reply shares.
func dropTextLabels(root *node) *node {
	all := replies(root)
	if len(all) == 0 {
		return root
	}
	for i := range all {
		for _, block := range contentBlocks(&all[i]) {
			if t := block.member("type"); t != nil && t.text == "text" {
				block.kids = slices.DeleteFunc(block.kids, func(m node) bool { return m.key == "type" })
			}
		}
	}
	return root
}

// contentBlocks returns the items of a reply's result.content.
func contentBlocks(reply *node) []*node {
	content := reply.member("result").member("content")
	if content == nil {
		return nil
	}
	blocks := make([]*node, len(content.kids))
	for i := range blocks {
		blocks[i] = &content.kids[i]
	}
	return blocks
}

// structural returns a distance from 0 to 1 between two JSON trees: 1 if their kinds or values differ, and otherwise
// the mean over their children.
func structural(a, b *node) float64 {
	if a == nil || b == nil || !a.sameKind(b) || a.text != b.text {
		return 1
	}
	sum, count := 0.0, 0
	for x, y := range children(a, b) {
		sum += structural(x, y)
		count++
	}
	return sum / float64(max(count, 1))
}

// children pairs what two containers of one kind hold, by key or by position.
// A child with no partner is paired with nil.
func children(a, b *node) iter.Seq2[*node, *node] {
	return func(yield func(x, y *node) bool) {
		for i, j := 0, 0; i < len(a.kids) || j < len(b.kids); {
			var x, y *node
			takeA := i < len(a.kids) && (j == len(b.kids) || a.kids[i].key <= b.kids[j].key)
			takeB := j < len(b.kids) && (i == len(a.kids) || b.kids[j].key <= a.kids[i].key)
			if takeA {
				x, i = &a.kids[i], i+1
			}
			if takeB {
				y, j = &b.kids[j], j+1
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

// Features returns a hash of each (path, leaf) pair of a transcript, sorted and
// without repeats.
func Features(transcript []byte) []uint64 {
	var features []uint64
	dropTextLabels(parseWithoutVolatile(transcript)).leaves(0, func(path uint64, leaf *node) {
		features = append(features, combineHashes(path, leaf.hash()))
	})
	slices.Sort(features)
	return slices.Compact(features)
}

// leaves visits each leaf and empty container with a hash of its path.
func (n *node) leaves(path uint64, visit func(path uint64, leaf *node)) {
	if len(n.kids) == 0 {
		visit(path, n)
	}
	for i := range n.kids {
		if n.kind == object {
			n.kids[i].leaves(hashText(path, n.kids[i].key), visit)
		} else {
			n.kids[i].leaves(combineHashes(path, uint64(i)), visit)
		}
	}
}
