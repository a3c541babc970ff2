package httpclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/keylock"
)

const (
	maxIssuerDownloads    = 5 // for one chain
	maxIssuerSize         = 64 << 10
	maxCachedIssuers      = 1000
	issuerDownloadTimeout = 15 * time.Second
)

// errIssuerUnavailable marks a certificate error that a retry may resolve.
var errIssuerUnavailable = errors.New("the server sent an incomplete chain, and its issuer could not be downloaded")

// certificateVerifier verifies a server's chain. Like browsers, it downloads a missing intermediate certificate
// from the issuer URL of a certificate that it has. A downloaded certificate is never a trusted root.
type certificateVerifier struct {
	roots *x509.CertPool // nil: the system's

	downloadLocks keylock.Map[string]
	mu            sync.Mutex
	issuers       map[string]*x509.Certificate // by URL
}

// verifyChain downloads issuers with transport.
func (v *certificateVerifier) verifyChain(
	ctx context.Context, hostname string, chain []*x509.Certificate, transport http.RoundTripper,
) error {
	options := x509.VerifyOptions{DNSName: hostname, Roots: v.roots, Intermediates: x509.NewCertPool()}
	var issuerURLs []string
	addCertificate := func(certificate *x509.Certificate) {
		options.Intermediates.AddCert(certificate)
		for _, address := range certificate.IssuingCertificateURL {
			if !slices.Contains(issuerURLs, address) && len(issuerURLs) < maxIssuerDownloads {
				issuerURLs = append(issuerURLs, address)
			}
		}
	}
	for _, certificate := range slices.Backward(chain) { // the last one most likely lacks its issuer
		addCertificate(certificate)
	}
	var downloadErr error
	for i := 0; ; i++ {
		_, err := chain[0].Verify(options)
		if err == nil {
			return nil
		}
		_, lacksIssuer := errors.AsType[x509.UnknownAuthorityError](err)
		if !lacksIssuer || i == len(issuerURLs) {
			if downloadErr != nil {
				// The cause is not wrapped, so that the failure counts as one of the certificate.
				err = fmt.Errorf("%w: %w: %s", err, errIssuerUnavailable, downloadErr.Error())
			}
			return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
		}
		issuer, err := v.getIssuer(ctx, issuerURLs[i], transport)
		if err != nil {
			downloadErr = err
			continue
		}
		addCertificate(issuer)
	}
}

func (v *certificateVerifier) getIssuer(
	ctx context.Context, address string, transport http.RoundTripper,
) (*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, issuerDownloadTimeout)
	defer cancel()
	if err := v.downloadLocks.Lock(ctx, address); err != nil {
		return nil, err
	}
	defer v.downloadLocks.Unlock(address)
	v.mu.Lock()
	issuer := v.issuers[address]
	v.mu.Unlock()
	if issuer != nil {
		return issuer, nil
	}
	issuer, err := downloadCertificate(ctx, address, transport)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.issuers == nil || len(v.issuers) >= maxCachedIssuers {
		v.issuers = map[string]*x509.Certificate{}
	}
	v.issuers[address] = issuer
	return issuer, nil
}

func downloadCertificate(ctx context.Context, address string, transport http.RoundTripper) (*x509.Certificate, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Client{Transport: transport}).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close() //nolint:errcheck // nothing is written
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%q: HTTP %d", address, resp.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxIssuerSize))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil { // RFC 5280 specifies DER, but some authorities serve PEM
		data = block.Bytes
	}
	return x509.ParseCertificate(data)
}

// issuerTransport sends the requests for a site's issuers through the site's proxy, under the address guard.
type issuerTransport struct {
	pool     *connectionPool
	site     route
	hostname string
	conn     *trackedConn
}

func (t issuerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "http" { // with https, verifying one chain could require verifying it again
		return nil, errors.New("expected an http URL")
	}
	ctx := req.Context()
	isSitePrivate := isPrivate(t.conn.address.Addr())
	if t.site.proxyURL != nil {
		isSitePrivate, _ = t.pool.checkProxiedHost(ctx, t.hostname, false)
	}
	isGuarded := !isSitePrivate && !t.pool.settings.AllowPrivateAddresses
	if t.site.proxyURL != nil {
		if _, err := t.pool.checkProxiedHost(ctx, req.URL.Hostname(), isGuarded); err != nil {
			return nil, err
		}
	}
	return t.pool.getTransport(route{proxyURL: t.site.proxyURL, isGuarded: isGuarded}).RoundTrip(req)
}
