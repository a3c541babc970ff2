package workflow

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/recording"
	"github.com/spidergen/spidergen/spec"
)

// job runs one spider. File, RecordingDir and the flags are shell words.
type job struct {
	ID, Name, Cron         string
	File, RecordingDir     string
	CrawlFlags, ParamFlags string
	Variables              []variable
	// EncryptsState is set if the state can have credentials. Pull requests from forks can read a cache.
	EncryptsState bool
}

// variable is an environment variable with the value of the same name in a context of GitHub: secrets or vars.
type variable struct{ Name, Context string }

var (
	nonWordPattern = regexp.MustCompile(`\W`)
	// stateSettings name a location for the state.
	stateSettings = []string{"jobdir", "redis_url", "state_url"}
)

func newJob(spider *spec.Spider) job {
	j := job{
		ID: "crawl-" + strings.ReplaceAll(spider.Name, ".", "_"), Name: spider.Name,
		File: quotePath(spider.File), RecordingDir: quotePath(recording.GetDir(spider)),
		EncryptsState: len(spider.Sessions) > 0,
	}
	if !slices.ContainsFunc(spider.Settings, func(s spec.Setting) bool { return slices.Contains(stateSettings, s.Name) }) {
		j.CrawlFlags += " --job jobs/" + spider.Name
	}
	if len(spider.Outputs) == 0 {
		flag := " -O"
		if slices.ContainsFunc(spider.Pipeline, func(step *spec.Step) bool { return step.Only != nil }) ||
			len(spider.Cursors) > 0 {
			flag = " -o" // each run writes only what is new
		}
		j.CrawlFlags += flag + " out/" + spider.Name + ".jsonl"
	}
	for _, param := range spider.Params {
		j.addParam(param)
	}
	if slices.Contains(spider.Backends, "s3") {
		j.addVariable("AWS_ACCESS_KEY_ID", "secrets")
		j.addVariable("AWS_SECRET_ACCESS_KEY", "secrets")
	}
	return j
}

// addParam passes a param that has an environment variable, is secret, or has no default.
func (j *job) addParam(param spec.Param) {
	context := "vars"
	if param.Secret {
		context = "secrets"
	}
	switch {
	case param.Env != "" && !nonWordPattern.MatchString(param.Env):
		j.addVariable(param.Env, context)
	case param.Secret || param.Required:
		name := strings.ToUpper(nonWordPattern.ReplaceAllString(j.Name+"_"+param.Name, "_"))
		if name[0] <= '9' {
			name = "_" + name
		}
		j.addVariable(name, context)
		j.ParamFlags += " ${" + name + `:+"--arg=` + param.Name + "=$" + name + `"}`
	}
}

func (j *job) addVariable(name, context string) {
	if !slices.ContainsFunc(j.Variables, func(v variable) bool { return v.Name == name }) {
		j.Variables = append(j.Variables, variable{name, context})
	}
}

// quotePath also separates the characters with which GitHub starts an expression.
func quotePath(path string) string {
	quoted, _ := syntax.Quote(filepath.ToSlash(path), syntax.LangBash) // only a NUL cannot be quoted
	return strings.ReplaceAll(quoted, "${{", "$''{{")
}
