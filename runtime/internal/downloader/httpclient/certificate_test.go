package httpclient

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/weburl"
)

type testCertificate struct {
	*x509.Certificate
	key ed25519.PrivateKey
}

// issueCertificate makes a certificate for name. It is self-signed if issuer is nil.
func issueCertificate(name string, issuer *testCertificate, issuerURLs ...string) *testCertificate {
	public, key, _ := ed25519.GenerateKey(nil) // the default source cannot fail
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IssuingCertificateURL: issuerURLs,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: !strings.Contains(name, "."), BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &testCertificate{template, key}
	}
	encoded := panicOnError(x509.CreateCertificate(rand.Reader, template, issuer.Certificate, public, issuer.key))
	return &testCertificate{panicOnError(x509.ParseCertificate(encoded)), key}
}

func TestMissingIntermediateIsDownloaded(t *testing.T) {
	root, untrustedRoot := issueCertificate("root", nil), issueCertificate("untrusted", nil)
	upper := issueCertificate("upper", root)
	lower := issueCertificate("lower", upper, "http://ca.test/upper.pem")
	files := map[string][]byte{
		"/upper": upper.Raw, "/lower": lower.Raw, "/untrusted": untrustedRoot.Raw,
		"/upper.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upper.Raw}),
	}
	for _, test := range []struct {
		name          string
		leaf          *testCertificate
		expected      string
		downloadCount int32
	}{
		{"complete", issueCertificate("shop.test", root, "http://ca.test/upper"), "hello", 0},
		{"one missing", issueCertificate("shop.test", upper, "http://ca.test/upper"), "hello", 1},
		{"two missing", issueCertificate("shop.test", lower, "http://ca.test/lower"), "hello", 2},
		{"no issuer URL", issueCertificate("shop.test", upper), "unknown authority", 0},
		{"untrusted", issueCertificate("shop.test", untrustedRoot, "http://ca.test/untrusted"), "unknown authority", 1},
		{"another issuer", issueCertificate("shop.test", lower, "http://ca.test/upper"), "unknown authority", 1},
		{"another name", issueCertificate("other.test", upper, "http://ca.test/upper"), "not shop.test", 0},
		{"private issuer", issueCertificate("shop.test", upper, "http://private.test/upper"), "private", 0},
		{"redirect to private", issueCertificate("shop.test", upper, "http://ca.test/redirect"), "private", 0},
		{"https issuer", issueCertificate("shop.test", upper, "https://shop.test/upper"), "an http URL", 0},
	} {
		var downloadCount atomic.Int32
		authority := startServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/redirect" {
				http.Redirect(w, r, "http://private.test/upper", http.StatusFound)
				return
			}
			downloadCount.Add(1)
			_, _ = w.Write(files[r.URL.Path])
		})
		site := httptest.NewUnstartedServer(http.HandlerFunc(writeHello))
		site.TLS = &tls.Config{Certificates: []tls.Certificate{
			{Certificate: [][]byte{test.leaf.Raw}, PrivateKey: test.leaf.key},
		}}
		site.Config.ErrorLog = log.New(io.Discard, "", 0)
		site.StartTLS()
		t.Cleanup(site.Close)

		network := &fakeNetwork{names: map[string]string{"private.test": "10.0.0.1"}, server: authority}
		options := network.options()
		dialAuthority := options.Dial
		options.Dial = func(ctx context.Context, protocol, address string) (net.Conn, error) {
			if strings.HasSuffix(address, ":443") {
				return net.Dial("tcp", site.Listener.Addr().String())
			}
			return dialAuthority(ctx, protocol, address)
		}
		client := newClient(t, options)
		client.connections.verifier.roots = x509.NewCertPool()
		client.connections.verifier.roots.AddCert(root.Certificate)
		for range 2 {
			// Even a start URL's certificate may not lead to a private address.
			req := &Request{URL: weburl.MustParse("https://shop.test/"), AllowPrivate: true}
			if actual := fetchText(t, client, req); !strings.Contains(actual, test.expected) {
				t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
			}
			client.connections.closeIdle()
		}
		if downloadCount.Load() != test.downloadCount || slices.Contains(network.dialed, "10.0.0.1:80") {
			t.Errorf("%s: %d downloads, expected %d; dialed %q",
				test.name, downloadCount.Load(), test.downloadCount, network.dialed)
		}
	}
}
