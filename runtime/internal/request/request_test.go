package request

import (
	"fmt"
	"reflect"
	"testing"
	"time"
)

func newFullRequest() *Request {
	return &Request{
		Page: "book", Method: "POST", URL: "http://shop.test/a?b=1", Headers: []Pair{{"A", "1"}, {"A", ""}},
		Cookies: []Pair{{"c", "Zoë"}}, Body: []byte{0, 1}, ContentType: "text/plain", Referer: "http://shop.test/",
		Origin: "http://shop.test", At: "shop.yaml:3", Kind: KindComputed, With: []byte(`{"a":1}`), Depth: 3,
		Priority:   -7,
		PageNumber: 2, PreviousPageDigest: 1 << 63, Session: "member", SessionMember: 2, JarName: "j", IsLogin: true,
		RetriedAfterLogin: true,
		Task:              "9", TaskRow: []byte(`{"id":9}`), Attempts: 1, Timeout: time.Second, Proxy: "http://proxy.test",
		AcceptStatus: []int{404, 500}, OnError: "oops", Render: &Render{Wait: "h1", Scroll: 2, Click: []string{"a", "b"}},
		DontFilter:   true,
		AllowPrivate: true, FailureKind: "timeout", FilterURL: "http://shop.test/a", IsSelectedLink: true,
		MarksKnown: true, PaginationID: 5, EmptyPageCount: 1, SkipsKnownPages: true, LossID: "x", ResendCount: 1,
	}
}

func TestEveryFieldIsStored(t *testing.T) {
	full := reflect.ValueOf(*newFullRequest())
	for _, field := range reflect.VisibleFields(full.Type()) {
		if full.FieldByIndex(field.Index).IsZero() && field.Name != "FromSelector" {
			t.Errorf("newFullRequest does not set %s", field.Name)
		}
	}
	for _, r := range []*Request{newFullRequest(), {}, {Render: &Render{}}} {
		if actual, err := Decode(r.AppendEncoded(nil)); err != nil || !reflect.DeepEqual(actual, r) {
			t.Errorf("got %+v, %v; expected %+v", actual, err, r)
		}
	}
}

// Stored crawls rely on these bytes.
func TestFormatIsStable(t *testing.T) {
	r := &Request{Page: "p", URL: "http://a/", Depth: 1}
	if actual, expected := string(r.AppendEncoded(nil)), "\x01\x00\x01p\x02\x09http://a/\x0c\x02"; actual != expected {
		t.Errorf("encoded as %q, expected %q", actual, expected)
	}
	if actual, expected := r.Fingerprint(), Hash([]byte("\x01p\x00\x00\x03GET\x09http://a/\x00\x00")); actual != expected {
		t.Errorf("fingerprint %x, expected %x", actual, expected)
	}
	withOptions := &Request{
		Priority: 1, Timeout: 1, Proxy: "x", AcceptStatus: []int{1}, OnError: "e", Render: &Render{},
	}
	expected := "\x01\x0d\x02\x18\x02\x19\x01x\x1a\x01\x02\x1b\x01e\x1c\x01\x00\x00\x00"
	if actual := string(withOptions.AppendEncoded(nil)); actual != expected {
		t.Errorf("options encoded as %q, expected %q", actual, expected)
	}
	// XXH3-128 of no bytes, from its specification.
	if actual := fmt.Sprintf("%x", Hash(nil)); actual != "99aa06d3014798d86001c324468d497f" {
		t.Errorf("Hash(nil) = %s", actual)
	}
}

func TestDecodeRejectsMalformedData(t *testing.T) {
	for _, data := range []string{"", "\x02", "\x01\x7f\x01", "\x01\x00\x05ab", "\x01\x03\xff\xff\xff\xff\x0f"} {
		if r, err := Decode([]byte(data)); err == nil {
			t.Errorf("Decode(%q) = %+v", data, r)
		}
	}
}

func TestFingerprint(t *testing.T) {
	base := Request{Page: "p", URL: "http://a.test/?x=1&y=2", Headers: []Pair{{"A", "1"}, {"B", "2"}}}
	for name, test := range map[string]struct {
		modify      func(*Request)
		isDuplicate bool
	}{
		"query order, fragment": {func(r *Request) { r.URL = "http://a.test/?y=2&x=1#top" }, true},
		"explicit GET":          {func(r *Request) { r.Method = "GET" }, true},
		"header order, case":    {func(r *Request) { r.Headers = []Pair{{"b", "2"}, {"a", "1"}} }, true},
		"carried values": {
			func(r *Request) { r.With, r.Depth, r.SessionMember, r.Referer = []byte("1"), 2, 3, "x" }, true,
		},
		"page":         {func(r *Request) { r.Page = "q" }, false},
		"session":      {func(r *Request) { r.Session = "s" }, false},
		"private jar":  {func(r *Request) { r.JarName = "1" }, false},
		"method":       {func(r *Request) { r.Method = "POST" }, false},
		"body":         {func(r *Request) { r.Body = []byte("a") }, false},
		"header value": {func(r *Request) { r.Headers = []Pair{{"A", "1"}, {"B", "3"}} }, false},
		"cookies for headers": {
			func(r *Request) { r.Headers, r.Cookies = nil, []Pair{{"a", "1"}, {"b", "2"}} }, false,
		},
		"query value": {func(r *Request) { r.URL = "http://a.test/?x=2&y=1" }, false},
	} {
		r := base
		test.modify(&r)
		if isDuplicate := r.Fingerprint() == base.Fingerprint(); isDuplicate != test.isDuplicate {
			t.Errorf("%s: isDuplicate = %v", name, isDuplicate)
		}
	}
}

func TestInheritFrom(t *testing.T) {
	parent := newFullRequest().Options
	var unset Options
	unset.InheritFrom(parent)
	if !reflect.DeepEqual(unset, parent) {
		t.Errorf("unset options became %+v, expected %+v", unset, parent)
	}

	explicit := Options{Priority: 1, Timeout: 1, Proxy: "x", AcceptStatus: []int{}, OnError: "e", Render: &Render{}}
	actual := explicit
	actual.InheritFrom(parent)
	if !reflect.DeepEqual(actual, explicit) {
		t.Errorf("explicit options became %+v, expected %+v", actual, explicit)
	}
}

func TestHost(t *testing.T) {
	for url, expected := range map[string]string{
		"https://a.test/x@y": "a.test", "http://u:p@a.test:81?q=/": "a.test:81", "http://[::1]:8#f": "[::1]:8",
		"http://a.test": "a.test",
	} {
		if actual := Host(url); actual != expected {
			t.Errorf("Host(%q) = %q", url, actual)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(newFullRequest().AppendEncoded(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Decode(data)
		if err != nil {
			return
		}
		stored := r.AppendEncoded(nil)
		if again, err := Decode(stored); err != nil || string(again.AppendEncoded(nil)) != string(stored) {
			t.Errorf("%+v changes when it is encoded and decoded: %v", r, err)
		}
	})
}
