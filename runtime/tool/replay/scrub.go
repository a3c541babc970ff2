package replay

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// redacted replaces a credential. It needs no escaping in a URL, in JSON or in HTML.
const redacted = "REDACTED"

var (
	userinfoPattern    = compileLazily(`^(\w+://)[^/?#]*@`)
	placeholderPattern = compileLazily(`spidergen\.secret\.\w+\.[^.]+\.`)
	nonWordPattern     = compileLazily(`\W`)
)

// formatSecretSubstitute returns the value that the secret param called name has in a recording.
func formatSecretSubstitute(name string) string {
	return redacted + "-" + nonWordPattern().ReplaceAllString(name, "_")
}

func isRedacted(text string) bool { return strings.Contains(text, redacted) }

func removeUserinfo(url string) string { return userinfoPattern().ReplaceAllString(url, "$1") }

// scrubBytes replaces all credentials in one pass, so that none is matched inside a substitute or a
// secret's placeholder.
func (s *scrubber) scrubBytes(data []byte) []byte {
	type match struct {
		start, end  int
		replacement []byte
	}
	var matches []match
	for _, span := range placeholderPattern().FindAllIndex(data, -1) {
		matches = append(matches, match{span[0], span[1], data[span[0]:span[1]]})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range slices.Sorted(maps.Keys(s.credentials)) {
		credential := s.credentials[text]
		for _, span := range credential.pattern.FindAllIndex(data, -1) {
			matches = append(matches, match{span[0], span[1], []byte(credential.substitute)})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var scrubbed []byte
	offset := 0
	for _, m := range matches {
		if m.start >= offset {
			scrubbed = append(append(scrubbed, data[offset:m.start]...), m.replacement...)
		}
		offset = max(offset, m.end)
	}
	return append(scrubbed, data[offset:]...)
}

func (s *scrubber) scrubText(text string) string { return string(s.scrubBytes([]byte(text))) }

// scrubURL does not change the host, which often contains the user's name.
func (s *scrubber) scrubURL(url string) string {
	url = removeUserinfo(url)
	scheme, rest, _ := strings.Cut(url, "://")
	if host, path, ok := strings.Cut(rest, "/"); ok && (scheme == "http" || scheme == "https") {
		return scheme + "://" + host + "/" + s.scrubText(path)
	}
	return s.scrubText(url)
}

func (s *scrubber) scrubParam(name, text string) string {
	if isCredentialParam(name) && text != "" {
		return redacted
	}
	return s.scrubURL(text)
}

// scrubSample returns an error if the body is a gzip or ZIP file that contains a credential, which
// cannot be replaced in place.
func (s *scrubber) scrubSample(sample *Sample) error {
	req := &sample.Request
	req.RequestSummary = req.redactWith(s.scrubURL)
	req.Referer = s.scrubURL(req.Referer)
	req.Render = scrubRender(req.Render, s.scrubText)
	sample.Failure = s.scrubText(sample.Failure)
	sample.Session = mapStrings(sample.Session, s.scrubText)
	response := sample.Response
	if response == nil {
		return nil
	}
	delete(response.Headers, "Set-Cookie")
	response.URL = s.scrubURL(response.URL)
	response.Headers = redactHeaders(response.Headers, s.scrubText)
	if body := decompress.NewMemoryBody(response.Body); body.IsGzip() || body.IsZIP() {
		return s.checkArchive(body)
	}
	response.Body = s.scrubBytes(response.Body)
	return nil
}

var archiveLimit = decompress.Limit{Bytes: 8 * maxBodyBytes, Setting: "the limit of a recording"}

func (s *scrubber) checkArchive(body decompress.Body) error {
	if len(s.credentials) == 0 {
		return nil
	}
	if !body.IsZIP() {
		return s.checkArchiveMember(body)
	}
	for member, err := range decompress.ReadZIPEntries(body, archiveLimit) {
		if err == nil {
			err = s.checkArchiveMember(member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scrubber) checkArchiveMember(body decompress.Body) (err error) {
	if body.IsGzip() {
		body, err = decompress.Gunzip(body, archiveLimit)
		if err != nil {
			return err
		}
		defer body.Close()
	}
	data, err := body.Bytes()
	if err == nil && !bytes.Equal(s.scrubBytes(data), data) {
		return errors.New("the compressed body contains a secret or a credential")
	}
	return err
}

// redactWith applies redact to every text of s, and replaces the values of credential headers.
func (s RequestSummary) redactWith(redact func(string) string) RequestSummary {
	s.URL = redact(removeUserinfo(s.URL))
	s.Body = redact(s.Body)
	s.Headers = redactHeaders(s.Headers, redact)
	s.With = mapStrings(s.With, redact)
	return s
}

func redactHeaders(headers map[string]string, redact func(string) string) map[string]string {
	result := map[string]string{}
	for name, text := range headers {
		if credentialHeaderPattern().MatchString(name) && !placeholderPattern().MatchString(text) {
			result[name] = redacted
		} else {
			result[name] = redact(text)
		}
	}
	return result
}

// mapStrings returns v with transform applied to each string value in it.
func mapStrings(v jsonv.Value, transform func(string) string) jsonv.Value {
	mapChild := func(child jsonv.Value) jsonv.Value { return mapStrings(child, transform) }
	switch v.Kind() {
	case jsonv.ObjectKind:
		return jsonv.ObjectOf(v.Members(), mapChild)
	case jsonv.ArrayKind:
		return jsonv.ArrayOf(v.Elements(), mapChild)
	case jsonv.StringKind:
		return jsonv.String(transform(*v.Text()))
	}
	return v
}
