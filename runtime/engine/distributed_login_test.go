package engine_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

// watchLoginWaiters returns a channel that is closed once workerCount workers have asked Redis whether the login
// has failed. A worker that asks only after the failure counts as a later one, and tries the login again.
func watchLoginWaiters(t *testing.T, redisURL string, workerCount int) <-chan struct{} {
	conn := assert.RequireValue(net.Dial("tcp", strings.TrimPrefix(redisURL, "redis://")))
	t.Cleanup(func() { _ = conn.Close() })
	assert.RequireValue(io.WriteString(conn, "MONITOR\r\n"))
	commands := bufio.NewScanner(conn)
	commands.Buffer(nil, 1<<20) // EVAL has the whole script
	assert.Equal(t, commands.Scan(), true, "MONITOR has a reply")
	areWaiting := make(chan struct{})
	go func() {
		defer close(areWaiting)
		pattern, workerIDs := regexp.MustCompile(`"getRecord" "\w+" "(\w+)" "failed/`), map[string]bool{}
		for len(workerIDs) < workerCount && commands.Scan() {
			if match := pattern.FindStringSubmatch(commands.Text()); match != nil {
				workerIDs[match[1]] = true
			}
		}
	}()
	return areWaiting
}

func TestWorkersTryAWrongPasswordOnce(t *testing.T) {
	const workerCount = 3
	options := withPassword(newRedisOptions(t, nil), "fig-tree")
	areWaiting := watchLoginWaiters(t, options.Settings["redis_url"], workerCount)
	site := startSite(t, routes{"/login": replyBody("<p>No such member")})
	site.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-areWaiting:
		case <-r.Context().Done():
		}
		return false
	})
	definition := newLoginDefinition(site, spider.Session{})
	var workers sync.WaitGroup
	var informedCount atomic.Int64
	for range workerCount {
		workers.Go(func() {
			result := runCrawl(t, definition, options)
			result.assert(t, expected{exit: 1, log: "the login of session member failed"})
			if strings.Contains(result.log, "failed on another worker") {
				informedCount.Add(1)
			}
		})
	}
	workers.Wait()
	site.assertRequestCount(t, "/login", 1)
	assert.Equal(t, informedCount.Load(), workerCount-1, "workers that report another's failure")
}
