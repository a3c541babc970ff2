// Command examples measures how often `spidergen new --example` writes a correct spec.
//
// For each page type, a spec in reference/ defines the correct values. The values of one page are the
// examples, and the spec that `spidergen new` infers from them runs on that page and on others of the type.
// Run it from bench/, after `make bench` has downloaded the sites.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	sitesDir    = ".cache/sites"
	postgresDir = "postgresql-doc-15/usr/share/doc/postgresql-doc-15/html/"
	cppDir      = "cppreference-doc-en-html/usr/share/cppreference/doc/html/en/cpp/"
	javaDir     = "openjdk-17-doc/usr/share/doc/openjdk-17-jre-headless/api/"
	pythonDir   = "python3.11-doc/usr/share/doc/python3.11/html/"
	sqliteDir   = "sqlite3-doc/usr/share/doc/sqlite3/"

	sampleSize     = 80 // pages of each type, before those that lack a field of the reference are dropped
	otherPageCount = 20 // pages on which an inferred spec is evaluated, besides its example
)

// A pageType is a reference spec and the files that it applies to.
type pageType struct {
	name, fileGlob string
	hasRows        bool // a page has several items
}

var benchmarkTypes = []pageType{
	{"sql_command", postgresDir + "sql-*.html", false},
	{"spi_function", postgresDir + "spi-spi-*.html", false},
	{"catalog_columns", postgresDir + "catalog-pg-*.html", true},
	{"cpp_algorithm", cppDir + "algorithm/*.html", false},
	{"cpp_member", cppDir + "container/*/*.html", false},
	{"cpp_header_entries", cppDir + "header/*.html", true},
	{"java_class", javaDir + "*/*/*/[A-Z]*.html", false},
	{"java_package", javaDir + "*/*/*/package-summary.html", false},
	{"java_package_classes", javaDir + "*/*/*/package-summary.html", true},
}

// untunedTypes are held out from tuning: do not read the specs that are inferred for them.
var untunedTypes = []pageType{
	{"python_module", pythonDir + "library/*.html", false},
	{"python_functions", pythonDir + "c-api/*.html", true},
	{"sqlite_function", sqliteDir + "c3ref/*.html", false},
	{"sqlite_release", sqliteDir + "releaselog/*.html", false},
}

// An item maps each field that is neither null nor empty to its text.
type item = map[string]string

// An inference is one run of `spidergen new`.
type inference struct {
	pageType      pageType
	spiderName    string
	urls          []string          // the example page first
	expectedItems map[string][]item // by URL
	err           error             // not nil if no spec was written
}

// project is the directory that holds the reference specs and the inferred ones.
type project struct{ dir, spidergenPath string }

func main() {
	log.SetFlags(0)
	seed := flag.Uint64("seed", 1, "seed of the sample")
	exampleCount := flag.Int("n", 4, "example pages for each page type")
	keep := flag.Bool("keep", false, "keep the directory of the specs, and print its path")
	untuned := flag.Bool("untuned", false, "use the two sites of the benchmark row untuned")
	flag.Parse()
	pageTypes := benchmarkTypes
	if *untuned {
		pageTypes = untunedTypes
	}

	server := httptest.NewServer(http.FileServer(http.Dir(sitesDir)))
	defer server.Close()
	p := project{dir: getOrExit(os.MkdirTemp("", "spidergen-examples"))}
	if *keep {
		fmt.Println(p.dir)
	} else {
		defer func() { _ = os.RemoveAll(p.dir) }()
	}
	p.spidergenPath = filepath.Join(p.dir, "spidergen")
	getOrExit(runCommand("..", "go", "build", "-o", p.spidergenPath, "./cmd/spidergen"))
	exitOnError(os.CopyFS(filepath.Join(p.dir, "specs"), os.DirFS("examples/reference")))
	p.buildSpiders()

	var inferences []inference
	for i, t := range pageTypes {
		random := rand.New(rand.NewPCG(*seed, uint64(i)))
		inferences = append(inferences, p.inferSpecs(t, server.URL, *exampleCount, random)...)
	}
	p.buildSpiders()
	p.printScores(pageTypes, inferences)
}

// inferSpecs samples pages of type t, and infers a spec from each of the first exampleCount.
func (p project) inferSpecs(t pageType, origin string, exampleCount int, random *rand.Rand) (inferences []inference) {
	var urls []string
	glob := filepath.Join(sitesDir, t.fileGlob)
	for _, path := range getOrExit(filepath.Glob(glob)) {
		urls = append(urls, origin+strings.TrimPrefix(filepath.ToSlash(path), sitesDir))
	}
	random.Shuffle(len(urls), func(i, j int) { urls[i], urls[j] = urls[j], urls[i] })
	urls = urls[:min(sampleSize, len(urls))]
	expectedItems, fieldCount := p.runSpider(t.name, urls)
	hasAllFields := func(it item) bool { return len(it) == fieldCount }
	urls = slices.DeleteFunc(urls, func(url string) bool {
		return !slices.ContainsFunc(expectedItems[url], hasAllFields) || t.hasRows && len(expectedItems[url]) < 3
	})
	if len(urls) <= exampleCount {
		log.Fatalf("%s: %d pages of %s have every field, expected more than %d", t.name, len(urls), glob, exampleCount)
	}
	otherURLs := urls[exampleCount:min(exampleCount+otherPageCount, len(urls))]
	for i, url := range urls[:exampleCount] {
		complete := slices.DeleteFunc(slices.Clone(expectedItems[url]), func(it item) bool { return !hasAllFields(it) })
		spiderName := fmt.Sprint(t.name, "_", i)
		err := p.inferSpec(spiderName, url, complete[random.IntN(len(complete))])
		inferences = append(inferences, inference{t, spiderName, append([]string{url}, otherURLs...), expectedItems, err})
	}
	return inferences
}

