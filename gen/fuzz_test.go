package gen_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
)

// assertRejectedOrGenerated checks that text results in either spec errors or Go that parses.
func assertRejectedOrGenerated(t *testing.T, text string) {
	if strings.Contains(text, "extends") || strings.Contains(text, "hooks") {
		return // These keys would read arbitrary files.
	}
	spider, err := spec.Parse("fuzz.yaml", []byte(text))
	if err != nil {
		if _, ok := errors.AsType[spec.Errors](err); !ok || err.Error() == "" {
			t.Fatalf("error = %#v, expected non-empty spec.Errors", err)
		}
		return
	}
	if _, err := gen.Generate([]*spec.Spider{spider}, gen.Options{ImportPath: "m/generated"}); err != nil {
		t.Fatal(err)
	}
}

func FuzzSpec(f *testing.F) {
	files, err := filepath.Glob("../golden/*/*/*.yaml")
	if err != nil || len(files) == 0 {
		f.Fatalf("found no golden specs for the corpus (error %v)", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(assertRejectedOrGenerated)
}

func FuzzExpression(f *testing.F) {
	f.Add(`css("a") | map(int(#)) | sum() ?? json("$.a[*]")[1:].b + n`)
	f.Fuzz(func(t *testing.T, expression string) {
		const prefix = "start: http://127.0.0.1/\nparams: {n: 1}\npages: {p: {emit: I}}\n"
		assertRejectedOrGenerated(t, prefix+"items: {I: {x: {css: a, expr: "+strconv.Quote(expression)+"}}}")
	})
}
