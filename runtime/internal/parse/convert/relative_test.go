package convert

import (
	"strings"
	"testing"
	"time"
)

// parseOnMarch9 parses a datetime on a page that was served on a Saturday, unless the Parser has a clock.
func parseOnMarch9(p *Parser, text string) (string, error) {
	if p.Clock == nil {
		p.Clock = fakeClock(time.Date(2024, 3, 9, 12, 0, 0, 0, time.UTC))
	}
	return parseAndFormatDatetime(p, text)
}

func TestRelativeDates(t *testing.T) {
	assertTable(t, parseOnMarch9, `
		3 days ago => 2024-03-06T12:00:00Z
		Posted about an hour ago by Ann => 2024-03-09T11:00:00Z
		5m ago => 2024-03-09T11:55:00Z
		2mo ago => 2024-01-09T12:00:00Z
		in two weeks => 2024-03-23T12:00:00Z
		2 years, 3 months ago => 2021-12-09T12:00:00Z
		just now => 2024-03-09T12:00:00Z
		Yesterday => 2024-03-08T00:00:00Z
		the day before yesterday => 2024-03-07T00:00:00Z
		Yesterday at 7:30 pm => 2024-03-08T19:30:00Z
		tomorrow at noon => 2024-03-10T12:00:00Z
		March 1, 2024 (8 days ago) => 2024-03-01T00:00:00Z
		now=2024-03-31T12:00:00Z | 1 month ago => 2024-02-29T12:00:00Z
		zone=Pacific/Auckland | today => 2024-03-10T00:00:00+13:00
		zone=America/New_York now=2024-03-10T16:00:00Z | 1 day ago => 2024-03-09T12:00:00-05:00
		lang=de | vor 1 Jahr 2 Monaten => 2023-01-09T12:00:00Z
		lang=de | Gestern, 19:30 Uhr => 2024-03-08T19:30:00Z
		lang=de | 3 days ago => 2024-03-06T12:00:00Z
		lang=fr | avant-hier => 2024-03-07T00:00:00Z
		locale=es lang=fr | hace una semana => 2024-03-02T12:00:00Z
		lang=ru | 21 день назад => 2024-02-17T12:00:00Z
		lang=ar | قبل يومين => 2024-03-07T12:00:00Z
		lang=zh | 发布于3天前 => 2024-03-06T12:00:00Z
		lang=ja | 昨日 午後3:05 => 2024-03-08T15:05:00Z
		lang=th | 3 วันที่ผ่านมา => 2024-03-06T12:00:00Z
		vor 3 Tagen => error: not one date
		Book now => error: not one date
		30+ days ago => error: not one date
		3-5 days ago => error: relative time
		1.5 hours ago => error: relative time
		half an hour ago => error: relative time
		twenty two days ago => error: relative time
		a year and 3 days ago => error: relative time
		a week from today => error: relative time
		next week Tuesday => error: relative time
		9999999 hours ago => error: relative time
		3000 years ago => error: outside the years
		yesterday evening => error: no time of day`)
}

func TestDatesWithoutYear(t *testing.T) {
	assertTable(t, parseOnMarch9, `
		year=past | Posted Dec 24 => 2023-12-24T00:00:00Z
		year=future | 24 December => 2024-12-24T00:00:00Z
		year=past | Mar 9, 9:41 AM => 2024-03-09T09:41:00Z
		year=future | Mar 9 => 2024-03-09T00:00:00Z
		year=past | Mar 10 => 2023-03-10T00:00:00Z
		year=past now=2024-03-09T22:00:00Z | Mar 10 => 2024-03-10T00:00:00Z
		year=past now=2024-03-09T22:00:00Z zone=UTC | Mar 10 => 2023-03-10T00:00:00Z
		year=future | Feb 29 => 2028-02-29T00:00:00Z
		year=past | 9 March 2020 => 2020-03-09T00:00:00Z
		year=past lang=de | 04.11. => 2023-11-04T00:00:00Z
		year=past locale=en-US | 04/11 => 2023-04-11T00:00:00Z
		year=past | 12月24日 => 2023-12-24T00:00:00Z
		year=past | 04/11 => error: day or the month first
		year=past | Feb 30 => error: not a valid
		year=past | March 2024 => error: not one date
		Dec 24 => error: year: past`)
	assertTable(t, parseOnMarch9, `
		year=past | 24/12 => 2023-12-24T00:00:00Z
		24/12 => error: has no year`, "%d/%m")
}

