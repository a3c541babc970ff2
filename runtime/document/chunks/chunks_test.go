package chunks

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

type errorRecorder struct{ err error }

func (r *errorRecorder) Fail(err error) { r.err = err }

func TestSplit(t *testing.T) {
	for _, test := range []struct {
		text      string
		maxLength int64
		expected  []string
	}{
		{" \n", 10, nil},
		{"# A\n\n## B\n\none\n\ntwo\n## C\nthree\n", 100, []string{"# A\n\n## B\n\none\n\ntwo", "## C\nthree"}},
		{"A\n===\none\n\nB\n---\ntwo", 100, []string{"A\n===\none", "B\n---\ntwo"}},
		{"one one\r\n\r\ntwo\r\n\r\nthree three", 12, []string{"one one\n\ntwo", "three three"}},
		{"# A\n\nOne two. Three four.", 20, []string{"# A\n\nOne two.", "Three four."}},
		{"one two three", 7, []string{"one two", "three"}},
		{"日本語です", 2, []string{"日本", "語で", "す"}},
		{"a\n\n```sh\n# comment\n\nls\n```", 100, []string{"a\n\n```sh\n# comment\n\nls\n```"}},
		{"```go\nfirst line\nsecond line\n```", 24, []string{"```go\nfirst line\n```", "```go\nsecond line\n```"}},
	} {
		if got := Split(nil, test.text, test.maxLength); !slices.Equal(got, test.expected) {
			t.Errorf("%q: got %q, expected %q", test.text, got, test.expected)
		}
	}
}

func TestSplitRejectsMaxLengthZero(t *testing.T) {
	var recorder errorRecorder
	if got := Split(&recorder, "text", 0); got != nil || recorder.err == nil {
		t.Errorf("got %q and the error %v, expected only an error", got, recorder.err)
	}
}

func FuzzSplitKeepsTextWithinMaxLength(f *testing.F) {
	f.Add("# A\n\nOne. Two three\n\n```\ncode\nmore\n```\nB\n---\n日本語。", uint8(9))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		maxLength := int(size) + 1
		chunks := Split(nil, text, int64(maxLength))
		for _, chunk := range chunks {
			if strings.TrimSpace(chunk) == "" || utf8.RuneCountInString(chunk) > maxLength {
				t.Errorf("the chunk %q is blank or longer than %d", chunk, maxLength)
			}
		}
		removeSpace := func(text string) string { return strings.Join(strings.Fields(text), "") }
		repeatsFences := strings.Contains(text, "```") || strings.Contains(text, "~~~")
		if !repeatsFences && utf8.ValidString(text) && removeSpace(strings.Join(chunks, "")) != removeSpace(text) {
			t.Errorf("the chunks %q differ from %q", chunks, text)
		}
	})
}
