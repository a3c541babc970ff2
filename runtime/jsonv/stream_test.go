package jsonv

import (
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// collectRecords returns each value as JSON, and each error after errorPrefix.
func collectRecords(records iter.Seq2[Value, error]) (results []string) {
	for v, err := range records {
		if err != nil {
			results = append(results, errorPrefix+err.Error())
		} else {
			results = append(results, string(v.AppendJSON(nil)))
		}
	}
	return results
}

func assertRecords(t *testing.T, records iter.Seq2[Value, error], expected ...string) {
	t.Helper()
	if actual := collectRecords(records); !slices.EqualFunc(actual, expected, matchesResult) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestReadLines(t *testing.T) {
	read := func(text string) iter.Seq2[Value, error] { return ReadLines(strings.NewReader(text)) }
	assertRecords(t, read("\uFEFF{\"a\":1}\r\n\r\n{\"a\":\n[2]"), `{"a":1}`, "error: line 3: the JSON is truncated", `[2]`)
	assertRecords(t, read("{\"a\":NaN}\n{\"a\":\"\t\"}\n{\"a\":1}{\"a\":2}"),
		`{"a":null}`, `{"a":"\t"}`, "error: line 3: not JSON")
	assertRecords(t, MustPath("$[?@.a > 1].a").StreamRecords(read("{\"a\":1}\nx\n{\"a\":2}")), "error: line 2", "2")
}

func TestStreamEdgeCases(t *testing.T) {
	for _, test := range []struct {
		path, document string
		expected       []string
	}{
		{"$.a", `{"x":1,"x":2,"a":[{"b":1,"b":2}]}`, []string{`{"b":2}`}},
		{"$.a", "{\"\xff\":\"\xff\",\"a\":[\"\xff\"]}", []string{`"\ufffd"`}},
		{"$.a", `{"\u0061":[1e400]}`, []string{"1e400"}},
		{"$.a", `{"a":[1],"a":[2]}`, []string{"1", `error: duplicate member name "a"`}},
		{"$", `[1] [2]`, []string{"1", "error: parse: jsonl"}},
		{"$", `[1,x]`, []string{"1", "error: at byte 4: not JSON"}},
		{"$", `[1 2]`, []string{"error: not JSON"}},
		{"$", `[1,]`, []string{"1"}},
		{"$.a", "{x: '}', /* ] */ 'a': [{\"b\": NaN}, // \"\n{b: 'c\\'', f: g(1, 2)}, \"\t\",]};",
			[]string{`{"b":null}`, `{"b":"c'","f":null}`, `"\t"`}},
		{"$", `[1}`, []string{"1", "error: invalid character"}},
		{"$.a", `{"x":}`, []string{"error: at byte"}},
		{"$.a", `{"x":` + strings.Repeat("[", 2000), []string{"error: nested"}},
	} {
		assertRecords(t, MustPath(test.path).Stream(strings.NewReader(test.document)), test.expected...)
	}
}

func TestStreamReportsTruncationAtEveryOffset(t *testing.T) {
	for _, source := range []string{"$.list", "$.z", "$.z.*", "$.n", "$.absent"} {
		for length := range len(shopJSON) {
			actual := collectRecords(MustPath(source).Stream(strings.NewReader(shopJSON[:length])))
			if len(actual) == 0 || !matchesResult(actual[len(actual)-1], "error: truncated") {
				t.Errorf("%s on %q: got %v, expected a truncation error", source, shopJSON[:length], actual)
			}
		}
	}
}

func TestReadErrorsAreReported(t *testing.T) {
	newFailingReader := func(text string) io.Reader {
		return iotest.TimeoutReader(strings.NewReader(text)) // fails once, at the second Read
	}
	timeout := errorPrefix + iotest.ErrTimeout.Error()
	assertRecords(t, ReadLines(newFailingReader("1\n2")), "1", timeout)
	assertRecords(t, MustPath("$").Stream(newFailingReader("[1,2")), "1", timeout)
}
