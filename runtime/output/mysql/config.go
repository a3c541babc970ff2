package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

func parseConfig(address string) (*mysql.Config, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	if strings.Trim(u.Path, "/") == "" {
		return nil, errors.New("the address has no database name: expected mysql://user:password@host/database")
	}
	config, err := mysql.ParseDSN("tcp(" + u.Host + ")" + u.EscapedPath() + "?" + u.RawQuery)
	if err != nil {
		return nil, err
	}
	config.User = u.User.Username()
	config.Passwd, _ = u.User.Password()
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	config.ParseTime, config.Loc, config.Logger = true, time.UTC, &mysql.NopLogger{}
	config.MaxAllowedPacket = 0 // use the server's max_allowed_packet
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	if err := applySSLOptions(config, u.Hostname()); err != nil {
		return nil, err
	}
	// The driver sends every option that it does not know as SET name = value.
	for name := range config.Params {
		if strings.Contains(name, "-") {
			return nil, fmt.Errorf("unknown option %s: expected ssl-mode, ssl-ca, an option of go-sql-driver, "+
				"or a system variable", name)
		}
	}
	// Without strict mode, the server silently truncates a value that is too long.
	config.Params["sql_mode"], config.Params["time_zone"] = "'STRICT_ALL_TABLES'", "'+00:00'"
	return config, nil
}

// removeOption removes the option with the given name from params. It ignores letter case, - and _, in which
// MySQL's clients differ.
func removeOption(params map[string]string, name string) (value string) {
	for key := range params {
		if strings.EqualFold(strings.NewReplacer("-", "", "_", "").Replace(key), name) {
			value = params[key]
			delete(params, key)
		}
	}
	return value
}

// applySSLOptions translates the MySQL client's options ssl-mode and ssl-ca, which the driver lacks.
func applySSLOptions(config *mysql.Config, host string) error {
	mode := strings.ToUpper(removeOption(config.Params, "sslmode"))
	var roots *x509.CertPool // nil for the system's
	if path := removeOption(config.Params, "sslca"); path != "" {
		certificates, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("ssl-ca: %w", err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(certificates) {
			return fmt.Errorf("ssl-ca: %s contains no PEM certificate", path)
		}
		// The client also verifies the chain whenever it has a CA and TLS is required.
		if mode == "" || mode == "REQUIRED" {
			mode = "VERIFY_CA"
		}
	}
	switch mode {
	case "", "DISABLED":
	case "PREFERRED", "REQUIRED":
		config.TLS = &tls.Config{InsecureSkipVerify: true}
		config.AllowFallbackToPlaintext = mode == "PREFERRED"
	case "VERIFY_CA":
		verify := func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, roots) }
		config.TLS = &tls.Config{InsecureSkipVerify: true, VerifyConnection: verify}
	case "VERIFY_IDENTITY":
		config.TLS = &tls.Config{RootCAs: roots, ServerName: host}
	default:
		return fmt.Errorf("invalid ssl-mode %s: expected DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY",
			mode)
	}
	return nil
}

// verifyChain verifies a server's certificates, but not its host name.
func verifyChain(certificates []*x509.Certificate, roots *x509.CertPool) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range certificates[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := certificates[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	return err
}
