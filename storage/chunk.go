package storage

import (
	"encoding/binary"
	"math"
	"time"

	"touchstone/core"
)

// A chunk is a run of observations. Each is a byte of flags and then varints
// and length-prefixed bytes, with steps and seconds as differences from the
// observation before.
const (
	newRole = 1 << iota
	newSubject
	hasTime
	hasScore
)

// encodeChunk encodes observations from the start of log until it has partSize
// bytes, and returns how many it took.
func encodeChunk(log []core.Observation) (chunk []byte, taken int) {
	var last core.Observation
	var lastSecond int64
	number := func(n int64) { chunk = binary.AppendVarint(chunk, n) }
	text := func(s string) { number(int64(len(s))); chunk = append(chunk, s...) }
	data := func(b []byte) { number(int64(len(b))); chunk = append(chunk, b...) }
	for ; taken < len(log) && len(chunk) < partSize; taken++ {
		o := log[taken]
		flags := len(chunk)
		chunk = append(chunk, 0)
		if o.Role != last.Role {
			chunk[flags] |= newRole
			text(o.Role)
		}
		if o.Subject != last.Subject {
			chunk[flags] |= newSubject
			text(o.Subject)
		}
		if !o.At.IsZero() {
			chunk[flags] |= hasTime
			number(o.At.Unix() - lastSecond)
			number(int64(o.At.Nanosecond()))
			lastSecond = o.At.Unix()
		}
		if bits := math.Float64bits(o.Score); bits != 0 {
			chunk[flags] |= hasScore
			number(int64(bits))
		}
		for _, n := range [...]int{o.Step - last.Step, o.Endpoint, o.Probe, o.Calls, o.ScoredBy} {
			number(int64(n))
		}
		number(int64(o.Elapsed))
		data(o.Request)
		data(o.Reply)
		text(o.Failure)
		last = o
	}
	return chunk, taken
}

// decodeChunk appends a chunk's observations to log. They refer to the chunk's
// bytes.
func decodeChunk(log []core.Observation, chunk []byte) ([]core.Observation, bool) {
	r := chunkReader{rest: chunk}
	var last core.Observation
	var second int64
	for len(r.rest) > 0 {
		flags := r.rest[0]
		r.rest = r.rest[1:]
		o := core.Observation{Role: last.Role, Subject: last.Subject}
		if flags&newRole != 0 {
			o.Role = string(r.bytes())
		}
		if flags&newSubject != 0 {
			o.Subject = string(r.bytes())
		}
		if flags&hasTime != 0 {
			second += r.number()
			o.At = time.Unix(second, r.number())
		}
		if flags&hasScore != 0 {
			o.Score = math.Float64frombits(uint64(r.number()))
		}
		o.Step = last.Step + int(r.number())
		o.Endpoint, o.Probe, o.Calls, o.ScoredBy = int(r.number()), int(r.number()), int(r.number()), int(r.number())
		o.Elapsed = time.Duration(r.number())
		o.Request, o.Reply, o.Failure = r.bytes(), r.bytes(), string(r.bytes())
		if r.failed {
			return log, false
		}
		log, last = append(log, o), o
	}
	return log, true
}

type chunkReader struct {
	rest   []byte
	failed bool
}

// number reads a signed varint. On bad input it sets failed and returns 0.
func (r *chunkReader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// bytes reads a length and then that many bytes, without copying them. On bad input it sets failed.
func (r *chunkReader) bytes() []byte {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)) {
		r.failed = true
	}
	if n == 0 || r.failed {
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}
