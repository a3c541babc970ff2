// Package buildcache compiles one spider to an executable, and caches it by a digest of its sources.
// Generated code reaches the go command through an overlay, so the project's generated/ is unchanged.
package buildcache

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spidergen/spidergen"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
	"github.com/spidergen/spidergen/spec"
)

// Program describes an executable with up to two modes. It crawls by default, and
// serves a replay command if it is started with [ReplayArg0] as its name.
type Program struct {
	Spider *spec.Spider
	// ExtraBackends are linked in addition to those that the spec names.
	ExtraBackends []string
	// LoadReplaySpider returns the variant of Spider for replay mode, which must have the
	// same item types. If it is nil, the executable has no replay mode.
	LoadReplaySpider func() (*spec.Spider, error)
	// ReplayOnly omits crawl mode.
	ReplayOnly bool
	// OnCompile, if set, is called when the executable is not in the cache.
	OnCompile func()
}

// GetCrawler returns the path of an executable for crawl mode. It
// calls LoadReplaySpider only if it has to compile.
func GetCrawler(program Program) (string, error) {
	b, err := newBuild(program)
	if err != nil {
		return "", err
	}
	if _, valid := b.entry.validate(); valid {
		return b.entry.binaryPath(), nil
	}
	if err := b.generateReplayCode(); err != nil {
		return "", err
	}
	return b.entry.binaryPath(), b.compile()
}

// GetReplayer returns the path of an executable for replay mode. A cached
// crawler of the same spider qualifies, whichever extra backends it links.
func GetReplayer(program Program) (string, error) {
	b, err := newBuild(program)
	if err != nil {
		return "", err
	}
	if err := b.generateReplayCode(); err != nil {
		return "", err
	}
	for _, candidate := range b.entry.listVariants() {
		if metadata, valid := candidate.validate(); valid && metadata.ReplayDigest == b.replayDigest {
			return candidate.binaryPath(), nil
		}
	}
	return b.entry.binaryPath(), b.compile()
}

// GetDir returns the directory in which spidergen caches files between runs.
func GetDir() (string, error) {
	if dir := os.Getenv("SPIDERGEN_CACHE"); dir != "" {
		return filepath.Abs(filepath.Join(dir, "v1"))
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache directory for compiled crawlers (set SPIDERGEN_CACHE): %w", err)
	}
	return filepath.Join(dir, "spidergen", "v1"), nil
}

// RuntimeDigest identifies the embedded runtime by its content.
func RuntimeDigest() string { return computeRuntimeDigest() }

var computeRuntimeDigest = sync.OnceValue(func() string { return computeDigest("", spidergen.RuntimeSource()) })

// build is a program with its generated code and its cache entry.
type build struct {
	Program
	project      *project.Project
	code         project.Code // the crawler's, without its main packages
	crawlerMain  []byte
	replayFiles  map[string][]byte
	replayDigest string
	entry        entry
}

func newBuild(program Program) (*build, error) {
	cacheDir, err := GetDir()
	if err != nil {
		return nil, err
	}
	b := &build{Program: program}
	b.project, err = openProject(program.Spider, cacheDir)
	if err != nil {
		return nil, err
	}
	b.code, err = b.project.Generate(project.GenerateOptions{
		Spiders: []*spec.Spider{program.Spider}, ExtraBackends: program.ExtraBackends,
	})
	if err != nil {
		return nil, err
	}
	if !program.ReplayOnly {
		b.crawlerMain = b.code.Files[b.mainDir()+"/main.go"]
	}
	delete(b.code.Files, b.mainDir()+"/main.go")
	delete(b.code.Files, "cmd/spiders/main.go") // it depends on the other spiders, which must not affect the key
	b.entry = entry{
		parentDir:  filepath.Join(cacheDir, "crawlers"),
		spiderKey:  computeDigest(b.project.Dir+RuntimeDigest(), b.code.Files),
		variantKey: computeDigest(string(b.crawlerMain), nil),
		name:       program.Spider.Name,
	}
	return b, nil
}

func (b *build) mainDir() string { return "cmd/" + b.Spider.Name }

// openProject returns the module that contains the spider's hooks. A spider
// without hooks is built in a module in cacheDir, and writes nothing elsewhere.
func openProject(spider *spec.Spider, cacheDir string) (*project.Project, error) {
	if spider.HooksDir != "" {
		return project.OpenEnclosing(spider.HooksDir)
	}
	return project.OpenStandalone(filepath.Join(cacheDir, "modules", RuntimeDigest()))
}

func computeDigest(prefix string, files map[string][]byte) string {
	hash := sha256.New()
	hash.Write([]byte(prefix))
	for _, path := range slices.Sorted(maps.Keys(files)) {
		hash.Write(fmt.Appendf(nil, "\x00%s\x00%d\x00", path, len(files[path])))
		hash.Write(files[path])
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
