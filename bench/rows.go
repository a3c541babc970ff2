package main

import (
	"fmt"
	"slices"
	"time"
)

// A row starts the servers of one workload, and returns its comparisons.
type row func(*harness) []comparison

// rows has every row, by the name that -rows takes.
var rows = map[string]row{
	"docs": newDebianRow(benchmarkSites, func(h *harness, startURL string) []candidate {
		return h.newAllCandidates("docs", startURL)
	}),
	"untuned": newDebianRow(untunedSites, func(h *harness, startURL string) []candidate {
		return h.newAllCandidates("docs", startURL)
	}),
	"job": newDebianRow(benchmarkSites, func(h *harness, startURL string) []candidate {
		job := h.newSpidergenCandidate("spidergen --job", "docs", startURL, "--job", "job")
		return []candidate{job, h.newCollyCandidate("docs", startURL)}
	}),
	"library": newDebianRow(benchmarkSites, func(h *harness, startURL string) []candidate {
		args := []string{"-start", startURL}
		library := candidate{label: "the Go package", build: h.current, program: "library", args: args, startURL: startURL}
		return []candidate{library, h.newCollyCandidate("docs", startURL)}
	}),
	"xpath": newDebianRow(benchmarkSites, func(h *harness, startURL string) []candidate {
		return []candidate{
			h.newSpidergenCandidate("CSS", "docs", startURL), h.newSpidergenCandidate("XPath", "docs_xpath", startURL),
		}
	}),
	"redis": newDebianRow(benchmarkSites, func(h *harness, startURL string) []candidate {
		return []candidate{
			h.newRedisCandidate("one worker on Redis", "docs", startURL, 1),
			h.newSpidergenCandidate("in memory", "docs", startURL),
		}
	}),

	"modern":  compareModernCrawls,
	"extract": compareExtraction,

	"shop": newTwoSizeRow(3000, "pages", func(h *harness, productCount int) []candidate {
		startURL, env := h.serveShop(productCount)
		candidates := h.newAllCandidates("shop", startURL)
		for i := range candidates {
			candidates[i].env = env
		}
		return candidates
	}),
	"api": newTwoSizeRow(500_000, "records", func(h *harness, recordCount int) []candidate {
		return h.newAllCandidates("api", h.serveAPI(narrowRecordFormat, recordCount/recordsPerPage))
	}),
	"wide": newTwoSizeRow(200_000, "records", func(h *harness, recordCount int) []candidate {
		return h.newCandidatePair("wide", h.serveAPI(wideRecordFormat, recordCount/recordsPerPage))
	}),
	"products": newTwoSizeRow(150_000, "entries", func(h *harness, entryCount int) []candidate {
		return h.newCandidatePair("products", h.serveProductFeed(entryCount))
	}),
	"feed": newTwoSizeRow(200_000, "entries", func(h *harness, entryCount int) []candidate {
		return h.newAllCandidates("feed", h.serveFeed(entryCount))
	}),
	"sitemaps": newTwoSizeRow(50_000, "pages", func(h *harness, pageCount int) []candidate {
		return h.newAllCandidates("sitemaps", h.serveSitemaps(pageCount/sitemapCount))
	}),
	"tiny": newTwoSizeRow(111_111, "pages", func(h *harness, pageCount int) []candidate {
		startURL := h.serveTree(pageCount)
		args := []string{"-start", startURL, "-pages", fmt.Sprint(pageCount)}
		return []candidate{
			h.newSpidergenCandidate("spidergen", "tiny", startURL),
			{label: "bare net/http", program: h.getToolPath("bare"), args: args, startURL: startURL},
			h.newCollyCandidate("tiny", startURL),
		}
	}),

	"render": compareRendering,

	"article": timeArticles,
	"pdf":     timePDFStart,

	"hosts":   compareSlowHosts,
	"fleet":   compareWorkerCounts,
	"million": compareJobSizes,
	"table":   compareTableSizes,
	"resume":  compareResume,
	"outputs": runOutputBenchmarks,
	"compile": compareCompilation,
	"build":   compareBuilds,
}

// newDebianRow returns a row with one comparison for each of sites.
func newDebianRow(sites []debianSite, newCandidates func(h *harness, startURL string) []candidate) row {
	return func(h *harness) (comparisons []comparison) {
		for _, site := range sites {
			candidates := newCandidates(h, h.serveDebianSite(site))
			comparisons = append(comparisons,
				comparison{title: site.packageName, candidates: candidates, formatItem: formatURL})
			if h.scale < 1 {
				break
			}
		}
		return comparisons
	}
}

