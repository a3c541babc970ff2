package expr

import (
	"strings"
	"testing"
)

func TestSplitTemplate(t *testing.T) {
	for template, expected := range map[string]string{
		"a ${b} c${d}":     "a <b> c<d>",
		"$5 {a} $${b}":     "$5 {a} ${b}",
		"$$${a}":           "$${a}",
		"${{a: {b: 1}}.a}": "<{a: {b: 1}}.a>",
		`${"}" + '\'}'}!`:  `<"}" + '\'}'>!`,
		"${re(`\\`)}":      "<re(`\\`)>",
	} {
		if got := ReplaceExpressions(template, func(e string) string { return "<" + e + ">" }); got != expected {
			t.Errorf("%s is split as %s, expected %s", template, got, expected)
		}
	}
	for template, expected := range map[string]int{"a${b": 1, `${a} ${"}`: 5, "$${a": -1} {
		if _, unclosed := splitTemplate(template); unclosed != expected {
			t.Errorf("%s: unclosed at %d, expected %d", template, unclosed, expected)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("a ${b['}']} $${c} ${{d: `\\`}}")
	f.Fuzz(func(t *testing.T, template string) {
		parts, _ := splitTemplate(template)
		for _, p := range parts {
			if p.isExpression && !strings.HasPrefix(template[p.offset-2:], "${"+p.text+"}") {
				t.Errorf("%q is not at %d", p.text, p.offset)
			}
		}
		escaped := strings.ReplaceAll(template, "${", "$${")
		if got := ReplaceExpressions(escaped, func(string) string { return "an expression" }); got != template {
			t.Errorf("%q is read as %q", escaped, got)
		}
	})
}

func TestURLTemplateEscapesValues(t *testing.T) {
	for template, expected := range map[string]string{
		`${host}/a`:       `host + "/a"`,
		`/a/${raw(name)}`: `"/a/" + name`,
		`/a?q=${name}`:    `weburl.Join(weburl.Raw("/a?q="), weburl.Value(name))`,
	} {
		if got := formatTerm(newTestScope().CheckURL(newScalar(template))); got != expected {
			t.Errorf("%s is lowered to %s, expected %s", template, got, expected)
		}
	}
}

// The prefix determines the default allowed domains, so it must not end inside the host.
func TestExtractURLPrefix(t *testing.T) {
	for template, expected := range map[string]string{
		`http://shop.test/${name}`: `"http://shop.test/"`,
		`http://${host}/${name}`:   `"http://" + host + "/"`,
		`http://shop${name}/`:      `nil`,
		`${name}/a`:                `nil`,
		`/a`:                       `nil`,
	} {
		if got := formatTerm(newTestScope().ExtractURLPrefix(newScalar(template))); got != expected {
			t.Errorf("prefix of %s = %s, expected %s", template, got, expected)
		}
	}
}

func TestSecretIsAllowedOnlyWithSecretsScope(t *testing.T) {
	scope := newTestScope()
	scope.WithSecrets().CheckText(newScalar("Bearer ${token}"))
	if err := scope.Errors.Err(); err != nil {
		t.Fatal(err)
	}
	scope.CheckText(newScalar("Bearer ${token}"))
	if scope.Errors.Err() == nil {
		t.Error("a secret is accepted in a scope that does not allow secrets")
	}
}
