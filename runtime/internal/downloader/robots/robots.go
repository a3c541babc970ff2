// Package robots parses robots.txt according to RFC 9309, plus the Crawl-delay extension.
package robots

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/weburl"
)

const (
	// MaxSize is the number of bytes that are parsed. The RFC requires at least 500 KiB.
	MaxSize  = 512 << 10
	maxDelay = 24 * time.Hour
)

// Rules is the part of one robots.txt that applies to one crawler. The zero value allows everything.
type Rules struct {
	// CrawlDelay is the Crawl-delay, or 0.
	CrawlDelay time.Duration

	rules []rule // in descending order of precedence
}

type rule struct {
	literals []string // the text between wildcards
	anchored bool
	allow    bool
	length   int
}

// IsAbsentStatus reports whether an error status means that there is no robots.txt, so that everything is
// allowed. If the server is unavailable (429, 5xx, or 0 for no response), nothing is allowed.
func IsAbsentStatus(status int) bool {
	return status != 0 && status < 500 && status != http.StatusTooManyRequests
}

// ParseProductToken returns the name that robots.txt uses for a User-Agent: "examplebot" for "ExampleBot/1.0"
// and for "Mozilla/5.0 (compatible; ExampleBot/1.0)".
func ParseProductToken(userAgent string) string {
	userAgent = strings.ToLower(userAgent)
	if _, product, ok := strings.Cut(userAgent, "compatible;"); ok {
		userAgent = product
	}
	userAgent = strings.TrimSpace(userAgent)
	if end := strings.IndexAny(userAgent, "/;,() \t"); end >= 0 {
		return userAgent[:end]
	}
	return userAgent
}

// Parse returns the rules of the groups that name agent or, if none does, of those for "*".
// Invalid lines are skipped.
func Parse(body []byte, agent string) *Rules {
	text := string(body[:min(len(body), MaxSize)])
	if len(body) >= MaxSize {
		text = text[:strings.LastIndexAny(text, "\r\n")+1] // a truncated rule would match too much
	}
	agent = ParseProductToken(agent)
	var agentRules, wildcardRules Rules
	var hasAgentGroup bool
	// Only a rule ends a group (RFC 9309, section 2.2.4), but a Crawl-delay is for the agents directly above it.
	var ruleGroup, delayGroup group
	for key, value := range parseRecords(text) {
		var current group
		switch key {
		case "user-agent":
			ruleGroup.addName(ParseProductToken(value), agent)
			delayGroup.addName(ParseProductToken(value), agent)
			hasAgentGroup = hasAgentGroup || ruleGroup.hasAgent
		case "allow", "disallow":
			ruleGroup.isComplete, delayGroup.isComplete = true, true
			current = ruleGroup
		case "crawl-delay":
			delayGroup.isComplete = true
			current = delayGroup
		}
		if current.hasAgent {
			agentRules.addRecord(key, value)
		}
		if current.hasWildcard {
			wildcardRules.addRecord(key, value)
		}
	}
	if !hasAgentGroup {
		agentRules = wildcardRules
	}
	slices.SortStableFunc(agentRules.rules, func(a, b rule) int { return b.precedence() - a.precedence() })
	return &agentRules
}

// group is a run of User-agent lines.
type group struct {
	hasAgent, hasWildcard bool
	isComplete            bool // the next User-agent line starts another group
}

func (g *group) addName(name, agent string) {
	if g.isComplete {
		*g = group{}
	}
	g.hasWildcard = g.hasWildcard || name == "*"
	g.hasAgent = g.hasAgent || name != "" && strings.TrimSuffix(name, "*") == agent
}

// keyCorrections maps common misspellings, since ignoring such a line would crawl what the site disallows.
var keyCorrections = map[string]string{
	"useragent": "user-agent", "user agent": "user-agent", "crawldelay": "crawl-delay", "crawl delay": "crawl-delay",
	"dissallow": "disallow", "dissalow": "disallow", "disalow": "disallow",
}

// parseRecords yields each "key: value" line, with the key in lower case. In a line of two words the colon is
// optional.
func parseRecords(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		isLineBreak := func(r rune) bool { return r == '\r' || r == '\n' }
		for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\uFEFF"), isLineBreak) {
			line, _, _ = strings.Cut(line, "#")
			key, value, ok := strings.Cut(line, ":")
			if words := strings.Fields(line); !ok && len(words) == 2 {
				key, value, ok = words[0], words[1], true
			}
			key = strings.ToLower(strings.TrimSpace(key))
			if ok && !yield(cmp.Or(keyCorrections[key], key), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

func (r *Rules) addRecord(key, value string) {
	if key == "crawl-delay" {
		const unitLetters = " cdenos" // of "s", "sec" and "seconds"
		number := strings.TrimRight(strings.Replace(value, ",", ".", 1), unitLetters)
		if seconds, err := strconv.ParseFloat(number, 64); err == nil && seconds > 0 {
			r.CrawlDelay = max(r.CrawlDelay, time.Duration(min(seconds, maxDelay.Seconds())*float64(time.Second)))
		}
		return
	}
	if value == "" {
		return
	}
	value = weburl.NormalizeEscapes(value)
	pattern, anchored := strings.CutSuffix(value, "$")
	literals := strings.Split(pattern, "*")
	for i, literal := range literals {
		literals[i] = specialCharUnescaper.Replace(literal)
	}
	r.rules = append(r.rules, rule{literals: literals, anchored: anchored, allow: key == "allow", length: len(value)})
}

// specialCharUnescaper lets "%2A" and "%24" in a rule match the characters that are otherwise special.
var specialCharUnescaper = strings.NewReplacer("%2A", "*", "%24", "$")

// precedence is higher for a longer rule and, at equal length, for an Allow rule.
func (r rule) precedence() int {
	if r.allow {
		return 2*r.length + 1
	}
	return 2 * r.length
}

// Allows reports whether a path, with its query, may be fetched.
func (r *Rules) Allows(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	target = specialCharUnescaper.Replace(weburl.NormalizeEscapes(target))
	for _, rule := range r.rules {
		if rule.matches(target) {
			return rule.allow
		}
	}
	return true
}

// matches uses the first occurrence of each literal, so it never backtracks.
func (r rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.literals[0])
	for i := 1; ok && i < len(r.literals); i++ {
		if r.anchored && i == len(r.literals)-1 {
			return strings.HasSuffix(rest, r.literals[i])
		}
		_, rest, ok = strings.Cut(rest, r.literals[i])
	}
	return ok && (!r.anchored || rest == "")
}
