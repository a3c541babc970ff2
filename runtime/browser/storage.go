package browser

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// This file moves a session's cookies and localStorage into a tab and out of it.

// blankPath is the path of a page that is never requested from a site. Loading it stops the previous page, and gives
// access to the origin's storage.
const blankPath = "/.spidergen-blank"

var blankPage = &httpclient.Response{
	Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}},
	Body: []byte(`<link rel=icon href="data:,">`),
}

func isBlankURL(url string) bool { return strings.HasSuffix(url, blankPath) }

// swapStorageScript replaces an origin's storage with the given localStorage, and returns the previous localStorage.
const swapStorageScript = `((url, entries) => {
	if (location.href != url) throw new Error('the page navigated to ' + location.href);
	const previous = {};
	for (let i = 0; i < localStorage.length; i++) {
		previous[localStorage.key(i)] = localStorage.getItem(localStorage.key(i));
	}
	localStorage.clear();
	sessionStorage.clear();
	window.name = '';
	for (const key in entries) localStorage.setItem(key, entries[key]);
	return previous;
})`

// swapLocalStorage leaves the tab on the blank page of origin.
func (t *tab) swapLocalStorage(
	ctx context.Context, origin string, entries map[string]string,
) (previous map[string]string, err error) {
	url := origin + blankPath
	// The previous page can interrupt the navigation with one of its own.
	for range 3 {
		if t.blankURL != url {
			if err := call(ctx, cdppage.Navigate, cdppage.NavigateParams{URL: url}); err != nil {
				return nil, err
			}
		}
		previous, err = evaluate[map[string]string](ctx, swapStorageScript, url, entries)
		if err == nil {
			t.blankURL = url
			return previous, nil
		}
		t.blankURL = ""
	}
	return nil, fmt.Errorf("reading localStorage: %w", err)
}

// loadSession gives the tab the session's cookies and localStorage.
func (v *visit) loadSession(ctx context.Context) error {
	for origin, entries := range v.options.LocalStorage {
		if len(entries) == 0 {
			continue
		}
		v.addOrigin(origin)
		if _, err := v.tab.swapLocalStorage(ctx, origin, entries); err != nil {
			return err
		}
	}
	var expected []cookies.Cookie
	if v.settings.CookiesEnabled {
		// The jar of requests with no session has the cookies of every site of the crawl.
		site := weburl.RegistrableDomain(v.req.URL.Hostname())
		expected = slices.DeleteFunc(v.req.Jar.All(), func(c cookies.Cookie) bool {
			return v.req.Session == "" && !weburl.IsInDomain(c.Domain, site)
		})
	}
	isMissing := func(c cookies.Cookie) bool { return !slices.Contains(v.tab.cookies, c) }
	if len(expected) == len(v.tab.cookies) && !slices.ContainsFunc(expected, isMissing) {
		return nil
	}
	return v.replaceCookies(ctx, expected)
}

func (v *visit) replaceCookies(ctx context.Context, expected []cookies.Cookie) error {
	params := storage.ClearCookiesParams{BrowserContextID: chromedp.FromContext(ctx).BrowserContextID}
	if _, err := chromedp.CallBrowser(ctx, storage.ClearCookies, params); err != nil {
		return err
	}
	for _, c := range expected {
		param := network.SetCookieParams{
			Name: c.Name, Value: c.Value, Path: c.Path, Secure: &c.Secure, HTTPOnly: &c.HTTPOnly,
		}
		switch {
		case !c.HostOnly:
			param.Domain = "." + c.Domain
		case c.Domain == v.req.URL.Hostname():
			param.URL = v.req.URL.Origin()
		default:
			param.Domain = c.Domain
		}
		if !c.Expires.IsZero() {
			param.Expires = cdp.TimeSinceEpoch(c.Expires.Unix())
		}
		if err := call(ctx, network.SetCookie, param); err != nil {
			v.log.Debug("the browser rejected a cookie", "name", c.Name, "error", err)
		}
	}
	return v.tab.readCookies(ctx)
}

// unloadSession stops the page, empties the tab's storage, and returns the localStorage that it had. It applies only
// the changed cookies to the jar, because concurrent requests may have updated that.
func (v *visit) unloadSession(ctx context.Context) (httpclient.LocalStorage, error) {
	v.mu.Lock()
	origins := slices.Clone(v.origins)
	v.mu.Unlock()
	// Only a navigation ends a worker. swapLocalStorage makes one if blankURL is not set.
	if !v.tab.hasWorker.Swap(false) {
		v.tab.blankURL, _ = callPage[string](ctx, "unloadPage", blankPath)
	}
	localStorage := httpclient.LocalStorage{}
	for _, origin := range origins {
		entries, err := v.tab.swapLocalStorage(ctx, origin, nil)
		if err != nil {
			return nil, err
		}
		localStorage[origin] = entries
		err = call(ctx, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{
			Origin: origin, StorageTypes: "indexeddb,cache_storage,file_systems",
		})
		if err != nil {
			return nil, err
		}
	}

	initial := v.tab.cookies
	if err := v.tab.readCookies(ctx); err != nil || !v.settings.CookiesEnabled {
		return localStorage, err
	}
	for _, c := range initial {
		if !slices.ContainsFunc(v.tab.cookies, c.HasSameKey) {
			c.Expires = time.Unix(0, 0)
			v.req.Jar.Put(c)
		}
	}
	for _, c := range v.tab.cookies {
		if !slices.Contains(initial, c) {
			v.req.Jar.Put(c)
		}
	}
	return localStorage, nil
}

// addOrigin records that the tab may hold storage of origin.
func (v *visit) addOrigin(origin string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.Contains(v.origins, origin) {
		v.origins = append(v.origins, origin)
	}
}

func (t *tab) readCookies(ctx context.Context) error {
	params := storage.GetCookiesParams{BrowserContextID: chromedp.FromContext(ctx).BrowserContextID}
	result, err := chromedp.CallBrowser(ctx, storage.GetCookies, params)
	t.cookies = make([]cookies.Cookie, len(result.Cookies))
	for i, c := range result.Cookies {
		domain, includesSubdomains := strings.CutPrefix(c.Domain, ".")
		t.cookies[i] = cookies.Cookie{
			Name: c.Name, Value: c.Value, Domain: strings.Trim(domain, "[]"), Path: c.Path,
			HostOnly: !includesSubdomains, Secure: c.Secure, HTTPOnly: c.HTTPOnly,
		}
		if !c.Session {
			t.cookies[i].Expires = time.Unix(int64(c.Expires), 0)
		}
	}
	return err
}
