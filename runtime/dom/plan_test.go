package dom

import (
	"cmp"
	"errors"
	"flag"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom/internal/prefilter"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

func compileSelectors(sources ...string) (all []*Selector) {
	for _, source := range sources {
		all = append(all, compileCSSOrXPath(source))
	}
	return all
}

// testPlan is a plan with its reads.
type testPlan struct {
	*Plan
	reads []Read
}

// newTestPlan reads all matches of each source, or the first if it starts with "1 ".
func newTestPlan(sources ...string) testPlan {
	var reads []Read
	for _, source := range sources {
		source, isFirst := strings.CutPrefix(source, "1 ")
		selector := LinkedData
		if source != "jsonld" {
			selector = compileCSSOrXPath(source)
		}
		reads = append(reads, Read{Selector: selector, First: isFirst})
	}
	return testPlan{Plan: NewPlan(reads...), reads: reads}
}

var testPlans = []testPlan{
	newTestPlan("1 title", "1 h1", "h2, h3", "1 div pre"),
	newTestPlan("1 //title", "1 //h1", "//h2 | //h3", "1 //div//pre"),
	newTestPlan(".x", "#y b", "1 p > i::text", "img::attr(src)", "body::attr(class)", "html::attr(lang)"),
	newTestPlan("table > tr > td", "div:not(.x) > span", "li a::attr(href)", "option", "use::attr(href)",
		"head > meta::attr(id)"),
	newTestPlan("//th[.='a']/following-sibling::td", "//ul/li[last()]", "(//dd)[2]", "count(//p)", "//table/tr[2]",
		"b + i"),
	newTestPlan("p", "script", "img", "tbody", "svg title"),
	newTestPlan("body > div > b", "1 td em", "1 span b", "form input::attr(id)", "x-y", "noscript"),
	newTestPlan("1 h2 + p", "li:first-child a", "1 .x ~ span", "dd:last-child", "1 p:nth-of-type(2)", "//div/*[2]/@id",
		"td:not(:first-child) > b"),
	newTestPlan("1 .x", "1 a::attr(href)", "1 #y > :nth-child(2n)", "1 i, em", "1 div b"),
	newTestPlan("//b/..", "//dd/../../@id", "div:has(> h1) span::attr(id)", "//a/@href[../b]", "template", "jsonld"),
	newTestPlan(),
}

// readResults returns everything that a page function can read through the plan.
func (p testPlan) readResults(d *Document) (results []string) {
	for _, read := range p.reads {
		if read.Selector == LinkedData {
			results = append(results, "jsonld: "+jsonv.Array(JSONLD(d.Root(), "")...).String())
			continue
		}
		limit := math.MaxInt
		if read.First {
			limit = 1
		}
		for _, match := range read.Selector.appendMatches(nil, d.Root(), limit) {
			results = append(results, read.Selector.source+": "+match.HTML())
			if match.Tag() == "img" {
				results = append(results, "image: "+*cmp.Or(match.ImageSource(), new("")))
			}
		}
	}
	for link := range d.Root().Links(nil, nil) {
		results = append(results, "link: "+link.Value)
	}
	return append(results, "base: "+d.Base(), "lang: "+d.Lang())
}

// compareWithFullParse returns the number of plans that were evaluated on a partial tree alone.
func compareWithFullParse(t *testing.T, name string, page []byte, plans []testPlan) (filteredCount int) {
	t.Helper()
	full, err := ParseHTML(page, "text/html", nil)
	if err != nil {
		return 0
	}
	for _, plan := range plans {
		filtered, err := ParseHTML(page, "text/html", plan.Plan)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, expected := plan.readResults(filtered), plan.readResults(full); !slices.Equal(got, expected) {
			for len(got) > 0 && len(expected) > 0 && got[0] == expected[0] {
				got, expected = got[1:], expected[1:]
			}
			t.Fatalf("%q\nwith a plan: %.2000q\n    without: %.2000q\npartial tree: %.2000s", name,
				got[:min(len(got), 3)], expected[:min(len(expected), 3)], renderTree(filtered))
		}
		if filtered.partial == nil && plan.Plan != nil {
			_, err := plan.filter.Parse(full.markup, true)
			if errors.Is(err, prefilter.ErrUnexpectedTree) {
				t.Fatalf("%q: %v", name, err)
			}
		}
		if filtered.partial != nil && filtered.partial.full == nil {
			filteredCount++
		}
	}
	return filteredCount
}

func renderTree(d *Document) string { return (&Document{tree: d.tree}).Root().HTML() }

func TestPlanMatchesFullParseOnGeneratedPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const pages = 2000
	filteredCount := 0
	for i := range pages {
		page := generatePage(random, []float64{0, 0.01, 0.05, 0.3}[i%4])
		filteredCount += compareWithFullParse(t, page, []byte(page), testPlans)
	}
	if tried := pages * len(testPlans); filteredCount < tried/2 {
		t.Errorf("%d of %d parses used the prefilter, expected at least half", filteredCount, tried)
	}
}

// Short sequences of arbitrary tags reach combinations of parser states that nested pages rarely do.
func TestPlanMatchesFullParseOnRandomTags(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range *randomPageCount {
		page := generateRandomTags(random)
		compareWithFullParse(t, page, []byte(page), testPlans)
	}
}

var randomPageCount = flag.Int("random-pages", 4000, "number of pages of random tags")

