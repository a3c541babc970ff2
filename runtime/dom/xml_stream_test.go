package dom

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// appendRandomXML writes up to four random children for an element at the given depth.
func appendRandomXML(out *strings.Builder, random *rand.Rand, depth int) {
	choose := func(options ...string) string { return options[random.IntN(len(options))] }
	for range random.IntN(5) {
		if depth == 5 || random.IntN(3) == 0 {
			out.WriteString(choose("\n  ", "a &amp; b", "<![CDATA[<é>]]>", "<!--c-->", "日本\xff", "</stray>", "1 < 2",
				strings.Repeat("long ", random.IntN(300))))
			continue
		}
		name := choose("item", "link", "title", "m:title", "a", "channel", fmt.Sprint("n", random.IntN(1000)))
		fmt.Fprintf(out, "<%s%s>", name, choose("", "", ` id="c"`, ` isNew='1'`, ` xml:base="d/" href="e"`,
			` xmlns:m="urn:other"`))
		appendRandomXML(out, random, depth+1)
		fmt.Fprintf(out, "</%s>", name)
	}
}

func TestStreamXMLEqualsFullParseOnRandomDocuments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	for round := range 30 {
		var source strings.Builder
		source.WriteString(`<rss xmlns:m="urn:m">`)
		for range 1 + round*10 {
			appendRandomXML(&source, random, 0)
		}
		compareStreamWithTree(t, source.String()+"</rss>")
	}
}

func TestReadScopesGiveTheValuesOfTheFullParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	fields := compileSelectors("title", "> link", "m|title", "a title::text", "link, title", "./a/link", ".//a[title]",
		"@id", "a::attr(href)", "item", ".//channel//text()", "./title[2]", ".//a[2]", "(./a)[1]",
		"a + link", "./a/..", "./text()",
		"./*", ".", "title:first-child", "./a[../text()]", "./title[.='a & b']", "./self::*[text()]/a")
	rows := compileSelectors("item", "//channel[@id='c']/*", "//a[link='a & b']", "//item/text()", "link, a a")
	reducedCount := 0
	for range 800 {
		var source strings.Builder
		for range 5 {
			appendRandomXML(&source, random, 1)
		}
		row, field := rows[random.IntN(len(rows))], fields[random.IntN(len(fields))]
		collect := func(readScopes ...string) (values []string, rowBytes int) {
			for match, err := range StreamXML(strings.NewReader("<r>"+source.String()+"</r>"), "", row, readScopes...) {
				if err != nil {
					t.Fatal(err)
				}
				rowBytes += len(match.HTML())
				values = append(values, "row")
				for _, n := range field.All(match) {
					values = append(values, n.HTML(), n.Text())
				}
			}
			return values, rowBytes
		}
		readScopes, ok := field.ListReadScopes()
		if !ok {
			continue
		}
		expected, fullBytes := collect()
		got, reducedBytes := collect(append(readScopes, "unused")...)
		if !slices.Equal(got, expected) {
			t.Fatalf("%s in %s of %q: got %q, expected %q", field, row, source.String(), got, expected)
		}
		if reducedBytes < fullBytes {
			reducedCount++
		}
	}
	if reducedCount < 30 {
		t.Errorf("only %d documents lost content, expected at least 30", reducedCount)
	}
}
