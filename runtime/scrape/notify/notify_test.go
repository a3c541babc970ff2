package notify

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestEscapeRemovesMentionsAndLinks(t *testing.T) {
	for text, expected := range map[string]string{
		"<!channel> & <http://a.test|b>": "&lt;!channel&gt; &amp; &lt;http://a.test|b&gt;",
		"@channel, (@all) x@everyone":    "@\u200bchannel, (@\u200ball) x@\u200beveryone",
		"<@U123>":                        "&lt;@\u200bU123&gt;",
		"sales@shop.test":                "sales@shop.test",
	} {
		assert.Equal(t, Escape(text), expected)
	}
}

// transportFunc is a webhook that needs no socket, so that it runs on the clock of synctest.
type transportFunc func(*http.Request) *http.Response

func (f transportFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req), nil }

func TestSendRetries(t *testing.T) {
	defer func() { client.Transport = nil }()
	for _, test := range []struct {
		statuses         []int
		retryAfter       string
		expectedError    string
		expectedDuration time.Duration
	}{
		{statuses: []int{204}},
		{statuses: []int{503, 500, 200}, expectedDuration: 1500 * time.Millisecond},
		{statuses: []int{429, 200}, retryAfter: "7", expectedDuration: 7 * time.Second},
		{statuses: []int{429}, retryAfter: "3600", expectedError: "HTTP 429"},
		{statuses: []int{500, 500, 500, 502}, expectedError: "HTTP 502", expectedDuration: 3500 * time.Millisecond},
		{statuses: []int{302}, expectedError: "HTTP 302"},
		{statuses: []int{400}, expectedError: spider.ErrMessageRejected.Error() + ": HTTP 400"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var bodies []string
			client.Transport = transportFunc(func(req *http.Request) *http.Response {
				assert.Equal(t, req.Header.Get("Idempotency-Key"), "k1")
				recorder := httptest.NewRecorder()
				recorder.Header().Set("Retry-After", test.retryAfter)
				recorder.Header().Set("Location", "/moved")
				recorder.WriteHeader(test.statuses[len(bodies)])
				bodies = append(bodies, string(assert.RequireValue(io.ReadAll(req.Body))))
				return recorder.Result()
			})
			start := time.Now()
			err := send(t.Context(), "http://127.0.0.1/hook", "k1", []byte(`{"text":"a"}`))
			if test.expectedError == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.expectedError)
			}
			assert.Equal(t, errors.Is(err, spider.ErrMessageRejected), test.statuses[0] == 400)
			assert.Equal(t, time.Since(start), test.expectedDuration)
			assert.Equal(t, strings.Join(bodies, ""), strings.Repeat(`{"id":"k1","text":"a"}`, len(test.statuses)))
		})
	}
}
