package params

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, test := range []struct{ typeName, text, expectedJSON, expectedError string }{
		{"string", " 007 ", `" 007 "`, ""},
		{"url", "http://a.test/x y", `"http://a.test/x y"`, ""},
		{"url", "a.test", "", "a URL"},
		{"int", "-12", "-12", ""},
		{"int", "007", "", "leading zero"},
		{"int", "12 kg", "", "whole number"},
		{"int", "1,000", "", "whole number"},
		{"decimal", "+01.250", "1.250", ""},
		{"float", "NaN", "", "a number"},
		{"float", "1,5", "", "a number"},
		{"bool", "False", "false", ""},
		{"bool", "on", "true", ""},
		{"bool", "maybe", "", "true or false"},
		{"date", "2024-03-09", `"2024-03-09"`, ""},
		{"date", "03/04/2024", "", "a date"},
		{"datetime", "2024-03-09 08:30", `"2024-03-09T08:30"`, ""},
		{"json", `{"a":1}`, `{"a":1}`, ""},
		{"json", "{a", "", "JSON"},
		{"list of int", "1, 2,", "[1,2]", ""},
		{"list of string", `["a,b",3]`, `["a,b","3"]`, ""},
		{"list of int", "1,x", "", "every element"},
	} {
		v, err := Param{Name: "v", Type: test.typeName}.Parse(test.text)
		if test.expectedError != "" {
			if err == nil || !strings.Contains(err.Error(), test.expectedError) {
				t.Errorf("%s %q: got error %v, expected %q", test.typeName, test.text, err, test.expectedError)
			}
		} else if actual := string(v.AppendJSON(nil)); err != nil || actual != test.expectedJSON {
			t.Errorf("%s %q: got %s and error %v, expected %s", test.typeName, test.text, actual, err,
				test.expectedJSON)
		}
	}
}

func TestArgumentOverridesEnvironment(t *testing.T) {
	t.Setenv("CITY", "Oslo")
	param := Param{Name: "city", Env: "CITY", Required: true}
	for expected, args := range map[string]map[string]string{"Oslo": nil, "Bern": {"city": "Bern"}, "": {"city": ""}} {
		if text, found, err := param.Lookup(args); text != expected || !found || err != nil {
			t.Errorf("Lookup(%v) = %q, %t, %v; expected %q", args, text, found, err, expected)
		}
	}
}

func TestResolveReportsEveryErrorWithoutSecrets(t *testing.T) {
	t.Setenv("PIN", "12x45")
	declared := []Param{
		{Name: "base", Type: "url", Required: true}, {Name: "pin", Type: "int", Env: "PIN", Secret: true},
	}
	_, err := Resolve(declared, map[string]string{"bsae": "x"})
	expected := "the param base is required: give -a base=VALUE\n" +
		"the param pin must be a whole number\n" +
		`unknown param "bsae"; did you mean base?`
	if fmt.Sprint(err) != expected {
		t.Errorf("got:\n%v\nexpected:\n%s", err, expected)
	}
}
