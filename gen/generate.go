// Package gen turns checked specs into Go source. It does no I/O, and its output depends only on its input.
//
// A spider becomes these files:
//
//	NAME/spider.go          Definition, Run, the iterators and the constructor
//	NAME/params.go          the type Params
//	NAME/pages.go           a method for each start entry, page and computed value
//	NAME/pipeline.go        the pipeline's steps
//	NAME/selectors.go       selectors, patterns and constants
//	NAME/items/items.go     the item types
//	NAME/internal/at/at.go  the positions in the spec
//	cmd/NAME/main.go        the crawler
//
// A short value is printed as one expression (terms.go). Any other becomes a method (values.go),
// whose statements come from lowering (lower.go).
package gen

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dave/jennifer/jen"
	"golang.org/x/sync/errgroup"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec"
)

// Options configures [Generate].
type Options struct {
	// ImportPath is the import path of the output directory.
	ImportPath string
	// HooksImportPath returns the import path of a directory of hooks.
	HooksImportPath func(dir string) (string, error)
	// ExtraBackends names the backends that the commands link in addition to those that the specs name.
	ExtraBackends []string
	// InlinePositions prints spec positions as string literals, so that there is no package internal/at.
	InlinePositions bool
	// OtherSpiders are in the output directory but are not generated now. cmd/spiders includes them.
	OtherSpiders []SpiderSummary
}

// SpiderSummary is what a main package needs to know about a spider.
type SpiderSummary struct {
	Name string
	// Backends has the ExtraBackends that the spider was generated with.
	Backends []string
}

// Generate returns the files for spiders, by their slash-separated paths within the output directory.
func Generate(spiders []*spec.Spider, options Options) (map[string][]byte, error) {
	for _, name := range options.ExtraBackends {
		if !slices.Contains(output.BackendNames, name) {
			return nil, fmt.Errorf("unknown backend %q; the choices are %s", name, strings.Join(output.BackendNames, ", "))
		}
	}
	rendered := fileSet{files: map[string][]byte{}}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	summaries := slices.Clone(options.OtherSpiders)
	for _, spider := range spiders {
		summary := SpiderSummary{spider.Name, options.ExtraBackends}
		summaries = append(summaries, summary)
		group.Go(func() error {
			if err := generateSpider(spider, options, &rendered); err != nil {
				return err
			}
			mainFile := printCrawlerMain(spider.File, summary, options)
			return rendered.addFile(path.Join("cmd", spider.Name, "main.go"), mainFile)
		})
	}
	if len(summaries) > 0 {
		group.Go(func() error {
			return rendered.addFile("cmd/spiders/main.go", printSpidersMain(summaries, options.ImportPath))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return rendered.files, nil
}

func generateSpider(spider *spec.Spider, options Options, rendered *fileSet) error {
	p, err := newPrinter(spider, options)
	if err != nil {
		return err
	}
	if err := spider.CheckItemsImportPath(p.itemsPath); err != nil {
		return err
	}
	for name, file := range p.printFiles() {
		if err := rendered.addFile(path.Join(spider.Name, name), file); err != nil {
			return err
		}
	}
	return nil
}

// fileSet collects rendered files. It is safe for concurrent use.
type fileSet struct {
	formatter formatter

	mu    sync.Mutex
	files map[string][]byte
}

func (s *fileSet) addFile(name string, file *jen.File) error {
	source, err := s.formatter.renderFile(file)
	if err != nil {
		return fmt.Errorf("%s: internal error: spidergen generated invalid Go: %w", name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[name] = source
	return nil
}