// Each page is also tested with random tags deleted, duplicated or swapped, and truncated.
func TestPlanMatchesFullParseOnSamplePages(t *testing.T) {
	paths, err := filepath.Glob("testdata/pages/*.html")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no sample pages: %v", err)
	}
	random := rand.New(rand.NewPCG(7, 8))
	filteredCount := 0
	for _, path := range paths {
		page := readFile(t, path)
		filteredCount += compareWithFullParse(t, path, page, testPlans)
		for range 200 {
			mutated := mutatePage(random, string(page))
			compareWithFullParse(t, mutated, []byte(mutated), testPlans)
		}
	}
	if tried := len(paths) * len(testPlans); filteredCount < tried/2 {
		t.Errorf("%d of %d parses used the prefilter, expected at least half", filteredCount, tried)
	}
}

func FuzzPlan(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		page := generatePage(random, 0.05)
		f.Add(page[:min(len(page), 300)])
	}
	f.Add("<template><textarea></textarea><col><area href></template>")
	f.Fuzz(func(t *testing.T, page string) { compareWithFullParse(t, page, []byte(page), testPlans) })
}

// listPages returns the paths of the HTML files under directory.
func listPages(tb testing.TB, directory string) (paths []string) {
	err := filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".html") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return paths
}

// listBenchmarkPages returns about n pages of each site that `make bench` has unpacked.
func listBenchmarkPages(tb testing.TB, n int) map[string][]string {
	sites, _ := filepath.Glob("../../bench/.cache/sites/*")
	pages := map[string][]string{}
	for _, site := range sites {
		all := listPages(tb, site)
		for i := 0; i < len(all); i += len(all)/n + 1 {
			pages[filepath.Base(site)] = append(pages[filepath.Base(site)], all[i])
		}
	}
	if len(pages) == 0 {
		tb.Skip("the benchmark's sites are not unpacked")
	}
	return pages
}

func readFile(tb testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func TestPlanMatchesFullParseOnBenchmarkPages(t *testing.T) {
	for site, paths := range listBenchmarkPages(t, 20) {
		filteredCount := 0
		for _, path := range paths {
			filteredCount += compareWithFullParse(t, path, readFile(t, path), testPlans)
		}
		if filteredCount < len(paths) {
			t.Errorf("%s: %d parses used the prefilter, expected at least %d", site, filteredCount, len(paths))
		}
	}
}

// modernPlan has the selectors of the benchmark's largest spec.
var modernPlan = newTestPlan("1 title", "1 h1", `1 meta[name="description"]::attr(content)`, "h2", "1 .author",
	"1 time::attr(datetime)", `1 meta[property="og:image"]::attr(content)`, `1 link[rel="canonical"]::attr(href)`,
	`li[class*="ingredient"]`, "jsonld", "1 html::attr(lang)", "1 .byline", "1 .price", "1 figcaption", "1 article p",
	`[class*="breadcrumb"] a`, `a[rel~="tag"]`, "article img", "1 h2 + p", "1 h1 ~ p", "1 ol > li:first-child",
	"1 ol > li:last-child", "1 table tr:nth-child(2) td")

// Each page is read with modernPlan and with one of the other plans.
func TestPlanMatchesFullParseOnSavedPages(t *testing.T) {
	directory := os.Getenv("SPIDERGEN_TEST_DATA")
	if directory == "" {
		t.Skip("SPIDERGEN_TEST_DATA is not set")
	}
	pagesDir := t.TempDir()
	command := exec.Command("tar", "-xJf", filepath.Join(directory, "pages.tar.xz"), "-C", pagesDir)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	paths := listPages(t, pagesDir)
	filteredCount := 0
	for i, path := range paths {
		plans := []testPlan{modernPlan, testPlans[i%len(testPlans)]}
		if *usesAllPlans {
			plans = append(plans[:1], testPlans...)
		}
		filteredCount += min(2, compareWithFullParse(t, path, readFile(t, path), plans))
	}
	if tried := 2 * len(paths); filteredCount == 0 || filteredCount < tried*9/10 {
		t.Errorf("%d of %d parses used the prefilter, expected at least 90%%", filteredCount, tried)
	}
}

var usesAllPlans = flag.Bool("all-plans", false, "read each saved page with every test plan")

func TestUnplannedReadsUseFullTree(t *testing.T) {
	row, para := MustCSS(".row"), MustCSS("p")
	page := `<body><p>intro</p><p>more</p><form><div class=row><b>1</b></div><input name=q value=v></form>` +
		`<i>note</i><a href=/x>go</a>`
	d, err := ParseHTML([]byte(page), "", NewPlan(Read{Selector: row}, Read{Selector: para, First: true}))
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, "partial tree", renderTree(d),
		`<html><head></head><body><p>intro</p><form><div class="row"><b>1</b></div></form></body></html>`)
	bold := *MustCSS("b").First(*row.First(d.Root()))
	form, err := bold.Form(nil)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, "form", form.Fields, []Field{{Name: "q", Value: "v"}})
	assertEqual(t, "outward", MustXPath("following::i").Texts(bold), []string{"note"})
	assertEqual(t, "from the root", append(para.Texts(d.Root()), *MustCSS("i").Text(d.Root())),
		[]string{"intro", "more", "note"})
	assertEqual(t, "text", d.Root().Text(), "intro more 1 notego")
	assertEqual(t, "goquery", d.Root().Selection().Find("i").Text(), "note")
	assertEqual(t, "link text", slices.Collect(d.Root().LinksWithText(nil, nil)), []Link{{"/x", "go"}})
}

func TestNewPlanReturnsNilIfFullTreeIsNeeded(t *testing.T) {
	for _, read := range []Read{
		{Selector: MustXPath("//h1/following::p")},
		{Selector: MustXPath(".")},
		{Selector: MustCSS("*")},
		{Selector: MustCSS("li"), Within: compileSelectors("+ li")},
	} {
		if NewPlan(read) != nil {
			t.Errorf("NewPlan(%v) returned a plan, expected nil", read)
		}
	}
}
