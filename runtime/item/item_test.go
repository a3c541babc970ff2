package item

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

var (
	textShape     = &Shape{Kind: StringKind}
	textListShape = &Shape{Kind: ListKind, Elem: textShape}
	mapShape      = &Shape{Kind: MapKind, Elem: textListShape}
	jsonShape     = &Shape{Kind: JSONKind}
	decimalShape  = &Shape{Kind: DecimalKind}
	timeShape     = &Shape{Kind: TimeKind}
	structShape   = &Shape{
		Kind:   StructKind,
		Fields: []Field{{Name: "a", Shape: *textShape}, {Name: "b", Shape: *textShape}},
	}
)

func decodeValue(t *testing.T, json string, shape *Shape) Value {
	t.Helper()
	parsed, err := jsonv.Parse(json)
	if err != nil {
		t.Fatal(err)
	}
	v, err := FromJSON(parsed, shape)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestJSONRoundTripAndIsBlank(t *testing.T) {
	for _, testCase := range []struct {
		json    string
		shape   *Shape
		isBlank bool
	}{
		{`null`, textShape, true},
		{`" \n"`, textShape, true},
		{`"a\"<"`, textShape, false},
		{`[]`, textListShape, true},
		{`null`, textListShape, true},
		{`[""]`, textListShape, false},
		{`{}`, mapShape, true},
		{`{"z":["1"],"a":[]}`, mapShape, false},
		{`" "`, jsonShape, true},
		{`[]`, jsonShape, true},
		{`0`, jsonShape, false},
		{`false`, jsonShape, false},
		{`{"a":12345678901234567890.10}`, jsonShape, false},
		{`0`, &Shape{Kind: IntKind}, false},
		{`false`, &Shape{Kind: BoolKind}, false},
		{`1e+21`, &Shape{Kind: FloatKind}, false},
		{`0.1234567890123456789`, decimalShape, false},
		{`"2024-03-09"`, &Shape{Kind: DateKind}, false},
		{`"2024-07-01T08:30:00+02:00"`, timeShape, false},
		{`{"a":"x","b":null}`, structShape, false},
	} {
		v := decodeValue(t, testCase.json, testCase.shape)
		if actual := string(v.AppendJSON(nil, testCase.shape)); actual != testCase.json || v.IsBlank() != testCase.isBlank {
			t.Errorf("%s round-trips to %s, isBlank: %v", testCase.json, actual, v.IsBlank())
		}
	}
}

func TestRowOmitsHiddenFields(t *testing.T) {
	typ := &Type{Fields: []Field{
		{Name: "_a", Shape: *textShape, Hidden: true},
		{Name: "b", Shape: *textShape},
		{Name: "c", Shape: Shape{Kind: FloatKind}},
	}}
	actual := string(Row{typ, []Value{String("x"), String("\xff"), Float(math.NaN())}}.AppendJSON(nil))
	if expected := "{\"b\":\"\uFFFD\",\"c\":null}"; actual != expected {
		t.Errorf("text = %s, expected %s", actual, expected)
	}
}

func TestKeysAreEqualForEqualValues(t *testing.T) {
	for _, testCase := range []struct {
		a, b    string
		shape   *Shape
		isEqual bool
	}{
		{`1.50`, `1.5`, decimalShape, true},
		{`"2024-07-01T08:30:00+02:00"`, `"2024-07-01T06:30:00Z"`, timeShape, true},
		{`{"a":["1"],"b":[]}`, `{"b":[],"a":["1"]}`, mapShape, true},
		{`{"a":1,"b":2.0}`, `{"b":2,"a":1}`, jsonShape, true},
		{`"1"`, `1`, jsonShape, false},
		{`null`, `""`, textShape, false},
		{`null`, `[]`, textListShape, false},
		{`["a","b"]`, `["b","a"]`, textListShape, false},
		{`{"a":"xy","b":""}`, `{"a":"x","b":"y"}`, structShape, false},
		{`{"a":["b"]}`, `{"a":[],"b":[]}`, mapShape, false},
	} {
		a := decodeValue(t, testCase.a, testCase.shape).AppendKey(nil)
		b := decodeValue(t, testCase.b, testCase.shape).AppendKey(nil)
		if (string(a) == string(b)) != testCase.isEqual {
			t.Errorf("key of %s = %q, key of %s = %q", testCase.a, a, testCase.b, b)
		}
	}
	// Job directories store keys, so the encoding is fixed.
	actual := string(Row{Values: []Value{Int(7), String("ab")}}.AppendKey(nil, []int{1, 0}))
	if actual != "\x01\x00\x00\x00\x02ab\x02\x00\x00\x00\x017" {
		t.Errorf("the encoding has changed: %q", actual)
	}
}

func TestDecimalTextMatchesDecimalString(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		d := decimal.New(int64(random.Uint64())>>random.IntN(64), 2-random.Int32N(20))
		if actual := string(Decimal(d).AppendText(nil, decimalShape)); actual != d.String() {
			t.Fatalf("text = %s, expected %s", actual, d)
		}
	}
	if actual := string(Decimal(decimal.Decimal{}).AppendText(nil, decimalShape)); actual != "0" {
		t.Errorf("the zero value is written as %s", actual)
	}
}
