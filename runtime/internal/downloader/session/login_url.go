package session

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/weburl"
)

// loginPage is a URL at which a login begins. A redirect to it shows that the session has expired.
type loginPage struct {
	URL string `json:"url"` // from identifyPage
	// IsShared is set if the URL may also show other content, as a home page does. Only a password field in its
	// response then shows that the session has expired.
	IsShared bool `json:"shared,omitempty"`
}

var passwordFieldPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)type\s*=\s*["']?password`)
})

func hasPasswordField(body []byte) bool {
	return bytes.IndexByte(body, '<') >= 0 && passwordFieldPattern().Match(body)
}

// identifyPage returns the host and path of u. It adds the query if that selects the page, as in index.php?do=login.
func identifyPage(u weburl.URL) string {
	address := u.Host() + strings.TrimSuffix(u.Path(), "/")
	if name := path.Base(u.Path()); u.Query() != "" && (name == "/" || strings.HasPrefix(name, "index.")) {
		return address + "?" + u.Query()
	}
	return address
}

func (p loginPage) matches(u weburl.URL) bool {
	address, query, _ := strings.Cut(p.URL, "?")
	actualAddress, actualQuery, _ := strings.Cut(identifyPage(u), "?")
	if address != actualAddress || query == "" {
		return address == actualAddress
	}
	actualPairs := strings.Split(actualQuery, "&")
	return !slices.ContainsFunc(strings.Split(query, "&"), func(pair string) bool {
		return !slices.Contains(actualPairs, pair)
	})
}

// AddLoginURL records a URL of the session's login entry. final and body belong to its response, after redirects.
func (s *State) AddLoginURL(requested, final weburl.URL, body []byte) {
	page := loginPage{URL: identifyPage(requested)}
	isIndex := strings.HasPrefix(path.Base(requested.Path()), "index.") || requested.Path() == "/"
	page.IsShared = isIndex && requested.Query() == ""
	if !page.matches(final) && hasPasswordField(body) { // requested is a protected page, and final is the form
		page = loginPage{URL: identifyPage(final), IsShared: true}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loginPages = append(s.loginPages, page)
}

// IsLoginRedirect reports whether a redirect from requested to target asks for a login. body is that of the response
// from target, or nil if there is none yet.
func (s *State) IsLoginRedirect(requested, target weburl.URL, body []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.loginPages, func(page loginPage) bool {
		return page.matches(target) && !page.matches(requested) && (!page.IsShared || hasPasswordField(body))
	})
}
