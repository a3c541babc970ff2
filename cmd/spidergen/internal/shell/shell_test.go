package shell

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/tool/replay"
)

func TestEvaluateSelectors(t *testing.T) {
	const html = "<h1>Salt\x1b[0m</h1><li>a1</li><li>b</li><li>c</li>"
	for _, test := range []struct{ format, body, line, expectedOutput, expectedNotes, expectedError string }{
		{body: html, line: "h1", expectedOutput: "Salt\uFFFD[0m\n"},
		{body: html, line: "li", expectedOutput: "a1\nb\n", expectedNotes: "(the first 2 of 3 matches)\n"},
		{body: html, line: ".missing", expectedNotes: "(no match)\n"},
		{body: html, line: "count(//li)", expectedOutput: "3\n"},
		{body: html, line: `//li[re:test(., "a(?=1)")]`, expectedOutput: "a1\n"},
		{body: html, line: ":html li:last-child", expectedOutput: "<li>c</li>\n"},
		{body: html, line: "//li[", expectedError: "invalid XPath"},
		{body: `{"id": 7}`, line: "$.id", expectedOutput: "7\n"},
		{format: "jsonl", body: "1\n2\n", line: "$[1]", expectedOutput: "2\n"},
		{format: "csv", body: "a,b\n1,2\n", line: "$[0].b", expectedOutput: "\"2\"\n"},
	} {
		var output, notes strings.Builder
		sample := &replay.Sample{Response: &replay.Response{Body: []byte(test.body)}}
		shell := Shell{Sample: sample, Format: test.format, MaxMatches: 2, Out: &output, Notes: &notes}
		err := shell.Evaluate(test.line)
		if (err != nil) != (test.expectedError != "") || err != nil && !strings.Contains(err.Error(), test.expectedError) {
			t.Errorf("%s: error = %v, expected %q", test.line, err, test.expectedError)
		}
		if output.String() != test.expectedOutput || notes.String() != test.expectedNotes {
			t.Errorf("%s: got %q and notes %q, expected %q and %q",
				test.line, &output, &notes, test.expectedOutput, test.expectedNotes)
		}
	}
}