// inferSpec runs `spidergen new`, and wraps its spec in one that has the start and the source field of
// _sample.yaml, and no pagination.
func (p project) inferSpec(spiderName, url string, example item) error {
	args := []string{"new", spiderName, url}
	for _, field := range slices.Sorted(maps.Keys(example)) {
		args = append(args, "--example", field+"="+example[field])
	}
	if _, err := runCommand(p.dir, p.spidergenPath, args...); err != nil {
		return err
	}
	specPath := filepath.Join(p.dir, "specs", spiderName+".yaml")
	exitOnError(os.Rename(specPath, filepath.Join(p.dir, "specs", "_"+spiderName+".yaml")))
	sample, _, _ := strings.Cut(string(getOrExit(os.ReadFile("examples/reference/_sample.yaml"))), "pages:\n")
	wrapper := fmt.Appendf(nil, "extends: _%s.yaml\n%spages: {page: {paginate: null}}\n", spiderName, sample)
	exitOnError(os.WriteFile(specPath, wrapper, 0o666))
	return nil
}

func (p project) buildSpiders() {
	getOrExit(runCommand(p.dir, p.spidergenPath, "build"))
	getOrExit(runCommand(p.dir, "go", "build", "-trimpath", "-o", "spiders", "./generated/cmd/spiders"))
}

// runSpider crawls urls, and returns the items by URL and the number of fields of the item type.
func (p project) runSpider(spiderName string, urls []string) (itemsByURL map[string][]item, fieldCount int) {
	exitOnError(os.WriteFile(filepath.Join(p.dir, "urls.txt"), []byte(strings.Join(urls, "\n")), 0o666))
	output, _ := runCommand(p.dir, filepath.Join(p.dir, "spiders"), spiderName) // only the items are scored
	itemsByURL = map[string][]item{}
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	for decoder.More() {
		var fields map[string]any
		exitOnError(decoder.Decode(&fields))
		url := fmt.Sprint(fields["source"])
		delete(fields, "source")
		delete(fields, "url")
		it := item{}
		for field, value := range fields {
			if value != nil && value != "" {
				it[field] = fmt.Sprint(value)
			}
		}
		itemsByURL[url] = append(itemsByURL[url], it)
		fieldCount = len(fields)
	}
	return itemsByURL, fieldCount
}

// ratio counts how often a condition held.
type ratio struct{ trueCount, totalCount int }

func (r *ratio) addSample(condition bool) {
	r.totalCount++
	if condition {
		r.trueCount++
	}
}

func (r ratio) String() string {
	return fmt.Sprintf("%d/%d (%.0f%%)", r.trueCount, r.totalCount, 100*float64(r.trueCount)/float64(r.totalCount))
}

// score is one line of the table. A field is correct on a page if it has exactly the values of the
// reference, in order.
type score struct{ rowsDetected, correctOnExample, correctOnOthers, wrongAndNotNull, correctSpecs ratio }

func (s *score) addInference(inf inference, actualItems map[string][]item) {
	exampleURL := inf.urls[0]
	s.rowsDetected.addSample(inf.err == nil && inf.pageType.hasRows == (len(actualItems[exampleURL]) > 1))
	completeItem := slices.MaxFunc(inf.expectedItems[exampleURL], func(a, b item) int { return len(a) - len(b) })
	isSpecCorrect := true
	for _, url := range inf.urls {
		for field := range completeItem {
			values := getFieldValues(actualItems[url], field)
			isCorrect := slices.Equal(values, getFieldValues(inf.expectedItems[url], field))
			isSpecCorrect = isSpecCorrect && isCorrect
			if url == exampleURL {
				s.correctOnExample.addSample(isCorrect)
			} else {
				s.correctOnOthers.addSample(isCorrect)
				s.wrongAndNotNull.addSample(!isCorrect && len(values) > 0)
			}
		}
	}
	s.correctSpecs.addSample(isSpecCorrect)
}

func (p project) printScores(pageTypes []pageType, inferences []inference) {
	lines := append(slices.Clone(pageTypes), pageType{name: "all"})
	scores := map[string]*score{}
	for _, t := range lines {
		scores[t.name] = new(score)
	}
	for _, inf := range inferences {
		var actualItems map[string][]item
		if inf.err == nil {
			actualItems, _ = p.runSpider(inf.spiderName, inf.urls)
		} else {
			log.Print(inf.err)
		}
		scores[inf.pageType.name].addInference(inf, actualItems)
		scores["all"].addInference(inf, actualItems)
	}
	fmt.Println("| page type | rows or not | example page | other pages | other pages: differs, not null | correct specs |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for _, t := range lines {
		s := scores[t.name]
		fmt.Printf("| %s | %v | %v | %v | %v | %v |\n",
			t.name, s.rowsDetected, s.correctOnExample, s.correctOnOthers, s.wrongAndNotNull, s.correctSpecs)
	}
}

func getFieldValues(items []item, field string) (values []string) {
	for _, it := range items {
		if value, ok := it[field]; ok {
			values = append(values, value)
		}
	}
	return values
}

// runCommand returns the stdout of program, also if it fails.
func runCommand(dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return output, err
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func getOrExit[T any](value T, err error) T {
	exitOnError(err)
	return value
}
