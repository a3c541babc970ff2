package downloader

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// buildFirstHop starts the download: it converts the stored request to an HTTP request, with its
// secrets and its session.
func (d *Downloader) buildFirstHop(download *Download) (*httpclient.Request, error) {
	download.RedirectCount, download.RedirectURL, download.IsTemporaryRedirect = 0, weburl.URL{}, false
	req, secretHeaders := fillSecrets(d.secrets, download.Request)
	target, err := weburl.Parse(req.URL)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", httpclient.ErrInvalidRequest, err)
	}
	hop := &httpclient.Request{
		Method:            req.Method,
		URL:               target,
		Body:              req.Body,
		SameOriginHeaders: secretHeaders,
		Proxy:             req.Proxy,
		Timeout:           req.Timeout,
		Render:            req.Render,
		AllowPrivate:      req.AllowPrivate,
		Cache:             download.CacheMode,
		OutputFile:        download.File,
		SelectBodyStorage: download.Policy.selectBodyStorage,
	}
	if req.Referer != "" && d.settings.RefererEnabled {
		hop.Referrer, _ = weburl.Parse(req.Referer) // an invalid one is not sent
	}
	if download.Session != nil {
		hop.Jar, hop.Session = download.Session.Jar, download.Session.ID
	}
	var sessionHeaders []request.Pair
	if download.hasNamedSession() {
		sessionHeaders, err = download.Requester.BuildSessionHeaders(download)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", httpclient.ErrInvalidRequest, err)
		}
	}
	if len(req.Headers)+len(req.Cookies)+len(sessionHeaders)+len(req.ContentType) > 0 {
		setHeaders(hop, req, sessionHeaders)
	}
	return hop, nil
}

// fillSecrets returns req with values in place of its placeholders, and the names of the headers
// that hold a secret. The result must not be stored or logged.
func fillSecrets(secrets *secret.Vault, req *request.Request) (filled *request.Request, secretHeaders []string) {
	if secrets.IsEmpty() {
		return req, nil
	}
	for _, header := range req.Headers {
		if secrets.HasPlaceholder(header.Value) {
			secretHeaders = append(secretHeaders, header.Name)
		}
	}
	filled = new(*req)
	filled.URL = secrets.Fill(req.URL)
	filled.Proxy = secrets.Fill(req.Proxy)
	filled.Headers = fillPairs(secrets, req.Headers)
	filled.Cookies = fillPairs(secrets, req.Cookies)
	if req.Body != nil {
		filled.Body = []byte(secrets.Fill(string(req.Body)))
	}
	if secrets.HasPlaceholder(req.Referer) && !strings.HasPrefix(req.Referer, parseOrigin(req.URL)+"/") {
		filled.Referer = parseOrigin(req.Referer) + "/"
	}
	filled.Referer = secrets.Fill(filled.Referer)
	return filled, secretHeaders
}

func fillPairs(secrets *secret.Vault, pairs []request.Pair) []request.Pair {
	var filled []request.Pair
	for _, pair := range pairs {
		filled = append(filled, request.Pair{Name: pair.Name, Value: secrets.Fill(pair.Value)})
	}
	return filled
}

func parseOrigin(url string) string {
	u, _ := weburl.Parse(url) // an invalid URL has an empty origin
	return u.Origin()
}

// setHeaders sets hop.Header. Credentials are sent only to req.Origin.
func setHeaders(hop *httpclient.Request, req *request.Request, sessionHeaders []request.Pair) {
	header := http.Header{}
	for _, pair := range req.Headers {
		header.Add(pair.Name, pair.Value)
	}
	explicit := header.Clone()
	for _, pair := range sessionHeaders {
		if explicit.Values(pair.Name) == nil {
			header.Add(pair.Name, pair.Value)
			hop.SameOriginHeaders = append(hop.SameOriginHeaders, pair.Name)
		}
	}
	if req.ContentType != "" && header.Get("Content-Type") == "" {
		header.Set("Content-Type", req.ContentType)
	}
	if len(req.Cookies) > 0 {
		cookies := header.Values("Cookie")
		for _, cookie := range req.Cookies {
			cookies = append(cookies, cookie.Name+"="+cookie.Value)
		}
		header.Set("Cookie", strings.Join(cookies, "; "))
	}
	if req.Origin != "" && req.Origin != hop.URL.Origin() {
		for _, name := range append([]string{"Authorization", "Cookie"}, hop.SameOriginHeaders...) {
			header.Del(name)
		}
	}
	hop.Header = header
}
