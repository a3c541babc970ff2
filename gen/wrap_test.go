package gen

import (
	"strings"
	"testing"
)

func TestWrapLongLines(t *testing.T) {
	// LONG expands to an identifier of which two fit on a line, and three do not.
	long := strings.Repeat("x", 45)
	testCases := []struct{ name, source, expected string }{
		{"short line", "var _ = f(LONG, LONG)", "var _ = f(LONG, LONG)"},
		{"arguments", "var _ = f(LONG, LONG, LONG)", "var _ = f(\n\tLONG,\n\tLONG,\n\tLONG,\n)"},
		{"nested call", "var _ = f(g(LONG, LONG, LONG))", "var _ = f(g(\n\tLONG,\n\tLONG,\n\tLONG,\n))"},
		{"trailing literal", "var _ = f(LONG, T{LONG, LONG})", "var _ = f(LONG, T{\n\tLONG,\n\tLONG,\n})"},
		{
			"trailing function",
			"var _ = f(LONG, LONG, func() int { return LONG })",
			"var _ = f(LONG, LONG, func() int {\n\treturn LONG\n})",
		},
		{"operator chain", "var _ = LONG && LONG && LONG", "var _ = LONG && LONG &&\n\tLONG"},
		{"long string", `var _ = f("LONGLONGLONG")`, `var _ = f("LONGLONGLONG")`},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			expand := func(code string) string { return "package p\n\n" + strings.ReplaceAll(code, "LONG", long) + "\n" }
			actual, err := wrapLongLines([]byte(expand(testCase.source)))
			if expected := expand(testCase.expected); err != nil || string(actual) != expected {
				t.Errorf("result (error %v):\n%s\nexpected:\n%s", err, actual, expected)
			}
		})
	}
}
