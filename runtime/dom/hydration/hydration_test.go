package hydration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

type errorRecorder struct{ err error }

func (r *errorRecorder) Fail(err error) { r.err = err }

func assertResult(t *testing.T, input string, got jsonv.Value, err error, expected string) {
	t.Helper()
	if part, expectsError := strings.CutPrefix(expected, "error: "); expectsError {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%.80s: got the error %v, expected %q", input, err, part)
		}
	} else if err != nil || got.String() != expected {
		t.Errorf("%s: got %s, %v; expected %s", input, got, err, expected)
	}
}

func TestNuxt(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, "[%d,%[1]d],", i+1)
	}
	for script, expected := range map[string]string{
		`[["ShallowReactive",1],{"a":2,"b":2,"c":-1},["Ref",3],[4,-6],"x"]`:     `{"a":["x",0],"b":["x",0],"c":null}`,
		`[[1,2,3,4],["Date","2024"],["BigInt","12"],["Set",5],["Map",5,5],"k"]`: `["2024",12,["k"],{"k":"k"}]`,
		`[[1,3,5],["EmptyRef",2],"false",["EmptyRef",4],"_",["null","k",2]]`:    `[false,null,{"k":"false"}]`,
		`[{"self":0,"n":1},7]`:         `{"self":null,"n":7}`,
		`[{"a":9}]`:                    "error: not the index",
		`[{"a":1}`:                     "error: truncated",
		"[" + doubling.String() + "1]": "error: limit",
	} {
		var page errorRecorder
		got := ReadNuxt(&page, &script)
		assertResult(t, script, got, page.err, expected)
	}
}

// formatFlightPage returns the scripts that send the chunks of a stream.
func formatFlightPage(chunks ...string) string {
	page := "<script>(self.__next_f=self.__next_f||[]).push([0]);self.__next_f.push([2,null])</script>"
	for _, chunk := range chunks {
		page += "<script>self.__next_f.push([1," + string(jsonv.AppendString(nil, chunk)) + "])</script>"
	}
	return page
}

func TestNext(t *testing.T) {
	for _, test := range []struct{ page, expected string }{
		{`<script>x()</script><script id=__NEXT_DATA__>{"a":"$1"}</script>`, `{"a":"$1"}`},
		{`<script>x()</script>`, "null"},
		{
			formatFlightPage("1:I[\"m\"]\n:HL[\"s\"]\n2:T5,$é\nx0:{\"text\":\"$2\",\"lazy\":\"$L3\",",
				"\"module\":\"$1\"}\n3:7\n"),
			`{"0":{"text":"$é\nx","lazy":"$L3","module":"$1"},"3":7}`,
		},
		{
			formatFlightPage(`a:[["$","p",null,{"n":{"x":"$$5"}}],"$a:0:props:n",` +
				`"$undefined","$D2024-03-09","$n12","$a"]` + "\n"),
			`{"a":[["$","p",null,{"n":{"x":"$5"}}],{"x":"$5"},null,"2024-03-09",12,null]}`,
		},
		{formatFlightPage("0:{\"a\":"), "error: truncated"},
		{formatFlightPage("0:Tff,a"), "error: truncated"},
	} {
		var page errorRecorder
		got := ReadNext(&page, dom.MustCSS("script").All(dom.Fragment(test.page)))
		assertResult(t, test.page, got, page.err, test.expected)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`[["Reactive",1],{"a":2,"b":0},["Map",3,1],"k",[-7,3,0,3]]`)
	f.Add("1:T1,a0:[\"$1\",\"$0:0\",\"$@2:x\"]\n2:\"$0\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, decode := range []func(string) (jsonv.Value, error){decodeDevalue, decodeFlight} {
			if v, err := decode(text); err == nil {
				if _, err := jsonv.Parse(string(v.AppendJSON(nil))); err != nil {
					t.Errorf("%q gives invalid JSON: %v", text, err)
				}
			}
		}
	})
}
