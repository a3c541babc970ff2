package settings

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table in "+docsPath)

const docsPath = "../../docs/reference/settings.md"

func TestSet(t *testing.T) {
	const chromeUserAgent = "Mozilla/5.0 (KHTML, like Gecko)"
	for _, tt := range []struct{ name, text, expected string }{
		{"DOWNLOAD_DELAY", "250ms", "0.25"},
		{"download_delay", " 2 ", "2"},
		{"files_expires", "36h", "1.5"},
		{"Retry_Enabled", "False", "false"},
		{"download_maxsize", "100000", "100000"},
		{"download_maxsize", "1.5 GiB", "1536MiB"},
		{"HTTPAUTH_USER", "ann", "ann"},
		{"depth_priority", "-1", "-1"},
		{"retry_http_codes", "500, 503", "500,503"},
		{"retry_http_codes", `[500, "503"]`, "500,503"},
		{"retry_http_codes", "[]", ""},
		{"user_agent", chromeUserAgent, chromeUserAgent},
		{"user_agent", `["a, b", "c"]`, `["a, b","c"]`},
		{"default_request_headers", `{"DNT": 1, "Accept": null}`, `{"Accept":"","DNT":"1"}`},
		{"httpcache_policy", "scrapy.extensions.httpcache.RFC2616Policy", "revalidate"},
	} {
		s := Default()
		if err := s.Set(tt.name, tt.text); err != nil {
			t.Fatal(err)
		}
		setting, _ := Lookup(tt.name)
		if actual := setting.FormatValue(s); actual != tt.expected {
			t.Errorf("%s=%s: got %q, expected %q", tt.name, tt.text, actual, tt.expected)
		}
	}
}

func TestSetRejectsInvalidInput(t *testing.T) {
	for _, tt := range []struct{ name, text, expectedError string }{
		{"DOWNLOAD_DELY", "1", "did you mean download_delay?"},
		{"REDIRECT_HTTP_CODES", "301", "see redirect_enabled"},
		{"DOWNLOAD_DELAY_JITTER", "0.2", "use randomize_download_delay"},
		{"DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS", "true", "`middleware`"},
		{"retry_after_min_wait", "1", "the retry settings are retry_enabled, "},
		{"zzz", "1", "lists them all"},
		{"ITEM_PIPELINES", "{}", "`pipelines`"},
		{"FEED_EXPORT_ENCODING", "utf-8", "`outputs`"},
		{"concurrent_requests", "0", `1 or more, not "0"`},
		{"download_delay", "NaN", "number of seconds"},
		{"download_delay", "1e30", "number of seconds"},
		{"download_maxsize", "5 big", "number of bytes"},
		{"cookies_enabled", "maybe", "true or false"},
		{"retry_http_codes", "5xx", "HTTP statuses"},
		{"user_agent", "[]", "one line"},
		{"scheduler_order", "random", "fifo, lifo"},
		{"default_request_headers", `{"A": "hunter2\nB: c"}`, `header "A"`},
	} {
		s := Default()
		err := s.Set(tt.name, tt.text)
		if err == nil || !strings.Contains(err.Error(), tt.expectedError) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s=%s: got %v, expected an error with %q and no secret", tt.name, tt.text, err, tt.expectedError)
		}
		if !reflect.DeepEqual(s, Default()) {
			t.Errorf("%s=%s changed the settings", tt.name, tt.text)
		}
	}
}

func TestTableCoversSettings(t *testing.T) {
	if fieldCount := reflect.TypeFor[Settings]().NumField(); fieldCount != len(Table) {
		t.Errorf("Settings has %d fields, but Table has %d entries", fieldCount, len(Table))
	}
	s := Default()
	for _, setting := range Table {
		if actual := setting.FormatValue(s); actual != setting.Default {
			t.Errorf("%s: the default %q is formatted as %q", setting.Name, setting.Default, actual)
		}
	}
}

func TestDocsMatchTable(t *testing.T) {
	const tableHeader = "| setting | type | default | meaning |\n|---|---|---|---|\n"
	page, err := os.ReadFile(docsPath)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), tableHeader)
	expected := []byte(introduction + tableHeader)
	for _, setting := range Table {
		typeName := setting.Type
		if setting.Choices != nil {
			typeName = strings.Join(setting.Choices, ", ")
		}
		defaultText := strings.ReplaceAll(setting.Default, ",", ", ")
		expected = fmt.Appendf(expected, "| `%s` | %s | %s | %s |\n", setting.Name, typeName, defaultText, setting.Help)
	}
	if *update {
		if err := os.WriteFile(docsPath, expected, 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != string(expected) {
		t.Errorf("%s is out of date: run go test ./runtime/settings -update", docsPath)
	}
}
