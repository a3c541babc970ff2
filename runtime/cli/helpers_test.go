package cli

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/scrape"
)

// waitTimeout bounds every wait for a signal, so that a test fails and does not hang.
const waitTimeout = 2 * time.Minute

// visit is the item type of the test spiders.
type visit struct{ By string }

var visitType = &item.Type{
	Name: "Visit", Fields: []item.Field{{Name: "by", Key: true, Shape: item.Shape{Kind: item.StringKind}}},
}

func (*visit) ItemType() *item.Type       { return visitType }
func (v *visit) ItemValues() []item.Value { return []item.Value{item.String(v.By)} }

// newDefinition returns a spider that starts at /NAME, follows every link, and emits one item for each page.
func newDefinition(name string) *scrape.Definition {
	return &scrape.Definition{
		Name: name, Description: "The " + name + " spider.\nMore.", Items: []*item.Type{visitType},
		Params: []scrape.Param{{Name: "base", Type: "url", Required: true, Description: "The site."}},
		New: func(args *scrape.Args) *scrape.Spider {
			url := *args.GetParam("base").Text() + "/" + name
			return &scrape.Spider{
				Start: []scrape.StartEntry{{Run: func(p *scrape.Page) { p.Visit(&url, scrape.Request{}) }}},
				Pages: []scrape.Handler{{Name: "any", Handle: func(p *scrape.Page) {
					p.Emit(&visit{name})
					p.FollowAll(p.Root(), scrape.Links{}, scrape.Request{})
				}}},
			}
		},
	}
}

// multiSpider is the name that makes newTestProgram return the spiders good, partial and bad.
const multiSpider = "spiders"

func newTestProgram(name string) (p *program, stdout, stderr *syncBuffer) {
	stdout, stderr = new(syncBuffer), new(syncBuffer)
	p = &program{name: name, defs: []*scrape.Definition{newDefinition(name)}, processStdout: stdout, processStderr: stderr}
	if name == multiSpider {
		p.isMultiSpider, p.serve = true, p.serveSpiders
		p.defs = []*scrape.Definition{newDefinition("good"), newDefinition("partial"), newDefinition("bad")}
	}
	return p, stdout, stderr
}

// observable is a mutex whose users can wait for a condition on the state that it guards.
type observable struct {
	mu      sync.Mutex
	changed chan struct{} // closed by the next update; nil while there is no waiter
}

// update runs change under the mutex, and wakes all waiters.
func (o *observable) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// waitUntil evaluates condition under the mutex after each update. It returns false after waitTimeout.
func (o *observable) waitUntil(condition func() bool) bool {
	timeout := time.After(waitTimeout)
	for {
		o.mu.Lock()
		if condition() {
			o.mu.Unlock()
			return true
		}
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		select {
		case <-changed:
		case <-timeout:
			return false
		}
	}
}

// syncBuffer captures an output stream. It is safe for concurrent use.
type syncBuffer struct {
	observable
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.update(func() { b.buffer.Write(p) })
	return len(p), nil
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// waitForText waits until text occurs at least minCount times. Any goroutine may call it.
func (b *syncBuffer) waitForText(t *testing.T, text string, minCount int) {
	t.Helper()
	if !b.waitUntil(func() bool { return strings.Count(b.buffer.String(), text) >= minCount }) {
		t.Errorf("timeout: expected %q %d times in\n%s", text, minCount, b)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertContains(t *testing.T, text string, expectedParts ...string) {
	t.Helper()
	for _, expected := range expectedParts {
		if !strings.Contains(text, expected) {
			t.Errorf("expected %q in\n%s", expected, text)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(data)
}
