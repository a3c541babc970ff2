package recording

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// FuzzBody checks that a body is restored exactly, even after its file's line endings are converted.
func FuzzBody(f *testing.F) {
	for _, body := range []string{
		"a\nb\n", "a\r\nb\r\nc", "a\r\nb\nc\r\n\r\nd\n", "a\rb\r", "a\r\r\nb", "\x00\r\n\n",
		strings.Repeat("\r\n", 11) + "\n\r\n",
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		dir := t.TempDir()
		file, saved := encodeBody("page-1", &replay.Response{Body: body})
		variants := [][]byte{saved}
		if filepath.Ext(file.File) != binaryExtension {
			variants = append(variants, bytes.ReplaceAll(saved, lf, crlf))
		}
		for _, variant := range variants {
			if err := os.WriteFile(filepath.Join(dir, file.File), variant, 0o666); err != nil {
				t.Fatal(err)
			}
			if actual, err := file.read(dir); err != nil || !bytes.Equal(actual, body) {
				t.Fatalf("%q, saved as %q with %+v, was restored as %q, %v", body, variant, file, actual, err)
			}
		}
	})
}

func TestNamesArePortableAndDistinct(t *testing.T) {
	var samples []*replay.Sample
	for _, page := range []string{"Book", "book", "../con", "商品", strings.Repeat("long ", 20)} {
		samples = append(samples, &replay.Sample{Request: replay.Request{Page: page}})
	}
	AssignNames(samples)
	for i, expected := range []string{"book-1", "book-2", "con-1", "page-1", "long_long_long_long_long-1"} {
		if samples[i].Name != expected || !sampleNamePattern.MatchString(expected) {
			t.Errorf("%s is named %s, expected %s", samples[i].PageName(), samples[i].Name, expected)
		}
	}
}

func TestLoadReadsOnlyItsDirectory(t *testing.T) {
	for index, expected := range map[string]string{
		`{"version": 1, "samples": ["../a-1"]}`: "is not a spidergen recording",
		`{"version": 1, "samples": ["a-1"]}`:    "invalid body file name",
		`<<<<<<< HEAD`:                          "recording.json is corrupt",
	} {
		dir := t.TempDir()
		const sample = `{"body": {"file": "../secret"}, "response": {}}`
		for name, text := range map[string]string{indexName: index, "a-1.json": sample} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: %v, expected %s", index, err, expected)
		}
	}
}

func TestCompare(t *testing.T) {
	const a, b, c = `{"_type":"B","id":1,"p":1.50}`, `{"_type":"B","id":2,"p":2}`, `{"_type":"B","id":3,"p":3}`
	formatItems := func(list ...string) string { return `{"items":[` + strings.Join(list, ",") + `]}` }
	long := strings.Repeat("x", 500)
	for _, test := range []struct {
		recorded, current string
		expected          []string
	}{
		{formatItems(a), formatItems(`{"_type":"B","p":1.5,"id":1}`), nil},
		{formatItems(a, b), formatItems(c, a, b), []string{"B #1 is new: " + c}},
		{
			formatItems(a, b, c), formatItems(a, `{"_type":"B","id":3,"p":"3"}`),
			[]string{"B #2 is gone: " + b, `B #2 p: was 3, now "3"`},
		},
		{formatItems(a, b), formatItems(b, a), []string{"each B is unchanged, but their order differs"}},
		{formatItems(a, a), formatItems(a), []string{"B #2 is gone: " + a}},
		{
			formatItems(`{"_type":"B","o":[{"n":1},{"n":2}]}`),
			formatItems(`{"_type":"B","o":[{"n":1},{"n":null}],"x":null}`),
			[]string{"B #1 o[1].n: was 2, now null", "B #1 x is new: null"},
		},
		{
			formatItems(`{"_type":"B","t":"` + long + `a"}`), formatItems(`{"_type":"B","t":"` + long + `b"}`),
			[]string{`B #1 t: was …` + long[:40] + `a", now …` + long[:40] + `b"`},
		},
		{
			`{"requests":[{"page":"p","url":"/a"}]}`, `{"requests":[{"page":"p","url":"/b"}]}`,
			[]string{`request to p #1 url: was "/a", now "/b"`},
		},
		{formatItems(a), `{"error":"assert failed"}`, []string{"fails: assert failed"}},
		{`{"error":"old wording"}`, `{"error":"new wording"}`, nil},
		{`{"problems":["field error: B.p: old wording"]}`, `{"problems":["field error: B.p: new wording"]}`, nil},
		{
			`{"problems":["field error: B.p: empty"]}`, `{"problems":["field error: B.id: empty"]}`,
			[]string{"new problem: field error: B.id: empty", "problem resolved: field error: B.p: empty"},
		},
	} {
		var recorded, current replay.Outcome
		if json.Unmarshal([]byte(test.recorded), &recorded) != nil ||
			json.Unmarshal([]byte(test.current), &current) != nil {
			t.Fatalf("%s or %s is invalid JSON", test.recorded, test.current)
		}
		var actual []string
		for _, d := range Compare(recorded, current) {
			actual = append(actual, d.Text)
		}
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s against %s:\n got %q\nexpected %q", test.recorded, test.current, actual, test.expected)
		}
	}
}
