package replay

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// The JSON of the types in this file is the stored format of recordings. It contains no spec position,
// since any edit of the spec would change those.

// Recording is a sample of a crawl.
type Recording struct {
	Time    time.Time         `json:"time"`
	Params  map[string]string `json:"params,omitempty"`
	Secrets []string          `json:"secrets,omitempty"` // the names of the secret params that were set
	Start   Outcome           `json:"start"`
	Samples []*Sample         `json:"samples,omitempty"`
}

// Sample is the input and the outcome of one run of a page.
type Sample struct {
	Name     string    `json:"name,omitempty"`
	Request  Request   `json:"request"`
	Response *Response `json:"response,omitempty"`
	Failure  string    `json:"failure,omitempty"` // why the request failed
	// IsCaptured is true if the rendered page of an earlier sample made the request.
	IsCaptured bool `json:"captured,omitempty"`
	// Session and Cookies are recorded only if the page reads them, and without their credentials.
	Session jsonv.Value `json:"session,omitzero"`
	Cookies []string    `json:"cookie_names,omitempty"`
	Outcome Outcome     `json:"gives"`
}

// Outcome is the output of a page.
type Outcome struct {
	Error    string           `json:"error,omitempty"`
	Items    []jsonv.Value    `json:"items,omitempty"` // each has a _type member
	Requests []RequestSummary `json:"requests,omitempty"`
	Problems []string         `json:"problems,omitempty"` // field errors and rejected items
}

// RequestSummary is the part of a request that tests compare.
type RequestSummary struct {
	Page    string            `json:"page"`
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	With    jsonv.Value       `json:"with,omitzero"`
	Session string            `json:"session,omitempty"`
}

// String returns the method and the URL.
func (s RequestSummary) String() string { return cmp.Or(s.Method, http.MethodGet) + " " + s.URL }

// Request is everything needed to send a request again and to run its page.
type Request struct {
	RequestSummary
	ContentType        string `json:"content_type,omitempty"`
	Kind               string `json:"kind"`
	Referer            string `json:"referer,omitempty"`
	Origin             string `json:"origin,omitempty"`
	Depth              int64  `json:"depth,omitempty"`
	PageNumber         int64  `json:"page_number,omitempty"`
	PreviousPageDigest uint64 `json:"previous,omitempty,string"`
	Member             int64  `json:"member,omitempty"`
	request.Options
	AllowPrivate bool `json:"allow_private,omitempty"`
}

// Response is the response to a request, after redirects.
type Response struct {
	URL     string            `json:"url"`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"bytes,omitempty"`
}

// maxBodyBytes is the size of the largest body that is recorded or loaded into the shell.
const maxBodyBytes = 16 << 20

// newSample copies the input of a page, including credentials. With an error, it has no response.
func newSample(in *spider.Input) (*Sample, error) {
	sample := &Sample{Request: newRecordedRequest(in.Request), Failure: in.Failure, Session: in.SessionData}
	response := in.Response
	if response == nil {
		return sample, nil
	}
	if response.Size > maxBodyBytes {
		return sample, errors.New("its body is larger than 16 MiB")
	}
	for _, cookie := range in.Jar.Match(response.URL) {
		sample.Cookies = append(sample.Cookies, cookie.Name)
	}
	slices.Sort(sample.Cookies)
	body, err := io.ReadAll(response.Reader())
	sample.Response = &Response{
		URL: response.URL.String(), Status: response.Status, Headers: FlattenHeader(response.Header), Body: body,
	}
	return sample, err
}

// PageName returns the page that handles the sample, or "" for a failure that has no on_error page.
func (s *Sample) PageName() string {
	if s.Failure != "" {
		return s.Request.OnError
	}
	return s.Request.Page
}

func (s *Sample) replaceResponseWithFailure(err error) {
	s.Response = nil
	s.Failure = err.Error()
	s.Request.OnError = ""
}

var kindNames = []string{
	request.KindExplicit: "written", request.KindStart: "start", request.KindLink: "link",
	request.KindComputed: "computed", request.KindAnnounced: "announced",
}

func newRecordedRequest(r *request.Request) Request {
	header := http.Header{}
	for _, pair := range r.Headers {
		header.Add(pair.Name, pair.Value)
	}
	with, _ := jsonv.Parse(string(r.With)) // null if nothing is carried
	return Request{
		Page: r.Page, Method: r.Method, URL: r.URL, Headers: FlattenHeader(header), Body: string(r.Body), With: with,
		Session: r.Session, ContentType: r.ContentType, Kind: kindNames[r.Kind], Referer: r.Referer, Origin: r.Origin,
		Depth: r.Depth, PageNumber: r.PageNumber, PreviousPageDigest: r.PreviousPageDigest, Member: r.SessionMember,
		Options: r.Options, AllowPrivate: r.AllowPrivate,
	}
}

func (r Request) restore() *request.Request {
	req := &request.Request{
		Page: r.Page, Method: r.Method, URL: r.URL, Session: r.Session, ContentType: r.ContentType,
		Kind: request.Kind(max(slices.Index(kindNames, r.Kind), 0)), Referer: r.Referer, Origin: r.Origin,
		Depth: r.Depth, PageNumber: r.PageNumber, PreviousPageDigest: r.PreviousPageDigest, SessionMember: r.Member,
		Options: r.Options, AllowPrivate: r.AllowPrivate,
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		req.Headers = append(req.Headers, request.Pair{Name: name, Value: r.Headers[name]})
	}
	if r.Body != "" {
		req.Body = []byte(r.Body)
	}
	if !r.With.IsNull() {
		req.With = r.With.AppendJSON(nil)
	}
	return req
}

// FlattenHeader joins the values of each header with commas, as a page sees them.
func FlattenHeader(header http.Header) map[string]string {
	flat := map[string]string{}
	for name, values := range header {
		flat[name] = strings.Join(values, ", ")
	}
	return flat
}

// restore returns nil for a nil r.
func (r *Response) restore() *spider.Response {
	if r == nil {
		return nil
	}
	response := &spider.Response{Status: r.Status, Header: http.Header{}, Body: r.Body, Size: int64(len(r.Body))}
	response.URL, _ = weburl.Parse(r.URL) // with an invalid URL the page's links fail, which the test reports
	for name, text := range r.Headers {
		response.Header.Set(name, text)
	}
	return response
}

// selectParams returns the recorded params that definition still declares and that are not secret.
func (r *Recording) selectParams(definition *spider.Definition) map[string]string {
	args := map[string]string{}
	for _, param := range definition.Params {
		if text, ok := r.Params[param.Name]; ok && !param.Secret {
			args[param.Name] = text
		}
	}
	return args
}

// substituteSecrets returns a copy of definition that reads no environment variable, and its
// arguments, in which each secret has the substitute value that the samples contain.
func (r *Recording) substituteSecrets(definition *spider.Definition) (*spider.Definition, map[string]string) {
	args, isolated := r.selectParams(definition), new(*definition)
	isolated.Params = slices.Clone(definition.Params)
	for i := range isolated.Params {
		param := &isolated.Params[i]
		param.Env = ""
		if param.Secret && (param.Required || slices.Contains(r.Secrets, param.Name)) {
			param.Type = "string"
			args[param.Name] = formatSecretSubstitute(param.Name)
		}
	}
	return isolated, args
}