// newTwoSizeRow returns a row with one comparison for a tenth of fullItemCount, and one for all of it.
func newTwoSizeRow(fullItemCount int, unit string, newCandidates func(h *harness, itemCount int) []candidate) row {
	return func(h *harness) (comparisons []comparison) {
		for _, itemCount := range []int{h.scaleCount(fullItemCount / 10), h.scaleCount(fullItemCount)} {
			if fullItemCount%recordsPerPage == 0 { // round up to whole API pages and sitemaps
				itemCount = (itemCount + recordsPerPage - 1) / recordsPerPage * recordsPerPage
			}
			title := fmt.Sprint(itemCount, " ", unit)
			comparisons = append(comparisons, newComparison(title, itemCount, newCandidates(h, itemCount)...))
		}
		return comparisons
	}
}

func newComparison(title string, expectedItemCount int, candidates ...candidate) comparison {
	for i := range candidates {
		candidates[i].expectedItemCount = expectedItemCount
	}
	return comparison{title: title, candidates: candidates}
}

// newScalingComparison compares a crawl of itemCount items with one of ten times as many.
func newScalingComparison(title string, itemCount int, newCandidate func(string, int) candidate) comparison {
	small := newCandidate("small", itemCount)
	small.expectedItemCount = itemCount
	large := newCandidate("ten times as many", 10*itemCount)
	large.expectedItemCount = 10 * itemCount
	return comparison{title: title, candidates: []candidate{small, large}}
}

func compareSlowHosts(h *harness) []comparison {
	const hostCount, concurrency = 200, 400
	pagesPerHost := h.scaleCount(200)
	startURL := h.serveSlowHosts(hostCount, pagesPerHost)
	c := newComparison("200 hosts at 100 ms", hostCount*pagesPerHost+1,
		h.newSpidergenCandidate("spidergen", "tiny", startURL, "-s", fmt.Sprint("concurrent_requests=", concurrency)))
	c.minWallTime = slowHostLatency * time.Duration(hostCount*pagesPerHost) / concurrency
	return []comparison{c}
}

func compareWorkerCounts(h *harness) []comparison {
	const hostCount = 50
	pagesPerHost := h.scaleCount(200)
	startURL := h.serveSlowHosts(hostCount, pagesPerHost)
	return []comparison{newComparison("50 hosts at 100 ms", hostCount*pagesPerHost+1,
		h.newRedisCandidate("four workers", "tiny", startURL, 4), h.newRedisCandidate("one worker", "tiny", startURL, 1))}
}

func compareJobSizes(h *harness) []comparison {
	newCandidate := func(label string, pageCount int) candidate {
		return h.newSpidergenCandidate(label, "tiny", h.serveTree(pageCount), "--job", "job")
	}
	return []comparison{newScalingComparison("pages, with --job", h.scaleCount(110_000), newCandidate)}
}

func compareTableSizes(h *harness) (comparisons []comparison) {
	for _, spec := range []string{"table", "table_xpath"} {
		newCandidate := func(label string, rowCount int) candidate {
			return h.newSpidergenCandidate(label, spec, h.serveTable(rowCount))
		}
		comparisons = append(comparisons, newScalingComparison("rows by "+spec, h.scaleCount(5000), newCandidate))
	}
	return comparisons
}

// compareResume times a job that resumes after a million pages, and stops again one page later.
func compareResume(h *harness) []comparison {
	formatPageLimit := func(pageCount int) []string {
		return []string{"-s", fmt.Sprint("closespider_pagecount=", pageCount)}
	}
	return []comparison{newComparison("after a million pages", 0, candidate{
		label: "spidergen", build: h.current, program: "tiny", runOnce: true,
		args: []string{"-a", "base=" + h.serveTree(h.scaleCount(1_100_000)), "--job", "job", "-O", "items.jsonl"},
		prepare: func(inv *invocation) {
			h.runCommand(inv.dir, slices.Concat(inv.command, formatPageLimit(h.scaleCount(1_000_000)))...)
			inv.command = append(inv.command, formatPageLimit(1)...)
		},
	})}
}

// runOutputBenchmarks prints the Go benchmarks of the checkout's outputs. It has no baseline.
func runOutputBenchmarks(h *harness) []comparison {
	fmt.Print("\n", h.runCommand("..", "go", "test", "-p", "1", "-timeout", "0", "-run", "^$", "-bench", ".",
		"-benchtime", fmt.Sprint(h.scaleCount(1_000_000), "x"),
		"./runtime/internal/committer/sink/...", "./runtime/output/...", "./runtime/redis/..."))
	return nil
}
