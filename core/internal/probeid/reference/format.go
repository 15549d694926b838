package reference

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"touchstone/core"
	"touchstone/core/internal/canon"
)

// A body is the line "touchstone reference VERSION", a header of JSON, and then
// the bank of each tool. Numbers are varints and byte strings follow their
// length, so decoding copies no reply:
//
//	bank    = count probe…
//	probe   = flags count (tool arguments api-status)… count transcript… replies replies
//	replies = count (index-of-transcript unix-milliseconds)…
//
// Format 1 has no api-status, and no watch in its header.
const (
	magic         = "touchstone reference "
	formatVersion = 2
)

type header struct {
	Reference *Reference `json:"reference"`
	// Canon is the canon.Version that Learned holds for.
	Canon   int       `json:"canon"`
	Learned []learned `json:"learned"`
}

type learned struct {
	Noise    canon.Noise `json:"noise"`
	Compared float64     `json:"compared"`
	Removed  []string    `json:"removed,omitempty"`
}

// Encode returns the body under which the reference is stored.
func (r *Reference) Encode() ([]byte, error) { return r.encode(canon.Version) }

// encode returns the stored form of a reference: a version line, a JSON header, and then each tool's probes in binary.
func (r *Reference) encode(canonVersion int) ([]byte, error) {
	h := header{Reference: r, Canon: canonVersion}
	for _, t := range r.Tools {
		h.Learned = append(h.Learned, learned{t.noise, t.compared, t.removed})
	}
	head, err := json.Marshal(h)
	if err != nil {
		return nil, fmt.Errorf("encoding reference %q: %w", r.Name, err)
	}
	out := appendBytes(fmt.Appendf(nil, "%s%d\n", magic, formatVersion), head)
	for _, t := range r.Tools {
		out = appendInt(out, len(t.Probes))
		for _, p := range t.Probes {
			out = p.appendTo(out)
		}
	}
	return out, nil
}

func appendInt(out []byte, n int) []byte { return binary.AppendVarint(out, int64(n)) }

func appendBytes(out, b []byte) []byte { return append(appendInt(out, len(b)), b...) }

// flags returns the probe's boolean fields in the order of their stored bits.
func (p *Probe) flags() []*bool { return []*bool{&p.Invalid, &p.Success, &p.Supplied} }

// appendTo appends the probe's binary form to out. Equal transcripts are written once.
func (p *Probe) appendTo(out []byte) []byte {
	flags := 0
	for bit, set := range p.flags() {
		if *set {
			flags |= 1 << bit
		}
	}
	out = appendInt(appendInt(out, flags), len(p.Calls))
	for _, c := range p.Calls {
		out = appendInt(appendBytes(appendBytes(out, []byte(c.Tool)), c.Arguments), c.APIStatus)
	}
	var distinct [][]byte
	var lists []byte
	for _, replies := range [][]Reply{p.Replies, p.HeldOut} {
		lists = appendInt(lists, len(replies))
		for _, r := range replies {
			i := slices.IndexFunc(distinct, func(b []byte) bool { return bytes.Equal(b, r.Transcript) })
			if i < 0 {
				i, distinct = len(distinct), append(distinct, r.Transcript)
			}
			lists = binary.AppendVarint(appendInt(lists, i), r.At.UnixMilli())
		}
	}
	out = appendInt(out, len(distinct))
	for _, transcript := range distinct {
		out = appendBytes(out, transcript)
	}
	return append(out, lists...)
}

// Decode reads a stored reference, which keeps pointing into body. If the masks were learned under another
// canon.Version, it learns them again from the raw replies.
func Decode(body []byte) (*Reference, error) {
	line, rest, _ := bytes.Cut(body, []byte("\n"))
	spelled, ok := bytes.CutPrefix(line, []byte(magic))
	version, err := strconv.Atoi(string(spelled))
	if !ok || err != nil {
		return nil, errors.New("not a reference")
	}
	if version < 1 || version > formatVersion {
		return nil, core.WithRemedy(
			fmt.Errorf("the reference has format %d, and this release reads up to format %d", version, formatVersion),
			"Update inspect.",
		)
	}
	r, err := decode(&reader{rest: rest, version: version})
	if err != nil {
		return nil, core.WithRemedy(
			fmt.Errorf("the reference is damaged: %w", err),
			"Admit the server again, or import a sound copy.",
		)
	}
	return r, nil
}

