package buildcache

import (
	"bytes"
	"maps"
	"path"
	"text/template"

	"github.com/spidergen/spidergen"
	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
)

// ReplayArg0 is the os.Args[0] that selects replay mode. Unlike a flag or an environment
// variable, it cannot be passed to the crawler by accident or inherited by a child process.
const ReplayArg0 = "spidergen-replay"

var dispatchTemplate = template.Must(template.New("main.go").Parse(`package main

import (
	"os"

	replayspider "{{.ReplayPackage}}"
	"` + spidergen.Module + `/runtime/tool/replay"
)

func main() {
	if os.Args[0] == "` + ReplayArg0 + `" {
		replay.Main(replayspider.Definition)
		return
	}
	{{if .HasCrawler}}runCrawler(){{end}}
}
`))

// generateReplayCode generates the replay variant of the spider as a second package, and a main
// that selects the mode. The crawler's own package is unchanged, so tracing costs a crawl nothing.
// Both packages import the crawler's items package, which is the one that hooks import.
func (b *build) generateReplayCode() error {
	if b.LoadReplaySpider == nil {
		return nil
	}
	spider, err := b.LoadReplaySpider()
	if err != nil {
		return err
	}
	options, err := b.project.GeneratorOptions()
	if err != nil {
		return err
	}
	options.InlinePositions = true
	files, err := gen.Generate([]*spec.Spider{spider}, options)
	if err != nil {
		return err
	}
	replayDir := spider.Name + "/replayspider"
	b.replayFiles = map[string][]byte{}
	for file, content := range files {
		if path.Dir(file) == spider.Name {
			b.replayFiles[path.Join(replayDir, path.Base(file))] = content
		}
	}
	b.replayDigest = computeDigest("", b.replayFiles)

	var dispatchMain bytes.Buffer
	err = dispatchTemplate.Execute(&dispatchMain, struct {
		ReplayPackage string
		HasCrawler    bool
	}{path.Join(options.ImportPath, replayDir), !b.ReplayOnly})
	b.replayFiles[b.mainDir()+"/main.go"] = dispatchMain.Bytes()
	if !b.ReplayOnly {
		renamed := bytes.Replace(b.crawlerMain, []byte("\nfunc main() {"), []byte("\nfunc runCrawler() {"), 1)
		b.replayFiles[b.mainDir()+"/run_crawler.go"] = renamed
	}
	return err
}

// collectFiles returns all generated files of the executable.
func (b *build) collectFiles() map[string][]byte {
	files := maps.Clone(b.code.Files)
	files[b.mainDir()+"/main.go"] = b.crawlerMain
	maps.Copy(files, b.replayFiles) // replaces main.go if there is a replay mode
	return files
}
