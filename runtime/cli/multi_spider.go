package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// selectSpiders returns the spiders that the positional arguments args, or the flag --all, select.
func selectSpiders(defs []*scrape.Definition, args []string, allFlag bool) ([]*scrape.Definition, error) {
	var names []string
	for _, def := range defs {
		names = append(names, def.Name)
	}
	if len(args) > 0 && args[0] == "run" {
		args = args[1:]
	}
	if allFlag && len(args) > 0 {
		return nil, errors.New("--all cannot be combined with spider names")
	}
	if allFlag || slices.Equal(args, []string{"all"}) && !slices.Contains(names, "all") {
		return defs, nil
	}
	var selected []*scrape.Definition
	for _, name := range args {
		index := slices.Index(names, name)
		if index < 0 {
			hint := cmp.Or(suggest.FormatHint(name, names), "; the command `list` shows all spiders")
			return nil, fmt.Errorf("unknown spider %q%s", name, hint)
		}
		if !slices.Contains(selected, defs[index]) {
			selected = append(selected, defs[index])
		}
	}
	return selected, nil
}

// checkSharedOptions rejects a param that none of defs has, and an output that they cannot share.
func checkSharedOptions(options engine.Options, defs []*scrape.Definition) error {
	var knownNames []string
	for _, def := range defs {
		for _, param := range def.Params {
			knownNames = append(knownNames, param.Name, def.Name+"."+param.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options.Params)) {
		if !slices.Contains(knownNames, name) {
			return fmt.Errorf("none of the selected spiders has a param %q%s", name, suggest.FormatHint(name, knownNames))
		}
	}
	for _, spec := range options.Outputs {
		if err := spec.CheckShared(); err != nil && len(defs) > 1 {
			return err
		}
	}
	return nil
}

// filterParams returns the params that def declares. SPIDER.NAME takes precedence over NAME.
func filterParams(params map[string]string, def *scrape.Definition) map[string]string {
	filtered := map[string]string{}
	for _, param := range def.Params {
		for _, name := range []string{param.Name, def.Name + "." + param.Name} {
			if value, ok := params[name]; ok {
				filtered[param.Name] = value
			}
		}
	}
	return filtered
}

// locateJob returns a copy of settings whose jobdir, if set, is that of one spider. A multi-spider binary uses a
// subdirectory for each, and a single crawler must not start a second state beside it, nor the reverse.
func (p *program) locateJob(settings map[string]string, spiderName string) (map[string]string, error) {
	dir := settings["jobdir"]
	if dir == "" {
		return settings, nil
	}
	subdirectory := filepath.Join(dir, spiderName)
	isJob, isSubdirectoryJob := jobdir.Exists(dir), jobdir.Exists(subdirectory)
	if p.isMultiSpider && isJob && !isSubdirectoryJob {
		return nil, fmt.Errorf("%s is the job directory of a single crawler, and spiders expects that of %s in %s: "+
			"move its files there, or use another directory", dir, spiderName, subdirectory)
	}
	settings = maps.Clone(settings)
	if p.isMultiSpider || isSubdirectoryJob && !isJob {
		settings["jobdir"] = subdirectory
	}
	return settings, nil
}

// lineWriter writes only complete lines, so that the lines of spiders that share out do not interleave.
type lineWriter struct {
	mu          *sync.Mutex // shared by all writers of out
	out         io.Writer
	partialLine []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	w.mu.Lock()
	defer w.mu.Unlock()
	if end > 0 {
		if _, err := w.out.Write(append(w.partialLine, p[:end]...)); err != nil {
			return 0, err
		}
		w.partialLine = w.partialLine[:0]
	}
	w.partialLine = append(w.partialLine, p[end:]...)
	return len(p), nil
}
