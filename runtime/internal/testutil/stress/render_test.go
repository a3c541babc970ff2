//go:build linux

package stress

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

// listBrowserProcesses returns the /proc directories of the live processes in the group whose ID is in pidPath.
func listBrowserProcesses(pidPath string) []string {
	groupID, _ := os.ReadFile(pidPath)              // without it, no process matches
	directories, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	return slices.DeleteFunc(directories, func(directory string) bool {
		stat, _ := os.ReadFile(directory + "/stat")
		_, afterName, _ := strings.CutLast(string(stat), ")")
		fields := strings.Fields(afterName) // the state, the parent and the group
		return len(fields) < 3 || fields[0] == "Z" || fields[2] != strings.TrimSpace(string(groupID))
	})
}

// measurePrivateMegabytes leaves out the pages that processes share, such as Chromium's code.
func measurePrivateMegabytes(processes []string) int {
	totalKibibytes := 0
	for _, directory := range processes {
		status, _ := os.ReadFile(directory + "/status")
		_, line, _ := strings.Cut(string(status), "RssAnon:")
		var kibibytes int
		_, _ = fmt.Sscan(line, &kibibytes) // zero if the process has exited
		totalKibibytes += kibibytes
	}
	return totalKibibytes * 1024 / 1e6
}

func TestRenderedPagesKeepMemoryFlat(t *testing.T) {
	const sampleInterval = 5
	pageCount := selectSize(20, 1000)
	// The script records the browser's process ID, which is also that of its group.
	pidPath, scriptPath := filepath.Join(t.TempDir(), "pid"), filepath.Join(t.TempDir(), "browser")
	script := fmt.Sprintf("#!/bin/sh\necho $$ > '%s'\nPATH='%s' exec '%s' \"$@\"\n",
		pidPath, os.Getenv("PATH"), servers.FindProgram(t, "chromium"))
	requireNoError(t, os.WriteFile(scriptPath, []byte(script), 0o700))

	var mu sync.Mutex
	var browserMegabytes []int
	url := startServer(t, func(out *bufio.Writer, _ http.ResponseWriter, r *http.Request, pageID int) {
		if !strings.HasPrefix(r.URL.Path, "/data/") {
			// Each page holds 4 MB, and fills its storage.
			writeText(out, `<!doctype html><script>window.buffer = new Uint8Array(4e6).fill(1);
				localStorage[%d] = 'x'.repeat(1e4);
				fetch('/data/%[1]d').then(r => r.text())
					.then(id => document.body.innerHTML = '<h1>' + id)</script>`, pageID)
			return
		}
		writeText(out, "%d", pageID)
		if pageID%sampleInterval == 0 {
			mu.Lock()
			defer mu.Unlock()
			browserMegabytes = append(browserMegabytes, measurePrivateMegabytes(listBrowserProcesses(pidPath)))
		}
	})
	result := runCrawler(t, crawlOptions{
		url: url, page: "rendered", args: "-a seeds=" + strconv.Itoa(pageCount) + " -s browser_path=" + scriptPath,
	})
	result.requireResult(t, expectation{itemCount: pageCount})
	if remaining := listBrowserProcesses(pidPath); len(remaining) > 0 {
		t.Errorf("browser processes outlived the crawler: %v", remaining)
	}

	// Each half spans the whole life of a tab at full size.
	for name, samples := range map[string][]int{"browser": browserMegabytes, "crawler": result.peakMegabytes} {
		firstPeak, secondPeak := slices.Max(samples[:len(samples)/2]), slices.Max(samples[len(samples)/2:])
		t.Logf("the %s peaked at %d MB in the first half, and at %d MB in the second", name, firstPeak, secondPeak)
		if secondPeak == 0 || *isFullSize && secondPeak > firstPeak*5/4 {
			t.Errorf("the %s's memory went from %d MB to %d MB, expected it to stay flat", name, firstPeak, secondPeak)
		}
	}
}
