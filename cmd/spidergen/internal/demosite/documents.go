package demosite

import (
	"archive/zip"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strings"
)

// servePriceList serves a PDF with a table of 30 books on each page.
func (s *shop) servePriceList(w http.ResponseWriter, _ *http.Request) {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var pageReferences []string
	for books := range slices.Chunk(s.books, 30) {
		content := "BT /F 12 Tf 72 780 Td (Price list) Tj 0 -10 Td"
		for _, b := range books {
			content += fmt.Sprintf("\n0 -20 Td (%s) Tj 120 0 Td (%s) Tj 240 0 Td (%s) Tj -360 0 Td",
				b.UPC, b.Title, b.Price)
		}
		content += " ET"
		objects = append(objects, fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"+
				"/Contents %d 0 R>>", len(objects)+1))
		pageReferences = append(pageReferences, fmt.Sprint(len(objects), " 0 R"))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>",
		strings.Join(pageReferences, " "), len(pageReferences))
	body, offsets := "%PDF-1.4\n", "0000000000 65535 f \n"
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	w.Header().Set("Content-Type", "application/pdf")
	_, _ = fmt.Fprintf(w, "%sxref\n0 %d\n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n",
		body, len(objects)+1, offsets, len(body))
}

// serveInventory serves a workbook whose table is below a title and a blank row.
func (s *shop) serveInventory(w http.ResponseWriter, _ *http.Request) {
	const (
		schemas   = "http://schemas.openxmlformats.org/"
		relations = schemas + "officeDocument/2006/relationships"
		namespace = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
		mediaType = "application/vnd.openxmlformats-officedocument.spreadsheetml."
		relation  = `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
			`<Relationship Id="r1" Type="` + relations + `/%s" Target="%s"/></Relationships>`
	)
	rows := formatSheetRow("Inventory") + formatSheetRow() + formatSheetRow("UPC", "Title", "Price", "In stock")
	for _, b := range s.books {
		rows += formatSheetRow(b.UPC, b.Title, b.Price, b.InStock)
	}
	w.Header().Set("Content-Type", mediaType+"sheet")
	archive := zip.NewWriter(w)
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + mediaType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/books.xml" ContentType="` + mediaType + `worksheet+xml"/></Types>`},
		{"_rels/.rels", fmt.Sprintf(relation, "officeDocument", "xl/workbook.xml")},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(relation, "worksheet", "books.xml")},
		{"xl/workbook.xml", `<workbook` + namespace + ` xmlns:r="` + relations + `">` +
			`<sheets><sheet name="Books" sheetId="1" r:id="r1"/></sheets></workbook>`},
		{"xl/books.xml", `<worksheet` + namespace + `><sheetData>` + rows + `</sheetData></worksheet>`},
	} {
		if file, err := archive.Create(part[0]); err == nil {
			_, _ = io.WriteString(file, part[1])
		}
	}
	_ = archive.Close()
}

func formatSheetRow(cells ...any) string {
	row := "<row>"
	for _, cell := range cells {
		if text, ok := cell.(string); ok {
			row += `<c t="inlineStr"><is><t>` + html.EscapeString(text) + "</t></is></c>"
		} else {
			row += fmt.Sprintf("<c><v>%v</v></c>", cell)
		}
	}
	return row + "</row>"
}

const calendar = `BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//The Practice Bookshop//Events//EN
BEGIN:VEVENT
UID:reading-group
DTSTAMP:20240101T000000Z
DTSTART;TZID=Europe/London:20240305T190000
DURATION:PT1H30M
RRULE:FREQ=MONTHLY;BYDAY=1TU;COUNT=6
EXDATE;TZID=Europe/London:20240604T190000
SUMMARY:Reading group
LOCATION:Harbour branch\, upstairs
END:VEVENT
END:VCALENDAR
`

func serveCalendar(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_, _ = io.WriteString(w, strings.ReplaceAll(calendar, "\n", "\r\n"))
}
