// Package wire encodes and decodes the varints and length-prefixed strings of the stored formats.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports truncated data or an invalid value.
var ErrMalformed = errors.New("malformed data")

// AppendString appends the length of s, and then s.
func AppendString[T string | []byte](b []byte, s T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Reader consumes Remaining. After a failure, Err is set, Remaining is empty and every read returns
// zero, so the caller needs to check Err only at the end.
type Reader struct {
	Remaining []byte
	Err       error
}

// Fail marks the data as malformed.
func (r *Reader) Fail() { r.Remaining, r.Err = nil, ErrMalformed }

// ReadUvarint reads an unsigned varint.
func (r *Reader) ReadUvarint() uint64 {
	v, n := binary.Uvarint(r.Remaining)
	if n <= 0 {
		r.Fail()
		return 0
	}
	r.Remaining = r.Remaining[n:]
	return v
}

// ReadVarint reads a signed varint.
func (r *Reader) ReadVarint() int64 {
	u := r.ReadUvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// ReadCount reads the number of elements that follow. Each must be at least one byte long.
func (r *Reader) ReadCount() int {
	n := r.ReadUvarint()
	if n > uint64(len(r.Remaining)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// ReadBytes reads what AppendString wrote, without copying it.
func (r *Reader) ReadBytes() []byte {
	n := r.ReadCount()
	b := r.Remaining[:n:n]
	r.Remaining = r.Remaining[n:]
	return b
}

// ReadString reads what AppendString wrote.
func (r *Reader) ReadString() string { return string(r.ReadBytes()) }

// ReadFull reads exactly len(buffer) bytes.
func (r *Reader) ReadFull(buffer []byte) {
	if len(r.Remaining) < len(buffer) {
		r.Fail()
		return
	}
	r.Remaining = r.Remaining[copy(buffer, r.Remaining):]
}
