package dom

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
	"github.com/spidergen/spidergen/runtime/value"
)

// maxSpanColumns is the column beyond which colspan and rowspan are ignored.
const maxSpanColumns = 256

var (
	allTables = MustCSS("table")
	ownRows   = MustCSS("> tr, > thead > tr, > tfoot > tr")
)

// Table returns the rows of the tables in the subtrees of nodes, as maps keyed by each table's header. A cell that
// spans several rows or columns is repeated in each.
func Table(nodes []Node) []value.Map[string] { return readTables(nodes, detectHeader) }

// TableWithHeader is Table for tables whose first row is known to hold the keys, or known not to. Without a header, the
// columns are numbered from 1.
func TableWithHeader(nodes []Node, hasHeader bool) []value.Map[string] {
	return readTables(nodes, func(rows []row) (header, body []row) {
		if !hasHeader {
			return nil, rows
		}
		return splitHeader(skipCaptions(rows))
	})
}

// headerSplitter separates the header of a table from its other rows.
type headerSplitter func(rows []row) (header, body []row)

func readTables(nodes []Node, split headerSplitter) []value.Map[string] {
	records := []value.Map[string]{}
	for _, n := range nodes {
		if n.Tag() == "tbody" {
			records = appendRecords(records, n, split)
			continue
		}
		var outer *html.Node
		for _, table := range allTables.All(n) {
			isNested := outer != nil && query.Contains(outer, table.ref.Node)
			if !isNested && (n.isRoot() || table.doc.isDisplayedIn(table.ref.Node, n.ref.Node)) {
				records = appendRecords(records, table, split)
				outer = table.ref.Node
			}
		}
	}
	return records
}

type row struct {
	cells           []string
	inHead          bool
	ownCellCount    int  // cells that start in this row
	headerCellCount int  // th cells that start in this row
	hasRowHeader    bool // the first cell is the row's only th
}

func (r row) isHeader() bool { return r.headerCellCount == r.ownCellCount }

func appendRecords(records []value.Map[string], table Node, split headerSplitter) []value.Map[string] {
	rows := readAlignedRows(table)
	if len(rows) == 0 {
		return records
	}
	header, body := split(rows)
	keys := &columnKeys{header: header, used: map[string]int{}}
	for _, r := range body {
		hasSameCells := func(other row) bool { return slices.Equal(other.cells, r.cells) }
		if r.isHeader() && slices.ContainsFunc(header, hasSameCells) { // a repeated header
			continue
		}
		var record value.Map[string]
		for i, text := range r.cells {
			record.Set(keys.getKey(i), text)
		}
		records = append(records, record)
	}
	return records
}

// columnKeys names each column by its joined header cells, or by its number. A duplicate name gets the suffix _2, _3
// and so on.
type columnKeys struct {
	header []row
	keys   []string
	used   map[string]int
}

func (c *columnKeys) getKey(column int) string {
	for i := len(c.keys); i <= column; i++ {
		var parts []string
		for _, r := range c.header {
			if i < len(r.cells) && r.cells[i] != "" {
				parts = append(parts, r.cells[i])
			}
		}
		name := strings.Join(slices.Compact(parts), " ")
		if name == "" {
			name = strconv.Itoa(i + 1)
		}
		key := name
		for c.used[key] > 0 {
			c.used[name]++
			key = name + "_" + strconv.Itoa(c.used[name])
		}
		c.used[key] = 1
		c.keys = append(c.keys, key)
	}
	return c.keys[column]
}

// rowspanCell is a cell that extends into later rows.
type rowspanCell struct {
	text          string
	remainingRows int
}

// readAlignedRows omits hidden cells, unless only they align the columns. That is so if a style sheet hides the rest
// of their column.
func readAlignedRows(table Node) []row {
	rows, hasHiddenCells := readRows(table, false)
	if hasHiddenCells && !haveEqualWidths(rows) {
		if paddedRows, _ := readRows(table, true); haveEqualWidths(paddedRows) {
			return paddedRows
		}
	}
	return rows
}

