package xlsx

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/spidergen/spidergen/runtime/document"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// buildWorkbook writes rows from a column such as "B". edit may be nil.
func buildWorkbook(t testing.TB, column string, rows [][]any, edit func(*excelize.File)) []byte {
	file := excelize.NewFile()
	for i, row := range rows {
		requireNoError(t, file.SetSheetRow("Sheet1", fmt.Sprint(column, i+1), &row))
	}
	if edit != nil {
		edit(file)
	}
	buffer, err := file.WriteToBuffer()
	requireNoError(t, err)
	return buffer.Bytes()
}

func replaceSheet(t testing.TB, data []byte, sheet string) []byte {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	requireNoError(t, err)
	var buffer bytes.Buffer
	out := zip.NewWriter(&buffer)
	for _, file := range archive.File {
		if file.Name != "xl/worksheets/sheet1.xml" {
			requireNoError(t, out.Copy(file))
		}
	}
	part, err := out.Create("xl/worksheets/sheet1.xml")
	requireNoError(t, err)
	_, err = part.Write([]byte(sheet))
	requireNoError(t, err)
	requireNoError(t, out.Close())
	return buffer.Bytes()
}

// formatRecords returns the records as JSON, or the error.
func formatRecords(t *testing.T, data []byte, sheet string) string {
	content, err := NewParser(sheet)(t.Context(), document.Source{Data: data})
	if err != nil {
		return err.Error()
	}
	return content.JSON.String()
}

func TestLayoutsGiveTheSameRecords(t *testing.T) {
	header, rye, oats := []any{"Name", "Stock", "Bin"}, []any{"Rye", 4}, []any{"Oats", 2.5, "B"}
	const expected = `[{"Name":"Rye","Stock":4,"Bin":""},{"Name":"Oats","Stock":2.5,"Bin":"B"}]`
	for name, rows := range map[string][][]any{
		"clean":           {header, rye, oats},
		"title":           {{"Stock list"}, header, rye, oats},
		"titles":          {{}, {"Stock list"}, {"Date:", "4 March"}, {}, header, rye, oats},
		"blank rows":      {header, {}, rye, {" "}, oats, {""}},
		"repeated header": {header, rye, header, oats},
		"units":           {header, {"", "kg"}, rye, oats},
	} {
		for _, column := range []string{"A", "C"} {
			if got := formatRecords(t, buildWorkbook(t, column, rows, nil), ""); got != expected {
				t.Errorf("%s from column %s: got %s, expected %s", name, column, got, expected)
			}
		}
	}
}

func TestCellsKeepTheirTypes(t *testing.T) {
	day := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		value            any
		format, expected string
	}{
		{day, "dd/mm/yy", `"2024-03-04"`},
		{day.Add(10*time.Hour + 30*time.Minute), "m/d/yy h:mm", `"2024-03-04T10:30:00"`},
		{1.25, "[h]:mm", `"30:00:00"`},
		{1234.567, `#,##0.0 "days";[Red]-0`, `1234.567`},
		{0.30000000000000004, "0%", `0.3`},
		{1067, "00000", `"01067"`},
		{"007", "@", `"007"`},
		{true, "General", `true`},
	} {
		data := buildWorkbook(t, "A", [][]any{{"v"}, {test.value}}, func(file *excelize.File) {
			style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &test.format})
			requireNoError(t, err)
			requireNoError(t, file.SetCellStyle("Sheet1", "A2", "A2", style))
		})
		if got, expected := formatRecords(t, data, ""), `[{"v":`+test.expected+`}]`; got != expected {
			t.Errorf("format %s: got %s, expected %s", test.format, got, expected)
		}
	}
}

func TestSheetSelectionAndErrors(t *testing.T) {
	data := buildWorkbook(t, "A", [][]any{{"a"}, {1}}, func(file *excelize.File) {
		_, err := file.NewSheet("Prices")
		requireNoError(t, err)
		requireNoError(t, file.SetSheetCol("Prices", "A1", &[]any{"b", 2}))
	})
	wideRows := strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 700)
	for _, test := range []struct {
		data            []byte
		sheet, expected string
	}{
		{data, "prices", `[{"b":2}]`},
		{data, "Costs", `no sheet "Costs" among ["Sheet1" "Prices"]`},
		{data[:len(data)/2], "", "is damaged"},
		{replaceSheet(t, data, `<worksheet><sheetData><row><c><v>1</v></c></row>`), "", "is damaged"},
		{replaceSheet(t, data, `<row><c t="s"><v>99</v></c></row>`), "", "no shared string"},
		{replaceSheet(t, data, wideRows), "", "exceeds the limit"},
		{[]byte(compoundFileSignature), "", "is encrypted"},
		{[]byte("<html>"), "", "found an HTML page"},
	} {
		if got := formatRecords(t, test.data, test.sheet); !strings.Contains(got, test.expected) {
			t.Errorf("got %.200s, expected %s", got, test.expected)
		}
	}
}

func FuzzSheet(f *testing.F) {
	data := buildWorkbook(f, "A", [][]any{{"a"}, {time.Unix(0, 0)}}, nil)
	f.Add(`<row r="2"><c r="B2" t="s"><v>0</v></c><c><is><t>_x0041_</t></is></c></row>` +
		`<row><c s="1"><v>9.5</v></c></row>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		content, err := NewParser("")(t.Context(), document.Source{Data: replaceSheet(t, data, sheet)})
		if err == nil && content.JSON.IsNull() {
			t.Error("got neither an error nor an array")
		}
	})
}
