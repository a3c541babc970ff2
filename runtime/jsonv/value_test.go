package jsonv

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func mustParse(t testing.TB, text string) Value {
	t.Helper()
	v, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// errorPrefix marks an expected result as a substring of an error message.
const errorPrefix = "error: "

func matchesResult(actual, expected string) bool {
	message, isError := strings.CutPrefix(expected, errorPrefix)
	return actual == expected || isError && strings.HasPrefix(actual, errorPrefix) && strings.Contains(actual, message)
}

// assertParses checks pairs of an input and its expected result.
func assertParses(t *testing.T, parse func(string) (Value, error), table [][2]string) {
	t.Helper()
	for _, c := range table {
		v, err := parse(c[0])
		actual := string(v.AppendJSON(nil))
		if err != nil {
			actual = errorPrefix + err.Error()
		}
		if !matchesResult(actual, c[1]) {
			t.Errorf("%.80s: got %s, expected %s", c[0], actual, c[1])
		}
	}
}

func TestParse(t *testing.T) {
	assertParses(t, Parse, [][2]string{
		{"\uFEFF {\"z\": 1.10, \"a\": [9007199254740993, null]}\r\n", `{"z":1.10,"a":[9007199254740993,null]}`},
		{`{"a":1,"b":2,"a":3}`, `{"a":3,"b":2}`},
		{`"\ud83d\ude00 \ud83d \u00e9\n\/\u2028"`, `"😀 � é\n/\u2028"`},
		{`{"a":[1,2`, "error: truncated"},
		{`{"a":"x`, "error: truncated"},
		{`<html>`, `error: found "<html>"`},
		{`[1,]`, "error: byte 3"},
		{`{} {}`, "error: the end"},
		{` `, "error: empty"},
		{strings.Repeat("[", 100_000), "error: nested"},
	})
}

func TestParseLoose(t *testing.T) {
	assertParses(t, ParseLoose, [][2]string{
		{"{pins: [{lat: -1.5, name: 'x', on: !0,},], // note\n}", `{"pins":[{"lat":-1.5,"name":"x","on":true}]}`},
		{`[undefined, void 0, NaN, -Infinity, !1, 0x1F, .5, 5., +1, 1_000, 12n, , 1e3]`,
			`[null,null,null,null,false,31,0.5,5,1,1000,12,null,1e3]`},
		{`['\x41\u{1F600}\101\'\q', "a" + 'b', ` + "`c`, 'd\\\ne']", `["A😀A'q","ab","c","de"]`},
		{`{'a-b': 1, 2: 2, "007": 3, default: 4}`, `{"a-b":1,"2":2,"007":3,"default":4}`},
		{`cb({"a":1});`, `{"a":1}`},
		{`/**/ typeof cb === 'function' && jQuery.cb([1]);`, `[1]`},
		{`var x = {a: 1};`, `{"a":1}`},
		{`window.__STATE__ = JSON.parse('{"a":"\\u00e9"}');`, `{"a":"é"}`},
		{`{a: 1};`, `{"a":1}`},
		{")]}',\n[1]", `[1]`},
		{"<!-- {\"a\":\"x\ny\"} -->", `{"a":"x\ny"}`},
		{"//<![CDATA[\n{\"a\":1}\n//]]>", `{"a":1}`},
		{`{a: price, b: [new Date(1), 2], c: 1 + 2, ...rest, f() {}, d: 3}`, `{"a":null,"b":[null,2],"c":null,"d":3}`},
		{`price`, `error: "price" is code`},
		{`[...rest]`, "error: is code"},
		{`var a = 1; var b = 2`, "error: expected one value"},
		{`{a: 1}, {b: 2}`, "error: expected one value"},
		{`{"a": [1,`, "error: truncated"},
		{`<p>hello`, "error: not JSON"},
		{strings.Repeat("{a:", 100_000), "error: not JSON"},
	})
}

func TestLargeObject(t *testing.T) {
	for _, distinct := range []int{5, maxSmallObject, maxSmallObject + 1, 500} {
		var members []Member
		for i := range 1000 {
			members = append(members, Member{fmt.Sprint(i % distinct), Int(int64(i))})
		}
		v, last := Object(members...), members[999]
		if *v.Len() != int64(distinct) || !Equal(v.Get(last.Name), last.Value) ||
			!v.Get("x").IsNull() || v.Members().Keys()[1] != "1" {
			t.Errorf("with %d names: %v", distinct, v)
		}
	}
}

func TestAccessors(t *testing.T) {
	v := mustParse(t, `{"list":[1,null,"é"],"1":true}`)
	list := v.Get("list")
	actual := fmt.Sprint(list.Index(-1), list.Index(3), list.At(Int(0)), v.At(Int(1)),
		*list.Index(2).Len(), list.Elements(), v.Get("x").Elements(), Int(1).Elements(), Number("1x").Kind())
	if expected := "é null 1 true 1 [1 null é] [] [1] string"; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	for text, expected := range map[string]bool{
		`0.0`: false, `""`: false, `[]`: false, `{}`: false, `null`: false, `false`: false,
		`"0"`: true, `[0]`: true, `1e-9`: true,
	} {
		if mustParse(t, text).Truthy() != expected {
			t.Errorf("Truthy of %s: expected %v", text, expected)
		}
	}
}

func TestOrderAndIdentity(t *testing.T) {
	// Ascending; the values within a group are equal.
	groups := mustParse(t, `[[null], [false], [true], [-1e400], [-2, -2.0], [0, -0, 0e9], [0.1, 1e-1], [10, 1e1, 10.00],
		[9007199254740992], [9007199254740993], ["10"], [[1], [1.0]], [{"a":1,"b":2}, {"b":2,"a":1.0}]]`).Elements()
	for i, left := range groups {
		for j, right := range groups {
			a, b := left.Index(0), right.Index(-1)
			if Compare(a, b) != max(-1, min(1, i-j)) || Equal(a, b) != (i == j) || (a.Key() == b.Key()) != (i == j) {
				t.Errorf("%v and %v: Compare %d, Equal %v", a, b, Compare(a, b), Equal(a, b))
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null],"a":{}}`, `"0123456789\u00e9\ud83d\ude00 é"`, `cb({a:'\x41',b:!0})`, `var a=[0x1,.5]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if loose, err := ParseLoose(text); err == nil && !json.Valid(loose.AppendJSON(nil)) {
			t.Errorf("%q became invalid JSON: %v", text, loose)
		}
		v, err := Parse(text)
		if strings.HasPrefix(text, byteOrderMark) || err == errTooDeep {
			return
		}
		if valid := json.Valid([]byte(text)); valid != (err == nil) {
			t.Fatalf("%q: %v, but encoding/json says valid: %v", text, err, valid)
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var expected any
		if err == nil && utf8.ValidString(text) && decoder.Decode(&expected) == nil &&
			!reflect.DeepEqual(v.Interface(), expected) {
			t.Errorf("%q: got %v, expected %v", text, v, expected)
		}
	})
}

func TestSelectedCodeIsAnError(t *testing.T) {
	document, err := ParseLoose(`{sku: "K", price: format(1), offer: {get: function () {}}}`)
	if err != nil {
		t.Fatal(err)
	}
	for path, isCode := range map[string]bool{
		"$.sku": false, "$.offer": false, "$.*.x": false, "$.price": true, "$.price.amount": true, "$.*.get": true,
	} {
		if err := MustPath(path).CheckLiteral(document); (err != nil) != isCode {
			t.Errorf("%s: got %v, expected an error: %v", path, err, isCode)
		}
	}
}

func TestRecordIgnoresCaseUnlessAmbiguous(t *testing.T) {
	record := Record(Member{"SKU", Int(1)}, Member{"Id", Int(2)}, Member{"ID", Int(3)})
	for name, expected := range map[string]string{"sku": "1", "ID": "3", "id": "null"} {
		if actual := record.Get(name).String(); actual != expected {
			t.Errorf("%s: got %s, expected %s", name, actual, expected)
		}
	}
}
