package spider

import (
	"slices"
	"strings"
)

// RemoveIgnoredParams returns url without the query and path parameters that the setting
// ignore_params names.
func (r *Runner) RemoveIgnoredParams(url string) string {
	if !strings.Contains(url, "=") || len(r.settings.IgnoreParams) == 0 {
		return url
	}
	address, _, _ := strings.Cut(url, "#")
	base, query, _ := strings.Cut(address, "?")
	shortBase, shortQuery := base, r.removeIgnoredPairs(query, "&")
	if strings.Contains(base, ";") {
		segments := strings.Split(base, "/")
		for index, segment := range segments {
			if name, params, ok := strings.Cut(segment, ";"); ok {
				segments[index] = strings.TrimSuffix(name+";"+r.removeIgnoredPairs(params, ";"), ";")
			}
		}
		shortBase = strings.Join(segments, "/")
	}
	if len(shortBase) == len(base) && len(shortQuery) == len(query) {
		return url
	}
	return strings.TrimSuffix(shortBase+"?"+shortQuery, "?") + url[len(address):]
}

func (r *Runner) removeIgnoredPairs(pairs, separator string) string {
	for pair := range strings.SplitSeq(pairs, separator) {
		if r.isIgnoredPair(pair) { // most URLs have none, and need no allocation
			return strings.Join(slices.DeleteFunc(strings.Split(pairs, separator), r.isIgnoredPair), separator)
		}
	}
	return pairs
}

// isIgnoredPair compares the name of a name=value pair, ignoring case. A final * in the setting matches any suffix.
func (r *Runner) isIgnoredPair(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return slices.ContainsFunc(r.settings.IgnoreParams, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return strings.EqualFold(name, pattern) ||
			isPrefix && len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix)
	})
}
