package convert

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func parseAndFormatDatetime(p *Parser, text string) (string, error) {
	t, err := p.ParseDatetime(text)
	return t.Format(time.RFC3339Nano), err
}

func TestDate(t *testing.T) {
	var table strings.Builder
	for line := range strings.Lines(strings.TrimSpace(`
		2024-03-09
		2024/3/9
		2024. 03. 09.
		20240309
		2024-W10-6
		2024-069
		2024-03-09Z
		2024-03-09+01:00
		2024-03-09T23:30:00-08:00
		2024-03-09 10:00 IST
		2024年3月9日(土)
		２０２４年０３月０９日
		2024년 3월 9일
		March 9th, 2024
		Posted on Saturday, the 9th of MARCH 2024 by Ann
		09-Mar-24
		Mar. 9, '24
		09MAR2024
		2024 Mar 9
		locale=de | 09.03.2024
		locale=de | Sa., 9. März 2024
		locale=de | 9. Mrz 2024
		locale=de | 9.3.24
		locale=de | 9 Mar 2024
		locale=en-GB | 09/03/2024
		locale=en-US | 03/09/2024
		locale=ja | 24/03/09
		lang=fr | samedi 9 mars 2024
		lang=es | 9 de marzo de 2024
		lang=es | 9 mar 2024
		lang=pt-BR | 9 de março de 2024
		lang=ru | 9 марта 2024 г.
		lang=pl | 9 marca 2024
		lang=cs | 9. března 2024
		lang=fi | 9. maaliskuuta 2024
		lang=hu | 2024. március 9.
		lang=el | 9 ΜΑΡΤΙΟΥ 2024
		lang=tr | 9 Mart 2024 Cumartesi
		lang=he | 9 במרץ 2024
		lang=ar | ٩ مارس ٢٠٢٤
		lang=hi | 9 मार्च 2024
		lang=th | 9 มี.ค. 2567
		lang=vi | ngày 9 tháng 3 năm 2024`)) {
		fmt.Fprintln(&table, strings.TrimSpace(line), "=> 2024-03-09")
	}
	assertTable(t, (*Parser).ParseDate, table.String()+`25/03/2024 => 2024-03-25
		3/25/2024 => 2024-03-25
		Sept 1 2024 => 2024-09-01
		lang=fr | 1er févr. 2024 => 2024-02-01
		lang=fr | mar. 9 avril 2024 => 2024-04-09
		locale=it | mar 09/04/2024 => 2024-04-09
		lang=de | 9. Jänner 2024 => 2024-01-09
		zone=Asia/Tokyo | 2024-03-09T23:30:00Z => 2024-03-10
		zone=America/Lima | 2024-03-09 => 2024-03-09
		03/04/2024 => error: locale
		lang=en | 03/04/2024 => error: locale
		locale=sv | 03/04/2024 => error: format
		09.03.24 => error: locale
		locale=en-US | 25/03/2024 => error: order of
		2023-02-29 => error: calendar
		31 April 2024 => error: calendar
		9 März 2024 => error: locale
		March 2024 => error: format
		March 9-10 => error: not one date
		March 9-10, 2024 => error: not one date
		locale=de | Page 1 of 3, 2024 => error: not one date
		locale=ja | 平成31年3月9日 => error: not one date
		lang=fa | ۱۴۰۲/۱۲/۱۹ => error: Hijri
		yesterday => error: not one date
		12 => error: not one date
		1709978400 => error: unix`)
}

func TestDatetime(t *testing.T) {
	assertTable(t, parseAndFormatDatetime, `
		2024-03-09 => 2024-03-09T00:00:00Z
		2024-03-09T10:00:00.25+05:30 => 2024-03-09T10:00:00.25+05:30
		2024-03-09T10:00-05:00 => 2024-03-09T10:00:00-05:00
		2024-03-09t10:00:00z => 2024-03-09T10:00:00Z
		2024-03-09T10 => 2024-03-09T10:00:00Z
		2024-03-09 10:00:00,5 +0100 CET => 2024-03-09T10:00:00.5+01:00
		2024-03-09 10:00:00+01 => 2024-03-09T10:00:00+01:00
		2024-03-09T24:00:00 => 2024-03-10T00:00:00Z
		20240309T103000Z => 2024-03-09T10:30:00Z
		20240309103000 => 2024-03-09T10:30:00Z
		2024-07-09 10:00 Europe/Paris => 2024-07-09T10:00:00+02:00
		Tue, 02 Jan 2024 10:00:00 GMT => 2024-01-02T10:00:00Z
		2 Jan 24 10:00 -0800 (PST) => 2024-01-02T10:00:00-08:00
		Tue, 02 Jan 2024 10:00:00 CST => 2024-01-02T10:00:00-06:00
		Sat Mar  9 10:00:00 EST 2024 => 2024-03-09T10:00:00-05:00
		Sat Mar 09 2024 10:00:00 GMT+0100 (Central European Time) => 2024-03-09T10:00:00+01:00
		09/Mar/2024:10:00:00 +0200 => 2024-03-09T10:00:00+02:00
		March 9, 2024 at 12:05 a.m. => 2024-03-09T00:05:00Z
		July 9, 2024, 3PM ET => 2024-07-09T15:00:00-04:00
		9 March 2024 3.30pm => 2024-03-09T15:30:00Z
		9 March 2024 at noon => 2024-03-09T12:00:00Z
		10:30 9 March 2024 => 2024-03-09T10:30:00Z
		10:30 SAT 9 MAR 2024 => 2024-03-09T10:30:00Z
		2024年3月9日下午3:05 => 2024-03-09T15:05:00Z
		2024年3月9日 15時5分 => 2024-03-09T15:05:00Z
		2024년 3월 9일 오후 3시 5분 => 2024-03-09T15:05:00Z
		locale=fr | 9 mars 2024 à 8h30 => 2024-03-09T08:30:00Z
		locale=fi | 9.3.2024 klo 8.30 => 2024-03-09T08:30:00Z
		locale=de | 15:30 am 9. März 2024 => 2024-03-09T15:30:00Z
		locale=de zone=Europe/Berlin | 1.7.2024 um 08:30 Uhr => 2024-07-01T08:30:00+02:00
		zone=Europe/Berlin | Tue, 02 Jan 2024 10:00:00 GMT => 2024-01-02T11:00:00+01:00
		zone=Europe/Berlin | 2024-10-27 02:30 CEST => 2024-10-27T02:30:00+02:00
		zone=Asia/Kolkata | 2024-03-09 10:00 IST => 2024-03-09T10:00:00+05:30
		zone=Asia/Shanghai | 9 Mar 2024 10:00 CST => 2024-03-09T10:00:00+08:00
		zone=-03:00 | 2024-03-09 10:00 => 2024-03-09T10:00:00-03:00
		2024-03-09 10:00 IST => error: timezone
		2024-03-09 10:00 CST => error: timezone
		2024-03-09 10:00 Eastern => error: after the time
		2024-03-09 8:00 in the evening => 2024-03-09T20:00:00Z
		2024-03-09 10:00-12:00 => error: not one date
		2024-03-09 25:00 => error: hour 25, minute 0
		2024-03-09 13:00 am => error: invalid time of day
		2024-02-30T10:00:00Z => error: calendar`)
}

