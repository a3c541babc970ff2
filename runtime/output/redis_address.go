package output

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"
)

// IsSameRedis reports whether two Redis URLs select the same database as the same user, however they spell its
// defaults. Options such as timeouts are ignored.
func IsSameRedis(firstURL, secondURL string) bool {
	firstDatabase, firstNodes := parseRedisURL(firstURL)
	secondDatabase, secondNodes := parseRedisURL(secondURL)
	return firstDatabase == secondDatabase &&
		slices.ContainsFunc(firstNodes, func(node string) bool { return slices.Contains(secondNodes, node) })
}

// redisDatabase is what a URL selects on its nodes. The user matters, because an ACL may deny another user's keys.
type redisDatabase struct{ scheme, masterName, number, user string }

// parseRedisURL returns no nodes for a malformed URL.
func parseRedisURL(text string) (database redisDatabase, nodes []string) {
	u, err := url.Parse(ParseAddress(text).URL())
	if err != nil {
		return database, nil
	}
	query := u.Query()
	user, defaultPort := u.User.Username(), "6379"
	if strings.HasSuffix(u.Scheme, "+sentinel") {
		user, defaultPort = query.Get("username"), "26379"
	}
	for _, address := range append(query["addr"], u.Host) {
		node := url.URL{Host: strings.ToLower(address)}
		host := node.Hostname()
		if host == "127.0.0.1" || host == "::1" {
			host = "localhost"
		}
		nodes = append(nodes, net.JoinHostPort(host, cmp.Or(node.Port(), defaultPort)))
	}
	number := cmp.Or(query.Get("db"), strings.Trim(u.Path, "/"), "0")
	return redisDatabase{u.Scheme, query.Get("master_name"), number, cmp.Or(user, "default")}, nodes
}