// haveEqualWidths ignores a row of one cell, which is a caption or a note.
func haveEqualWidths(rows []row) bool {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.ownCellCount == 1 })
	return !slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) != len(rows[0].cells) })
}

// readRows returns the rows of table, with spanning cells repeated. With padsHiddenCells, a hidden cell is a blank one.
func readRows(table Node, padsHiddenCells bool) (rows []row, hasHiddenCells bool) {
	var rowspans []rowspanCell // by column
	var section *html.Node
	width := 0 // of the widest row so far with several cells; it limits a colspan such as 100, meant as "all"
	rowNodes := ownRows.All(table)
	slices.SortStableFunc(rowNodes, func(a, b Node) int { return getSectionOrder(a) - getSectionOrder(b) })
	for _, tr := range rowNodes {
		if !tr.doc.isDisplayedIn(tr.ref.Node, table.ref.Node) {
			continue
		}
		if tr.ref.Parent != section {
			section, rowspans = tr.ref.Parent, nil
		}
		r := row{inHead: section.DataAtom == atom.Thead}
		appendRowspans := func() {
			for i := len(r.cells); i < len(rowspans) && rowspans[i].remainingRows > 0; i++ {
				r.cells = append(r.cells, rowspans[i].text)
				rowspans[i].remainingRows--
			}
		}
		for cell := range tr.ref.ChildNodes() {
			if cell.Type != html.ElementNode || cell.Data != "td" && cell.Data != "th" {
				continue
			}
			text := ""
			if tr.doc.isDisplayedIn(cell, tr.ref.Node) {
				text = tr.doc.newNode(query.Node{Node: cell}).Text()
			} else if hasHiddenCells = true; !padsHiddenCells {
				continue
			}
			appendRowspans()
			r.ownCellCount++
			if cell.Data == "th" {
				r.headerCellCount++
				r.hasRowHeader = r.ownCellCount == 1
			}
			height := parseSpan(cell, "rowspan")
			columnLimit := cmp.Or(min(width, maxSpanColumns), maxSpanColumns)
			for range max(1, min(parseSpan(cell, "colspan"), columnLimit-len(r.cells))) {
				if column := len(r.cells); height > 1 && column < maxSpanColumns {
					rowspans = append(rowspans, make([]rowspanCell, max(0, column+1-len(rowspans)))...)
					rowspans[column] = rowspanCell{text, height - 1}
				}
				r.cells = append(r.cells, text)
			}
		}
		for len(rowspans) > 0 && rowspans[len(rowspans)-1].remainingRows == 0 {
			rowspans = rowspans[:len(rowspans)-1]
		}
		for appendRowspans(); len(r.cells) < len(rowspans); appendRowspans() {
			r.cells = append(r.cells, "")
		}
		if r.ownCellCount > 0 {
			rows = append(rows, r)
		}
		if r.ownCellCount > 1 {
			width = max(width, len(r.cells))
		}
	}
	return rows, hasHiddenCells
}

// getSectionOrder sorts the footer last, as browsers display it. In HTML 4 it precedes the body.
func getSectionOrder(tr Node) int {
	if tr.ref.Parent.DataAtom == atom.Tfoot {
		return 1
	}
	return 0
}

// parseSpan parses the leading digits of the attribute name, as a browser does with "2;" or "2px".
func parseSpan(cell *html.Node, name string) int {
	text, found := lookupAttr(cell, name)
	if !found {
		return 1
	}
	text = strings.TrimLeft(text, asciiSpace+"+")
	n, err := strconv.Atoi(strings.TrimSuffix(text, strings.TrimLeft(text, "0123456789")))
	if err == nil && n == 0 && name == "rowspan" {
		return query.NoLimit // To the end of the section.
	}
	return max(n, 1)
}
