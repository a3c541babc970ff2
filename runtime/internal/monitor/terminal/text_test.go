package terminal

import "testing"

func TestEscapeControl(t *testing.T) {
	for text, expected := range map[string]string{
		`Müsli "5 €" 本`:      `Müsli "5 €" 本`,
		"a\r\nb":             `a\r\nb`,
		"\x1b[2J":            `\x1b[2J`,
		"\u009b\u202e\u2028": `\u009b\u202e\u2028`,
		"\x9b":               "\ufffd",
	} {
		if actual := EscapeControl(text); actual != expected {
			t.Errorf("EscapeControl(%q) = %q, expected %q", text, actual, expected)
		}
	}
}
