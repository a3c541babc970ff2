package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec"
)

func TestFindExtraBackends(t *testing.T) {
	for args, expected := range map[string][]string{
		"-O items.csv -s download_delay=1 -s redis_db=1":  nil,
		"-O a.xlsx -o b.xlsx":                             {"xlsx"},
		"-Oa.parquet -o=sqlite:a.db":                      {"parquet", "sqlite"},
		"-O s3://bucket/a.parquet":                        {"parquet", "s3"},
		"-o items:parquet":                                {"parquet"},
		"-a to=postgres://u@127.0.0.1/db?sslmode=disable": {"postgres"},
		"--arg=to=sqlite:a.db":                            {"sqlite"},
		"-o mysql://127.0.0.1/db":                         nil, // the spec links it
		"--redis unix:///r.sock":                          {"redis"},
		"--redis=unix:///r.sock":                          {"redis"},
		"-s REDIS_URL=unix:///r.sock":                     {"redis"},
		"--set=redis_url=unix:///r.sock":                  {"redis"},
		"-o redis://127.0.0.1":                            {"redis"},
	} {
		actual := findExtraBackends(&spec.Spider{Backends: []string{"mysql"}}, strings.Fields(args))
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: got %v, expected %v", args, actual, expected)
		}
	}
}

func TestFindExtraBackendsReadsParamEnvironment(t *testing.T) {
	t.Setenv("DESTINATION", "redis://127.0.0.1")
	spider := &spec.Spider{Params: []spec.Param{{Name: "to", Env: "DESTINATION"}}}
	if actual := findExtraBackends(spider, nil); !slices.Equal(actual, []string{"redis"}) {
		t.Errorf("got %v, expected [redis]", actual)
	}
}
