package storage

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// record is a stored value with all that is needed to check it, and to put it
// back in its place when the pages around it are lost.
type record struct {
	table table
	// commit is the transaction that wrote it.
	commit     uint64
	key, value []byte
}

// A record is its mark, a CRC-32C of all that follows (4 bytes), the table (1),
// the commit (8), the lengths of key (2) and value (4), the key and the value.
// Numbers are big-endian. No JSON text can hold the mark.
const (
	recordMark   = "\x00TS\x01"
	recordHeader = 23
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

// size returns the length of the record's stored form.
func (r record) size() int { return recordHeader + len(r.key) + len(r.value) }

// encode returns the stored form of a record: a marker, a checksum, the table, the commit, two lengths, the key and the
// value.
func (r record) encode() []byte {
	b := append(make([]byte, 0, r.size()), recordMark+"\x00\x00\x00\x00"...)
	b = append(b, byte(r.table))
	b = binary.BigEndian.AppendUint64(b, r.commit)
	b = binary.BigEndian.AppendUint16(b, uint16(len(r.key)))
	b = binary.BigEndian.AppendUint32(b, uint32(len(r.value)))
	b = append(append(b, r.key...), r.value...)
	binary.BigEndian.PutUint32(b[4:], checksum(b[8:]))
	return b
}

// recordSize returns the length that the record at the start of b claims.
func recordSize(b []byte) (size int64, ok bool) {
	if len(b) < recordHeader || !bytes.HasPrefix(b, []byte(recordMark)) || table(b[8]) >= tableCount {
		return 0, false
	}
	return recordHeader + int64(binary.BigEndian.Uint16(b[17:])) + int64(binary.BigEndian.Uint32(b[19:])), true
}

// decodeRecord reads b, which must be exactly one whole record.
func decodeRecord(b []byte) (record, bool) {
	if size, ok := recordSize(b); !ok || size != int64(len(b)) || binary.BigEndian.Uint32(b[4:]) != checksum(b[8:]) {
		return record{}, false
	}
	keyEnd := recordHeader + int(binary.BigEndian.Uint16(b[17:]))
	return record{table(b[8]), binary.BigEndian.Uint64(b[9:]), b[recordHeader:keyEnd], b[keyEnd:]}, true
}
