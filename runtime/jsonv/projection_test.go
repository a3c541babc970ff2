package jsonv

import (
	"strings"
	"testing"
)

func TestProjectionKeepsOnlyItsMembers(t *testing.T) {
	const text = `{"a": [{"b": 1, "c": "x\n"}, [{"b": 2, "c": 3}], null], "d": {"e": {"b": 4, "c": 5}}, "error": "!"}`
	for _, test := range []struct {
		projection Projection
		expected   string
	}{
		{Projection{}, `{"error":"!"}`},
		{Projection{"a": {"c": nil}}, `{"a":[{"c":"x\n"},[{"c":3}],null],"error":"!"}`},
		{Projection{"d": {AnyChild: {"b": nil}}}, `{"d":{"e":{"b":4}},"error":"!"}`},
		{Projection{"d": nil, "missing": nil}, `{"d":{"e":{"b":4,"c":5}},"error":"!"}`},
	} {
		data := []byte(text)
		v, ok := test.projection.Parse(data)
		clear(data) // as a reused buffer would be overwritten
		if !ok || v.String() != test.expected {
			t.Errorf("%v: got %s, %t; expected %s", test.projection, v, ok, test.expected)
		}
	}
}

func TestProjectionAllocatesNothingForSkippedMembers(t *testing.T) {
	countAllocations := func(repeatCount int) float64 {
		data := []byte(`{"a":1` + strings.Repeat(`,"b":{"c":[1,"\u00e9\n",true]}`, repeatCount) + "}")
		return testing.AllocsPerRun(5, func() { Projection{"a": nil}.Parse(data) })
	}
	if small, large := countAllocations(1), countAllocations(1000); large > small {
		t.Errorf("%v allocations with 1,000 skipped members, expected %v as with one", large, small)
	}
}

// compareProjectionWithFullParse checks that skipping accepts exactly the text that parsing accepts.
func compareProjectionWithFullParse(t *testing.T, value string) {
	text := `{"skipped":` + value + `,"kept":` + value + "}"
	full, err := (&parser{allowsControlChars: true}).parse(text)
	projected, ok := Projection{"kept": nil}.Parse([]byte(text))
	if ok != (err == nil) || projected.Get("kept").String() != full.Get("kept").String() {
		t.Errorf("%q: got %s, %t; the full parse gives %s, %v", text, projected, ok, full, err)
	}
	text = `{"skipped":` + value + "}"
	_, err = (&parser{allowsControlChars: true}).parse(text)
	if _, ok := (Projection{}).Parse([]byte(text)); ok != (err == nil) {
		t.Errorf("%q: ok is %t, but the error of the full parse is %v", text, ok, err)
	}
}

const projectionSample = `{"a": [-1.5e+3, 0, true, false, null, {}, [ ]],` +
	` "\"é": "\ud83d\ude00\\\/` + "\t" + `", "b":{"c":""}}`

func FuzzProjection(f *testing.F) {
	f.Add(projectionSample)
	for _, depth := range []int{maxDepth - 1, maxDepth} {
		f.Add(strings.Repeat("[", depth) + strings.Repeat("]", depth))
	}
	f.Fuzz(compareProjectionWithFullParse)
}

func TestProjectionValidatesEveryOneByteChange(t *testing.T) {
	for i := range len(projectionSample) {
		compareProjectionWithFullParse(t, projectionSample[:i])
		for _, replacement := range append(strings.Split("{}[]\",:\\ 0-.eux\x00\v", ""), "") {
			compareProjectionWithFullParse(t, projectionSample[:i]+replacement+projectionSample[i+1:])
			compareProjectionWithFullParse(t, projectionSample[:i]+replacement+projectionSample[i:])
		}
	}
}
