// Package assert has test assertions. A failed assertion ends the test.
package assert

import (
	"reflect"
	"strings"
	"testing"
)

// Equal fails the test unless actual is deeply equal to expected. The optional label names the value.
func Equal[T any](t testing.TB, actual, expected T, label ...string) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("%s\nactual:   %+v\nexpected: %+v", strings.Join(label, " "), actual, expected)
	}
}

// NoError fails the test if err is not nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ErrorContains fails the test unless the message of err contains text.
func ErrorContains(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, expected one that contains %q", err, text)
	}
}

// RequireValue returns value, or panics if err is not nil. Unlike the other assertions, it may be called
// from any goroutine.
func RequireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
