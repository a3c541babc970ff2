package report

import "github.com/spidergen/spidergen/runtime/internal/monitor/stats"

// writeComparisons writes the item counts and fill rates beside those of earlier runs.
func (p *page) writeComparisons(s *stats.Summary) {
	comparisons := s.ListComparisons()
	if comparisons == nil {
		return
	}
	p.writeHTML("<section><h2>Earlier runs <span class=muted>%s</span></h2><table>\n"+
		"<tr><th><th class=number>This run<th class=number>Earlier\n", s.Baseline.Describe())
	for _, c := range comparisons {
		class := ""
		if c.Current < c.Earlier {
			class = "badge " + warningClass
		}
		p.writeHTML(`<tr><th>%s<td class=number><span class="%s">%s</span><td class="number muted">%s`+"\n",
			c.Name, class, c.FormatValue(c.Current), c.FormatValue(c.Earlier))
	}
	p.writeHTML("</table></section>\n")
}
