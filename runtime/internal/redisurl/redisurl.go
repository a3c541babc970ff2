// Package redisurl opens a Redis client from a URL.
package redisurl

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Open returns a client, which connects on its first command. The accepted forms are
//
//	redis://user:password@host:6379/0
//	redis+sentinel://host:26379/0?master_name=main&addr=other:26379&password=...
//	redis+cluster://user:password@host:6379?addr=other:6379
//	unix:///path/to/redis.sock?db=0
//
// With rediss in place of redis the connection uses TLS, and ca_file names the certificates to trust. The other
// query parameters are those of go-redis. No error contains the password.
func Open(rawURL string) (redis.UniversalClient, error) {
	u, topology, err := parseURL(rawURL)
	if err != nil {
		return nil, err
	}
	roots, err := extractRootCAs(u)
	if err != nil {
		return nil, err
	}
	configureTLS := func(config *tls.Config) {
		if config != nil {
			// With an empty ServerName, each node is verified against the host name that was dialed.
			config.RootCAs, config.ServerName = roots, ""
		}
	}
	switch topology {
	case "":
		options, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		configureTLS(options.TLSConfig)
		return redis.NewClient(options), nil
	case "sentinel":
		options, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		if options.MasterName == "" {
			return nil, errors.New("a Redis Sentinel URL needs ?master_name=NAME")
		}
		configureTLS(options.TLSConfig)
		return redis.NewFailoverClient(options), nil
	case "cluster":
		options, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		configureTLS(options.TLSConfig)
		return redis.NewClusterClient(options), nil
	}
	return nil, fmt.Errorf("a Redis URL's scheme may end in +sentinel or +cluster, not +%s", topology)
}

// Check validates the syntax of a URL. It performs no I/O.
func Check(rawURL string) error {
	_, _, err := parseURL(rawURL)
	return err
}

// parseURL splits the topology suffix, such as +cluster, from the URL's scheme.
func parseURL(rawURL string) (u *url.URL, topology string, err error) {
	scheme, _, _ := strings.Cut(strings.ToLower(rawURL), ":")
	scheme, topology, _ = strings.Cut(scheme, "+")
	if scheme != "redis" && scheme != "rediss" && scheme != "unix" {
		return nil, "", errors.New("a Redis URL starts with redis://, " +
			"rediss://, redis+sentinel://, redis+cluster:// or unix://")
	}
	// An @ after the host ends an unescaped password, whose first part would appear as the port in errors.
	u, err = url.Parse(rawURL)
	if err != nil || scheme != "unix" && strings.Contains(u.Path+u.Fragment, "@") {
		return nil, "", errors.New("the Redis URL is malformed; " +
			"special characters in a password must be percent-encoded")
	}
	u.Scheme = scheme
	return u, topology, nil
}

// extractRootCAs removes ca_file from u and loads its certificates. It returns nil for the system's roots.
func extractRootCAs(u *url.URL) (*x509.CertPool, error) {
	query := u.Query()
	path := query.Get("ca_file")
	if path == "" {
		return nil, nil
	}
	if u.Scheme != "rediss" {
		return nil, errors.New("ca_file needs a Redis URL that starts with rediss")
	}
	query.Del("ca_file")
	u.RawQuery = query.Encode()
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("ca_file: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("ca_file: %s contains no PEM certificate", path)
	}
	return roots, nil
}