func TestDayParts(t *testing.T) {
	assertTable(t, parseAndFormatDatetime, `
		2024年3月9日晚7:30 => 2024-03-09T19:30:00Z
		2024年3月9日 中午11:30 => 2024-03-09T11:30:00Z
		2024年3月9日 凌晨2点 => 2024-03-09T02:00:00Z
		2024년 3월 9일 저녁 7:30 => 2024-03-09T19:30:00Z
		2024-03-09 오후 10:30:15 => 2024-03-09T22:30:15Z
		2024/3/9 上午 02:30 => 2024-03-09T02:30:00Z
		2024/3/9 PM 7:30 => 2024-03-09T19:30:00Z
		March 9, 2024, evening 7:30 => 2024-03-09T19:30:00Z
		March 9, 2024 at 8 in the evening => 2024-03-09T20:00:00Z
		March 9, 2024 2:00 at night => 2024-03-09T02:00:00Z
		March 9, 2024 12 noon EST => 2024-03-09T12:00:00-05:00
		lang=fr | 9 mars 2024 à midi => 2024-03-09T12:00:00Z
		lang=fr | 9 mars 2024, 3h de l’après-midi => 2024-03-09T15:00:00Z
		lang=ru | 9 марта 2024, 7:30 вечера => 2024-03-09T19:30:00Z
		2024-03-09 abends 7:30 => 2024-03-09T19:30:00Z
		Evening Post, March 9, 2024 19:30 => 2024-03-09T19:30:00Z
		Evening Post, March 9, 2024 09:30 => error: may change the meaning
		March 9, 2024, evening => error: no time of day`)
	assertTable(t, (*Parser).ParseDate, `March 9, 2024, evening => 2024-03-09`)
}

func TestLocalConventions(t *testing.T) {
	assertTable(t, parseAndFormatDatetime, `
		zone=America/New_York | 2024-03-10 02:30 => 2024-03-10T03:30:00-04:00
		zone=America/New_York | 2024-11-03 01:30 => 2024-11-03T01:30:00-04:00
		zone=Europe/Berlin | 2024-03-31 02:30 => 2024-03-31T03:30:00+02:00
		zone=Europe/Berlin | 2024-10-27 02:30 => 2024-10-27T02:30:00+02:00
		zone=Europe/Berlin | 2024-10-27 02:30 CET => 2024-10-27T02:30:00+01:00
		zone=Europe/Berlin | 2024-10-27 03:00 => 2024-10-27T03:00:00+01:00
		locale=th | 9/3/67 => 2024-03-09T00:00:00Z
		locale=th | 29/2/2567 => 2024-02-29T00:00:00Z
		lang=th | 9 มี.ค. 67 => 2024-03-09T00:00:00Z
		lang=th | 9 Mar 24 => 2024-03-09T00:00:00Z
		25/03/2024 19H30 => 2024-03-25T19:30:00Z
		2024-03-09T19:30:00ZZ => 2024-03-09T19:30:00Z
		2024/03/10 19:30:15 -5:00 => 2024-03-10T19:30:15-05:00
		lang=de | 04.11.2023 => 2023-11-04T00:00:00Z
		lang=de | 04.11.23 => 2023-11-04T00:00:00Z
		lang=de | 04/11/2023 => error: day or the month first
		lang=en-GB | 04.11.2023 => error: day or the month first`)
}

func FuzzRelativeDate(f *testing.F) {
	for _, seed := range []string{"2 years, 3 months ago", "vor 1 Tag 2 Std", "昨天晚上7:30", "# days ago", "Dec 24 noon"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range strings.Fields("de zh ar") {
			p := newParser(t, "year=past now=2024-03-09T12:00:00Z lang="+language)
			if d, err := p.ParseDate(text); err == nil && !d.Valid() {
				t.Errorf("%q is %v", text, d)
			}
		}
	})
}
