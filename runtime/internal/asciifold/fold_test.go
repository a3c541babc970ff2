package asciifold

import (
	"strings"
	"testing"
)

func TestIndex(t *testing.T) {
	for _, text := range []string{"", "qui", "q QUIV quiv", "Q quiv QUIV", strings.Repeat("q", 4095) + "Quiv",
		strings.Repeat("Q", 9000) + "uIv"} {
		if got, expected := Index([]byte(text), "quiv"), strings.Index(strings.ToLower(text), "quiv"); got != expected {
			t.Errorf("%.20q: got %d, expected %d", text, got, expected)
		}
	}
}
