package recordio

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// parseLines yields an error for the line "bad", and panics at the line "panic".
func parseLines(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for lines := bufio.NewScanner(r); lines.Scan(); {
			var err error
			switch lines.Text() {
			case "bad":
				err = errors.New("bad line")
			case "panic":
				panic("parser panic")
			}
			if !yield(lines.Text(), err) {
				return
			}
		}
	}
}

// collectEvents returns up to limit results of records, followed by its panic value.
func collectEvents(records iter.Seq2[string, error], limit int) (events []string) {
	defer func() { events = append(events, fmt.Sprint(recover())) }()
	for record, err := range records {
		events = append(events, fmt.Sprint(record, err))
		if len(events) == limit {
			break
		}
	}
	return events
}

func TestPrefetchEqualsSequentialParse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine leaks
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 200 {
			lines := make([]string, 1+random.IntN(1000))
			for i := range lines {
				lines[i] = fmt.Sprint(i, strings.Repeat("x", random.IntN(1+round*5)))
			}
			lines[random.IntN(len(lines))] = []string{"bad", "panic", ""}[round%3]
			text, limit := strings.Join(lines, "\n"), 1+random.IntN(2*len(lines))
			expected := collectEvents(parseLines(strings.NewReader(text)), limit)
			got := collectEvents(Prefetch(strings.NewReader(text), parseLines), limit)
			if !slices.Equal(got, expected) {
				t.Fatalf("round %d: the %d events differ from the %d expected", round, len(got), len(expected))
			}
		}
	})
}

func TestPrefetchReadsABoundedAmountAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := strings.NewReader(strings.Repeat(strings.Repeat("x", 10_000)+"\n", 1000))
		for _, err := range Prefetch(source, parseLines) {
			if err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			break
		}
		if readBytes := int(source.Size()) - source.Len(); readBytes == 0 || readBytes > 3*maxBatchBytes {
			t.Errorf("read %d bytes for the first record, expected about two batches", readBytes)
		}
	})
}
