package cookies

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxCookieSize = 16 << 10 // four times the limit of browsers
	maxLifetime   = 400 * 24 * time.Hour
)

// parseSetCookie parses a Set-Cookie value according to RFC 6265bis, preserving the bytes of the name and value.
// Domain and Path are empty if their attributes are absent.
func parseSetCookie(line string, now time.Time) (Cookie, error) {
	pair, attributes, _ := strings.Cut(line, ";")
	var c Cookie
	c.Name, c.Value = splitPair(pair)
	switch {
	case c.Name == "" && c.Value == "":
		return c, errors.New("the cookie has neither a name nor a value")
	case len(c.Name)+len(c.Value) > maxCookieSize:
		return c, fmt.Errorf("cookie %.80q is %d bytes, limit is %d", c.Name, len(c.Name)+len(c.Value), maxCookieSize)
	case strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }):
		return c, fmt.Errorf("cookie %q contains a control character", c.Name)
	}
	hasMaxAge := false
	for attribute := range strings.SplitSeq(attributes, ";") {
		name, value, _ := strings.Cut(attribute, "=")
		value = trimSpace(value)
		switch strings.ToLower(trimSpace(name)) {
		case "expires":
			if expires, ok := parseDate(value); ok && !hasMaxAge {
				c.Expires = expires
			}
		case "max-age":
			if n, err := strconv.ParseInt(value, 10, 32); !errors.Is(err, strconv.ErrSyntax) {
				c.Expires, hasMaxAge = now.Add(time.Duration(max(n, 0))*time.Second), true
			}
		case "domain":
			if value != "" {
				c.Domain = strings.ToLower(strings.TrimPrefix(value, "."))
			}
		case "path":
			c.Path = value
		case "secure":
			c.Secure = true
		case "httponly":
			c.HTTPOnly = true
		}
	}
	if latest := now.Add(maxLifetime); c.Expires.After(latest) {
		c.Expires = latest
	}
	return c, nil
}

// splitPair splits "name=value". Text with no "=" is a value without a name.
func splitPair(pair string) (name, value string) {
	name, value, ok := strings.Cut(pair, "=")
	if !ok {
		return "", trimSpace(name)
	}
	return trimSpace(name), trimSpace(value)
}

func trimSpace(s string) string { return strings.Trim(s, " \t") }

var dateToken = regexp.MustCompile(`[0-9A-Za-z:]+`)

// parseDate finds a time, day, month and year in any order, as RFC 6265 section 5.1.1 does.
func parseDate(text string) (time.Time, bool) {
	var clock, day, month, year string
	for _, token := range dateToken.FindAllString(text, -1) {
		digits := token[:len(token)-len(strings.TrimLeft(token, "0123456789"))]
		switch {
		case clock == "" && strings.Count(token, ":") == 2:
			clock = strings.TrimRightFunc(token, func(r rune) bool { return r > '9' })
		case day == "" && (len(digits) == 1 || len(digits) == 2):
			day = digits
		case month == "" && len(token) >= 3 && isMonth(token[:3]):
			month = token[:3]
		case year == "" && (len(digits) == 2 || len(digits) == 4):
			year = digits
		}
	}
	layout := "2 Jan 2006 15:4:5"
	if len(year) == 2 {
		layout = "2 Jan 06 15:4:5"
	}
	date, err := time.Parse(layout, day+" "+month+" "+year+" "+clock)
	return date, err == nil && date.Year() >= 1601
}

func isMonth(name string) bool {
	_, err := time.Parse("Jan", name)
	return err == nil
}

// MergeHeaders joins two Cookie headers. For a name in both, first takes precedence.
func MergeHeaders(first, second string) string {
	rest := SubtractHeader(second, first)
	if first == "" || rest == "" {
		return first + rest
	}
	return first + "; " + rest
}

// SubtractHeader returns the Cookie header without the cookies whose names occur in other.
func SubtractHeader(header, other string) string {
	if other == "" {
		return header
	}
	excluded := map[string]bool{}
	for pair := range strings.SplitSeq(other, ";") {
		name, _ := splitPair(pair)
		excluded[name] = true
	}
	var remaining []string
	for pair := range strings.SplitSeq(header, ";") {
		if name, _ := splitPair(pair); !excluded[name] && trimSpace(pair) != "" {
			remaining = append(remaining, trimSpace(pair))
		}
	}
	return strings.Join(remaining, "; ")
}
