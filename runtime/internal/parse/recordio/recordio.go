// Package recordio has the readers that the streaming JSON, JSON Lines and CSV parsers share.
package recordio

import (
	"bufio"
	"errors"
	"io"
)

const (
	maxRecordSize = 64 << 20
	bufferSize    = 64 << 10
	byteOrderMark = "\uFEFF"
)

// ErrTooLong is returned by a [LimitedReader] for a record that exceeds the size limit.
var ErrTooLong = errors.New("a record is longer than the limit of 64 MiB")

// LimitedReader bounds the memory that one record can take: it fails once more than 64 MiB are read
// between two calls of StartRecord. Its first error is sticky, because [bufio.Reader.Peek] reports an
// error only once.
type LimitedReader struct {
	Source    io.Reader
	bytesRead int
	err       error
}

// StartRecord resets the byte count.
func (r *LimitedReader) StartRecord() { r.bytesRead = 0 }

func (r *LimitedReader) Read(p []byte) (n int, err error) {
	if r.bytesRead > maxRecordSize {
		r.err = ErrTooLong
	}
	if r.err == nil {
		n, r.err = r.Source.Read(p)
		r.bytesRead += n
	}
	return n, r.err
}

// NewBufferedReader buffers r and skips a leading UTF-8 byte order mark.
func NewBufferedReader(r io.Reader) *bufio.Reader {
	reader := bufio.NewReaderSize(r, bufferSize)
	if prefix, _ := reader.Peek(len(byteOrderMark)); string(prefix) == byteOrderMark {
		_, _ = reader.Discard(len(byteOrderMark)) // cannot fail: the bytes are buffered
	}
	return reader
}
