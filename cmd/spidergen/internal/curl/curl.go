// Package curl converts a command from a browser's "Copy as cURL" to the start request of a spec.
package curl

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Command is a parsed curl command.
type Command struct {
	fetchpage.Request
	// Settings are those that its flags imply.
	Settings map[string]string
}

// ignoredFlags affect only curl's output, or describe what a crawler does anyway. Each is a name and a shorthand.
var ignoredFlags = [][2]string{
	{"compressed"}, {"location", "L"}, {"silent", "s"}, {"show-error", "S"}, {"include", "i"}, {"verbose", "v"},
	{"fail", "f"}, {"globoff", "g"}, {"path-as-is"}, {"http2"},
}

// droppedHeaders are computed for each request, or would make the site answer 304.
var droppedHeaders = []string{
	"Accept-Encoding", "Cache-Control", "Connection", "Content-Length", "If-Modified-Since", "If-None-Match", "Pragma",
	"Priority", "Te", "Upgrade-Insecure-Requests",
}

// arguments collects the flags of a command.
type arguments struct {
	header                       http.Header
	data                         []string
	url, method                  string
	isGet, isInsecure, usesHTTP1 bool
}

// Parse parses a command for bash or cmd.exe. It refuses a flag that would change the request in another way.
func Parse(text string) (*Command, error) {
	words, err := splitWords(text)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 || strings.TrimSuffix(words[0], ".exe") != "curl" {
		return nil, errors.New(`expected a command that starts with curl, from a browser's "Copy as cURL"`)
	}
	args := arguments{header: http.Header{}}
	flags := args.defineFlags()
	if err := flags.Parse(words[1:]); err != nil {
		return nil, describeFlagError(err)
	}
	urls := slices.DeleteFunc(append(flags.Args(), args.url), func(address string) bool { return address == "" })
	if len(urls) != 1 {
		return nil, fmt.Errorf("the command has %d URLs, expected one", len(urls))
	}
	return args.buildCommand(urls[0])
}

// describeFlagError omits the flag's value, which may be a credential.
func describeFlagError(err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := unknown.GetSpecifiedName()
		dashes := "--"[:min(len(name), 2)]
		return fmt.Errorf("the curl flag %s%s is not supported: remove it, and add its effect to the spec", dashes, name)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("the curl flag --%s %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	return err
}

var errReadsFile = errors.New("reads a file, which is not supported: put the file's text in the command")

func (a *arguments) defineFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, names := range ignoredFlags {
		flags.BoolP(names[0], names[1], false, "")
	}
	flags.StringVar(&a.url, "url", "", "")
	flags.StringVarP(&a.method, "request", "X", "", "")
	flags.BoolVarP(&a.isGet, "get", "G", false, "")
	flags.BoolVarP(&a.isInsecure, "insecure", "k", false, "")
	flags.BoolVar(&a.usesHTTP1, "http1.1", false, "")
	flags.FuncP("header", "H", "", a.addHeader)
	flags.FuncP("user-agent", "A", "", func(value string) error { return a.addHeader("User-Agent: " + value) })
	flags.FuncP("referer", "e", "", func(value string) error { return a.addHeader("Referer: " + value) })
	flags.FuncP("user", "u", "", a.addBasicAuth)
	flags.FuncP("cookie", "b", "", a.addCookies)
	flags.FuncP("data", "d", "", a.addData)
	flags.Func("data-ascii", "", a.addData)
	flags.Func("data-binary", "", a.addData)
	flags.Func("data-raw", "", a.addRawData)
	flags.Func("data-urlencode", "", a.addEncodedData)
	flags.Func("json", "", a.addJSON)
	return flags
}

func (a *arguments) addHeader(line string) error {
	name, value, hasColon := strings.Cut(line, ":")
	switch {
	case strings.HasPrefix(line, "@"):
		return errReadsFile
	case !hasColon && !strings.HasSuffix(line, ";"): // "Name;" is a header with no value
		return errors.New("has a value with no colon")
	case name != "" && strings.TrimSpace(value) != "": // the name is empty for ":authority"
		a.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return nil
}

func (a *arguments) addBasicAuth(credentials string) error {
	return a.addHeader("Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials)))
}

func (a *arguments) addCookies(cookies string) error {
	if cookies != "" && !strings.Contains(cookies, "=") {
		return errReadsFile
	}
	return a.addHeader("Cookie: " + cookies)
}

func (a *arguments) addData(data string) error {
	if strings.HasPrefix(data, "@") {
		return errReadsFile
	}
	return a.addRawData(data)
}

func (a *arguments) addRawData(data string) error {
	a.data = append(a.data, data)
	return nil
}

func (a *arguments) addEncodedData(data string) error {
	name, value, hasName := strings.Cut(data, "=")
	switch {
	case !hasName && strings.Contains(data, "@"):
		return errReadsFile
	case !hasName:
		return a.addRawData(url.QueryEscape(data))
	}
	return a.addRawData(strings.TrimPrefix(name+"="+url.QueryEscape(value), "="))
}

func (a *arguments) addJSON(data string) error {
	a.header.Set("Content-Type", cmp.Or(a.header.Get("Content-Type"), "application/json"))
	a.header.Set("Accept", cmp.Or(a.header.Get("Accept"), "application/json"))
	return a.addData(data)
}

func (a *arguments) buildCommand(address string) (*Command, error) {
	body := strings.Join(a.data, "&")
	address, _, _ = strings.Cut(address, "#")
	if a.isGet && body != "" {
		separator := "?"
		if strings.Contains(address, "?") {
			separator = "&"
		}
		address, body = address+separator+body, ""
	}
	target, err := weburl.Parse(address)
	if err != nil || !target.IsHTTP() {
		return nil, errors.New("the command's URL is not a valid http or https URL")
	}
	if user, password, ok := target.Credentials(); ok && a.header.Get("Authorization") == "" {
		_ = a.addBasicAuth(user + ":" + password) // the line has a colon
	}
	method := http.MethodGet
	if a.data != nil && !a.isGet {
		method = http.MethodPost
		a.header.Set("Content-Type", cmp.Or(a.header.Get("Content-Type"), formContentType))
	}
	for name := range a.header {
		isOwnHost := name == "Host" && a.header.Get(name) == target.Host()
		if isOwnHost || slices.Contains(droppedHeaders, name) || strings.HasPrefix(name, "Sec-") {
			a.header.Del(name)
		}
	}
	command := &Command{
		URL: target.WithoutCredentials().String(), Method: cmp.Or(a.method, method), Header: a.header, Body: body,
		Settings: map[string]string{},
	}
	if a.isInsecure {
		command.Settings["download_verify_certificates"] = "false"
	}
	if a.usesHTTP1 {
		command.Settings["http2_enabled"] = "false"
	}
	return command, nil
}
