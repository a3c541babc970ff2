package xlsx

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// numberFormat is what the format of a cell says about the meaning of its number.
type numberFormat struct {
	isDate, isTime bool
	paddedWidth    int // of a code with leading zeros, such as a postal code
}

// builtinFormats has the date and time formats that a workbook refers to only by ID. Those from 27 to 36 and from 50
// to 58 are East Asian.
var builtinFormats = []struct {
	firstID, lastID int
	code            string
}{
	{14, 17, "d"}, {18, 21, "h"}, {22, 22, "d h"}, {45, 47, "h"},
	{27, 31, "d"}, {32, 33, "h"}, {34, 36, "d"}, {50, 58, "d"},
}

// literalPattern matches the parts of a format code that are not placeholders: text, colors, locales and padding.
var literalPattern = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms\]][^\]]*\]|\[magenta\]|general|;.*`)

func parseNumberFormat(code string) (format numberFormat) {
	code = literalPattern.ReplaceAllString(strings.ToLower(code), "")
	if len(code) > 1 && len(code) < 32 && strings.Trim(code, "0") == "" {
		format.paddedWidth = len(code)
	}
	format.isTime = strings.ContainsAny(code, "hs")
	format.isDate = strings.ContainsAny(code, "yd") || !format.isTime && strings.Contains(code, "m")
	return format
}

func (w *workbook) loadStyles(ctx context.Context, part string) error {
	type formatElement struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []formatElement `xml:"numFmts>numFmt"`
		Cells   []formatElement `xml:"cellXfs>xf"`
	}
	if err := w.decodePart(ctx, part, &styles); err != nil {
		return err
	}
	formats := map[int]numberFormat{}
	for _, builtin := range builtinFormats {
		for id := builtin.firstID; id <= builtin.lastID; id++ {
			formats[id] = parseNumberFormat(builtin.code)
		}
	}
	for _, format := range styles.Formats {
		formats[format.ID] = parseNumberFormat(format.Code)
	}
	for _, style := range styles.Cells {
		w.styles = append(w.styles, formats[style.ID])
	}
	return nil
}

// convertNumber returns a JSON number, or text for a date, a time or a padded code.
func (f numberFormat) convertNumber(text string, uses1904Epoch bool) jsonv.Value {
	const maxSerial = 2958466 // 1 January 10000
	number, err := strconv.ParseFloat(text, 64)
	switch isInteger := strings.Trim(text, "0123456789") == ""; {
	case err != nil, math.IsNaN(number), math.IsInf(number, 0):
		return jsonv.String(text)
	case (f.isDate || f.isTime) && 0 <= number && number < maxSerial:
		return jsonv.String(f.formatSerial(number, uses1904Epoch))
	case isInteger && f.paddedWidth > 0:
		return jsonv.String(fmt.Sprintf("%0*s", f.paddedWidth, text))
	case isInteger && text[0] != '0':
		return jsonv.Number(text)
	}
	// Excel stores 17 significant digits and displays 15, so 1.1 may be stored as 1.1000000000000001.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return jsonv.Float(number)
}

// formatSerial formats a number of days since the epoch of the workbook.
func (f numberFormat) formatSerial(days float64, uses1904Epoch bool) string {
	const secondsPerDay = 24 * 60 * 60
	seconds := int64(math.Round(days * secondsPerDay))
	if !f.isDate && days < 366 { // a time of day, or a duration
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if uses1904Epoch {
		epoch = epoch.AddDate(0, 0, 1462)
	} else if days < 60 { // Excel counts 29 February 1900, which did not exist.
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.Unix(epoch.Unix()+seconds, 0).UTC()
	if !f.isTime && seconds%secondsPerDay == 0 {
		return moment.Format(time.DateOnly)
	}
	return moment.Format("2006-01-02T15:04:05")
}
