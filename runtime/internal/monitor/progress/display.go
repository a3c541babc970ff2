package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// Row is one spider in the progress display.
type Row struct {
	Name string
	Snapshot
	Outcome string // empty while the crawl runs
	Exit    int
}

// The column indexes, from left to right.
const (
	nameColumn = iota
	barColumn
	doneColumn
	waitingColumn
	pageRateColumn
	byteRateColumn
	itemsColumn
	itemRateColumn
	errorsColumn
	elapsedColumn
	remainingColumn
	columnCount
)

// columnHidingOrder is the order in which columns are hidden to fit a narrow terminal.
var columnHidingOrder = []int{
	byteRateColumn, itemRateColumn, elapsedColumn, barColumn, nameColumn,
	pageRateColumn, waitingColumn, remainingColumn, errorsColumn, itemsColumn,
}

const columnSeparator = "  "

type cell struct {
	text  string
	style terminal.Style
}

// FormatRows returns rows as at most height lines of aligned columns, each at most width characters long.
// If not all rows fit, running crawls come first.
func FormatRows(rows []Row, width, height int, color terminal.ColorMode) []string {
	var overflowLines []string
	if len(rows) > height {
		running := slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return r.Outcome != "" })
		finished := slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return r.Outcome == "" })
		overflowLines = []string{truncateText(fmt.Sprintf("and %d more", len(rows)-height+1), width)}
		rows = append(running, finished...)[:height-1]
	}
	cells := make([][columnCount]cell, len(rows))
	var columnWidths [columnCount]int
	for i, row := range rows {
		cells[i] = row.formatCells()
		cells[i][nameColumn].text = truncateText(row.Name, max(8, width/4))
		for column, cell := range cells[i] {
			columnWidths[column] = max(columnWidths[column], utf8.RuneCountInString(cell.text))
		}
	}
	for _, column := range columnHidingOrder {
		if computeLineWidth(columnWidths) > width && (column != nameColumn || len(rows) == 1) {
			columnWidths[column] = 0
		}
	}
	var lines []string
	for _, rowCells := range cells {
		lines = append(lines, formatLine(rowCells, columnWidths, width, color))
	}
	return append(lines, overflowLines...)
}

func computeLineWidth(columnWidths [columnCount]int) int {
	lineWidth := -len(columnSeparator)
	for _, width := range columnWidths {
		if width > 0 {
			lineWidth += width + len(columnSeparator)
		}
	}
	return lineWidth
}

func formatLine(cells [columnCount]cell, columnWidths [columnCount]int, maxWidth int, color terminal.ColorMode) string {
	var b strings.Builder
	remainingWidth := maxWidth
	for column, cell := range cells {
		if columnWidths[column] == 0 {
			continue
		}
		text := fmt.Sprintf("%*s", columnWidths[column], cell.text)
		if column == nameColumn || column == remainingColumn {
			text = fmt.Sprintf("%-*s", columnWidths[column], cell.text)
		}
		if b.Len() > 0 {
			text = columnSeparator + text
		}
		text = truncateText(text, remainingWidth)
		remainingWidth -= utf8.RuneCountInString(text)
		b.WriteString(color.ApplyStyle(cell.style, text))
	}
	return strings.TrimRight(b.String(), " ")
}

func truncateText(text string, maxRunes int) string { return fmt.Sprintf("%.*s", maxRunes, text) }

func (r Row) formatCells() [columnCount]cell {
	cells := [columnCount]cell{
		nameColumn:    {style: terminal.Bold},
		barColumn:     {r.formatBar(), terminal.Cyan},
		doneColumn:    {text: humanize.FormatNumber(r.Done) + " done"},
		waitingColumn: {text: humanize.FormatNumber(r.Waiting) + " waiting"},
		itemsColumn:   {text: formatCount(r.Items, "item")},
		errorsColumn:  {formatCount(r.Errors, "error"), terminal.Dim},
		elapsedColumn: {formatClock(r.Elapsed), terminal.Dim},
	}
	if r.Errors > 0 {
		cells[errorsColumn].style = terminal.Red
	}
	if r.Outcome != "" {
		cells[remainingColumn] = cell{r.Outcome, stats.GetExitStyle(r.Exit)}
		return cells
	}
	cells[pageRateColumn] = cell{humanize.FormatRate(r.PageRate) + " pages/s", terminal.Dim}
	cells[byteRateColumn] = cell{humanize.FormatSize(int64(r.ByteRate)) + "/s", terminal.Dim}
	cells[itemRateColumn] = cell{humanize.FormatRate(r.ItemRate) + " items/s", terminal.Dim}
	switch {
	case r.Left > 0 && r.Growing:
		cells[remainingColumn].text = ">" + formatClock(r.Left) + " left"
	case r.Left > 0:
		cells[remainingColumn].text = "~" + formatClock(r.Left) + " left"
	}
	return cells
}

func (r Row) formatBar() string {
	const barWidth = 12
	filledWidth := int(barWidth * r.Done / max(1, r.Done+r.Waiting))
	return "[" + strings.Repeat("=", filledWidth) + strings.Repeat(" ", barWidth-filledWidth) + "]"
}

func formatCount(count int64, noun string) string {
	if count == 1 {
		return "1 " + noun + " " // padded to the width of the plural, so that the columns do not shift
	}
	return humanize.FormatNumber(count) + " " + noun + "s"
}

// formatClock returns M:SS or H:MM:SS.
func formatClock(d time.Duration) string {
	seconds := int64(d.Seconds())
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
