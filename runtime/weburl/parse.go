package weburl

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var (
	errRelative  = errors.New("the URL is not absolute: it needs http:// or https://")
	errAuthority = errors.New("the URL's host or port is not valid")
)

// Parse parses an absolute URL of any scheme. Its errors do not quote text, which may contain a password.
func Parse(text string) (URL, error) { return URL{}.ResolveWithCharset(text, "") }

// MustParse is like Parse, but panics on an error.
func MustParse(text string) URL {
	u, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return u
}

// Resolve resolves ref against the base u, which may be zero.
func (u URL) Resolve(ref string) (URL, error) { return u.ResolveWithCharset(ref, "") }

// ResolveWithCharset is like Resolve, but encodes the query of ref in charset (a WHATWG label; "" is UTF-8).
//
// whatwg-url handles unusual hosts and other schemes. Paths and queries are handled here, because a crawl resolves
// millions of them and the library takes microseconds for each.
func (u URL) ResolveWithCharset(ref, charset string) (URL, error) {
	ref = stripWhitespace(ref)
	scheme, rest := cutScheme(ref)
	if scheme == "" {
		if u.IsZero() {
			return URL{}, errRelative
		}
		scheme = u.Scheme()
	}
	if scheme != "http" && scheme != "https" {
		return u.resolveNonHTTP(ref)
	}

	rest, fragment, hasFragment := strings.Cut(rest, "#")
	path, query, hasQuery := strings.Cut(rest, "?")
	path = strings.ReplaceAll(path, `\`, "/")

	out := make([]byte, 0, 256)
	switch {
	case scheme != u.Scheme() || strings.HasPrefix(path, "//"):
		authority, path, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
		root, err := appendRoot(out, scheme, authority)
		if err != nil {
			return URL{}, err
		}
		out = appendPath(root, len(root), path)
	case path == "" && hasQuery:
		out = append(out, u.href[:u.query]...)
	case path == "":
		out = append(out, u.href[:u.fragment]...)
	case path[0] == '/':
		out = appendPath(append(out, u.href[:u.path+1]...), u.path+1, path[1:])
	default:
		directory := u.href[:strings.LastIndexByte(u.href[:u.query], '/')+1]
		out = appendPath(append(out, directory...), u.path+1, path)
	}
	if hasQuery {
		out = appendEncoded(append(out, '?'), query, charset, querySet)
	}
	if hasFragment {
		out = appendEscaped(append(out, '#'), fragment, fragmentSet)
	}
	return newHTTPURL(string(out)), nil
}

func (u URL) resolveNonHTTP(ref string) (URL, error) {
	parsed, err := whatwg.ParseRef(u.href, ref)
	if err != nil {
		return URL{}, fmt.Errorf("the URL is not valid: %w", err)
	}
	href := parsed.Href(false)
	return URL{href: href, fragment: indexOrEnd(href, '#')}, nil
}

// stripWhitespace removes leading and trailing control characters and spaces, and all tabs and line breaks.
func stripWhitespace(ref string) string {
	ref = strings.TrimFunc(ref, func(r rune) bool { return r <= ' ' })
	for i := range len(ref) {
		if ref[i] <= '\r' {
			return tabAndNewlineRemover.Replace(ref)
		}
	}
	return ref
}

var tabAndNewlineRemover = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func cutScheme(ref string) (scheme, rest string) {
	for i := range len(ref) {
		switch c := ref[i]; {
		case isLetter(c), i > 0 && (isDigit(c) || c == '+' || c == '-' || c == '.'):
		case i > 0 && c == ':':
			return strings.ToLower(ref[:i]), ref[i+1:]
		default:
			return "", ref
		}
	}
	return "", ref
}

// appendRoot appends "scheme://authority/" in serialized form.
func appendRoot(out []byte, scheme, authority string) ([]byte, error) {
	if isSimpleAuthority(authority) {
		out = append(append(out, scheme...), "://"...)
		return append(append(out, strings.ToLower(authority)...), '/'), nil
	}
	parsed, err := whatwg.Parse(scheme + "://" + authority + "/")
	if err != nil {
		return nil, errAuthority
	}
	return append(out, parsed.Href(true)...), nil
}

// isSimpleAuthority reports whether lower-casing is enough to normalize authority: an ASCII name or a dotted IPv4
// address, optionally with a port that is not a default port.
func isSimpleAuthority(authority string) bool {
	host, port, hasPort := strings.Cut(authority, ":")
	if hasPort {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || port[0] == '0' || n == 80 || n == 443 {
			return false
		}
	}
	for i := range len(host) {
		if c := host[i]; !isLetter(c) && !isDigit(c) && c != '-' && c != '.' {
			return false
		}
	}
	name := strings.TrimSuffix(host, ".")
	if last := name[strings.LastIndexByte(name, '.')+1:]; last != "" && !isDigit(last[0]) {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

// appendPath appends a relative path to out, which ends in a slash. ".." never shortens out below rootLength.
func appendPath(out []byte, rootLength int, path string) []byte {
	for more := true; more; {
		var segment string
		segment, path, more = strings.Cut(path, "/")
		switch countDots(segment) {
		case 1:
		case 2:
			if len(out) > rootLength {
				out = out[:bytes.LastIndexByte(out[:len(out)-1], '/')+1]
			}
		default:
			out = appendEscaped(out, segment, pathSet)
			if more {
				out = append(out, '/')
			}
		}
	}
	return out
}

// countDots returns the number of literal or escaped dots in segment, or 0 if it contains anything else.
func countDots(segment string) int {
	n := 0
	for ; segment != ""; n++ {
		switch {
		case segment[0] == '.':
			segment = segment[1:]
		case strings.HasPrefix(segment, "%2e"), strings.HasPrefix(segment, "%2E"):
			segment = segment[3:]
		default:
			return 0
		}
	}
	return n
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
