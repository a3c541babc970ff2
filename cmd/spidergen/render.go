package main

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/source"
)

// registerRender adds --render, for the commands that fetch one page.
func (f *fetchFlags) registerRender(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.render, "render", false, "load the page in a headless browser, and run its scripts")
}

// applyRender makes spider render target, if --render is set.
func (f *fetchFlags) applyRender(spider *spec.Spider, target *replay.Target) {
	target.ForcesRender = f.render
	if f.render && !slices.Contains(spider.Backends, "browser") {
		spider.Backends = slices.Sorted(slices.Values(append(spider.Backends, "browser")))
	}
}

// printDataRequests lists the API calls of a rendered page, which a spec can make with no browser.
func printDataRequests(cmd *cobra.Command, requests []replay.DataRequest) {
	if len(requests) == 0 {
		cmd.PrintErrln("The page made no JSON request.")
		return
	}
	cmd.PrintErrf("The page made %s, which a spec can send without a browser:\n",
		humanize.FormatCount(len(requests), "JSON request"))
	for _, req := range requests {
		line := fmt.Sprintf("  %s %s (%s)", req.Method, req.URL, humanize.FormatCount(req.Size, "byte"))
		if req.Method != http.MethodGet && req.Body != "" {
			line += fmt.Sprintf("\n    %s: %s", req.ContentType, formatRequestBody(req.Body))
		}
		cmd.PrintErrln(line)
	}
}

// formatRequestBody quotes a body that has characters which a terminal might interpret.
func formatRequestBody(body string) string {
	if strconv.CanBackquote(body) {
		return body
	}
	return strconv.Quote(body)
}

// newRenderedStart returns the start entry that renders url.
func newRenderedStart(url *source.Node) *source.Node {
	start := yamlwriter.NewBlockMapping()
	yamlwriter.AddEntry(start, "url", url)
	yamlwriter.AddEntry(start, "render", &source.Node{Kind: source.Scalar, Text: "true", Plain: true})
	return start
}

var (
	startLinePattern = regexp.MustCompile(`(?m)^start: (.+)$`)
	ruleLinePattern  = regexp.MustCompile(`(?m)^  - allow: .+$`)
)

// addRenderKeys makes each request in the text of a template rendered.
func addRenderKeys(template, text string) (string, error) {
	if template != "basic" && template != "crawl" {
		return "", usage.Errorf("--render applies to the templates basic and crawl, not to %s", template)
	}
	text = startLinePattern.ReplaceAllString(text, "start:\n  url: $1\n  render: true")
	return ruleLinePattern.ReplaceAllString(text, "$0\n    render: true"), nil
}
