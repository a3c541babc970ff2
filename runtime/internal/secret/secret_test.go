package secret

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestFillSetting(t *testing.T) {
	v := New(map[string]string{"pw": `a@"b`, "dsn": "mysql://u:p@h/d"})
	for text, expected := range map[string]string{
		"PW":                    `a@"b`,
		"DSN":                   "mysql://u:p@h/d",
		"redis://:PW@h/0?k=PW":  "redis://:a%40%22b@h/0?k=a%40%22b",
		`{"X-Key":"Bearer PW"}`: `{"X-Key":"Bearer a@\"b"}`,
		`["http://u:PW@h"]`:     `["http://u:a%40%22b@h"]`,
	} {
		if actual := v.FillSetting(strings.NewReplacer("PW", v.Token("pw"), "DSN",
			v.Token("dsn")).Replace(text)); actual != expected {
			t.Errorf("%s gave %s, expected %s", text, actual, expected)
		}
	}
}

func TestLogsAreRedacted(t *testing.T) {
	v := New(map[string]string{"pw": "plum tree/9", "short": "plum", "none": ""})
	var out bytes.Buffer
	log := slog.New(v.WrapLogHandler(slog.NewTextHandler(&out, nil))).With("a", "plum+tree%2F9")
	log.Info("plum tree/9", "error", errors.New("?k=plum%20tree%2F9"),
		slog.Group("g", "t", v.Token("pw"), "s", v.Seal(v.Token("pw"), URL)))
	if actual := out.String(); strings.Count(actual, "${pw}") != 5 || strings.Contains(actual, "plum") {
		t.Error(actual)
	}
}

// Scraped text around a secret survives Seal and Fill unchanged, and is never taken for a placeholder.
func FuzzScrapedTextRoundTrips(f *testing.F) {
	for _, seed := range []string{"", placeholderPrefix, placeholderPrefix + ".", URL.formatPlaceholder("pw"),
		Raw.formatPlaceholder("pw"), placeholderPrefix[:9]} {
		f.Add(seed, seed)
	}
	writer, reader := New(map[string]string{"pw": "old"}), New(map[string]string{"pw": "value"})
	f.Fuzz(func(t *testing.T, before, after string) {
		sealed := writer.Seal(before+writer.Token("pw")+after, Raw)
		if actual := reader.Fill(sealed); actual != before+"value"+after || !reader.HasPlaceholder(sealed) {
			t.Errorf("filled: %q", actual)
		}
		if actual := reader.Unseal(sealed); actual != before+reader.Token("pw")+after {
			t.Errorf("unsealed: %q", actual)
		}
		if reader.HasPlaceholder(writer.Seal(before+after, Raw)) {
			t.Error("scraped text contains a placeholder")
		}
	})
}

func TestEncodedSecretIsRedacted(t *testing.T) {
	v := New(map[string]string{"key": "Open/Se+same"})
	for _, echo := range []string{"Open%2fSe%2bsame", "Open%252FSe%252Bsame", `Open\/Se+same`} {
		if actual := v.Redact("?k=" + echo); actual != "?k=${key}" {
			t.Errorf("%s became %s", echo, actual)
		}
	}
}

func TestTruncatedSecretIsRedacted(t *testing.T) {
	v := New(map[string]string{"key": "plum-tree-4711"})
	for text, expected := range map[string]string{`"a plum-tree-4…" is bad`: `"a ${key}…" is bad`,
		"a plum… b…": "a plum… b…"} {
		if actual := v.Redact(text); actual != expected {
			t.Errorf("%s gives %s", text, actual)
		}
	}
}
