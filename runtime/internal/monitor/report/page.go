package report

import (
	_ "embed"
	"fmt"
	"html"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

//go:embed report.css
var stylesheet string

// The CSS classes that set a color.
const (
	successClass = "success"
	warningClass = "warning"
	errorClass   = "error"
)

// expandedGroupCount is the number of error groups whose examples are initially visible.
const expandedGroupCount = 5

// Crawl is the input for the report of one crawl that has ended.
type Crawl struct {
	*stats.Summary
	Recorder *Recorder
}

// page builds HTML. It replaces html/template, whose use of reflection stops the linker from removing
// unused methods and would enlarge every crawler.
type page struct{ strings.Builder }

// trustedHTML is a distinct type, so that a constant converts to it implicitly but a string variable does not.
type trustedHTML string

// writeHTML writes format with each %s replaced by the corresponding value, escaped.
func (p *page) writeHTML(format trustedHTML, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(terminal.EscapeControl(strings.Join(strings.Fields(value), " ")))
	}
	_, _ = fmt.Fprintf(p, string(format), escaped...)
}

// RenderHTML returns the report of crawls. It has no scripts and no external links, and its
// Content-Security-Policy forbids scripts and requests.
func RenderHTML(crawls []Crawl) []byte {
	var p page
	names := make([]string, len(crawls))
	for i, c := range crawls {
		names[i] = c.Spider
	}
	p.writeHTML(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>%s: crawl report</title>
`, strings.Join(names, ", "))
	p.WriteString("<style>\n" + stylesheet + "</style>\n")
	if len(crawls) > 1 {
		p.writeOverview(crawls)
	}
	for _, c := range crawls {
		p.writeCrawl(c)
	}
	return []byte(p.String())
}

func getExitClass(exit int) string {
	classes := map[terminal.Style]string{
		terminal.Green: successClass, terminal.Yellow: warningClass, terminal.Red: errorClass,
	}
	return classes[stats.GetExitStyle(exit)]
}

func (p *page) writeOverview(crawls []Crawl) {
	p.writeHTML("<section class=scroll><table>" +
		"<tr><th>Spider<th>Outcome<th class=number>Pages<th class=number>Items<th class=number>Errors\n")
	for _, c := range crawls {
		p.writeHTML(`<tr><td><a href="#%s">%[1]s</a><td><span class="badge %s">%s</span>`,
			c.Spider, getExitClass(c.Exit), c.Outcome())
		p.writeHTML("<td class=number>%s<td class=number>%s<td class=number>%s\n",
			humanize.FormatNumber(c.Pages), humanize.FormatNumber(c.Items), humanize.FormatNumber(c.Errors()))
	}
	p.writeHTML("</table></section>\n")
}

func (p *page) writeCrawl(c Crawl) {
	c.Recorder.mu.Lock()
	defer c.Recorder.mu.Unlock()
	p.writeHTML(`<article id="%s"><header><h1>%[1]s</h1> <span class="badge %s">%s</span> `+
		"<span class=muted>exit %s · started %s</span></header>\n",
		c.Spider, getExitClass(c.Exit), c.Outcome(), strconv.Itoa(c.Exit), c.Started.Format("2 Jan 2006, 15:04:05 MST"))
	p.writeMessages(errorClass, c.Problems)
	p.writeMessages(warningClass, c.Gaps)
	p.writeMessages("", c.Warnings)
	p.writeHTML("<dl class=tiles>")
	for _, tile := range []struct{ label, value string }{
		{"Pages", humanize.FormatNumber(c.Pages)},
		{"Items", humanize.FormatNumber(c.Items)},
		{"Errors", humanize.FormatNumber(c.Errors())},
		{"Still queued", humanize.FormatNumber(c.Waiting)},
		{"Received", humanize.FormatSize(c.Bytes)},
		{"Time", humanize.FormatDuration(c.Seconds)},
	} {
		p.writeHTML("<div><dt>%s<dd>%s</div>", tile.label, tile.value)
	}
	if c.Changes != nil {
		for _, kind := range []string{"New", "Changed", "Removed"} {
			p.writeHTML("<div><dt>%s<dd>%s</div>", kind, humanize.FormatNumber(c.Changes[strings.ToLower(kind)]))
		}
	}
	p.writeHTML("</dl>\n")
	p.writeThroughput(c.Recorder.dataPoints.elements, newDataPoint(c.Summary))
	p.writeHTML("<div class=pair>")
	p.writeStatuses(c.Responses)
	p.writeRequests(c.Summary)
	p.writeHTML("</div>\n")
	p.writeComparisons(c.Summary)
	p.writeErrorGroups(c.Recorder)
	for _, t := range c.Types {
		p.writeItemType(t, c.Recorder.itemsByType[t.Name])
	}
	p.writeHTML("</article>\n")
}

func (p *page) writeMessages(class string, messages []string) {
	for _, message := range messages {
		p.writeHTML(`<p class="note %s">%s</p>`+"\n", class, message)
	}
}

// writeBarCells writes three table cells: a bar, the percentage part/total, and part.
func (p *page) writeBarCells(class string, part, total int64) {
	p.writeHTML(`<td class=wide><div class="bar %s"><i style="width:%s%%"></i></div>`,
		class, formatDecimal(100*float64(part)/float64(total)))
	p.writeHTML(`<td class=number>%s<td class="number muted">%s`+"\n",
		stats.FormatPercent(part, total), humanize.FormatNumber(part))
}

func formatDecimal(n float64) string { return strconv.FormatFloat(n, 'f', 1, 64) }

func (p *page) writeStatuses(responses stats.Counts) {
	classByFirstDigit := map[int]string{2: successClass, 4: warningClass, 5: errorClass}
	p.writeHTML("<section><h2>Statuses</h2><table>\n")
	for _, status := range slices.Sorted(maps.Keys(responses)) {
		code, _ := strconv.Atoi(status)
		p.writeHTML("<tr><th>%s <span class=muted>%s</span>", status, http.StatusText(code))
		p.writeBarCells(classByFirstDigit[code/100], responses[status], responses.Total())
	}
	if len(responses) == 0 {
		p.writeHTML("<tr><td class=muted>No responses were received.")
	}
	p.writeHTML("</table></section>\n")
}

func (p *page) writeRequests(s *stats.Summary) {
	p.writeHTML("<section><h2>Requests</h2><table>\n")
	for _, line := range s.FormatRequestLines() {
		if line.Label != stats.ResponsesLabel {
			p.writeHTML("<tr><th>%s<td class=wide>%s\n", line.Label, line.Text)
		}
	}
	p.writeHTML("</table></section>\n")
}

func (p *page) writeErrorGroups(r *Recorder) {
	if len(r.errorGroups) == 0 {
		return
	}
	p.writeHTML("<section><h2>Errors and warnings</h2>\n")
	for i, group := range r.getSortedErrorGroups() {
		class := warningClass
		if group.Level >= slog.LevelError {
			class = errorClass
		}
		openAttribute := ""
		if i < expandedGroupCount {
			openAttribute = "open"
		}
		p.writeHTML(`<details %s><summary><span class="badge %s">%s</span> %s <code class=muted>%s</code></summary>`,
			openAttribute, class, humanize.FormatNumber(group.Count), group.Message, group.Position)
		p.writeHTML("<table class=examples>\n")
		for _, example := range group.Examples {
			p.writeHTML("<tr><td>%s<td><code>%s</code>\n", example.Cause, example.URL)
		}
		if omittedCount := group.Count - int64(len(group.Examples)); omittedCount > 0 && len(group.Examples) > 0 {
			p.writeHTML("<tr><td class=muted colspan=2>and %s more\n", humanize.FormatNumber(omittedCount))
		}
		p.writeHTML("</table></details>\n")
	}
	if r.ungroupedCount > 0 {
		p.writeHTML("<p class=muted>and %s of other kinds</p>", humanize.FormatNumber(r.ungroupedCount))
	}
	p.writeHTML("</section>\n")
}

// writeItemType writes the fill rates of t and its sampled items, which are nil if there are none.
func (p *page) writeItemType(t stats.ItemTypeStats, items *sampler[itemCells]) {
	p.writeHTML("<section><h2>%s <span class=muted>%s written</span></h2>\n", t.Name, humanize.FormatNumber(t.Items))
	if t.Items > 0 {
		p.writeHTML("<h3>Fill rates</h3><table>\n")
		for _, f := range t.Fields {
			class := warningClass
			if f.Filled == t.Items {
				class = successClass
			}
			p.writeHTML("<tr><th>%s<td class=position><code class=muted>%s</code>", f.Name, f.At)
			p.writeBarCells(class, f.Filled, t.Items)
		}
		p.writeHTML("</table>\n")
	}
	if items != nil {
		p.writeHTML("<h3>Samples from across the crawl</h3><div class=scroll><table class=samples><tr>")
		for _, f := range t.Fields {
			p.writeHTML("<th>%s", f.Name)
		}
		for _, cells := range items.elements {
			p.writeHTML("\n<tr>")
			for _, text := range cells {
				if text == nil {
					p.writeHTML("<td class=null>null")
				} else {
					p.writeHTML("<td><div>%s</div>", *text)
				}
			}
		}
		p.writeHTML("</table></div>")
	}
	p.writeHTML("</section>\n")
}
