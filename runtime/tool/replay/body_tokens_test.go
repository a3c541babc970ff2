package replay

import (
	"strings"
	"testing"
)

func TestResponseTokensAreScrubbed(t *testing.T) {
	const token, jwt = "at-9f8e7d6c5b4a", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"
	scrub := func(body string) string {
		s := newScrubber(nil, nil)
		s.addResponseTokens(&Response{Body: []byte(body)})
		return s.scrubText(body)
	}
	for _, body := range []string{
		`{"access_token": "TOKEN"}`, `{"user":{"apiKey":"TOKEN"}}`, `<script>state = {refreshToken: 'TOKEN'}</script>`,
		`"{\"id_token\":\"TOKEN\"}"`, `<div data-props="{&quot;authToken&quot;:&quot;TOKEN&quot;}">`,
		`{"Authorization": "Bearer TOKEN"}`,
		`<a href="/file?token=TOKEN">`, `<a href="/f?a=1&amp;X-Amz-Signature=TOKEN">`,
		`{"url": "/f?a=1\u0026sig=TOKEN"}`, `<p>` + jwt,
	} {
		body = strings.ReplaceAll(body, "TOKEN", token)
		expected := strings.NewReplacer(token, redacted, jwt, redacted).Replace(body)
		if actual := scrub(body); actual != expected {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
	for _, body := range []string{
		`{"nextPageToken": "CAoQAA1234", "sku": "AB-12345678"}`,
		`{"password": "Password", "passwordUrl": "/reset/12345678"}`,
		`<a href="/list?page=12345678">`,
	} {
		if actual := scrub(body); actual != body {
			t.Errorf("%s became %s", body, actual)
		}
	}
}
