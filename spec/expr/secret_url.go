package expr

import (
	"strings"

	"github.com/spidergen/spidergen/spec/source"
)

// RejectSecretHost reports a secret that is the whole of the URL template n, or part of its scheme or host. Hosts
// name queues and appear in logs, where a placeholder cannot stand for them.
func (s Scope) RejectSecretHost(n *source.Node) {
	const secretMarker = "\x00"
	var secretName string
	outline := ReplaceExpressions(n.Text, func(expression string) string {
		if name := strings.TrimSpace(expression); s.Lookup(name).isSecret() {
			secretName = name
			return secretMarker
		}
		return "x"
	})
	_, address, hasScheme := strings.Cut(outline, "//")
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	hasScheme = hasScheme && !strings.ContainsAny(outline[:strings.Index(outline, "//")], "/?#")
	host := address[strings.LastIndexByte(address, '@')+1:]
	if strings.HasPrefix(outline, secretMarker) || hasScheme && strings.Contains(host, secretMarker) {
		s.Errors.Add(n.Pos, "a secret cannot be the host of a request, or its whole URL; "+
			"write the host in the spec or in another param, and keep only the token in %s", secretName)
	}
}
