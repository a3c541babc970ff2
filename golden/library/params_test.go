package library

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/golden/generated/params"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

func TestParamsReachTheSpider(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<p>index")
	}))
	defer server.Close()
	day := value.Date{Year: 2025, Month: time.January, Day: 31}
	testCases := []struct {
		name     string
		params   params.Params
		expected string
	}{
		{
			name: "nil fields keep the defaults",
			expected: `{"label":"default","map":7,"ratio":0.5,"price":9.99,"enabled":true,"day":"2024-03-09",` +
				`"since":null,"filter":null,"words":["a","b"],"days":[],"documents":[],"grid":[]}`,
		},
		{
			name: "zero values override the defaults",
			params: params.Params{
				Label: new(""), Map2: new(int64(0)), Ratio: new(0.0), Price: new(decimal.Zero), Enabled: new(false),
				Words: []string{},
			},
			expected: `{"label":"","map":0,"ratio":0,"price":0,"enabled":false,"day":"2024-03-09",` +
				`"since":null,"filter":null,"words":[],"days":[],"documents":[],"grid":[]}`,
		},
		{
			name: "every type",
			params: params.Params{
				Label:     new("a, b"),
				Map2:      new(int64(-3)),
				Ratio:     new(1e-3),
				Price:     new(decimal.RequireFromString("1299.05")),
				Day:       &day,
				Since:     new(time.Date(2025, time.January, 31, 8, 30, 0, 5e8, time.FixedZone("", 3600))),
				Filter:    new(jsonv.String("text")),
				Words:     []string{"a,b", `"c"`},
				Days:      []value.Date{day},
				Documents: []jsonv.Value{jsonv.Int(1), jsonv.String("1")},
				Grid:      [][]int64{{1, 2}, {3}},
			},
			expected: `{"label":"a, b","map":-3,"ratio":0.001,"price":1299.05,"enabled":true,"day":"2025-01-31",` +
				`"since":"2025-01-31T08:30:00.5+01:00","filter":"text","words":["a,b","\"c\""],"days":["2025-01-31"],` +
				`"documents":[1,"1"],"grid":[[1,2],[3]]}`,
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			testCase.params.Base = &server.URL
			var actual []byte
			for item, err := range params.EachParams(t.Context(), engine.Options{Params: testCase.params.Map()}) {
				if err != nil {
					t.Fatal(err)
				}
				actual = marshalJSON(t, item)
			}
			if string(actual) != testCase.expected {
				t.Errorf("item =\n%s\nexpected\n%s", actual, testCase.expected)
			}
		})
	}
}

func marshalJSON(t *testing.T, value any) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}
