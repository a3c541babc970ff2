package recordio

import (
	"errors"
	"io"
	"strings"
	"testing"
)

type infiniteReader struct{}

func (infiniteReader) Read(p []byte) (int, error) { return len(p), nil }

func TestLimitAppliesToEachRecord(t *testing.T) {
	reader := &LimitedReader{Source: infiniteReader{}}
	for range 2 {
		reader.StartRecord()
		if _, err := io.CopyN(io.Discard, reader, maxRecordSize); err != nil {
			t.Fatalf("a record of the maximum size: %v", err)
		}
	}
	if _, err := io.Copy(io.Discard, reader); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v, expected ErrTooLong", err)
	}
}

func TestBufferedReaderSkipsByteOrderMark(t *testing.T) {
	for input, expected := range map[string]string{"\uFEFFa": "a", "a\uFEFF": "a\uFEFF", "a": "a"} {
		actual, err := io.ReadAll(NewBufferedReader(strings.NewReader(input)))
		if err != nil || string(actual) != expected {
			t.Errorf("%q: got %q, %v; expected %q", input, actual, err, expected)
		}
	}
}
