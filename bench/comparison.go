package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A comparison is one table of results. Times are shown as ratios to those of the first candidate.
type comparison struct {
	title string
	// Candidates with the same startURL must write the same items, each once.
	candidates []candidate
	// formatItem returns the part of an item that is compared. If it is nil, all of the item is.
	formatItem  itemFormatter
	minWallTime time.Duration // the lower bound that the site's latency sets, if known
}

// A candidate is a command to time.
type candidate struct {
	label string
	// program is a name in the binDir of build. A peer has a nil build, and a path as its program.
	build   *build
	program string
	args    []string
	env     []string

	// startURL is empty for a command whose items are not checked. Any other gets `-O FILE`.
	startURL          string
	expectedItemCount int  // 0 if unknown
	workerCount       int  // concurrent processes; 0 means 1
	runOnce           bool // too slow to repeat
	// printsOwnTime is set if the program prints its wall and CPU nanoseconds without its setup.
	printsOwnTime bool
	// prepare, if not nil, runs untimed before each run.
	prepare func(*invocation)
}

// An invocation is one run of a candidate. Its prepare function may change any field.
type invocation struct {
	build   *build
	dir     string // the working directory, which is new for each run
	command []string
	env     []string
	// formatNote, if not nil, returns the text of the table's last column.
	formatNote func(result) string
}

type result struct {
	wallTime, cpuTime time.Duration
	peakMegabytes     float64 // resident memory of the largest process
	itemCount         int
	log               string // stdout and stderr
	note              string
	mismatch          error
}

// withBaseline adds, after each candidate that spidergen built, the same candidate from baseline.
func (c comparison) withBaseline(baseline *build) comparison {
	var candidates []candidate
	for _, cand := range c.candidates {
		candidates = append(candidates, cand)
		if cand.build != nil {
			cand.build = baseline
			cand.label += " (baseline)"
			candidates = append(candidates, cand)
		}
	}
	c.candidates = candidates
	return c
}

// run runs the candidates in order, once for each round, and returns the median run of each.
func (c comparison) run(h *harness) []result {
	resultsByCandidate := make([][]result, len(c.candidates))
	mismatches := make([]error, len(c.candidates))
	referenceItems := map[string][]string{} // by start URL
	for round := range h.runCount {
		for i, cand := range c.candidates {
			if cand.runOnce && round > 0 {
				continue
			}
			r, items := cand.run(h, c.formatItem)
			resultsByCandidate[i] = append(resultsByCandidate[i], r)
			if cand.startURL == "" {
				continue
			}
			if referenceItems[cand.startURL] == nil {
				referenceItems[cand.startURL] = items
			}
			mismatch := compareItems(items, referenceItems[cand.startURL], cand.expectedItemCount)
			mismatches[i] = cmp.Or(mismatches[i], mismatch)
		}
	}
	medians := make([]result, len(c.candidates))
	for i, results := range resultsByCandidate {
		slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.wallTime, b.wallTime) })
		medians[i] = results[len(results)/2]
		medians[i].mismatch = mismatches[i]
	}
	return medians
}

// run returns the combined result of the candidate's workers, and their items, sorted.
func (c candidate) run(h *harness, formatItem itemFormatter) (total result, items []string) {
	program := c.program
	if c.build != nil {
		program = c.build.getPath(program)
	}
	inv := &invocation{
		build: c.build, dir: h.createTempDir(), command: append([]string{program}, c.args...), env: slices.Clone(c.env),
	}
	if c.prepare != nil {
		c.prepare(inv)
	}
	getOutputPath := func(worker int) string { return filepath.Join(inv.dir, strconv.Itoa(worker)+".jsonl") }
	results := make([]result, max(c.workerCount, 1))
	errs := make([]error, len(results))
	var workers sync.WaitGroup
	for worker := range results {
		command := slices.Clone(inv.command)
		if c.startURL != "" {
			command = append(command, "-O", getOutputPath(worker))
		}
		workers.Go(func() { results[worker], errs[worker] = h.measureCommand(inv.dir, command, inv.env) })
	}
	workers.Wait()
	h.exitOnError(errors.Join(errs...))

	for worker, r := range results {
		total.wallTime = max(total.wallTime, r.wallTime)
		total.cpuTime += r.cpuTime
		total.peakMegabytes = max(total.peakMegabytes, r.peakMegabytes)
		total.log += r.log
		if c.startURL != "" {
			workerItems, err := readItems(getOutputPath(worker), formatItem)
			h.exitOnError(err)
			items = append(items, workerItems...)
		}
	}
	if c.printsOwnTime {
		_, err := fmt.Sscan(total.log, &total.wallTime, &total.cpuTime)
		h.exitOnError(err)
	}
	slices.Sort(items)
	total.itemCount = len(items)
	if inv.formatNote != nil {
		total.note = inv.formatNote(total)
	}
	h.exitOnError(os.RemoveAll(inv.dir))
	return total, items
}

func (h *harness) measureCommand(dir string, command, env []string) (result, error) {
	const maxLogBytes = 4000
	cmd := h.newCommand(dir, append([]string{h.getToolPath("measure")}, command...)...)
	cmd.Env = append(cmd.Environ(), env...)
	var log bytes.Buffer
	cmd.Stderr = &log
	output, err := cmd.Output()
	r := result{log: string(log.Bytes()[max(0, log.Len()-maxLogBytes):])}
	if err != nil {
		return r, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, r.log)
	}
	var peakKibibytes float64
	_, err = fmt.Sscan(string(output), &r.wallTime, &r.cpuTime, &peakKibibytes)
	r.peakMegabytes = peakKibibytes * 1024 / 1e6
	return r, err
}
