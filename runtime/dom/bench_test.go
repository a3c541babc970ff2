package dom

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkSites evaluates the selectors of the benchmark's spec on a sample of each site.
func BenchmarkSites(b *testing.B) {
	for site, paths := range listBenchmarkPages(b, 200) {
		var pages [][]byte
		size := 0
		for _, path := range paths {
			pages = append(pages, readFile(b, path))
			size += len(pages[len(pages)-1])
		}
		for i, language := range []string{"css", "xpath"} {
			reads := testPlans[i].reads
			for name, plan := range map[string]*Plan{"full": nil, "planned": testPlans[i].Plan} {
				b.Run(site+"/"+language+"/"+name, func(b *testing.B) {
					b.SetBytes(int64(size))
					b.ReportAllocs()
					for b.Loop() {
						for _, body := range pages {
							scrapePage(b, body, plan, reads)
						}
					}
				})
			}
		}
	}
}

func scrapePage(b *testing.B, body []byte, plan *Plan, reads []Read) {
	FindMetaRefresh(body, "text/html")
	d, err := ParseHTML(body, "text/html", plan)
	if err != nil {
		b.Fatal(err)
	}
	root := d.Root()
	for _, read := range reads {
		if read.First {
			read.Selector.Text(root)
		} else {
			read.Selector.Texts(root)
		}
	}
	d.Base()
	for range root.Links(nil, nil) {
	}
}

func BenchmarkLongTable(b *testing.B) {
	for _, length := range []int{5_000, 50_000} {
		source := generateTable(length)
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			for b.Loop() {
				rows := MustCSS("tr").All(parsePage(b, source))
				for source := range perRowSelectors {
					s := compileCSSOrXPath(source)
					for _, row := range rows {
						s.Text(row)
					}
				}
			}
		})
	}
}

func BenchmarkStreamXML(b *testing.B) {
	source := "<urlset>" + strings.Repeat("\n<url><loc>http://127.0.0.1/p?a=1&amp;b=2</loc>"+
		"<lastmod>2024-03-09</lastmod></url>", 50_000) + "</urlset>"
	url, loc := MustCSS("url"), MustCSS("loc")
	b.SetBytes(int64(len(source)))
	b.ReportAllocs()
	for b.Loop() {
		for record, err := range StreamXML(strings.NewReader(source), "", url) {
			if err != nil || loc.Text(record) == nil {
				b.Fatal(err)
			}
		}
	}
}
