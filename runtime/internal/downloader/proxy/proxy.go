// Package proxy parses proxy addresses, and provides a pool that rotates them and skips those that fail.
package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// errInvalidProxy omits the input, which may contain a password.
var errInvalidProxy = errors.New("a proxy must be host:port, host:port:user:password, " +
	"or an http, https or socks5 URL with any @, / or # in its password escaped")

// Parse parses one proxy address.
func Parse(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		if fields := strings.SplitN(text, ":", 4); len(fields) == 4 && isPort(fields[1]) && !strings.HasPrefix(text, "[") {
			text = url.UserPassword(fields[2], fields[3]).String() + "@" + fields[0] + ":" + fields[1]
		}
		text = "http://" + text
	}
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Hostname() == "" || u.Path+u.RawQuery+u.Fragment != "" || u.Port() != "" && !isPort(u.Port()) ||
		!slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errInvalidProxy
	}
	return u, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// ParseList parses a JSON array of proxies, or one proxy per line with blank lines and # comments.
func ParseList(data []byte) ([]*url.URL, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		lines = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	}
	var proxies []*url.URL
	for i, line := range lines {
		for field := range strings.FieldsSeq(line) {
			if field[0] == '#' {
				break
			}
			u, err := Parse(field)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			proxies = append(proxies, u)
		}
	}
	return proxies, nil
}

// Redact returns a proxy's URL without its credentials.
func Redact(proxy *url.URL) string { return proxy.Scheme + "://" + proxy.Host }

// FromEnvironment returns the proxy selector for HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, or nil if they
// configure no proxy. Requests to localhost never use one.
func FromEnvironment() func(*url.URL) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	if config.HTTPProxy == "" && config.HTTPSProxy == "" {
		return nil
	}
	return config.ProxyFunc()
}
