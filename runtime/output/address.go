package output

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/secret"
)

var (
	// The password extends to the last @, so one that contains @ / ? or # needs no escaping.
	userInfoPattern    = regexp.MustCompile(`(?s)^([\w+]+://)([^:/?]*)(?::(.*))?@([^@]*)$`)
	queryStartPattern  = regexp.MustCompile(`\?\w+=`)
	querySecretPattern = regexp.MustCompile(`(?i)[?&]\w*(?:password|secret|token)\w*=([^&]+)`)
)

// Address is a path or URL, split so that messages can omit its credentials.
type Address struct {
	scheme   string // includes "://"
	user     *url.Userinfo
	location string
	query    string // includes "?"
}

// ParseAddress splits a path or URL. Unlike [url.Parse], it accepts an unescaped password.
func ParseAddress(text string) Address {
	var a Address
	if match := queryStartPattern.FindStringIndex(text); match != nil {
		text, a.query = text[:match[0]], text[match[0]:]
	}
	if match := userInfoPattern.FindStringSubmatch(text); match != nil {
		a.scheme, a.user, a.location = match[1], url.User(unescapeIfValid(match[2])), match[4]
		if match[3] != "" {
			a.user = url.UserPassword(unescapeIfValid(match[2]), unescapeIfValid(match[3]))
		}
	} else if scheme, location, ok := strings.Cut(text, "://"); ok {
		a.scheme, a.location = scheme+"://", location
	} else {
		a.location = text
	}
	return a
}

func unescapeIfValid(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}

// URL returns the complete address, with its credentials percent-encoded.
func (a Address) URL() string {
	if a.user == nil {
		return a.Redacted() + a.query
	}
	return a.scheme + a.user.String() + "@" + a.location + a.query
}

// Redacted returns the address without its credentials and query.
func (a Address) Redacted() string { return a.scheme + a.location }

// RedactError removes the secrets of the address from the message of a driver's error. It returns nil for nil.
func (a Address) RedactError(err error) error {
	if err == nil {
		return nil
	}
	message := strings.ReplaceAll(err.Error(), a.URL(), a.Redacted())
	password, _ := a.user.Password()
	_, escapedPassword, _ := strings.Cut(a.user.String(), ":")
	secrets := []string{password, escapedPassword}
	for _, match := range querySecretPattern.FindAllStringSubmatch(a.query, -1) {
		secrets = append(secrets, match[1], unescapeIfValid(match[1]))
	}
	for _, text := range secrets {
		if len(text) > 2 { // masking every occurrence of one or two letters would reveal them
			message = strings.ReplaceAll(message, text, "***")
		}
	}
	return secret.NewRedactedError(message, err)
}

// splitObjectURL splits s3://bucket/key?options into s3://bucket?options and the key.
func splitObjectURL(text string) (bucketURL, key string) {
	a := ParseAddress(text)
	a.location, key, _ = strings.Cut(a.location, "/")
	return a.URL(), key
}
