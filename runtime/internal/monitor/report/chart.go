package report

import (
	"math"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

const (
	maxIntervals        = 80 // in one chart
	minPagesPerInterval = 4  // on average, so that a chart shows a rate and not single pages
	gridColumnCount     = 4
)

var seriesNames = [...]string{"pages", "items", "errors"}

// interval is the time between two data points, with the rate of each series.
type interval struct {
	startSeconds, endSeconds float64
	rates                    [len(seriesNames)]float64
}

// computeIntervals divides the time from points[0] to last into intervals of similar length.
func computeIntervals(points []dataPoint, last dataPoint) (intervals []interval) {
	first := points[0]
	intervalCount := min(maxIntervals, max(1, (last.pages-first.pages)/minPagesPerInterval))
	minSeconds := (last.seconds - first.seconds) / float64(intervalCount)
	boundaries := []dataPoint{first}
	for _, point := range points {
		previous := boundaries[len(boundaries)-1]
		if point.seconds-previous.seconds >= minSeconds && last.seconds-point.seconds >= minSeconds/2 {
			boundaries = append(boundaries, point)
		}
	}
	boundaries = append(boundaries, last)
	for i, end := range boundaries[1:] {
		start := boundaries[i]
		if end.seconds <= start.seconds {
			continue
		}
		computeRate := func(from, to int64) float64 { return float64(max(0, to-from)) / (end.seconds - start.seconds) }
		intervals = append(intervals, interval{start.seconds, end.seconds, [...]float64{
			computeRate(start.pages, end.pages), computeRate(start.items, end.items), computeRate(start.errors, end.errors),
		}})
	}
	return intervals
}

// writeThroughput writes a chart for each series, with separate scales.
func (p *page) writeThroughput(points []dataPoint, last dataPoint) {
	if len(points) == 0 || last.pages == points[0].pages {
		return
	}
	intervals := computeIntervals(points, last)
	if len(intervals) == 0 {
		return
	}
	p.writeHTML("<section><h2>Throughput</h2>\n")
	for series := range seriesNames {
		p.writeChart(series, intervals, last.seconds)
	}
	p.writeHTML(`<div class="times muted">`)
	for i := range gridColumnCount + 1 {
		p.writeHTML("<span>%s</span>", humanize.FormatDuration(last.seconds*float64(i)/gridColumnCount))
	}
	p.writeHTML("</div></section>\n")
}

// writeChart writes the step chart of one series in a 1000 × 100 SVG, unless the series is all zero.
func (p *page) writeChart(series int, intervals []interval, totalSeconds float64) {
	var peakRate, total float64
	for _, in := range intervals {
		peakRate = max(peakRate, in.rates[series])
		total += in.rates[series] * (in.endSeconds - in.startSeconds)
	}
	if peakRate == 0 {
		return
	}
	axisMax := computeAxisMax(peakRate)
	formatX := func(seconds float64) string { return formatDecimal(1000 * seconds / totalSeconds) }
	var points strings.Builder
	for _, in := range intervals {
		y := formatDecimal(100 - 100*in.rates[series]/axisMax)
		points.WriteString(formatX(in.startSeconds) + "," + y + " " + formatX(in.endSeconds) + "," + y + " ")
	}
	startSeconds := intervals[0].startSeconds
	p.writeHTML(`<figure class="%s"><figcaption><b>%[1]s per second</b> `+
		`<span class=muted>mean %s, peak %s</span></figcaption>`+
		`<div class=scale><span>%s</span><span>0</span></div>`+
		`<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="%[1]s per second">`+
		`<path d="M0 0H1000M0 50H1000M0 100H1000M250 0V100M500 0V100M750 0V100"/>`+
		`<polygon points="%[5]s,100 %s 1000,100"/><polyline points="%[6]s"/></svg></figure>`+"\n",
		seriesNames[series], humanize.FormatRate(total/(totalSeconds-startSeconds)), humanize.FormatRate(peakRate),
		humanize.FormatRate(axisMax), formatX(startSeconds), points.String())
}

// computeAxisMax returns the smallest round number that is at least value, which must be positive.
func computeAxisMax(value float64) float64 {
	roundFactors := []float64{1, 1.5, 2, 3, 4, 5, 6, 8, 10}
	magnitude := math.Pow(10, math.Floor(math.Log10(value)))
	i, _ := slices.BinarySearch(roundFactors, min(10, value/magnitude))
	return roundFactors[i] * magnitude
}
