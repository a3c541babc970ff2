package value

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestDate(t *testing.T) {
	leap := Date{2024, 2, 29}
	if !leap.Valid() || (Date{2023, 2, 29}).Valid() || (Date{}).Valid() {
		t.Error("Valid: expected true for 2024-02-29, and false for 2023-02-29 and the zero Date")
	}
	if leap.Compare(Date{2024, 3, 1}) != -1 || leap.Compare(leap) != 0 {
		t.Error("Compare: expected -1 for an earlier date and 0 for the same date")
	}
	data, _ := json.Marshal(leap)
	var decoded Date
	if err := json.Unmarshal(data, &decoded); err != nil || decoded != leap || string(data) != `"2024-02-29"` {
		t.Errorf("%s was decoded as %v, %v", data, decoded, err)
	}
	if decoded.UnmarshalText([]byte("2023-02-29")) == nil {
		t.Error("2023-02-29: expected an error")
	}
}

func TestDayWithoutMidnight(t *testing.T) {
	zone, err := time.LoadLocation("America/Sao_Paulo")
	if err != nil {
		t.Fatal(err)
	}
	if actual := (Date{2018, 11, 4}).In(zone).Format(time.RFC3339); actual != "2018-11-04T01:00:00-02:00" {
		t.Error(actual)
	}
}

func TestMapKeepsOrder(t *testing.T) {
	for _, size := range []int{0, 3, maxUnindexed + 1, 100} {
		var m, decoded Map[int]
		var keys []string
		for i := size; i > 0; i-- {
			keys = append(keys, strconv.Itoa(i))
			m.Set(strconv.Itoa(i), 0)
		}
		for i := 1; i <= size; i++ {
			m.Set(strconv.Itoa(i), i)
		}
		data, _ := json.Marshal(m)
		err := json.Unmarshal(data, &decoded)
		if err != nil || !slices.Equal(decoded.Keys(), keys) || decoded.Get("x") != nil {
			t.Errorf("%s was decoded with the keys %v, %v", data, decoded.Keys(), err)
		}
		for key, n := range decoded.All() {
			if key != strconv.Itoa(n) || *decoded.Get(key) != n {
				t.Errorf("%s has %d", key, n)
			}
		}
	}
}

func TestQuoteTruncatesLongText(t *testing.T) {
	if actual := Quote(strings.Repeat("é", 500)); actual != `"`+strings.Repeat("é", 80)+`…"` {
		t.Error(actual)
	}
}
