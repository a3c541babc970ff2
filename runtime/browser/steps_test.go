package browser

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/tool/keyboard"
)

type steps = []request.RenderStep

// listPage has a list, and the function add(text), which appends to it.
const listPage = `<!DOCTYPE html><ul id=list></ul><script>
	const add = text => list.appendChild(Object.assign(document.createElement('li'), {textContent: text}));
</script>`

// virtualList shows the rows in view, in six recycled elements. The text of row i is label(i).
const virtualList = `<div id=view style="height:200px;overflow:auto">
	<div id=rows style="height:800px;position:relative"></div></div><script>
	for (let i = 0; i < 6; i++) rows.appendChild(document.createElement('li')).style = 'position:absolute;height:40px';
	(view.onscroll = () => {
		const first = Math.min(Math.floor(view.scrollTop / 40), 14);
		for (let i = first; i < first + 6; i++) {
			Object.assign(rows.children[i % 6], {textContent: label(i)}).style.top = i * 40 + 'px';
		}
	})();
</script>`

const scrollingPanel = listPage + `<style>ul {height: 200px; overflow: auto} li {height: 100px}</style><script>
	const more = () => { for (let i = 0; i < 3; i++) add(list.children.length) };
	more();
	list.onscroll = () => {
		if (list.children.length < 9 && list.scrollTop + 210 > list.scrollHeight) fetch('/echo').then(more);
	};
</script>`

const loadMoreButton = listPage + `<button id=more>More</button><script>
	more.onclick = async () => {
		more.disabled = true;
		const response = await fetch(nextURL());
		if (response.ok) add(list.children.length);
		more.disabled = false;
		more.hidden = !response.ok || list.children.length == 3;
	};
	let nextURL = () => '/echo?page=' + list.children.length;
</script>`

func formatRange(count int) string {
	var numbers []string
	for i := range count {
		numbers = append(numbers, strconv.Itoa(i))
	}
	return strings.Join(numbers, " ")
}

func startPageServer(t *testing.T, html string) string {
	return startServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = io.WriteString(w, html)
		case "/echo":
			_, _ = io.WriteString(w, "<!DOCTYPE html><li>"+r.URL.RawQuery)
		case "/nested/frame":
			_, _ = io.WriteString(w, `<!DOCTYPE html><p><a href=next>link</a>
				<button onclick="this.outerHTML = '<li>clicked'">Go`)
		case "/forbidden", "/forbidden.js":
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
}

