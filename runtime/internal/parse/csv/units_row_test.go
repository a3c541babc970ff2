package csv

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestSecondHeaderRow(t *testing.T) {
	for text, expected := range map[string]string{
		"id,v\ncode,EUR\na,10\nb,20\nTotal,30\n":          "a b Total",
		"id,v\ncode,EUR\n1,10\nid,v\ncode,EUR\n2,20\n":    "1 2",
		"Report\n\nid;t;w\r\n;[°C];kg\r\n1;20,5;3\r\n":    "1",
		"id,v,n\n,$,-\na,10,1\nb,20,2\n":                  "a b",
		"id,v\nwidget,n/a\na,10\nb,20\n":                  "widget a b",
		"id,v\nwidget,TBD\na,10\nb,20\n":                  "widget a b",
		"id,v\nwidget,(sold out)\na,10\nb,20\n":           "widget a b",
		"id,v\nwidget,\na,10\nb,20\n":                     "widget a b",
		"id,currency\nfrance,EUR\nspain,EUR\njapan,JPY\n": "france spain japan",
	} {
		var ids []string
		for record, err := range Read(strings.NewReader(text), 0) {
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			ids = append(ids, *record.Get("id").Text())
		}
		assert.Equal(t, strings.Join(ids, " "), expected, text)
	}
}