func TestFormats(t *testing.T) {
	for format, table := range map[string]string{
		"%d.%m.%Y um %H:%M": "zone=Europe/Berlin | 1.7.2024  um 08:30 => 2024-07-01T08:30:00+02:00\n" +
			"31.2.2024 um 1:00 => error: calendar",
		"%A %d %B %Y": "locale=fr | Mardi 9 avril 2024 => 2024-04-09T00:00:00Z\n" +
			"Mardi 9 avril 2024 => error: does not match",
		"%b %-d, %y %I:%M %p": "Sept. 9th, 69 12:30 PM => 1969-09-09T12:30:00Z",
		"%B %Y":               "lang=ru | Март 2024 => 2024-03-01T00:00:00Z",
		"%Y年%m月%d日":           "2024年3月9日 => 2024-03-09T00:00:00Z",
		"%FT%T.%f%z":          "2024-03-09T10:00:00.123456789-0330 => 2024-03-09T10:00:00.123456789-03:30",
		"%F %R %Z":            "2024-03-09 10:00 PST => 2024-03-09T10:00:00-08:00\n2024-03-09 10:00 XYZ => error: zone XYZ",
		"%Y %j":               "2023 366 => error: calendar",
		"@%s":                 "@1709978400 => 2024-03-09T10:00:00Z",
		"unix": "1709978400.5 => 2024-03-09T10:00:00.5Z\n-1 => 1969-12-31T23:59:59Z\n" +
			"1709978400000 => error: unix_ms",
		"unix_ms": "zone=Europe/Oslo | 1709978400123 => 2024-03-09T11:00:00.123+01:00\n" +
			"soon => error: does not match",
		"%d.%m.":     "9.3. => error: no year",
		"2006-01-02": "2024-03-09 => error: strftime",
		"%Y-%M-%d":   "2024-03-09 => error: the month is %m",
		"%F %I:%M":   "2024-03-09 3:00 => error: %p",
		"%Y %Q":      "2024 1 => error: directive",
	} {
		assertTable(t, parseAndFormatDatetime, table, format)
	}
	assertTable(t, (*Parser).ParseDate, "03/25/2024 => 2024-03-25\n03/04/2024 => 2024-04-03", "%d/%m/%Y", "%m/%d/%Y")
}

func TestEveryMonthNameIsParsed(t *testing.T) {
	for line := range strings.Lines(localeTable) {
		columns := strings.Split(line, "\t")
		if len(columns) < 6 {
			continue
		}
		p := newParser(t, "locale="+columns[0])
		for i, names := range strings.Split(columns[3], ";") {
			for name := range strings.SplitSeq(names, ",") {
				if p.Locale.names().months[foldName(name)] == 0 || name == "" {
					continue // two months share it, or the language numbers its months
				}
				if d, err := p.ParseDate("9 " + name + " 2024"); err != nil || int(d.Month) != i+1 {
					t.Errorf("%s %q: %v, %v", columns[0], name, d, err)
				}
			}
		}
	}
}

func TestUnknownNames(t *testing.T) {
	if _, err := LookupLocale("german"); err == nil {
		t.Error("found the locale german")
	}
	for _, name := range []string{"", "Berlin", "../etc/passwd", "+25:00"} {
		if _, err := LookupZone(name); err == nil {
			t.Errorf("found the zone %q", name)
		}
	}
}

func FuzzDate(f *testing.F) {
	for _, seed := range []string{
		"Tue, 02 Jan 2024 10:00:00 GMT+1", "2024年3月9日下午3:05", "9.3.24 8h30", "2024-W10-6", "noon 1 May 2024",
	} {
		f.Add(seed, "")
	}
	f.Add("9 Mai 2024 3:00 pm CET", "%d %b %Y %I:%M %p %Z")
	f.Fuzz(func(t *testing.T, text, format string) {
		p := newParser(t, "locale=de", strings.FieldsFunc(format, func(r rune) bool { return r == '|' })...)
		if d, err := p.ParseDate(text); err == nil && !d.Valid() {
			t.Errorf("%q is %v", text, d)
		}
		_, _ = p.ParseDatetime(text)
	})
}
