// Command bare fetches numbered pages with only net/http. Its rate is the upper bound for a crawler
// on a site of tiny pages.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const connectionCount = 32

func main() {
	startURL := flag.String("start", "", "URL of page 0")
	pageCount := flag.Int64("pages", 0, "number of pages")
	outputPath := flag.String("O", "", "output file")
	flag.Parse()
	file, err := os.Create(*outputPath)
	if err != nil {
		log.Fatal(err)
	}
	out := bufio.NewWriter(file)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connectionCount}}
	var nextPage atomic.Int64
	var outMutex sync.Mutex
	var workers sync.WaitGroup
	for range connectionCount {
		workers.Go(func() {
			for n := nextPage.Add(1) - 1; n < *pageCount; n = nextPage.Add(1) - 1 {
				url := strings.TrimSuffix(*startURL, "0") + strconv.FormatInt(n, 10)
				title := fetchTitle(client, url)
				outMutex.Lock()
				_, _ = fmt.Fprintf(out, "{\"url\":%q,\"title\":%q}\n", url, title) // Flush reports errors
				outMutex.Unlock()
			}
		})
	}
	workers.Wait()
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		log.Fatal(err)
	}
}

func fetchTitle(client *http.Client, url string) string {
	response, err := client.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		log.Fatal(err)
	}
	_, title, _ := strings.Cut(string(body), "<title>")
	title, _, _ = strings.Cut(title, "<")
	return title
}
