package dom

import "testing"

func TestHiddenCellsDoNotShiftColumns(t *testing.T) {
	for _, rows := range []string{
		`<tr><th>Name<th hidden>ID<th>Price<tr><td>Tea<td hidden>7<td>12`,
		`<tr><th>Name<th>Price<tr><td>Tea<td hidden>7<td>12`,
		`<tr><th>Name<th class=hidden>ID<th>Price<tr><td>Tea<td style="display: none">7<td>12`,
		`<tr><th>Name<th hidden>ID<th>Price<tr><td>Tea<td class=hidden>7<td>12`,
	} {
		record := Table([]Node{Fragment("<table>" + rows + "</table>")})[0]
		if price := record.Get("Price"); price == nil || *price != "12" {
			t.Errorf("%s: got %v, expected the Price 12", rows, record)
		}
	}
}
