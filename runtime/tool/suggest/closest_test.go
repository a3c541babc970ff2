package suggest

import "testing"

func TestShortWordsNeedACloseMatch(t *testing.T) {
	for word, expected := range map[string]string{"hmac": "", "mpa": "map", "tirm": "trim", "trm": "trim"} {
		if got, _ := Closest(word, []string{"map", "trim"}); got != expected {
			t.Errorf("Closest(%q) = %q, expected %q", word, got, expected)
		}
	}
}
