package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/workflow"
)

type workflowStep struct {
	ID, If, Uses, Run, Shell string
	Env                      map[string]string
}

// simulatedRunner runs the shell steps of a project's workflow, and imitates the actions that they use.
type simulatedRunner struct {
	repository testProject
	secrets    map[string]string
	cache      []byte
}

// runJob runs a job in a fresh clone. It returns that clone, the job's log with its summary, and whether it failed.
func (r *simulatedRunner) runJob(jobID string) (workspace testProject, log string, hasFailed bool) {
	var parsed struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	r.repository.requireNoError(yaml.Unmarshal([]byte(r.repository.readFile(workflow.Path)), &parsed))
	workspace, temp := r.repository, r.repository
	workspace.dir, temp.dir = workspace.TempDir(), workspace.TempDir()
	goPath, _ := exec.LookPath("go") // requirePrograms has found it
	// spidergen is already on PATH, so its installation is skipped.
	temp.writeFile("bin/go", fmt.Sprintf("#!/bin/sh\n[ \"$1\" = install ] || exec %s \"$@\"\n", goPath))
	temp.writeFile("summary", "")
	environment := append(slices.Clip(workspace.environment), "RUNNER_TEMP="+temp.dir, "SPIDERGEN=pinned",
		"GITHUB_STEP_SUMMARY="+temp.dir+"/summary", "PATH="+temp.dir+"/bin:"+os.Getenv("PATH"))

	outcomes := map[string]string{}
	for _, step := range parsed.Jobs[jobID].Steps {
		if !isStepEnabled(step.If, outcomes, hasFailed) {
			continue
		}
		outcomes[step.ID] = "success"
		switch action, _, _ := strings.Cut(step.Uses, "@"); {
		case action == "actions/checkout":
			workspace.runCommand("git", "clone", "-q", r.repository.dir, ".")
		case action == "actions/cache/restore" && r.cache != nil:
			temp.writeFile("state", string(r.cache))
		case action == "actions/cache/save":
			r.cache = []byte(temp.readFile("state"))
		case step.Run != "":
			workspace.environment = slices.Clip(environment)
			for name, expression := range step.Env {
				workspace.environment = append(workspace.environment, name+"="+r.secrets[expression])
			}
			options := map[string]string{"": "+o", "bash": "-o"}[step.Shell]
			output, err := workspace.tryCommand("bash", "-e", options, "pipefail", "-c", step.Run)
			log += output
			if err != nil {
				outcomes[step.ID], hasFailed = "failure", true
			}
		}
	}
	return workspace, log + temp.readFile("summary"), hasFailed
}

var outcomeCondition = regexp.MustCompile(`^(always|failure)\(\) && steps\.(\w+)\.outcome == '(\w+)'$`)

func isStepEnabled(condition string, outcomes map[string]string, hasFailed bool) bool {
	if match := outcomeCondition.FindStringSubmatch(condition); match != nil {
		return outcomes[match[2]] == match[3]
	}
	return !hasFailed
}

const monitorSpec = `params:
  base: %s
  token: {secret: true}
schedule: "0 6 * * *"
start: {url: "${base}/", headers: {X-Token: "${token}"}}
items:
  Offer:
    name: {css: h2, key: true}
    price: {css: .price, type: decimal}
pages:
  offers: {emit: {item: Offer, each: li}}
pipelines: {only: changed}
expect: {filled: {Offer.price: 100%%}}
`

