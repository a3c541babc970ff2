package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"testing"
)

func encodeSample() []byte {
	data := binary.AppendUvarint(nil, math.MaxUint64)
	data = binary.AppendVarint(data, math.MinInt64)
	data = AppendString(data, "é")
	return append(data, 1, 2)
}

func decodeSample(r *Reader) string {
	unsigned, signed, text := r.ReadUvarint(), r.ReadVarint(), r.ReadString()
	var fixed [2]byte
	r.ReadFull(fixed[:])
	return fmt.Sprintf("%d %d %s %v", unsigned, signed, text, fixed)
}

func TestRoundTrip(t *testing.T) {
	const expected = "18446744073709551615 -9223372036854775808 é [1 2]"
	r := &Reader{Remaining: encodeSample()}
	if actual := decodeSample(r); actual != expected || r.Err != nil || len(r.Remaining) > 0 {
		t.Errorf("got %s and reader %+v, expected %s", actual, r, expected)
	}
}

func TestTruncatedDataIsMalformed(t *testing.T) {
	data := encodeSample()
	for length := range len(data) {
		r := &Reader{Remaining: data[:length]}
		decodeSample(r)
		if !errors.Is(r.Err, ErrMalformed) {
			t.Errorf("the first %d bytes gave the error %v", length, r.Err)
		}
	}
}
