package decompress

import (
	"errors"
	"fmt"
	"io"
	"math"
)

// ErrTooLarge is wrapped by the error for a body that exceeds its [Limit].
var ErrTooLarge = errors.New("the document is too large")

// Limit is the maximum decompressed size of a body.
type Limit struct {
	Bytes   int64  // 0 means unlimited
	Setting string // the setting that configures Bytes, for error messages
}

// MaxSize returns the largest allowed size. One more byte still fits in an int64.
func (l Limit) MaxSize() int64 {
	if l.Bytes <= 0 {
		return math.MaxInt64 - 1
	}
	return min(l.Bytes, math.MaxInt64-1)
}

// Check returns an error if size exceeds the limit.
func (l Limit) Check(size int64) error {
	if size > l.MaxSize() {
		return fmt.Errorf("%w for %s", ErrTooLarge, l)
	}
	return nil
}

// NewReader reads at most one byte more than the limit from r, which is enough for Check to fail.
func (l Limit) NewReader(r io.Reader) io.Reader { return io.LimitReader(r, l.MaxSize()+1) }

func (l Limit) String() string { return fmt.Sprintf("%s (%d bytes)", l.Setting, l.Bytes) }
