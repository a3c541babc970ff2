package request

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/spidergen/spidergen/runtime/internal/wire"
)

// formatVersion is the first byte of an encoded request. Each non-zero field follows, as its index in
// listStoredFields and its value.
const formatVersion = 1

// listStoredFields returns pointers to the stored fields. The indexes are part of the format, so add
// new fields at the end.
func (r *Request) listStoredFields() [40]any {
	return [...]any{
		&r.Page, &r.Method, &r.URL, &r.Headers, &r.Cookies, &r.Body,
		&r.ContentType, &r.Referer, &r.Origin,
		&r.At, &r.Kind, &r.With, &r.Depth, &r.Priority, &r.PageNumber, &r.PreviousPageDigest,
		&r.Session, &r.SessionMember, &r.JarName, &r.IsLogin, &r.RetriedAfterLogin, &r.Task, &r.TaskRow,
		&r.Attempts, (*int64)(&r.Timeout), &r.Proxy, &r.AcceptStatus, &r.OnError, &r.Render, &r.DontFilter,
		&r.AllowPrivate, &r.FailureKind,
		&r.FilterURL, &r.IsSelectedLink, &r.MarksKnown, &r.PaginationID, &r.EmptyPageCount, &r.SkipsKnownPages,
		&r.LossID, &r.ResendCount,
	}
}

// AppendEncoded appends the stored form of r to b.
func (r *Request) AppendEncoded(b []byte) []byte {
	b = append(b, formatVersion)
	for i, field := range r.listStoredFields() {
		start := len(b)
		b = appendField(append(b, byte(i)), field)
		// Omit a zero value, which is the only encoding that starts with a zero byte.
		if b[start+1] == 0 {
			b = b[:start]
		}
	}
	return b
}

func appendField(b []byte, field any) []byte {
	switch f := field.(type) {
	case *string:
		return wire.AppendString(b, *f)
	case *[]byte:
		return wire.AppendString(b, *f)
	case *int64:
		return binary.AppendVarint(b, *f)
	case *uint64:
		return binary.AppendUvarint(b, *f)
	case *Kind:
		return binary.AppendUvarint(b, uint64(*f))
	case *[]Pair:
		return appendPairs(b, *f)
	case *[]int:
		b = binary.AppendUvarint(b, uint64(len(*f)))
		for _, n := range *f {
			b = binary.AppendVarint(b, int64(n))
		}
		return b
	case *bool:
		if *f {
			return append(b, 1)
		}
	case **Render:
		if *f != nil {
			return (*f).appendEncoded(b)
		}
	}
	return append(b, 0)
}

func appendPairs(b []byte, pairs []Pair) []byte {
	b = binary.AppendUvarint(b, uint64(len(pairs)))
	for _, p := range pairs {
		b = wire.AppendString(wire.AppendString(b, p.Name), p.Value)
	}
	return b
}

// Decode reads what [Request.AppendEncoded] wrote. The result shares no memory with data.
func Decode(data []byte) (*Request, error) {
	reader := wire.Reader{Remaining: data}
	if v := reader.ReadUvarint(); reader.Err == nil && v != formatVersion {
		return nil, fmt.Errorf("stored request has format version %d, expected %d", v, formatVersion)
	}
	r := new(Request)
	fields := r.listStoredFields()
	for len(reader.Remaining) > 0 {
		if i := reader.ReadUvarint(); i < uint64(len(fields)) {
			readField(&reader, fields[i])
		} else {
			reader.Fail()
		}
	}
	if reader.Err != nil {
		return nil, fmt.Errorf("stored request: %w", reader.Err)
	}
	return r, nil
}

func readField(reader *wire.Reader, field any) {
	switch f := field.(type) {
	case *string:
		*f = reader.ReadString()
	case *[]byte:
		*f = bytes.Clone(reader.ReadBytes())
	case *int64:
		*f = reader.ReadVarint()
	case *uint64:
		*f = reader.ReadUvarint()
	case *Kind:
		*f = Kind(reader.ReadUvarint())
	case *[]Pair:
		for range reader.ReadCount() {
			*f = append(*f, Pair{reader.ReadString(), reader.ReadString()})
		}
	case *[]int:
		for range reader.ReadCount() {
			*f = append(*f, int(reader.ReadVarint()))
		}
	case *bool:
		*f = reader.ReadUvarint() != 0
	case **Render:
		*f = readRender(reader)
	}
}
