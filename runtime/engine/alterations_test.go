package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestAlteredValuesAreReported(t *testing.T) {
	site := startSite(t, routes{"/": replyPage("A")})
	for _, test := range []struct{ text, file, escapesFormulas, expectedText, expectedWarning string }{
		{"+1 555 0100", "a.csv", "true", "\n'+1 555 0100\n", "1 value of Title.text with an added '"},
		{"+1 555 0100", "a.csv", "false", "\n+1 555 0100\n", ""},
		{"+1 555 0100", "a.jsonl", "true", `"+1 555 0100"`, ""},
		{"a\x01b", "a.xml", "true", "a\uFFFDb", "1 value of Title.text with a control character"},
		{"a\x01b", "a.jsonl", "true", `a\u0001b`, ""},
		{"M\xfcsli", "a.jsonl", "true", "M\uFFFDsli", "1 value of Title.text with U+FFFD"},
	} {
		options := newOptions(settingValues{"csv_escape_formulas": test.escapesFormulas})
		path := filepath.Join(t.TempDir(), test.file)
		options.Outputs = []output.Spec{{To: path}}
		emitText := withHandler(func(page *spider.Page) { page.Emit(&spidertest.Title{Text: &test.text}) })
		result := runCrawl(t, spidertest.NewDefinition(site.URL, emitText), options)
		result.assert(t, expected{log: test.expectedWarning})
		assert.Equal(t, len(result.Warnings) > 0, test.expectedWarning != "", result.log)
		content := string(assert.RequireValue(os.ReadFile(path)))
		assert.Equal(t, strings.Contains(content, test.expectedText), true, content)
	}
}
