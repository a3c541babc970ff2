package opt

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func TestResults(t *testing.T) {
	var missing *int
	add := func(a, b int) int { return a + b }
	halveEven := func(n int) *int {
		if n%2 != 0 {
			return nil
		}
		return new(n / 2)
	}
	testCases := []struct {
		name             string
		actual, expected any
	}{
		{"Map", Map(new(2), strconv.Itoa), new("2")},
		{"Map of nil", Map(missing, strconv.Itoa), (*string)(nil)},
		{"FlatMap", FlatMap(new(4), halveEven), new(2)},
		{"FlatMap of nil", FlatMap(missing, strconv.Itoa), ""},
		{"Map2", Map2(new(1), new(2), add), new(3)},
		{"Map2 of nil first", Map2(missing, new(2), add), missing},
		{"Map2 of nil second", Map2(new(1), missing, add), missing},
		{"FlatMap2", FlatMap2(new(1), new(2), add), 3},
		{"FlatMap2 of nil", FlatMap2(new(1), missing, add), 0},
		{"ValueOr of zero", ValueOr(new(0), 7), 0},
		{"ValueOr of nil", ValueOr(missing, 7), 7},
		{"ValueOrZero of nil", ValueOrZero(missing), 0},
		{"EqualValue", EqualValue(new(0), 0), true},
		{"EqualValue of nil", EqualValue(missing, 0), false},
		{"Equal values", Equal(new(1), new(1)), true},
		{"Equal of two nils", Equal(missing, missing), true},
		{"Equal of one nil", Equal(new(0), missing), false},
		{"EqualFunc", EqualFunc(new("a"), new("A"), strings.EqualFold), true},
		{"NonBlank", NonBlank(new(" a ")), new(" a ")},
		{"NonBlank of white space", NonBlank(new(" \n")), (*string)(nil)},
		{"NonEmpty", NonEmpty([]int{0}), &[]int{0}},
		{"NonEmpty of empty list", NonEmpty([]int{}), (*[]int)(nil)},
		{"CollectPresent", CollectPresent(new(1), missing, new(0)), []int{1, 0}},
		{"CollectPresent of nil", CollectPresent(missing), []int{}},
		{"FilterMap", FilterMap([]int{2, 3, 8}, halveEven), []int{1, 4}},
		{"EmptyIfNil", EmptyIfNil([]int(nil)), []int{}},
	}
	for _, testCase := range testCases {
		if !reflect.DeepEqual(testCase.actual, testCase.expected) {
			t.Errorf("%s = %#v, expected %#v", testCase.name, testCase.actual, testCase.expected)
		}
	}
}

func TestOrElseCallsFallbackOnlyForNil(t *testing.T) {
	callCount := 0
	fallback := func() *int {
		callCount++
		return new(7)
	}
	if actual := *OrElse(new(1), fallback); actual != 1 || callCount != 0 {
		t.Errorf("OrElse(1) = %d after %d calls, expected 1 after 0 calls", actual, callCount)
	}
	if actual := *OrElse(nil, fallback); actual != 7 || callCount != 1 {
		t.Errorf("OrElse(nil) = %d after %d calls, expected 7 after 1 call", actual, callCount)
	}
}

func TestOrReportReportsOnlyErrors(t *testing.T) {
	var reported []error
	report := func(err error) { reported = append(reported, err) }
	if actual := Try(strconv.Atoi("12")).OrReport(report); !EqualValue(actual, 12) || len(reported) != 0 {
		t.Errorf("result = %v with errors %v, expected 12 and no error", actual, reported)
	}
	actual := Try(strconv.Atoi("x")).OrReport(report)
	if actual != nil || len(reported) != 1 || !errors.Is(reported[0], strconv.ErrSyntax) {
		t.Errorf("result = %v with errors %v, expected nil and one syntax error", actual, reported)
	}
}
