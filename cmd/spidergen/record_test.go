package main

import (
	"compress/gzip"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// setUpProject changes to a directory with specText as a.yaml. It returns a function
// that runs spidergen there, checks the exit status and returns the output.
func setUpProject(t *testing.T, specText string) func(expected int, args ...string) string {
	t.Chdir(t.TempDir())
	t.Setenv("SPIDERGEN_CACHE", t.TempDir())
	if err := os.WriteFile("a.yaml", []byte(specText), 0o666); err != nil {
		t.Fatal(err)
	}
	return func(expected int, args ...string) string {
		t.Helper()
		var out strings.Builder
		root := newRootCommand()
		root.SetArgs(args)
		root.SetOut(&out)
		root.SetErr(&out)
		if actual := executeCommand(root); actual != expected {
			t.Fatalf("%v: exit status %d, expected %d\n%s", args, actual, expected, &out)
		}
		return out.String()
	}
}

func readRecording(t *testing.T) string {
	var all strings.Builder
	dir := os.DirFS("testdata/a")
	names, _ := fs.Glob(dir, "*")
	for _, name := range names {
		content, err := fs.ReadFile(dir, name)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&all, "%s\n%s\n", name, content)
	}
	return all.String()
}

// Every credential here has LEAK in it.
func TestRecordingsContainNoCredential(t *testing.T) {
	const password = `pLEAK &"é/+`
	var loginCount atomic.Int64
	token := func() string { return fmt.Sprint("bearerLEAK", loginCount.Load()) }
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("pass") == password {
			loginCount.Add(1)
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "cookieLEAK"})
			_, _ = fmt.Fprintf(w, `{"token": %q, "refresh": "unusedLEAK"}`, token())
		}
	})
	mux.HandleFunc("/old", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/new/?"+r.URL.RawQuery, http.StatusFound)
	})
	mux.HandleFunc("/new/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token() ||
			r.FormValue("key") != "keyLEAK" && r.FormValue("t") != token() {
			http.Error(w, "invalid credentials", http.StatusForbidden)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "shelf", Value: "groceries"})
		http.SetCookie(w, &http.Cookie{Name: "uid", Value: "31415926"})
		w.Header().Set("X-Total", "7")
		w.Header().Set("X-Request-Id", fmt.Sprint("volatile", loginCount.Load()))
		w.Header().Set("X-Auth-Token", "headerLEAK")
		if strings.HasSuffix(r.URL.Path, ".gz") {
			gzipWriter := gzip.NewWriter(w)
			_, _ = fmt.Fprint(gzipWriter, "<p>", token())
			_ = gzipWriter.Close()
			return
		}
		_, _ = fmt.Fprintf(w, `<html><h1>groceries</h1><p>%s</p><i>%s %s %s cookieLEAK</i>
			<script>uid = 31415926, x = "pLEAK \u0026\"\u00e9\/+"</script>
			<input name="csrf_token" value="formLEAK%d"><a href="more?t=%[4]s">more</a><a href="a.gz?t=%[4]s">packed</a>`,
			html.EscapeString(password), url.QueryEscape(password), r.URL, token(), loginCount.Load())
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	runSpidergen := setUpProject(t, `
params: {base: {type: url}, password: {secret: true}, key: {secret: true, env: A_KEY}}
start: {url: "${base}/old?key=${key}", session: member, cookies: {c: explicitLEAK1}}
sessions:
  member:
    login: {url: "${base}/login", body: {form: {pass: "${password}"}}, page: welcome}
    headers: {Authorization: "Bearer ${session.token}"}
items:
  Page: {title: h1, echo: p, url: "${url}", total: "${header('x-total')}", sid: "${cookie('sid')}"}
pages:
  page:
    emit: Page
    follow: {links: a, page: more, headers: {X-Api-Key: "${key}"}, with: {csrf: "${css('input::attr(value)')}"}}
  more: {parse: html, emit: Page}
  welcome: {keep: {token: $.token}}
`)
	t.Setenv("A_KEY", "keyLEAK")
	out := runSpidergen(0, "record", "a.yaml", "-a", "base="+server.URL, "-a", "password="+password)
	files := readRecording(t)
	for _, forbidden := range []string{"LEAK", "Set-Cookie", "volatile", "shelf", "welcome"} {
		if strings.Contains(files, forbidden) {
			t.Errorf("the recording contains %s", forbidden)
		}
	}
	for _, expected := range []string{
		`"title": "groceries"`, `"total": "7"`, "uid = 99999999", `"sid": "REDACTED"`,
		"/new/more?t=REDACTED", "the compressed body contains a secret",
	} {
		if !strings.Contains(files+out, expected) {
			t.Errorf("the recording lacks %s", expected)
		}
	}
	if t.Failed() {
		t.Fatal(out, files)
	}
	// A new login has new tokens, which must not count as a difference.
	runSpidergen(0, "test", "a.yaml", "--live", "-a", "password="+password)
	server.Close()
	t.Setenv("A_KEY", "")
	runSpidergen(0, "test", "a.yaml")
}

func TestRecordFindsEveryPageAndIsDeterministic(t *testing.T) {
	var requestCount atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		switch depth := strings.Count(r.URL.Path, "/"); {
		case strings.HasSuffix(r.URL.Path, "gone"), r.URL.Path == "/robots.txt":
			http.NotFound(w, r)
		case depth < 6:
			_, _ = fmt.Fprintf(w, `<html><a href="%d/">on</a>`, depth)
		default:
			_, _ = fmt.Fprintf(w, `<html><h1>Found</h1><a href="%d/">on</a><a href="gone">x</a><a href="product">it</a>`,
				depth)
		}
	}))
	defer server.Close()
	runSpidergen := setUpProject(t, `
params: {base: {type: url}}
start: ${base}/
rules: [{allow: product|gone, page: product, on_error: lost}, a]
items:
  Product: {name: h1}
  Lost: {why: "${error}"}
pages:
  nav: {}
  product: {emit: Product}
  lost: {emit: Lost}
`)
	baseURL := strings.Replace(server.URL, "//", "//me:LEAK@", 1)
	args := []string{"record", "a.yaml", "--samples", "1", "-a", "base=" + baseURL}
	runSpidergen(0, args...)
	readWithoutTime := func() string {
		before, after, _ := strings.Cut(readRecording(t), `"time": "`)
		return before + after[len("2006-01-02T15:04:05Z"):]
	}
	first := readWithoutTime()
	if !strings.Contains(first, `"name": "Found"`) || !strings.Contains(first, "HTTP 404") ||
		strings.Contains(first, "LEAK") || requestCount.Load() > 12 {
		t.Errorf("after %d requests:\n%s", requestCount.Load(), first)
	}
	runSpidergen(0, args...)
	if readWithoutTime() != first {
		t.Errorf("a second recording differs:\n%s\n%s", first, readWithoutTime())
	}
	runSpidergen(0, "test", "a.yaml")
}
