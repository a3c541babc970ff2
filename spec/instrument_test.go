package spec_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/spidergen/spidergen/spec"
)

// describeItemFields returns one line for each field of the spider's item types and nested struct types.
func describeItemFields(spider *spec.Spider) []string {
	var lines []string
	for _, structType := range slices.Concat(spider.Items, spider.Nested) {
		for _, field := range structType.Fields {
			lines = append(lines, fmt.Sprintf("%s.%s %s", structType.GoName, field.GoName, field.Type))
		}
	}
	return lines
}

// The traced spider and the plain one are compiled against one items package.
func TestTracingDoesNotChangeItemTypes(t *testing.T) {
	files, err := spec.Find("../golden/crawls", "../specs")
	requireNoError(t, err)
	for _, file := range files {
		plain, err := spec.Load(file)
		requireNoError(t, err)
		traced, err := spec.LoadTraced(file)
		requireNoError(t, err)
		if got, expected := describeItemFields(traced), describeItemFields(plain[0]); !slices.Equal(got, expected) {
			t.Errorf("%s: traced fields = %q, expected %q", file, got, expected)
		}
	}
}
