package specdiff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/weburl"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/source"
)

// originPattern matches the scheme and the host of a URL that starts a value, or a string literal in an expression.
var originPattern = regexp.MustCompile(`(?i)(?:^|["'` + "`" + `])([a-z][a-z0-9+]*:)?//(?:[^/?#\s"']*@)?([^/?#\s"']+)`)

// nonAddressKeys have values that may look like URLs but are never requested.
var nonAddressKeys = []string{
	"description", "namespaces", "allow", "deny", "headers", "default_request_headers", "cookies", "query", "body",
	"user_agent", "when", "while", "assert", "text",
}

func findOrigins(text string) (origins []string) {
	for _, match := range originPattern.FindAllStringSubmatch(text, -1) {
		isXPath := match[1] == "" && (!strings.Contains(match[2], ".") || strings.ContainsAny(match[2], "[(@"))
		if !isXPath {
			origins = append(origins, strings.ToLower(match[1]+"//"+match[2]))
		}
	}
	return origins
}

// listOrigins returns the origin of each URL that is written under the top-level keys, or under any key.
func (v revision) listOrigins(sections ...string) (origins []string) {
	for _, value := range listScalars(v.root, scalar{}) {
		isAddress := value.keys[0] != "items" && len(subtract(value.keys, nonAddressKeys)) == len(value.keys)
		if isAddress && (sections == nil || slices.Contains(sections, value.keys[0])) {
			origins = append(origins, findOrigins(v.expandDefaults(value.text))...)
		}
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}

// listHosts returns the allowed domains, which include their subdomains, and all the hosts that the spec names.
func (v revision) listHosts() (domains, hosts []string) {
	for _, value := range listScalars(v.root.Get("allowed_domains"), scalar{}) {
		domains = append(domains, strings.ToLower(v.expandDefaults(value.text)))
	}
	hosts = slices.Clone(domains)
	for _, origin := range v.listOrigins() {
		_, host, _ := strings.Cut(origin, "//")
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	return domains, slices.Compact(hosts)
}

func (r *Report) compareHosts(before, after revision) {
	previousDomains, previousHosts := before.listHosts()
	domains, hosts := after.listHosts()
	for _, host := range hosts {
		isDomain := slices.Contains(domains, host)
		covers := func(domain string) bool { return domain == "*" || weburl.IsInDomain(host, domain) }
		switch {
		case slices.ContainsFunc(previousDomains, covers):
		case host == "*":
			r.Add(Hosts, "links can now lead to any host")
		case isDomain:
			r.Add(Hosts, "%s is now reachable, with its subdomains", host)
		case !slices.Contains(previousHosts, host):
			r.Add(Hosts, "%s is now reachable", host)
		}
	}
	isDownload := func(step *spec.Step) bool { return step.Download != nil }
	if slices.ContainsFunc(after.Pipeline, isDownload) && !slices.ContainsFunc(before.Pipeline, isDownload) {
		r.Add(Hosts, "the download step fetches files from any host that an item names")
	}
	allowsPrivate := func(setting spec.Setting) bool {
		return setting.Name == "allow_private_addresses" && !strings.EqualFold(setting.Text, "false")
	}
	if slices.ContainsFunc(after.Settings, allowsPrivate) && !slices.ContainsFunc(before.Settings, allowsPrivate) {
		r.Add(Hosts, "loopback and private addresses are now reachable from public sites")
	}
}

// secretUse is one way in which a secret leaves the crawler.
type secretUse struct{ secret, part, destination string }

func (r *Report) compareSecrets(before, after revision) {
	for _, param := range after.Params {
		if previous, _ := before.findParam(param.Name); previous.Secret && !param.Secret {
			r.addBreaking(Secrets, "%s is no longer secret, so logs and stored state can contain it", param.Name)
		}
	}
	for _, use := range subtract(after.listSecretUses(), before.listSecretUses()) {
		r.addBreaking(Secrets, "%s now goes to %s, in %s", use.secret, use.destination, use.part)
	}
}

func (v revision) listSecretUses() (uses []secretUse) {
	for _, param := range v.Params {
		if !param.Secret {
			continue
		}
		name := param.Name
		if param.Env != "" {
			name += " (from " + param.Env + ")" // another variable is another secret
		}
		reference := regexp.MustCompile(`\$\{\s*` + regexp.QuoteMeta(param.Name) + `\s*\}`)
		for _, value := range listScalars(v.root, scalar{}) {
			if !reference.MatchString(v.expandDefaults(value.text)) || value.keys[0] == "params" {
				continue
			}
			part, destinations := v.describeUse(value)
			for _, destination := range destinations {
				if use := (secretUse{name, part, destination}); !slices.Contains(uses, use) {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

var requestParts = []string{"url", "sitemap", "query", "headers", "cookies", "body", "proxy", "render"}

// describeUse returns the part of a request, output or setting that value is, and the origins that receive it.
func (v revision) describeUse(value scalar) (part string, destinations []string) {
	section := value.keys[0]
	address := value.text
	part = "the URL"
	index := slices.IndexFunc(value.keys[1:], func(key string) bool { return slices.Contains(requestParts, key) }) + 1
	switch {
	case section == "outputs" || section == "notify":
		part = "an address in " + section
		return part, fallBack(findOrigins(v.expandDefaults(address)), "the host that it names")
	case section == "settings":
		part = "the setting " + strings.Join(value.keys[1:], ".")
	case index > 0 && value.keys[index] == "proxy":
		part = "a proxy's URL"
	case index > 0 && value.keys[index] != "url":
		part = fmt.Sprintf("a request's %s", strings.Join(value.keys[index:], "."))
		request := value.mappings[index]
		address = cmp.Or(request.Get("url"), request.Get("sitemap"), &source.Node{}).Text
	}
	if origins := findOrigins(v.expandDefaults(address)); origins != nil {
		return part, origins
	}
	// A relative URL, a link, a session and a default header can reach any origin that the spec names.
	return part, fallBack(v.listOrigins("params", "let", "start", "pages", "rules", "sessions"), "the start URL's host")
}

func fallBack(origins []string, description string) []string {
	if origins == nil {
		return []string{description}
	}
	return origins
}