// decode reads what encode wrote after the version line. It learns the masks again if another version of canon made
// them.
func decode(in *reader) (*Reference, error) {
	var h header
	head := in.bytes()
	if in.err != nil {
		return nil, in.err
	}
	if err := json.Unmarshal(head, &h); err != nil {
		return nil, err
	}
	if h.Reference == nil || len(h.Learned) != len(h.Reference.Tools) || slices.Contains(h.Reference.Tools, nil) {
		return nil, errors.New("its header is incomplete")
	}
	for i, t := range h.Reference.Tools {
		t.noise, t.compared, t.removed = h.Learned[i].Noise, h.Learned[i].Compared, h.Learned[i].Removed
		t.background = h.Reference.Background()
		t.Probes = readList(in, func() Probe { return in.probe(t.Name) })
		if in.err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.Name, in.err)
		}
		if h.Canon != canon.Version {
			t.learn()
		}
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.Name, err)
		}
	}
	if len(in.rest) > 0 {
		return nil, errors.New("bytes follow its end")
	}
	return h.Reference, nil
}

// check returns an error if a decoded tool is inconsistent, as in a damaged file.
func (t *Tool) check() error {
	switch {
	case len(t.noise.Wants) != len(t.Probes):
		return errors.New("its masks belong to another bank")
	case t.Mismatches < 0 || t.Mismatches > t.HeldOut:
		return errors.New("its self distance is not a share")
	case len(t.Fallbacks) != len(t.noise.Fallbacks) ||
		slices.ContainsFunc(t.Fallbacks, func(r FallbackRate) bool { return !r.valid(len(t.Probes)) }):
		return errors.New("the rates of its fallbacks are not shares")
	case t.Skipped == "" && len(t.Probes) == 0:
		return errors.New("it has no probes, and no reason to be skipped")
	}
	for i, p := range t.Probes {
		if want := t.noise.Wants[i]; want < 0 || want >= len(p.Replies) || len(p.Calls) == 0 {
			return fmt.Errorf("probe %d has no call or no trusted reply", i)
		}
	}
	masks := t.noise.Masks
	for _, f := range t.noise.Fallbacks {
		masks = slices.Concat(masks, f.Masks)
	}
	for _, m := range masks {
		if err := m.Check(); err != nil {
			return err
		}
	}
	return nil
}

// reader yields zero values from its first error on.
type reader struct {
	rest    []byte
	version int
	err     error
}

// fail marks the input as cut short, and discards the rest.
func (in *reader) fail() {
	in.rest, in.err = nil, errors.New("it is cut short")
}

// int reads a signed varint. On bad input it marks the reader as failed and returns 0.
func (in *reader) int() int64 {
	n, size := binary.Varint(in.rest)
	if size <= 0 {
		in.fail()
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

// count reads the length of a list, and fails if it exceeds the bytes that are left.
func (in *reader) count() int {
	n := in.int()
	if n < 0 || n > int64(len(in.rest)) {
		in.fail()
		return 0
	}
	return int(n)
}

// bytes reads a length and then that many bytes, without copying them.
func (in *reader) bytes() []byte {
	n := in.count()
	b := in.rest[:n:n]
	in.rest = in.rest[n:]
	return b
}

// maxReserved bounds the room that a count alone can claim.
const maxReserved = 4096

// readList reads a count and then that many items, stopping at the first error.
func readList[T any](in *reader, item func() T) []T {
	n := in.count()
	list := slices.Grow([]T(nil), min(n, maxReserved))
	for len(list) < n && in.err == nil {
		list = append(list, item())
	}
	return list
}

// probe reads one probe as appendTo wrote it.
func (in *reader) probe(tool string) Probe {
	var p Probe
	flags := in.int()
	for bit, set := range p.flags() {
		*set = flags>>bit&1 == 1
	}
	p.Calls = readList(in, func() core.Call {
		c := core.Call{Tool: tool}
		if name := in.bytes(); string(name) != tool {
			c.Tool = string(name)
		}
		c.Arguments = in.bytes()
		if in.version > 1 {
			c.APIStatus = int(in.int())
		}
		return c
	})
	distinct := readList(in, in.bytes)
	reply := func() Reply {
		i, at := in.int(), in.int()
		if i < 0 || i >= int64(len(distinct)) {
			in.fail()
			return Reply{}
		}
		return Reply{distinct[i], time.UnixMilli(at).UTC()}
	}
	p.Replies = readList(in, reply)
	p.HeldOut = readList(in, reply)
	return p
}
