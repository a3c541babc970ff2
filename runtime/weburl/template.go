package weburl

import (
	"strings"
)

// Part is one piece of a URL template.
type Part struct {
	text string
	kind partKind
}

type partKind uint8

const (
	rawPart partKind = iota
	valuePart
	segmentPart
)

// Raw returns a Part that is not escaped.
func Raw(s string) Part { return Part{s, rawPart} }

// Value returns a Part that is escaped for the URL component in which it appears.
func Value(s string) Part { return Part{s, valuePart} }

// Segment is like Value, but also escapes slashes and percent signs in a path.
func Segment(s string) Part { return Part{s, segmentPart} }

// Join concatenates the parts of a URL template. A value cannot affect any URL component but its own.
func Join(parts ...Part) string {
	url := ""
	for _, part := range parts {
		switch {
		case part.kind == rawPart:
			url += part.text
		case strings.Contains(url, "#"):
			url += EscapeFragment(part.text)
		case strings.Contains(url, "?"):
			url += EscapeQuery(part.text)
		case part.kind == segmentPart:
			url += EscapeSegment(part.text)
		default:
			url += escapeAfterPrefix(url, part.text)
		}
	}
	return url
}

// escapeAfterPrefix escapes a value that follows prefix, which has no query or fragment.
func escapeAfterPrefix(prefix, value string) string {
	_, rest := cutScheme(stripWhitespace(prefix))
	authority, hasAuthority := strings.CutPrefix(rest, "//")
	switch {
	case rest == "" || rest == "/":
		// A leading slash would make the value a host, and a colon in the first segment would make it a scheme.
		return strings.Replace(EscapePath(strings.TrimLeft(value, "/")), ":", "%3A", 1)
	case !hasAuthority || strings.Contains(authority, "/"):
		return EscapePath(value)
	case authority == "" || strings.ContainsAny(authority[len(authority)-1:], ".-:@"):
		return EscapeHost(value)
	case value == "" || value[0] == '/':
		return EscapePath(value)
	case !strings.ContainsAny(authority, ".:") && authority != "localhost":
		return EscapeHost(value) // the host name is incomplete, as in "https://img${n}.example.com"
	default:
		// After a complete host, as in "${base}${path}", the value must not extend the host name.
		return "/" + EscapePath(value)
	}
}

var (
	pathValueSet = newEscapeSet("\"#<>?\\^`{}")
	hostValueSet = func() *escapeSet {
		set := *componentSet
		set[':'], set['['], set[']'] = false, false, false
		return &set
	}()
)

// EscapePath escapes a value for a path. Slashes and existing escapes are kept.
func EscapePath(s string) string {
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		if _, ok := decodeEscapeAt(s, i); s[i] == '%' && !ok {
			out = append(out, "%25"...)
		} else {
			out = appendByte(out, s[i], pathValueSet)
		}
	}
	segments := strings.Split(string(out), "/")
	for i, segment := range segments {
		segments[i] = escapeDotSegment(segment)
	}
	return strings.Join(segments, "/")
}

// EscapeSegment escapes a value so that it is one segment of a path.
func EscapeSegment(s string) string { return escapeDotSegment(escape(s, componentSet)) }

// escapeDotSegment prevents path traversal by "." and "..". "%2E" also counts as a dot, so the dots are escaped twice.
func escapeDotSegment(segment string) string {
	if n := countDots(segment); n == 1 || n == 2 {
		return strings.Repeat("%252E", n)
	}
	return segment
}

// EscapeQuery escapes a value for a query.
func EscapeQuery(s string) string { return escape(s, componentSet) }

// EscapeFragment escapes a value for a fragment.
func EscapeFragment(s string) string { return escape(s, fragmentSet) }

// EscapeHost escapes a value for a host and port. A value that contains a delimiter makes the URL invalid.
func EscapeHost(s string) string { return escape(s, hostValueSet) }
