// Command extract evaluates selectors on pages in memory, with or without a plan, and prints the wall time and the
// CPU time of one round in nanoseconds. The benchmark builds it in the project that holds the generated code.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
)

// minDuration is the time for which rounds over the pages are repeated, both to warm up and to measure.
const minDuration = time.Second

type field struct {
	Name, CSS, JSONLDType string
	IsList                bool
	selector              *dom.Selector
}

func main() {
	encodedFields := flag.String("fields", "", "the fields, as JSON")
	listPath := flag.String("pages", "", "a file with the path of a page on each line")
	usesPlan := flag.Bool("plan", false, "build only the part of each tree that the selectors read")
	outputPath := flag.String("O", "", "output file")
	flag.Parse()
	var fields []field
	exitOnError(json.Unmarshal([]byte(*encodedFields), &fields))
	var reads []dom.Read
	for i, f := range fields {
		fields[i].selector = dom.LinkedData
		if f.CSS != "" {
			fields[i].selector = dom.MustCSS(f.CSS)
		}
		reads = append(reads, dom.Read{Selector: fields[i].selector, First: f.CSS != "" && !f.IsList})
	}
	var plan *dom.Plan
	if *usesPlan {
		plan = dom.NewPlan(reads...)
	}
	var pages [][]byte
	for path := range strings.SplitSeq(string(readFile(*listPath)), "\n") {
		pages = append(pages, readFile(path))
	}

	items := make([]map[string]any, len(pages))
	runRounds := func() (wallTime, cpuTime time.Duration) {
		start, startCPUTime := time.Now(), getCPUTime()
		var roundCount time.Duration
		for ; time.Since(start) < minDuration; roundCount++ {
			for i, page := range pages {
				items[i] = extractItem(page, plan, fields)
			}
		}
		return time.Since(start) / roundCount, (getCPUTime() - startCPUTime) / roundCount
	}
	runRounds() // The heap grows to its steady size, which costs a page fault for each 4 KB.
	wallTime, cpuTime := runRounds()
	fmt.Printf("%d %d\n", wallTime, cpuTime)

	file, err := os.Create(*outputPath)
	exitOnError(err)
	for i, item := range items {
		item["index"] = i
		exitOnError(json.NewEncoder(file).Encode(item))
	}
	exitOnError(file.Close())
}

func extractItem(page []byte, plan *dom.Plan, fields []field) map[string]any {
	document, err := dom.ParseHTML(page, "text/html; charset=utf-8", plan)
	exitOnError(err)
	item := make(map[string]any, len(fields))
	for _, f := range fields {
		switch {
		case f.JSONLDType != "":
			item[f.Name] = len(dom.JSONLD(document.Root(), f.JSONLDType))
		case f.IsList:
			item[f.Name] = f.selector.Texts(document.Root())
		default:
			item[f.Name] = f.selector.Text(document.Root())
		}
	}
	return item
}

func getCPUTime() time.Duration {
	var usage syscall.Rusage
	exitOnError(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func readFile(path string) []byte {
	content, err := os.ReadFile(path)
	exitOnError(err)
	return content
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