func TestWorkflowRunsForSeveralDays(t *testing.T) {
	requirePrograms(t, "git", "bash", "go", "openssl")
	var day atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "a secret; $(false)" {
			http.NotFound(w, r)
			return
		}
		class := map[bool]string{false: "price", true: "cost"}[day.Load() == 3]
		_, _ = fmt.Fprintf(w, `<ul><li><h2>Tea</h2><b class=%s>%d.50</b><li><h2>Salt</h2><b class=%[1]s>9.25</b></ul>`,
			class, min(day.Load(), 2))
	}))
	defer site.Close()

	p := newTestProject(t)
	p.writeFile("specs/plain.yaml", fmt.Sprintf(monitorSpec, site.URL))
	p.runCommand("spidergen", "init")
	p.runCommand("spidergen", "record", "plain", "-a", "token=a secret; $(false)")
	commit := func() {
		p.runCommand("spidergen", "build", "specs/")
		p.runCommand("git", "add", "-A")
		p.runCommand("git", "-c", "user.name=spidergen", "-c", "user.email=spidergen@example.com", "commit", "-qm.")
	}
	p.runCommand("git", "init", "-q")
	p.writeFile("out/plain.jsonl", "") // a committed output must keep its new rows too
	p.runCommand("git", "add", "-f", "out/plain.jsonl")
	commit()
	p.writeFile("specs/member.yaml", "extends: plain.yaml\nsessions: {visitor: {}}\n")
	output, _ := p.tryCommand("spidergen", "build", "--check", "specs/")
	p.assertContains(output, filepath.FromSlash(workflow.Path)+": stale")
	commit()

	_, log, hasFailed := (&simulatedRunner{repository: p}).runJob("check")
	p.assertContains(log, "ok       plain", "the spider is new")
	if hasFailed {
		t.Errorf("the job check failed:\n%s", log)
	}

	secrets := map[string]string{
		"${{ secrets.PLAIN_TOKEN }}": "a secret; $(false)", "${{ secrets.MEMBER_TOKEN }}": "a secret; $(false)",
		"${{ secrets.SPIDERGEN_STATE_KEY }}": "key",
	}
	for _, name := range []string{"plain", "member"} {
		runner := simulatedRunner{repository: p, secrets: secrets}
		// Tea changes on days 1 and 2. The site is redesigned on day 3 only.
		for dayNumber, expectedRowCount := range []int{2, 3, 4, 4, 4} {
			day.Store(int32(dayNumber))
			workspace, log, hasFailed := runner.runJob("crawl-" + name)
			rows := workspace.readFile("out/" + name + ".jsonl")
			if hasFailed != (dayNumber == 3) || strings.Count(rows, "\n") != expectedRowCount {
				t.Fatalf("%s, day %d: failed %v, expected %d rows in\n%s\n%s",
					name, dayNumber, hasFailed, expectedRowCount, rows, log)
			}
			if hasFailed && name == "plain" {
				p.assertContains(log, "### Proposed repair", "    +    price: {css: .cost, type: decimal}")
			}
		}
		if isReadable := strings.Contains(string(runner.cache), `"price":`); isReadable != (name == "plain") {
			t.Errorf("%s: the cache is readable: %v, expected that only without a session", name, isReadable)
		}
	}
}

func TestWorkflowIsValid(t *testing.T) {
	requirePrograms(t, "actionlint")
	p := newTestProject(t)
	p.runCommand("spidergen", "init")
	p.runCommand("actionlint", workflow.Path)
	for name, schedule := range map[string]string{
		"daily": "0 6 * * *", "oslo": "TZ=Europe/Oslo 0 6 * * *", "weekly.v2": "@weekly", "odd": "90m", "often": "1m",
	} {
		p.writeFile("specs/"+name+".yaml",
			strings.Replace(fmt.Sprintf(monitorSpec, "http://127.0.0.1:8700"), "0 6 * * *", schedule, 1))
	}
	p.writeFile("specs/member.yaml", "extends: daily.yaml\nsessions: {visitor: {}}\nparams: {town: {env: TOWN}}\n")
	p.assertContains(p.runCommand("spidergen", "build", "--with", "redis"),
		"the interval 90m has none", "at most every 5m")
	p.runCommand("actionlint", workflow.Path)
	p.assertContains(p.readFile(workflow.Path),
		"- cron: \"0,0 6 * * *\"\n      timezone: Europe/Oslo", "if: github.event.schedule == '0,0 6 * * *'",
		"key: state/weekly.v2/latest", "TOWN: ${{ vars.TOWN }}", "build --check --with redis specs/")

	edited := strings.SplitN(p.readFile(workflow.Path), "\n", 2)[1]
	p.writeFile(workflow.Path, edited)
	p.runCommand("spidergen", "build")
	if p.readFile(workflow.Path) != edited {
		t.Error("build changed a workflow that has no header")
	}
}