func TestSteps(t *testing.T) {
	client, _ := newClient(t, settings.Default())
	for name, test := range map[string]struct {
		html          string
		render        httpclient.Render
		steps         steps
		selector      string // li by default
		expected      string // the texts of its matches
		expectedGap   string
		expectedError string
	}{
		"click with the spec's selectors": {
			html: listPage + `<button hidden>Go</button><button style="margin-top:3000px"
				onmousedown="add(event.isTrusted)">Go</button>`,
			steps: steps{
				{Action: "click", Target: `button:contains("Go")`}, {Action: "click", Target: "(//button)[2]"},
				{Action: "click", Target: "#absent", Optional: true},
			},
			expected: "true true",
		},
		"a covered element is not clicked": {
			html:          `<button id=go>Go</button><div id=banner style="position:fixed;inset:0"></div>`,
			steps:         steps{{At: "s.yaml:7", Action: "click", Target: "#go"}},
			expectedError: "s.yaml:7: click `#go`: div#banner covers the element: timed out",
		},
		"the key click reaches a hidden element": {
			html:   listPage + `<button hidden onclick="add('clicked')">Go</button>`,
			render: httpclient.Render{Click: []string{"button"}}, expected: "clicked",
		},
		"repeat outlasts a button that is disabled while it loads": {
			html: loadMoreButton, steps: steps{{Action: "click", Target: "#more", Repeat: 3}}, expected: "0 1 2",
		},
		"reaching repeat is a gap": {
			html: loadMoreButton, steps: steps{{Action: "click", Target: "#more", Repeat: 2}},
			expected: "0 1", expectedGap: "still there after 2 clicks",
		},
		"a failed request of a step is a gap": {
			html:     loadMoreButton + `<script>nextURL = () => list.children.length ? '/forbidden' : '/echo'</script>`,
			steps:    steps{{Action: "click", Target: "#more", Repeat: 9}},
			expected: "0", expectedGap: "/forbidden: HTTP 403",
		},
		"fill, select and press": {
			html: `<form action=/echo><input id=q name=q value=old><input id=day name=day type=date>
				<select name=size><option>S<option value=m>Medium</select><button></button></form>`,
			steps: steps{
				{Action: "select", Target: "select", Value: "Medium"},
				{Action: "fill", Target: "#day", Value: "2024-03-09"},
				{Action: "fill", Target: "#q", Value: "A e\u0301"}, {Action: "press", Target: "Enter"},
			},
			expected: "q=A+e%CC%81&day=2024-03-09&size=m",
		},
		"a debounced search": {
			html: listPage + `<input id=q><script>let timer; add('stale');
				q.oninput = () => {
					clearTimeout(timer);
					timer = setTimeout(() => list.innerHTML = '<li>' + q.value, 900);
				}</script>`,
			steps:    steps{{Action: "fill", Target: "#q", Value: "tea"}, {Action: "wait", Target: "li"}},
			expected: "tea",
		},
		"eval awaits its result": {
			html: listPage,
			steps: steps{
				{Action: "eval", Target: "new Promise(done => setTimeout(done, 1600)).then(() => add(`${1}`))"},
			},
			expected: "1",
		},
		"eval throws": {
			html: listPage, steps: steps{{At: "s.yaml:3", Action: "eval", Target: "missing()"}},
			expectedError: "missing is not defined",
		},
		"scroll a panel": {
			html: scrollingPanel, steps: steps{{Action: "scroll", Target: "ul"}}, expected: formatRange(9),
		},
		"the key scroll finds the panel": {
			html: scrollingPanel, render: httpclient.Render{Scroll: 50}, expected: formatRange(9),
		},
		"collect from recycled elements": {
			html:  "<script>label = i => i</script>" + virtualList,
			steps: steps{{Action: "scroll", Target: "#view", Collect: "li"}}, expected: formatRange(20),
		},
		"collect keeps equal rows": {
			html:  "<script>label = i => 'x'</script>" + virtualList,
			steps: steps{{Action: "scroll", Collect: "li"}}, expected: "x" + strings.Repeat(" x", 19),
		},
		"a virtualized list without collect is a gap": {
			html:   "<script>label = i => i</script>" + virtualList,
			render: httpclient.Render{Scroll: 50}, expected: "18 19 14 15 16 17", expectedGap: "removed rows",
		},
		"shadow roots with slots": {
			html: `<div id=host><b slot=price>12</b><i>unassigned</i></div><script>
				host.attachShadow({mode: 'open'}).innerHTML = '<li>From <slot name=price></slot> EUR</li>'</script>`,
			selector: "#host li, #host > i", expected: "From 12 EUR unassigned",
		},
		"frames": {
			html:     `<iframe style="margin:80px" src=/nested/frame></iframe>`,
			steps:    steps{{Action: "click", Target: "button"}},
			selector: `iframe + frame-content li, a[href$="/nested/next"]`, expected: "link clicked",
		},
		"all data requests fail": {
			html: `<script>fetch('/forbidden')</script>`, expectedError: "its data requests all failed",
		},
		"all scripts fail": {
			html: `<!DOCTYPE html><script src=/forbidden.js></script>`, expectedError: "its scripts all failed",
		},
		"a wait excuses failed requests": {
			html:   listPage + `<script>fetch('/forbidden'); add('static')</script>`,
			render: httpclient.Render{Wait: "li"}, expected: "static",
		},
		"beacons and 404 do not count": {
			html:     listPage + `<script>navigator.sendBeacon('/forbidden'); fetch('/absent'); add('static')</script>`,
			expected: "static",
		},
		"a wait does not cut off work under way": {
			html: listPage + `<script>add(0);
				setTimeout(() => fetch('/echo').then(r => r.text())
					.then(() => requestAnimationFrame(() => add(1))), 300)</script>`,
			render: httpclient.Render{Wait: "li"}, expected: "0 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.render.Steps = test.steps
			req := newRenderRequest(startPageServer(t, test.html), test.render)
			if strings.HasSuffix(test.expectedError, "timed out") {
				req.Timeout = 4 * time.Second
			}
			resp, err := client.Do(t.Context(), req)
			if test.expectedError != "" {
				if err == nil || !strings.Contains(err.Error(), test.expectedError) || !httpclient.IsRetryable(err) {
					t.Errorf("got %v, expected a retryable error with %q", err, test.expectedError)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			document, err := dom.ParseHTML(resp.Body, resp.Header.Get("Content-Type"), nil)
			if err != nil {
				t.Fatal(err)
			}
			texts := dom.MustCSS(cmp.Or(test.selector, "li")).Texts(document.Root())
			if actual := strings.Join(texts, " "); actual != test.expected {
				t.Errorf("got %q, expected %q in %s", actual, test.expected, resp.Body)
			}
			gaps := resp.Rendering.Gaps
			if len(gaps) != min(len(test.expectedGap), 1) ||
				len(gaps) > 0 && !strings.Contains(gaps[0].Reason, test.expectedGap) {
				t.Errorf("got the gaps %v, expected %q", gaps, test.expectedGap)
			}
		})
	}
}

func TestSizeLimitCoversTheRenderedPageAndItsCaptures(t *testing.T) {
	s := settings.Default()
	s.DownloadMaxsize = 2000
	client, _ := newClient(t, s)
	for name, render := range map[string]httpclient.Render{
		"markup": {Steps: steps{{Action: "eval", Target: "add('x'.repeat(3000))"}}},
		"captures": {
			Steps:    steps{{Action: "eval", Target: "for (const c of 'abc') fetch('/echo?' + c.repeat(900))"}},
			Captures: []request.Capture{{Allow: []string{"/echo"}, Page: "rows"}},
		},
	} {
		_, err := client.Do(t.Context(), newRenderRequest(startPageServer(t, listPage), render))
		if !errors.Is(err, httpclient.ErrTooLarge) {
			t.Errorf("%s: got %v, expected ErrTooLarge", name, err)
		}
	}
}

func TestKeyNamesMatchTheKeysThatAreSent(t *testing.T) {
	for name := range strings.FieldsSeq(
		"Enter Tab Escape Backspace Delete ArrowDown ArrowLeft ArrowRight ArrowUp End Home PageDown PageUp a +",
	) {
		key, modifiers, err := keyboard.ParseKey("Control+" + name)
		if err != nil || modifiers != keyboard.Modifiers(kb.ModifierCtrl) || kb.Keys[key].Key != name {
			t.Errorf("%s: got %q with modifiers %d, %v", name, key, modifiers, err)
		}
	}
}
