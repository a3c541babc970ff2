package progress

import (
	"strings"
	"testing"
	"time"
)

var shopRow = Row{
	Name: "shop", Done: 1200, Waiting: 400, Items: 1130, Errors: 3,
	PageRate: 52, ItemRate: 4.25, ByteRate: 1.2e6, Elapsed: 23 * time.Second, Left: 8 * time.Second,
}

func TestFormatRowsHidesColumnsToFitWidth(t *testing.T) {
	for width, expected := range map[int]string{
		139: "shop  [=========   ]  1,200 done  400 waiting  52 pages/s  1.2 MB/s  " +
			"1,130 items  4.2 items/s  3 errors  0:23  ~0:08 left",
		79: "shop  1,200 done  400 waiting  52 pages/s  1,130 items  3 errors  ~0:08 left",
		39: "1,200 done  1,130 items  3 errors",
		7:  "1,200 d",
	} {
		if actual := FormatRows([]Row{shopRow}, width, 20, false)[0]; actual != expected {
			t.Errorf("width %d: got %q, expected %q", width, actual, expected)
		}
	}
}

func TestFormatRowsFitsAnySizeAndListsRunningSpidersFirst(t *testing.T) {
	rows := []Row{{Name: "finished", Outcome: "complete"}, shopRow, {Name: strings.Repeat("long", 30)}}
	for width := 1; width < 200; width++ {
		for height := 1; height < 5; height++ {
			lines := FormatRows(rows, width, height, false)
			for _, line := range lines {
				if len(line) > width || len(lines) != min(height, len(rows)) {
					t.Fatalf("%q does not fit %d × %d", lines, width, height)
				}
			}
		}
	}
	if lines := FormatRows(rows, 80, 2, false); !strings.HasPrefix(lines[0], "shop") || lines[1] != "and 2 more" {
		t.Errorf(`got %q, expected the row of shop, then "and 2 more"`, lines)
	}
}
