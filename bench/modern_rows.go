package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

// modernFieldCounts name the specs specs/modernN.yaml.
var modernFieldCounts = []int{4, 10, 29}

// modernPageCount is the number of URLs under which the saved pages are served.
const modernPageCount = 2000

// compareModernCrawls times a crawl of the saved pages, which are served gzipped.
func compareModernCrawls(h *harness) (comparisons []comparison) {
	var bodies [][]byte
	for _, path := range h.listSavedPages() {
		page, err := os.ReadFile(path)
		h.exitOnError(err)
		bodies = append(bodies, h.compress(page))
	}
	if bodies == nil {
		return nil
	}
	pageCount := h.scaleCount(modernPageCount)
	list := renderTinyPage(0, formatRange(`<a href="/page/%d">page</a>`, 0, pageCount))
	startURL := h.serveSite("127.0.0.1", func(name string, n int) (string, []byte) {
		switch name {
		case "list":
			return htmlType, list
		case "page":
			return htmlType, bodies[n%len(bodies)]
		}
		return "", nil
	}) + "/list/0"
	for _, fieldCount := range modernFieldCounts {
		spec := fmt.Sprint("modern", fieldCount)
		colly := h.newCollyCandidate("modern", startURL)
		colly.args = append(colly.args, "-fields", h.encodeFields(spec))
		c := newComparison(fmt.Sprint(fieldCount, " fields"), pageCount,
			h.newSpidergenCandidate("spidergen", spec, startURL), colly)
		c.formatItem = formatWithoutSpace
		comparisons = append(comparisons, c)
	}
	return comparisons
}

// compareExtraction times the selectors of each spec on the saved pages, in memory and on one core.
func compareExtraction(h *harness) (comparisons []comparison) {
	paths := h.listSavedPages()
	if paths == nil {
		return nil
	}
	listPath := filepath.Join(h.createTempDir(), "pages.txt")
	h.exitOnError(os.WriteFile(listPath, []byte(strings.Join(paths, "\n")), 0o666))
	for _, fieldCount := range modernFieldCounts {
		fields := h.encodeFields(fmt.Sprint("modern", fieldCount))
		newCandidate := func(label string, args ...string) candidate {
			return candidate{
				label: label, build: h.current, program: "extract", startURL: h.pagesDir, printsOwnTime: true,
				args: append(args, "-fields", fields, "-pages", listPath), env: []string{"GOMAXPROCS=1"},
			}
		}
		comparisons = append(comparisons, newComparison(fmt.Sprint(fieldCount, " fields"), len(paths),
			newCandidate("with a plan", "-plan"), newCandidate("html.Parse and the same selectors")))
	}
	return comparisons
}

// listSavedPages returns the paths of the HTML files under -pages. Without that flag, it prints why the row is skipped.
func (h *harness) listSavedPages() (paths []string) {
	if h.pagesDir == "" {
		fmt.Println("\nskipping a row that needs -pages")
		return nil
	}
	h.exitOnError(filepath.WalkDir(h.pagesDir+"/", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".html" {
			paths = append(paths, path)
		}
		return err
	}))
	if paths == nil {
		h.exitOnError(fmt.Errorf("-pages: %s has no .html files", h.pagesDir))
	}
	return paths
}

// field is a field of a spec, as the programs that do not read YAML receive it.
type field struct {
	Name, CSS string
	IsList    bool
	// JSONLDType is set instead of CSS for a field that tells whether the page has an object of that type.
	JSONLDType string
}

var jsonLDFieldPattern = regexp.MustCompile(`^\$\{len\(jsonld\("(\w+)"\)\) > 0}$`)

// encodeFields returns the fields of the item Page in specs/SPEC.yaml, except url, as JSON.
func (h *harness) encodeFields(spec string) string {
	source, err := os.ReadFile(filepath.Join("specs", spec+".yaml"))
	h.exitOnError(err)
	var parsed struct {
		Items map[string]yaml.MapSlice
	}
	h.exitOnError(yaml.Unmarshal(source, &parsed))
	var fields []field
	for _, entry := range parsed.Items["Page"] {
		f := field{Name: fmt.Sprint(entry.Key), CSS: fmt.Sprint(entry.Value)}
		if options, ok := entry.Value.(map[string]any); ok {
			f.CSS, f.IsList = fmt.Sprint(options["css"]), options["type"] == "list"
		}
		if match := jsonLDFieldPattern.FindStringSubmatch(f.CSS); match != nil {
			f.CSS, f.JSONLDType = "", match[1]
		}
		if f.Name != "url" {
			fields = append(fields, f)
		}
	}
	encoded, err := json.Marshal(fields)
	h.exitOnError(err)
	return string(encoded)
}
