package usage

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestWrapKeepsTheCause(t *testing.T) {
	err := fmt.Errorf("flag -a: %w", Wrap(io.EOF))
	if !IsError(err) || !errors.Is(err, io.EOF) {
		t.Errorf("IsError = %v and errors.Is = %v, expected both to be true", IsError(err), errors.Is(err, io.EOF))
	}
	if IsError(io.EOF) || Wrap(nil) != nil {
		t.Error("an unmarked error or nil became a usage error")
	}
}

func TestParseAssignment(t *testing.T) {
	if name, value, err := ParseAssignment(" query = a=b"); name != "query" || value != " a=b" || err != nil {
		t.Errorf("got %q, %q, %v", name, value, err)
	}
	for _, text := range []string{"hunter2", "=hunter2"} {
		if _, _, err := ParseAssignment(text); !IsError(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got error %v, expected a usage error without the text", text, err)
		}
	}
}
