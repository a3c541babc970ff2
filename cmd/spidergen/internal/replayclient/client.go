// Package replayclient compiles a spider with a replay mode, and sends it the
// commands of parse, record, shell and test.
package replayclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/buildcache"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

// Client runs a compiled spider in replay mode.
type Client struct {
	binary         string
	optionalFields map[string][]string
}

// NewProgram describes the one executable that crawls and replays the spec in spider.File.
func NewProgram(spider *spec.Spider, onCompile func()) buildcache.Program {
	loadReplaySpider := func() (*spec.Spider, error) {
		traced, err := spec.LoadTraced(spider.File)
		if err != nil {
			return nil, err
		}
		traced.Backends = slices.Clone(spider.Backends) // --render may have added the browser
		removeSideEffects(traced)
		return traced, nil
	}
	return buildcache.Program{Spider: spider, LoadReplaySpider: loadReplaySpider, OnCompile: onCompile}
}

// Compile returns a client for the spec in spider.File. It calls onCompile if the executable is not cached.
func Compile(spider *spec.Spider, onCompile func()) (*Client, error) {
	binary, err := buildcache.GetReplayer(NewProgram(spider, onCompile))
	return &Client{binary, findDownloadFields(spider)}, err
}

// CompileReplayOnly returns a client for a spider that has no spec file and never crawls. It modifies spider.
func CompileReplayOnly(spider *spec.Spider) (*Client, error) {
	optionalFields := findDownloadFields(spider)
	removeSideEffects(spider)
	binary, err := buildcache.GetReplayer(buildcache.Program{
		Spider: spider, ReplayOnly: true,
		LoadReplaySpider: func() (*spec.Spider, error) { return spider, nil },
	})
	return &Client{binary, optionalFields}, err
}

// removeSideEffects deletes the parts of spider that read or write an output, a saved file, a download or crawl state.
func removeSideEffects(spider *spec.Spider) {
	spider.Outputs, spider.Expect, spider.Cursors, spider.Notify = nil, nil, nil, nil
	spider.Backends = slices.DeleteFunc(spider.Backends, func(name string) bool { return name != "browser" })
	spider.Start = slices.DeleteFunc(spider.Start, func(start *spec.Start) bool {
		return start.Queue != nil || start.Tasks != nil
	})
	for _, page := range spider.Pages {
		page.Save = nil
	}
	spider.Pipeline = slices.DeleteFunc(spider.Pipeline, func(step *spec.Step) bool {
		return step.Download != nil || step.Only != nil
	})
	for _, step := range spider.Pipeline {
		if step.Dedupe != nil {
			step.Dedupe.Against = ""
		}
	}
}

// findDownloadFields lists, by item type, the fields that download steps set. They stay empty in replay mode.
func findDownloadFields(spider *spec.Spider) map[string][]string {
	fields := map[string][]string{}
	for _, step := range spider.Pipeline {
		if step.Download != nil && step.Download.Store != nil {
			itemName := step.Item.Type.Struct.Name
			fields[itemName] = append(fields[itemName], step.Download.Store.Field.Name)
		}
	}
	return fields
}

// Execute runs command in a new process. It sends command on stdin, since it may contain secrets.
// An invalid param or setting is a usage error.
func (c *Client) Execute(command replay.Command) (replay.Result, error) {
	var result replay.Result
	if command.OptionalFields == nil {
		command.OptionalFields = c.optionalFields
	}
	input, err := json.Marshal(command)
	if err != nil {
		return result, err
	}
	process := exec.Command(c.binary)
	process.Args[0] = buildcache.ReplayArg0
	process.Stdin, process.Stderr = bytes.NewReader(input), os.Stderr
	output, err := process.Output()
	if err := cmp.Or(err, json.Unmarshal(output, &result)); err != nil {
		return result, fmt.Errorf("the spider's process returned no result: %w", err)
	}
	switch {
	case result.IsUsageError:
		return result, usage.Wrap(errors.New(result.Error))
	case result.Error != "":
		return result, errors.New(result.Error)
	}
	return result, nil
}
