package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestCompareItems(t *testing.T) {
	for _, tt := range []struct {
		items, referenceItems string
		expectedCount         int
		expectedError         string
	}{
		{"a b", "a b", 2, "<nil>"},
		{"a b", "a b", 0, "<nil>"},
		{"a a b", "a a b", 0, "duplicate item: a"},
		{"a b c", "a b", 0, "item that the first candidate did not write: c"},
		{"a", "a b", 0, "missing item: b"},
		{"a b", "a b", 3, "2 items, expected 3"},
		{"", "", 0, "0 items, expected 1"},
	} {
		err := compareItems(strings.Fields(tt.items), strings.Fields(tt.referenceItems), tt.expectedCount)
		if fmt.Sprint(err) != tt.expectedError {
			t.Errorf("%q against %q: %v, expected %s", tt.items, tt.referenceItems, err, tt.expectedError)
		}
	}
}
