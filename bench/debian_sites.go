package main

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
)

// A debianSite is a real third-party site: the HTML documentation in a Debian package.
type debianSite struct{ packageName, rootDir, indexPath string }

var (
	benchmarkSites = []debianSite{
		{"postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html", "index.html"},
		{"cppreference-doc-en-html", "usr/share/cppreference/doc/html", "en/index.html"},
		{"openjdk-17-doc", "usr/share/doc/openjdk-17-jre-headless/api", "index.html"},
	}
	// untunedSites are held out from optimization: do not profile on them.
	untunedSites = []debianSite{
		{"python3.11-doc", "usr/share/doc/python3.11/html", "index.html"},
		{"sqlite3-doc", "usr/share/doc/sqlite3", "index.html"},
	}
)

const nginxConfig = `
daemon off;
user %s;
pid nginx.pid;
error_log stderr error;
worker_processes 1;
events { worker_connections 1024; }
http {
	access_log off;
	log_not_found off;
	sendfile on;
	keepalive_requests 1000000;
	types { text/html html; }
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	server { listen 127.0.0.1:%s; root %q; }
}`

// serveDebianSite extracts site into the cache if necessary, starts nginx, and returns the URL of the index.
func (h *harness) serveDebianSite(site debianSite) string {
	dir := filepath.Join(h.benchDir, ".cache", "sites", site.packageName)
	if _, err := os.Stat(dir); err != nil {
		downloadDir := h.createTempDir()
		h.runCommand(downloadDir, "apt-get", "download", site.packageName)
		debs, err := filepath.Glob(filepath.Join(downloadDir, "*.deb"))
		h.exitOnError(err)
		h.exitOnError(os.MkdirAll(dir+".part", 0o777))
		h.runCommand(downloadDir, "dpkg-deb", "-x", debs[0], dir+".part")
		h.exitOnError(os.Rename(dir+".part", dir))
	}
	currentUser, err := user.Current()
	h.exitOnError(err)
	prefix := h.createTempDir()
	port := h.findFreePort()
	config := fmt.Appendf(nil, nginxConfig, currentUser.Username, port, filepath.Join(dir, site.rootDir))
	h.exitOnError(os.WriteFile(filepath.Join(prefix, "nginx.conf"), config, 0o666))
	h.startServer(port, "nginx", "-e", "stderr", "-p", prefix, "-c", "nginx.conf")
	return "http://127.0.0.1:" + port + "/" + site.indexPath
}
