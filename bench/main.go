// Command bench times spidergen's crawlers and their peers against servers that it starts on loopback,
// and verifies that all of them write the same items. docs/benchmark.md describes the rows. It needs
// Linux, and this directory as its working directory.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// options are the command-line flags.
type options struct {
	runCount     int
	scale        float64
	useScrapy    bool
	baselinePath string
	pagesDir     string
}

func main() {
	log.SetFlags(0)
	var o options
	rowNames := slices.Sorted(maps.Keys(rows))
	selected := flag.String("rows", "docs", "comma-separated `rows` to run, or all: "+strings.Join(rowNames, ", "))
	flag.IntVar(&o.runCount, "runs", 3, "runs of each candidate, interleaved; the median is shown")
	flag.Float64Var(&o.scale, "scale", 1, "size factor of the synthetic sites; below 1, only one real site is crawled")
	flag.BoolVar(&o.useScrapy, "scrapy", true, "also run Scrapy (once), if it is on PATH")
	flag.StringVar(&o.baselinePath, "baseline", "", "absolute `path` of another spidergen binary to compare with")
	flag.StringVar(&o.pagesDir, "pages", "", "absolute `path` of saved pages, for the rows modern and extract")
	flag.Parse()
	if o.runCount < 1 || o.scale <= 0 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if *selected != "all" {
		rowNames = strings.Split(*selected, ",")
	}
	for _, name := range rowNames {
		if rows[name] == nil {
			log.Fatalf("-rows: unknown row %q; -help lists the rows", name)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	h := newHarness(ctx, o)
	fmt.Printf("%s, %d cores, median of %d\n", runtime.Version(), runtime.NumCPU(), o.runCount)
	mismatchCount := 0
	for _, name := range rowNames {
		mismatchCount += runRow(h, name)
	}
	h.close()
	if mismatchCount > 0 {
		log.Fatalf("%d candidates wrote unexpected items, so the results of their rows are invalid", mismatchCount)
	}
}

// runRow prints each comparison of the row, and returns the number of candidates that wrote unexpected items.
func runRow(h *harness, name string) (mismatchCount int) {
	wallRatios := map[string][]float64{} // by candidate label
	for _, c := range rows[name](h) {
		if h.baseline != nil {
			c = c.withBaseline(h.baseline)
		}
		fmt.Printf("\n%-44s %9s %9s %9s %8s %7s %9s\n",
			name+": "+c.title, "items", "wall s", "CPU s", "MB", "ratio", "CPU ratio")
		results := c.run(h)
		for i, r := range results {
			label := c.candidates[i].label
			wallRatio := r.wallTime.Seconds() / results[0].wallTime.Seconds()
			cpuRatio := r.cpuTime.Seconds() / results[0].cpuTime.Seconds()
			fmt.Printf("  %-42s %9d %9.3f %9.3f %8.0f %6.2fx %8.2fx  %s\n", label, r.itemCount,
				r.wallTime.Seconds(), r.cpuTime.Seconds(), r.peakMegabytes, wallRatio, cpuRatio, r.note)
			if r.mismatch != nil {
				fmt.Println("    MISMATCH:", r.mismatch)
				mismatchCount++
			}
			if i > 0 {
				wallRatios[label] = append(wallRatios[label], wallRatio)
			}
		}
		if c.minWallTime > 0 {
			fmt.Printf("  %.0f%% of the rate that the concurrency allows (%v)\n",
				100*c.minWallTime.Seconds()/results[0].wallTime.Seconds(), c.minWallTime.Round(time.Millisecond))
		}
	}
	for _, label := range slices.Sorted(maps.Keys(wallRatios)) {
		if ratios := wallRatios[label]; len(ratios) > 1 {
			fmt.Printf("\n%s: %s takes %.2fx the time (geometric mean; minimum %.2fx)\n",
				name, label, computeGeometricMean(ratios), slices.Min(ratios))
		}
	}
	return mismatchCount
}

func computeGeometricMean(values []float64) float64 {
	logSum := 0.0
	for _, value := range values {
		logSum += math.Log(value)
	}
	return math.Exp(logSum / float64(len(values)))
}
