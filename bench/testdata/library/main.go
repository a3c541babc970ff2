// Command library is the docs crawler used as a Go package, with the default GC settings.
// The benchmark builds it in the project that holds the generated code.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"

	"crawlers/generated/docs"
	"github.com/spidergen/spidergen/runtime/engine"
)

func main() {
	startURL := flag.String("start", "", "start URL")
	outputPath := flag.String("O", "", "output file")
	flag.Parse()
	file, err := os.Create(*outputPath)
	exitOnError(err)
	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)
	options := engine.Options{Params: map[string]string{"base": *startURL}}
	for page, err := range docs.EachPage(context.Background(), options) {
		exitOnError(err)
		exitOnError(encoder.Encode(page))
	}
	exitOnError(errors.Join(out.Flush(), file.Close()))
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
