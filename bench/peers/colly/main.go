// Command colly implements each workload in Colly, tuned for speed: async mode, 32 idle connections,
// GOGC=400, and a map of seen URLs before Visit.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"runtime/debug"
	"sync"

	"github.com/gocolly/colly/v2"
)

const connectionCount = 32

type crawler struct {
	*colly.Collector
	startURL string
	seenURLs sync.Map
	outMutex sync.Mutex
	out      *bufio.Writer
}

func main() {
	workload := flag.String("workload", "", "name of the workload")
	startURL := flag.String("start", "", "start URL")
	outputPath := flag.String("O", "", "output file")
	flag.Parse()
	debug.SetGCPercent(400)
	file, err := os.Create(*outputPath)
	exitOnError(err)

	c := &crawler{startURL: *startURL, out: bufio.NewWriterSize(file, 1<<16)}
	c.Collector = colly.NewCollector(colly.Async(), colly.AllowURLRevisit(), colly.MaxBodySize(0))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: connectionCount})
	c.SetRequestTimeout(0)
	exitOnError(c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: connectionCount}))
	workloads[*workload](c)
	c.visitOnce(*startURL)
	c.Wait()
	exitOnError(errors.Join(c.out.Flush(), file.Close()))
}

func (c *crawler) visitOnce(url string) {
	if _, seen := c.seenURLs.LoadOrStore(url, nil); !seen {
		exitOnError(c.Visit(url))
	}
}

func (c *crawler) writeItem(item any) {
	line, err := json.Marshal(item)
	exitOnError(err)
	c.outMutex.Lock()
	defer c.outMutex.Unlock()
	_, err = c.out.Write(append(line, '\n'))
	exitOnError(err)
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
