package replayclient

import (
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spidergen/spidergen"
	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
)

func parseTestSpider(t *testing.T) *spec.Spider {
	t.Helper()
	spider, err := spec.Parse("shop.yaml", []byte(`
start: {url: "http://shop.test/", session: member}
sessions:
  member: {login: {url: "http://shop.test/login", page: welcome}}
items:
  Book:
    title: {css: h1, key: true}
    label: ${shelf}${rank}
    cover: {css: "img::attr(src)", type: url}
    file: {type: string, required: true}
pages:
  listing:
    follow: {links: a, page: book, with: {shelf: front, rank: "${page_number}"}}
  book: {emit: Book, save: page.html}
  welcome: {}
pipelines:
  - download: {from: cover, to: file, dir: covers}
  - only: new
  - {dedupe: title, against: output}
outputs: sqlite:books.db
`))
	if err != nil {
		t.Fatal(err)
	}
	return spider
}

func TestRemoveSideEffects(t *testing.T) {
	spider := parseTestSpider(t)
	if fields := findDownloadFields(spider); !slices.Equal(fields["Book"], []string{"file"}) {
		t.Errorf("download fields = %v, expected Book.file", fields)
	}
	removeSideEffects(spider)
	if len(spider.Outputs) != 0 || len(spider.Backends) != 0 || spider.Pages[1].Save != nil {
		t.Errorf("outputs = %v, backends = %v, save = %v; expected none",
			spider.Outputs, spider.Backends, spider.Pages[1].Save)
	}
	if len(spider.Pipeline) != 1 || spider.Pipeline[0].Dedupe.Against != "" {
		t.Errorf("the pipeline has %d steps, expected only an in-memory dedupe", len(spider.Pipeline))
	}
}

// spidergen run compiles the replay variant too, so it must compile for every valid spec.
func TestReplayVariantOfEveryGoldenSpecCompiles(t *testing.T) {
	overlayDir := t.TempDir()
	t.Chdir("../../../../golden")
	specFiles, err := spec.Find("crawls")
	if err != nil {
		t.Fatal(err)
	}
	var spiders []*spec.Spider
	for _, file := range specFiles {
		spider, err := NewProgram(&spec.Spider{File: file}, nil).LoadReplaySpider()
		if err != nil {
			t.Fatal(err)
		}
		spiders = append(spiders, spider)
	}
	const goldenPath = spidergen.Module + "/golden"
	files, err := gen.Generate(spiders, gen.Options{
		ImportPath: goldenPath + "/generated", InlinePositions: true,
		HooksImportPath: func(dir string) (string, error) { return path.Join(goldenPath, filepath.ToSlash(dir)), nil },
	})
	if err != nil {
		t.Fatal(err)
	}

	// As in a real build, the variant imports the crawler's items package, here the one in golden/generated.
	replacements := map[string]string{}
	for file, content := range files {
		if strings.Count(file, "/") == 1 {
			name := filepath.Join(overlayDir, strconv.Itoa(len(replacements))+".go")
			replacements[filepath.Join("replayspiders", file)] = name
			writeFile(t, name, content)
		}
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	if err != nil {
		t.Fatal(err)
	}
	overlayFile := filepath.Join(overlayDir, "overlay.json")
	writeFile(t, overlayFile, overlay)
	args := []string{"build", "-overlay", overlayFile}
	for _, spider := range spiders {
		args = append(args, "./replayspiders/"+spider.Name)
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		t.Errorf("go build: %v\n%s", err, output)
	}
}

func writeFile(t *testing.T, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(name, content, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestTargetInheritsSessionAndTypesCarriedValues(t *testing.T) {
	routes := FindRoutes(parseTestSpider(t))
	if actual, expected := routes.PageNames(), []string{"listing", "book"}; !slices.Equal(actual, expected) {
		t.Errorf("pages = %v, expected %v", actual, expected)
	}
	target, err := routes.NewTarget("http://shop.test/1", "book", map[string]string{"shelf": "7", "rank": "2"})
	const expected = `{"Rank":2,"Shelf":"7"}`
	if err != nil || target.Session != "member" || target.With.String() != expected {
		t.Errorf("session = %q, with = %s, error = %v; expected member and %s", target.Session, target.With, err, expected)
	}
	_, err = routes.NewTarget("http://shop.test/1", "boook", nil)
	if err == nil || !strings.HasSuffix(err.Error(), "did you mean book?") {
		t.Errorf("error = %v, expected a suggestion", err)
	}
}
