package metrics

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Limits on the resources that clients can take from the crawl.
const (
	maxConnections    = 8
	maxRequestBytes   = 64 << 10
	connectionTimeout = 10 * time.Second
)

// Serve responds to GET /metrics and /healthz with the result of takeSnapshot, until the listener is closed.
// address is PORT or HOST:PORT; the default host is 127.0.0.1.
//
// It does not use [http.Server], because every crawler links this package and would grow by its size.
func Serve(address string, takeSnapshot func() Snapshot) (net.Listener, error) {
	hostPort := address
	if !strings.Contains(address, ":") {
		hostPort = ":" + address
	}
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" {
		return nil, fmt.Errorf("invalid address %q: expected PORT or HOST:PORT", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, err
	}
	for range maxConnections {
		go acceptConnections(listener, takeSnapshot)
	}
	return listener, nil
}

// acceptConnections serves one connection at a time, until listener is closed.
func acceptConnections(listener net.Listener, takeSnapshot func() Snapshot) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // transient, such as EMFILE
			time.Sleep(time.Second)
		default:
			serveConnection(conn, takeSnapshot)
		}
	}
}

// serveConnection responds to one request. It ignores I/O errors, which mean that the client is gone.
func serveConnection(conn net.Conn, takeSnapshot func() Snapshot) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(connectionTimeout))
	req, err := http.ReadRequest(bufio.NewReader(io.LimitReader(conn, maxRequestBytes)))
	status := http.StatusOK
	body := "The endpoints are GET /metrics and GET /healthz.\n"
	switch {
	case err != nil:
		status = http.StatusBadRequest
	case req.URL.Path != "/metrics" && req.URL.Path != "/healthz":
		status = http.StatusNotFound
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		status = http.StatusMethodNotAllowed
	case req.URL.Path == "/healthz":
		status, body = checkHealth(takeSnapshot().Schedules)
	default:
		body = formatMetrics(takeSnapshot())
	}
	resp := http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Request: req, Close: true,
		Header: http.Header{"Content-Type": {"text/plain; version=0.0.4; charset=utf-8"}, "Allow": {"GET, HEAD"}},
		Body:   io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
	_ = resp.Write(conn)
}
