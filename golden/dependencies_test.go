package golden

import (
	"os/exec"
	"strings"
	"testing"
)

func listDependencies(t *testing.T, pkg string) string {
	t.Helper()
	output, err := exec.Command("go", "list", "-deps", pkg).CombinedOutput()
	if err != nil {
		t.Fatalf("go list %s: %v\n%s", pkg, err, output)
	}
	return string(output)
}

func TestCrawlerLinksOnlyTheFeaturesOfItsSpec(t *testing.T) {
	// Each user is a package that must depend on the module, which shows that the name is still right.
	features := []struct{ module, user string }{
		{"go-redis", "../runtime/redis"},
		{"html-to-markdown", "./generated/types"},
		{"go-pdfium", "../generated/pricelist"},
		{"rrule-go", "../generated/events"},
		{"document/xlsx", "../generated/inventory"},
		{"document/article", "../generated/helpdocs"},
		{"regexp2", "../runtime/regex/backtrack"},
		{"golang.org/x/image", "../generated/covers"},
	}
	bookshopDependencies := listDependencies(t, "../generated/cmd/bookshop")
	for _, feature := range features {
		if strings.Contains(bookshopDependencies, feature.module) {
			t.Errorf("the bookshop crawler depends on %s, which its spec does not use", feature.module)
		}
		if !strings.Contains(listDependencies(t, feature.user), feature.module) {
			t.Errorf("%s does not depend on %s", feature.user, feature.module)
		}
	}
}
