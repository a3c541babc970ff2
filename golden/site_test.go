package golden

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/txtar"
)

// site serves the files of a site.txtar as responses, and logs the requests.
//
// The name of a file selects the requests that it answers, and the first match wins:
//
//	/path?query            any request for that target
//	once /path?query       only the first request for that target
//	POST /path?query body  the request with that method, target and body
//	*                      any request
//
// A file may start with lines such as "! Status: 404" or "! Header-Name: value". {{base}} is
// replaced with the URL of the server.
type site struct {
	mu       sync.Mutex
	files    []txtar.File
	requests []string
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	requestLine := strings.TrimSpace(r.Method + " " + r.RequestURI + " " + string(body))
	if r.RequestURI != "/robots.txt" {
		s.logRequest(requestLine, r.Header)
	}
	content, found := s.findResponse("once "+r.RequestURI, requestLine, r.RequestURI, "*")
	if !found {
		http.NotFound(w, r)
		return
	}
	content = strings.ReplaceAll(content, "{{base}}", "http://"+r.Host)
	status := http.StatusOK
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	for strings.HasPrefix(content, "! ") {
		var line string
		line, content, _ = strings.Cut(content[len("! "):], "\n")
		name, value, _ := strings.Cut(line, ": ")
		if name == "Status" {
			status, _ = strconv.Atoi(value)
		} else {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, content)
}

// findResponse returns the content of the first file that has one of names.
func (s *site) findResponse(names ...string) (content string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.IndexFunc(s.files, func(file txtar.File) bool { return slices.Contains(names, file.Name) })
	if index < 0 {
		return "", false
	}
	file := s.files[index]
	if strings.HasPrefix(file.Name, "once ") {
		s.files = slices.Delete(s.files, index, index+1)
	}
	return string(file.Data), true
}

// logRequest records requestLine with the headers that a spec can affect.
func (s *site) logRequest(requestLine string, header http.Header) {
	var headers []string
	for name, values := range header {
		if name == "Cookie" || name == "Authorization" || strings.HasPrefix(name, "X-") {
			headers = append(headers, fmt.Sprintf(" [%s: %s]", name, strings.Join(values, ", ")))
		}
	}
	slices.Sort(headers)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, requestLine+strings.Join(headers, ""))
}
