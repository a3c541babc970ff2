package charset

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestDecoding(t *testing.T) {
	late := "<!--" + strings.Repeat("x", 5000) + "-->"
	for _, c := range []struct {
		decode                             func([]byte, string) ([]byte, string)
		contentType, body, suffix, charset string
	}{
		{DecodeHTML, "text/html; charset=latin1", "\xef\xbb\xbfé", "é", "utf-8"},
		{DecodeHTML, "", "\xff\xfe\xe9\x00", "é", "utf-16le"},
		{DecodeHTML, `text/html; CHARSET="windows-1251"; x`, "<meta charset=utf-8>\xd7", "Ч", "windows-1251"},
		{DecodeHTML, "text/html; charset=bogus", late + "<meta charset=none><META CHARSET=cp1251>\xd7", "Ч",
			"windows-1251"},
		{DecodeHTML, "", late + "<script>'<meta charset=gbk>'</script>é", "é", "utf-8"},
		{DecodeHTML, "", "<?xml version='1.0' encoding='koi8-r'?><p>\xfe", "Ч", "koi8-r"},
		{DecodeHTML, "", late + "\xe9", "é", "windows-1252"},
		{DecodeHTML, "text/html;charset=utf8", "a\xff", "a\ufffd", "utf-8"},
		{DecodeHTML, "", "", "", "utf-8"},
		{DecodeXML, "text/xml", "\n<?xml version=\"1.0\" encoding=\"windows-1251\"?>\xd7", "Ч", "windows-1251"},
		{DecodeXML, "", "<?xml version='1.0' encoding='UTF-16'?>é", "é", "utf-8"},
		{DecodeXML, "", "<\x00?\x00\xe9\x00", "<?é", "utf-16le"},
		{DecodeText, "text/csv", "<meta charset=gbk>\xe9", "é", "windows-1252"},
		{DecodeText, "application/json; charset=iso-8859-1", `"é"`, `"é"`, "utf-8"},
		{DecodeText, "application/json; charset=iso-8859-1", "\"\xe9\"", `"é"`, "windows-1252"},
	} {
		text, name := c.decode([]byte(c.body), c.contentType)
		if !strings.HasSuffix(string(text), c.suffix) || strings.HasPrefix(string(text), "\ufeff") ||
			name != c.charset {
			t.Errorf("%s %.60q: got %.60q in %s, expected ...%q in %s", c.contentType, c.body, text, name, c.suffix,
				c.charset)
		}
	}
}

func TestReaders(t *testing.T) {
	long := "x" + strings.Repeat("é", headLength)
	for _, c := range []struct {
		decode         func(io.Reader, string) io.Reader
		body, expected string
	}{
		{NewTextReader, "", ""},
		{NewTextReader, "\xef\xbb\xbfa", "a"},
		{NewTextReader, "\xfe\xff\x00a", "a"},
		{NewTextReader, "\xc3\xa9\xe9", "Ã©é"},
		{NewTextReader, long + "\xe9", long + "é"},
		{NewXMLReader, "<?xml encoding='cp1251'?>\xd7", "<?xml encoding='cp1251'?>Ч"},
	} {
		got, err := io.ReadAll(c.decode(iotest.HalfReader(strings.NewReader(c.body)), ""))
		if err != nil || string(got) != c.expected {
			t.Errorf("%.40q: got %.40q, %v", c.body, got, err)
		}
	}
}

func TestEncode(t *testing.T) {
	if got := Encode("latin1", "éЧ") + Encode("utf-16le", "é"); got != "\xe9&#1063;é" {
		t.Errorf("got %q", got)
	}
}

func TestFindInHTML(t *testing.T) {
	padding := "<!--" + strings.Repeat("x", prescanLength) + "-->"
	for _, test := range []struct{ body, expected string }{
		{`<meta charset=" KOI8-R ">`, "koi8-r"},
		{`<meta charset=cp932 />`, "shift_jis"},
		{`<meta content="text/html; charset = 'gbk'" http-equiv=Content-Type>`, "gbk"},
		{`<meta content="text/html; charset=gbk">`, ""},
		{`<meta http-equiv=content-type content="charset='gbk">`, ""},
		{`<meta charset=gbk><meta charset=big5>`, "gbk"},
		{`<meta charset=utf-16>`, "utf-8"},
		{`<meta charset=x-user-defined>`, "windows-1252"},
		{`<meta charset=iso-2022-kr>`, ""},
		{`<metadata charset=gbk>`, ""},
		{`<!-- <meta charset=gbk> -->`, ""},
		{`<p title="<meta charset=gbk>">`, ""},
		{`<script><meta charset=gbk></script>`, "gbk"},
		{padding + `<script><meta charset=gbk></script>`, ""},
		{padding + `<noscript><meta charset=gbk></noscript>`, "gbk"},
		{`<?xml version="1.0" encoding="big5"?><meta charset=gbk>`, "gbk"},
	} {
		if got := findInHTML([]byte(test.body)); got != test.expected {
			t.Errorf("%s: got %q, expected %q", strings.TrimPrefix(test.body, padding), got, test.expected)
		}
	}
}

// TestHTML5Lib runs html5lib's encoding tests, which expect windows-1252 for a page without a declaration.
func TestHTML5Lib(t *testing.T) {
	directory := os.Getenv("SPIDERGEN_TEST_DATA")
	if directory == "" {
		t.Skip("SPIDERGEN_TEST_DATA is not set")
	}
	files, err := filepath.Glob(filepath.Join(directory, "encoding", "*.dat"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no encoding/*.dat in %s: %v", directory, err)
	}
	passed, total := 0, 0
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range strings.Split(string(content), "#data\n")[1:] {
			body, label, _ := strings.Cut(c, "\n#encoding\n")
			name, _ := findDeclaredCharset([]byte(body), "", findInHTML)
			total++
			if cmp.Or(name, windows1252) == resolveLabel(label) {
				passed++
			} else {
				t.Errorf("%.200q: got %q, expected %s", body, name, label)
			}
		}
	}
	t.Logf("%d of %d", passed, total)
}

func FuzzHTML(f *testing.F) {
	f.Add(`<meta http-equiv=content-type content="a; charset = 'gbk'">`+"\xff", "text/html; charset=")
	f.Fuzz(func(t *testing.T, body, contentType string) {
		if text, name := DecodeHTML([]byte(body), contentType); name == "" ||
			strings.ToValidUTF8(string(text), "") != string(text) {
			t.Errorf("got %q in %q", text, name)
		}
	})
}
