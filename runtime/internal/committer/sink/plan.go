package sink

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// pathTimeLayout formats %(time)s as Scrapy does, without colons.
const pathTimeLayout = "2006-01-02T15-04-05+00-00"

// A plan is the validated outputs of a crawl, before any of them is opened.
type plan struct {
	options     *Options
	checkpoint  checkpoint
	outputs     []plannedOutput
	writers     map[string]string // file, table or list → the name of the output that writes it
	alterations alterationChecks
}

// A plannedOutput is one file or connection.
type plannedOutput struct {
	outputInfo
	open    func(context.Context) (sink, error)
	file    *fileSink                  // nil for a store or a stream
	hasRows func(context.Context) bool // nil except for a database
}

// buildPlan validates every output and modifies none. Its errors are usage errors.
func buildPlan(options Options) (*plan, error) {
	if options.Stdout == nil {
		options.Stdout = os.Stdout
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.RetryTimeout = cmp.Or(options.RetryTimeout, time.Minute)
	if options.JobDirectory == "" {
		options.Checkpoint = nil
	}
	p := &plan{
		options:     &options,
		checkpoint:  checkpoint{Version: checkpointVersion, StartTime: options.StartTime},
		writers:     map[string]string{},
		alterations: alterationChecks{},
	}
	if options.Checkpoint != nil {
		if err := json.Unmarshal(options.Checkpoint, &p.checkpoint); err != nil ||
			p.checkpoint.Version < 1 || p.checkpoint.Version > checkpointVersion {
			return nil, usage.Errorf("the job's output checkpoint was written by another version of spidergen: "+
				"expected format version 1 to %d", checkpointVersion)
		}
	}
	for _, spec := range options.selectSpecs() {
		if err := p.addSpec(spec); err != nil {
			return nil, usage.Errorf("output %s (%s): %w", output.ParseAddress(spec.To).Redacted(), spec.At, err)
		}
	}
	return p, nil
}

// selectSpecs merges Specs and FlagSpecs, and applies the default of stdout.
func (o Options) selectSpecs() []output.Spec {
	specs := slices.DeleteFunc(slices.Clone(o.Specs), func(spec output.Spec) bool {
		destination, _ := output.ParseDestination(spec.To, spec.Format)
		return len(o.FlagSpecs) > 0 && !destination.IsStore() && destination.Bucket == ""
	})
	specs = append(specs, o.FlagSpecs...)
	if len(specs) == 0 && !o.NoDefaultOutput {
		return []output.Spec{{To: output.Stdout}}
	}
	return specs
}

// ListFileDestinations returns the valid outputs that are files or objects.
func ListFileDestinations(options Options) (files []output.Destination) {
	for _, spec := range options.selectSpecs() {
		destination, err := spec.Resolve()
		isStream := destination.Path == output.Stdout || strings.HasPrefix(destination.Path, "/dev/")
		if err == nil && !destination.IsStore() && !isStream && destination.Kind != output.FormatFiles {
			files = append(files, destination)
		}
	}
	return files
}

// addSpec adds one output, or one for each item type if the path or list key contains %(item)s.
func (p *plan) addSpec(spec output.Spec) error {
	if spec.To == "" {
		return errors.New("the path is empty")
	}
	if err := output.Check(spec); err != nil {
		return err
	}
	destination, err := spec.Resolve()
	if err != nil {
		return err
	}
	tables, err := spec.SelectTables(p.options.Types)
	if err != nil {
		return err
	}
	name := p.fillNameAndTime(output.ParseAddress(spec.To).Redacted())
	destination.Path = p.fillNameAndTime(destination.Path)
	spec.Table = p.fillNameAndTime(spec.Table)
	isPerType := output.HasPlaceholder(destination.Path, "item")
	if destination.Kind == "redis" {
		spec.Table = cmp.Or(spec.Table, p.options.Spider+":items")
		isPerType = isPerType || output.HasPlaceholder(spec.Table, "item")
	}
	for _, group := range groupTables(tables, isPerType) {
		p.alterations.addOutput(destination.Kind, group, p.options)
		destination := destination
		destination.Path = group.fillItemName(destination.Path)
		address := output.ParseAddress(cmp.Or(destination.Bucket, destination.Path))
		info := outputInfo{p.options, group.fillItemName(name), address}
		switch {
		case destination.Kind == "redis":
			err = p.addList(info, destination.Path, group, group.fillItemName(spec.Table))
		case destination.Kind == output.FormatFiles:
			err = p.addItemFiles(info, destination.Path, group, spec.Body)
		case destination.IsStore():
			err = p.addDatabase(info, destination.Kind, group, spec)
		default:
			err = p.addFile(info, destination, group, spec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) fillNameAndTime(text string) string {
	text = output.FillPlaceholder(text, "name", p.options.Spider)
	return output.FillPlaceholder(text, "time", p.checkpoint.StartTime.UTC().Format(pathTimeLayout))
}

// reserveTarget returns an error if another output already writes the file, table or list named by target.
func (p *plan) reserveTarget(target string, info outputInfo) error {
	if other, ok := p.writers[target]; ok {
		return fmt.Errorf("output %s has the same destination", other)
	}
	p.writers[target] = info.name
	return nil
}

func (p *plan) addList(info outputInfo, url string, tables tableGroup, key string) error {
	_, location, _ := strings.Cut(url, ":")
	hasNoHost := strings.Trim(location, ":/") == ""
	if hasNoHost && p.options.RedisURL == "" {
		return errors.New("an address without a host means the Redis of --redis, which is not set: " +
			"pass that flag, or write redis://host")
	}
	list := &listSink{outputInfo: info, key: key, tables: tables}
	if hasNoHost || output.IsSameRedis(url, p.options.RedisURL) {
		open := func(context.Context) (sink, error) { return list, nil }
		p.outputs = append(p.outputs, plannedOutput{outputInfo: info, open: open})
		return p.reserveTarget("redis\x00"+key, info)
	}
	backend, err := output.FindBackend(p.options.Backends, "redis")
	if err != nil {
		return err
	}
	open := func(ctx context.Context) (sink, error) { return list, list.connect(ctx, backend) }
	p.outputs = append(p.outputs, plannedOutput{outputInfo: info, open: open})
	return p.reserveTarget(info.address.Redacted()+"\x00"+key, info)
}

func (p *plan) addDatabase(info outputInfo, kind string, tables tableGroup, spec output.Spec) error {
	tableName := cmp.Or(spec.Table, "%(item)s")
	backend, err := output.FindBackend(p.options.Backends, kind)
	if err != nil {
		return err
	}
	if len(tables) > 1 && !output.HasPlaceholder(tableName, "item") {
		return fmt.Errorf("%s and %s cannot share the table %s: select one with `item`, or put %%(item)s in its name",
			tables[0].Name, tables[1].Name, tableName)
	}
	for _, table := range tables {
		table.Name = output.FillPlaceholder(tableName, "item", table.Type.Name)
		if len(table.Columns) == 0 {
			return fmt.Errorf("%s has no field to write", table.Type.Name)
		}
		for _, index := range table.Type.KeyFieldIndexes() {
			key := table.Type.Fields[index].Name
			if _, ok := table.FindColumn(key); !ok {
				return fmt.Errorf("%s.%s is a key, so a database output must include it for upserts", table.Type.Name,
					key)
			}
		}
		if spec.Mode == output.ModeInsert {
			table.addCrawlColumn(p.checkpoint.StartTime)
		}
		if err := p.reserveTarget(info.address.Redacted()+"\x00"+strings.ToLower(table.Name), info); err != nil {
			return err
		}
	}
	open := func(ctx context.Context) (sink, error) { return openDatabase(ctx, info, backend, tables) }
	hasRows := func(ctx context.Context) bool { return hasTableRows(ctx, info, backend, tables) }
	p.outputs = append(p.outputs, plannedOutput{outputInfo: info, open: open, hasRows: hasRows})
	return nil
}

func (p *plan) addFile(info outputInfo, destination output.Destination, tables tableGroup, spec output.Spec) error {
	file, err := newFileSink(info, destination, tables, spec)
	if err != nil {
		return err
	}
	path := destination.Path
	target, isStream := destination.Bucket+path, path == output.Stdout
	if destination.Bucket == "" && !isStream {
		stat, err := os.Stat(path)
		if err == nil && stat.IsDir() {
			return errors.New("the path is a directory")
		}
		// A device or a pipe is written as a stream, because a rename would replace it.
		isSpecialFile := err == nil && !stat.Mode().IsRegular()
		isStream = isSpecialFile || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/")
		target = resolvePath(path)
	}
	planned := plannedOutput{outputInfo: info}
	switch {
	case !isStream:
		planned.file = file
		planned.open = func(ctx context.Context) (sink, error) { return file, file.open(ctx, p.checkpoint.Files) }
	case destination.IsAssembled():
		return fmt.Errorf("format %s requires a regular file", destination.Kind)
	default:
		planned.open = func(context.Context) (sink, error) { return openStream(destination, tables, p.options) }
	}
	p.outputs = append(p.outputs, planned)
	return p.reserveTarget(target, info)
}
