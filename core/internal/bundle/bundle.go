// Package bundle is the file that `inspect export` writes: an artifact or a
// session, with every body that it needs.
//
// The file is the line "touchstone export VERSION SHA256" and then a gzip
// stream, which the digest covers. The stream holds a line of JSON, the bodies
// end to end, and a line of JSON for each observation.
package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"touchstone/core"
	"touchstone/core/remedy"
)

const (
	magic         = "touchstone export "
	formatVersion = 1
)

// Limits on a bundle. maxSize bounds both the file and what it unpacks to.
const (
	maxSize         = 1 << 30
	maxHeader       = 64 << 20
	maxBodies       = 1000
	maxObservations = 5_000_000
)

// Bundle holds either an Artifact with its one body, or a Session with the
// bodies that it uses, in that order.
type Bundle struct {
	Artifact *core.Artifact     `json:"artifact,omitempty"`
	Session  *core.Session      `json:"session,omitempty"`
	Setup    []byte             `json:"setup,omitempty"`
	Bodies   [][]byte           `json:"-"`
	Log      []core.Observation `json:"-"`
}

// header is the first line of the gzip stream.
type header struct {
	Bundle
	Sizes        []int64 `json:"bodies"`
	Observations int     `json:"observations"`
}

var errTooLarge = fmt.Errorf(
	"it is over the limit of %d MiB, %d bodies or %d observations", maxSize>>20, maxBodies, maxObservations,
)

// Encode returns the file's bytes. It refuses what Read would.
func (b Bundle) Encode() ([]byte, error) {
	h := header{Bundle: b, Observations: len(b.Log)}
	for _, body := range b.Bodies {
		h.Sizes = append(h.Sizes, int64(len(body)))
	}
	if err := h.check(); err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	out := &limitedWriter{w: zip}
	lines := json.NewEncoder(out)
	err := lines.Encode(h)
	for _, body := range b.Bodies {
		if err == nil {
			_, err = out.Write(body)
		}
	}
	for _, o := range b.Log {
		if math.IsNaN(o.Score) || math.IsInf(o.Score, 0) {
			o.Score, o.ScoredBy = 0, 0 // JSON cannot hold it, and it can be derived again
		}
		if err == nil {
			err = lines.Encode(o)
		}
	}
	if err = errors.Join(err, zip.Close()); err != nil {
		return nil, err
	}
	line := fmt.Appendf(nil, "%s%d %s\n", magic, formatVersion, core.Digest(packed.Bytes()))
	return append(line, packed.Bytes()...), nil
}

// limitedWriter fails once more than maxSize bytes have been written.
type limitedWriter struct {
	w    io.Writer
	size int
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	if l.size += len(p); l.size > maxSize {
		return 0, errTooLarge
	}
	return l.w.Write(p)
}

// Read reads an exported file, and checks its format version and its digests.
func Read(r io.Reader) (Bundle, error) {
	in := bufio.NewReader(io.LimitReader(r, maxSize))
	line, err := in.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return Bundle{}, err
	}
	rest, marked := strings.CutPrefix(string(line), magic)
	spelled, digest, _ := strings.Cut(strings.TrimSpace(rest), " ")
	version, err := strconv.Atoi(spelled)
	if !marked || err != nil {
		return Bundle{}, core.WithRemedy(
			errors.New("it is not a Touchstone export"),
			"make one with `"+remedy.Export.With("NAME", remedy.Output.With("FILE"))+"`",
		)
	}
	if version != formatVersion {
		return Bundle{}, core.WithRemedy(
			fmt.Errorf("it has format %d, and this release reads format %d", version, formatVersion),
			"upgrade inspect",
		)
	}
	packed, err := io.ReadAll(in)
	if err != nil {
		return Bundle{}, err
	}
	if core.Digest(packed) != digest {
		return Bundle{}, core.WithRemedy(
			errors.New("it fails its checksum: it was cut short or changed"),
			"export it again, and copy it as a binary file",
		)
	}
	b, err := unpack(packed)
	if err != nil {
		return Bundle{}, core.WithRemedy(fmt.Errorf("its content is invalid: %w", err), "export it again")
	}
	return b, nil
}

// unpack decodes the gzip stream, and checks each body against its digest.
func unpack(packed []byte) (Bundle, error) {
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return Bundle{}, err
	}
	// A first pass only counts, so that a stream that unpacks to too much is refused in little memory.
	if size, err := io.Copy(io.Discard, io.LimitReader(zip, maxSize+1)); err != nil || size > maxSize {
		return Bundle{}, cmp.Or(err, errTooLarge)
	}
	if err := zip.Reset(bytes.NewReader(packed)); err != nil {
		return Bundle{}, err
	}
	var h header
	head := json.NewDecoder(io.LimitReader(zip, maxHeader))
	if err := head.Decode(&h); err != nil {
		return Bundle{}, err
	}
	if err := h.check(); err != nil {
		return Bundle{}, err
	}
	in := io.MultiReader(head.Buffered(), zip)
	_, _ = io.CopyN(io.Discard, in, 1) // the header's line end; a short stream fails below
	for i, digest := range h.digests() {
		body, err := io.ReadAll(io.LimitReader(in, h.Sizes[i]))
		if err != nil || core.Digest(body) != digest {
			return Bundle{}, fmt.Errorf("body %d does not match its digest", i+1)
		}
		h.Bodies = append(h.Bodies, body)
	}
	lines := json.NewDecoder(in)
	for i := range h.Observations {
		var o core.Observation
		if err := lines.Decode(&o); err != nil {
			return Bundle{}, fmt.Errorf("observation %d: %w", i+1, err)
		}
		h.Log = append(h.Log, o)
	}
	return h.Bundle, nil
}

// digests returns the digests of the bodies that follow, in order.
func (h header) digests() []string {
	if h.Artifact != nil {
		return []string{h.Artifact.Digest}
	}
	return h.Session.Uses
}

// check refuses a header that is inconsistent or over the limits.
func (h header) check() error {
	switch {
	case (h.Artifact == nil) == (h.Session == nil):
		return errors.New("it must hold one artifact or one session")
	case len(h.Sizes) != len(h.digests()):
		return errors.New("it lacks a body that it needs")
	case len(h.Sizes) > maxBodies || h.Observations > maxObservations ||
		slices.ContainsFunc(h.Sizes, func(n int64) bool { return n > maxSize }):
		return errTooLarge
	}
	return nil
}
