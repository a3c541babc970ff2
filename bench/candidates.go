package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// newSpidergenCandidate returns the crawler of specs/SPEC.yaml.
func (h *harness) newSpidergenCandidate(label, spec, startURL string, args ...string) candidate {
	args = append([]string{"-a", "base=" + startURL}, args...)
	return candidate{label: label, build: h.current, program: spec, args: args, startURL: startURL}
}

func (h *harness) newCollyCandidate(workload, startURL string) candidate {
	args := []string{"-workload", workload, "-start", startURL}
	return candidate{label: "tuned Colly", program: h.getToolPath("colly"), args: args, startURL: startURL}
}

// newCandidatePair returns the spidergen and Colly implementations of workload.
func (h *harness) newCandidatePair(workload, startURL string) []candidate {
	return []candidate{h.newSpidergenCandidate("spidergen", workload, startURL), h.newCollyCandidate(workload, startURL)}
}

// newAllCandidates adds the Scrapy implementation to those of newCandidatePair.
func (h *harness) newAllCandidates(workload, startURL string) []candidate {
	candidates := h.newCandidatePair(workload, startURL)
	if !h.useScrapy {
		return candidates
	}
	spiderPath := filepath.Join(h.benchDir, "peers", "spider.py")
	args := []string{"runspider", spiderPath, "-a", "workload=" + workload, "-a", "base=" + startURL}
	scrapy := candidate{label: "Scrapy", program: "scrapy", args: args, startURL: startURL, runOnce: true}
	return append(candidates, scrapy)
}

// newRedisCandidate returns workerCount workers of one distributed crawl. Each run gets a new Redis
// server, and notes that server's cost for each page.
func (h *harness) newRedisCandidate(label, spec, startURL string, workerCount int) candidate {
	c := h.newSpidergenCandidate(label, "redis/"+spec, startURL)
	c.workerCount = workerCount
	c.prepare = func(inv *invocation) {
		port := h.findFreePort()
		h.startServer(port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
		readInfoField := func(name string) (value float64) {
			_, rest, _ := strings.Cut(h.runCommand(inv.dir, "redis-cli", "-p", port, "info"), "\n"+name+":")
			_, err := fmt.Sscan(rest, &value)
			h.exitOnError(err)
			return value
		}
		initialBytes := readInfoField("used_memory")
		inv.command = append(inv.command, "--redis", "redis://127.0.0.1:"+port, "--crawl", "bench")
		inv.formatNote = func(r result) string {
			cpuSeconds := readInfoField("used_cpu_sys") + readInfoField("used_cpu_user")
			peakBytes := readInfoField("used_memory_peak") - initialBytes
			return fmt.Sprintf("Redis: %.0f µs of CPU and %.0f bytes per page",
				cpuSeconds*1e6/float64(r.itemCount), peakBytes/float64(r.itemCount))
		}
	}
	return c
}
