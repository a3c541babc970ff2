package csv

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// assertRecords compares each record as JSON. An expected "error: TEXT" matches an error that contains TEXT.
func assertRecords(t *testing.T, input io.Reader, separator rune, expected ...string) {
	t.Helper()
	var actual []string
	for record, err := range Read(input, separator) {
		if err != nil {
			actual = append(actual, "error: "+err.Error())
		} else {
			actual = append(actual, record.String())
		}
	}
	isMatch := func(actual, expected string) bool {
		message, isError := strings.CutPrefix(expected, "error: ")
		return actual == expected || isError && strings.HasPrefix(actual, "error: ") && strings.Contains(actual, message)
	}
	if !slices.EqualFunc(actual, expected, isMatch) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestRead(t *testing.T) {
	const row = `{"a":"1","b":"2"}`
	for text, expected := range map[string][]string{
		"":                               nil,
		"a,b\n":                          nil,
		"a,b\n1,2":                       {row},
		"\uFEFFa;b\r\n\r\n1;2\r\n;\r\n":  {row},
		"\n,\n a , b \n1,2\n":            {row},
		"a\tb\r1\t2\r":                   {row},
		"a, b\n1, 2\n":                   {row},
		"a|b\n1|2\n":                     {row},
		"sep=^\r\na^b\r\n1^2\r\n":        {row},
		"a,b,,\n1,2,,\n1,2\n1,2,,,,\n":   {row, row, row},
		"\"a\", \"b\"\n\"1\", \"2\"\n":   {row},
		"a;b, c\n1,5;2\n":                {`{"a":"1,5","b, c":"2"}`},
		"a,b\n1;2;3,4\n":                 {`{"a":"1;2;3","b":"4"}`},
		"a,b\n\"x\r\n\"\"y\"\"\",007\n":  {`{"a":"x\n\"y\"","b":"007"}`},
		"a,b\n15\" screen,2\n":           {`{"a":"15\" screen","b":"2"}`},
		"a\tb\n\t2\n":                    {`{"a":"","b":"2"}`},
		"town\nOslo\n":                   {`{"town":"Oslo"}`},
		"a,a,,a_2\n1,2,3,4\n":            {`{"a":"1","a_2_":"2","column_3":"3","a_2":"4"}`},
		"a,b\n1,2,3\n1\n1,2\n":           {"error: line 2 has 3 cells", "error: line 3 has 1 cells", row},
		"a,b\n1,2\n\"cut,2\n3,4\n":       {row, "error: line 3"},
		"a,b\n\"x\" y,2\n":               {`{"a":"\"x\" y","b":"2"}`},
		"a,b\n1,2\na,b\n1,2\n":           {row, row},
		"# made today\na,b\n1,2\n":       {row},
		"Stock\n\na;b\n1;2\n":            {row},
		"town\nOslo\nLyon|Rhône\nRome\n": {`{"town":"Oslo"}`, `{"town":"Lyon|Rhône"}`, `{"town":"Rome"}`},
		"a,b\n\"x\"y\",2\n1,2\n":         {"error: line 2", row},
		"Stock;\n\na;b\n1;2\n":           {row},
		"Stock list\na;b\n1;2\n1;2\n1;2": {"error: header", "error: header", "error: header", "error: header"},
	} {
		t.Run(text, func(t *testing.T) { assertRecords(t, strings.NewReader(text), 0, expected...) })
	}
}

func TestExplicitSeparatorOverridesDetection(t *testing.T) {
	assertRecords(t, strings.NewReader("a;b,c\n1;2,3"), ',', `{"a;b":"1;2","c":"3"}`)
}

func TestHTMLIsRejected(t *testing.T) {
	for _, text := range []string{"\n<!DOCTYPE html>\n<p>Log in", "<HTML lang=en>\n<p>Down"} {
		assertRecords(t, strings.NewReader(text), 0, "error: found an HTML page")
	}
}

func TestReadErrorIsReported(t *testing.T) {
	input := iotest.TimeoutReader(strings.NewReader("a\n1\n2")) // fails once, at the second Read
	assertRecords(t, input, 0, `{"a":"1"}`, "error: "+iotest.ErrTimeout.Error())
}

func FuzzRead(f *testing.F) {
	f.Add("sep=;\r\na;b;\n\"1\"\"\";2\n")
	f.Add("a,,a\r1,2,3,4")
	f.Fuzz(func(t *testing.T, text string) {
		for v, err := range Read(strings.NewReader(text), 0) {
			if err == nil && !v.Truthy() {
				t.Errorf("%q produced an empty row", text)
			}
		}
	})
}
