package jsonv

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/recordio"
)

// RecordError is the error of one record in a sequence. The records after it are still yielded.
type RecordError struct{ Err error }

func (e RecordError) Error() string { return e.Err.Error() }
func (e RecordError) Unwrap() error { return e.Err }

// ReadLines parses JSON Lines and skips blank lines. An invalid line yields a [RecordError].
// A read error ends the sequence.
func ReadLines(r io.Reader) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		limited := &recordio.LimitedReader{Source: r}
		reader := recordio.NewBufferedReader(limited)
		var p parser
		for lineNumber := 1; ; lineNumber++ {
			limited.StartRecord()
			line, err := reader.ReadString('\n')
			if err != nil && err != io.EOF {
				yield(Value{}, fmt.Errorf("line %d: %w", lineNumber, err))
				return
			}
			if strings.TrimSpace(line) != "" && !yield(p.parseLine(line, lineNumber)) {
				return
			}
			if err == io.EOF {
				return
			}
		}
	}
}

func (p *parser) parseLine(line string, lineNumber int) (Value, error) {
	v, err := p.parse(line)
	if err == nil {
		return v, nil
	}
	if strings.HasPrefix(line, "{") { // Python's json module writes NaN, for example
		if v, looseErr := ParseLoose(line); looseErr == nil {
			return v, nil
		}
	}
	return Value{}, RecordError{fmt.Errorf("line %d: %w", lineNumber, err)}
}
