package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
)

// Permanent errors, which are not retried.
var (
	ErrPrivateAddress = errors.New(
		"a public site may not lead to a loopback, private or link-local address (see allow_private_addresses)")
	ErrUnsupportedScheme = errors.New("unsupported URL scheme: expected http or https")
	ErrTooLarge          = errors.New("the body is too large")
	ErrInvalidRequest    = errors.New("the request cannot be sent")
)

// ErrTimeout is wrapped by the error of a request that exceeded its timeout.
var ErrTimeout = errors.New("timed out")

// BodyError reports that the status and headers arrived, but the body could not be read.
type BodyError struct {
	Response *Response // without its body
	error
}

func (e *BodyError) Unwrap() error { return e.error }

// IsRetryable reports whether err, from a Client, may be transient.
func IsRetryable(err error) bool {
	for _, permanent := range []error{
		nil, ErrPrivateAddress, ErrUnsupportedScheme, ErrTooLarge, ErrInvalidRequest, ErrNoBrowser, context.Canceled,
	} {
		if errors.Is(err, permanent) {
			return false
		}
	}
	if _, ok := errors.AsType[*proxyError](err); ok || errors.Is(err, errIssuerUnavailable) {
		return true
	}
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return !dnsErr.IsNotFound
	}
	_, isDiskError := errors.AsType[*fs.PathError](err)
	return !isDiskError && !isCertificateError(err)
}

func isCertificateError(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}
