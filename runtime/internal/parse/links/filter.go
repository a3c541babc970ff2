package links

import (
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// MatchResult says whether a filter accepts a link and, if not, why.
type MatchResult uint8

// The results of [Filter.Match].
const (
	Allowed MatchResult = iota
	Denied
	Invalid
	NotHTTP
	Media
)

// Filter selects links by their URL, as Scrapy's LinkExtractor does.
type Filter struct {
	Allow, Deny               []*regex.Regex
	AllowDomains, DenyDomains []string
	DenyExtensions            []string
	DenyMedia                 bool
}

// ID returns a hash that is equal for filters with the same rules.
func (f *Filter) ID() uint64 {
	id := maphash.Comparable(seed, f.DenyMedia)
	for _, patterns := range [...][]*regex.Regex{f.Allow, f.Deny} {
		id = combineHash(id, "")
		for _, pattern := range patterns {
			id = combineHash(id+1, pattern.String())
		}
	}
	for _, names := range [...][]string{f.AllowDomains, f.DenyDomains, f.DenyExtensions} {
		id = combineHash(id, "")
		for _, name := range names {
			id = combineHash(id+1, name)
		}
	}
	return id
}

// Match applies the filter to link. It returns an error if a pattern exceeds its time or memory limit.
func (f *Filter) Match(link Link) (MatchResult, error) {
	u := link.URL
	switch {
	case u.IsZero():
		return Invalid, nil
	case !u.IsHTTP():
		return NotHTTP, nil
	case len(f.AllowDomains) > 0 && !isInAnyDomain(u, f.AllowDomains),
		isInAnyDomain(u, f.DenyDomains),
		hasExtension(u, f.DenyExtensions):
		return Denied, nil
	}
	address := link.String()
	if len(f.Allow) > 0 {
		if allowed, err := MatchAny(f.Allow, address); !allowed {
			return Denied, err
		}
	}
	if denied, err := MatchAny(f.Deny, address); denied || err != nil {
		return Denied, err
	}
	if f.DenyMedia && isMedia(u) {
		return Media, nil
	}
	return Allowed, nil
}

// MatchAny reports whether one of the patterns is found in text.
func MatchAny(patterns []*regex.Regex, text string) (bool, error) {
	for _, pattern := range patterns {
		if found, err := pattern.Match(text); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func isInAnyDomain(u weburl.URL, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool {
		domain = strings.ToLower(strings.TrimLeft(domain, "*."))
		if ascii, err := idna.ToASCII(domain); err == nil {
			domain = ascii
		}
		return weburl.IsInDomain(u.Hostname(), domain) || weburl.IsInDomain(u.Host(), domain)
	})
}

func hasExtension(u weburl.URL, extensions []string) bool {
	return slices.ContainsFunc(extensions, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(u.Path()), "."+strings.ToLower(strings.TrimPrefix(extension, ".")))
	})
}

// mediaExtensions lists the extensions of files that are rarely pages, with a space on both sides of each. It
// leaves out those that also end the names of products and domains, such as js and ai.
const mediaExtensions = " 7z apk bin bz2 cdr deb dmg exe gz ico iso jar msi rar rpm tar tgz xz zip zst" +
	" avif bmp eps gif heic jpeg jpg png psd svg tif tiff webp" +
	" aac aiff flac m4a mp3 ogg opus wav wma" +
	" 3gp asf avi flv m4v mkv mov mp4 mpeg mpg swf webm wmv" +
	" doc docx epub odg odp ods odt pdf pps ppt pptx xls xlsx" +
	" css eot otf rss ttf woff woff2 "

func isMedia(u weburl.URL) bool {
	extension := strings.TrimPrefix(path.Ext(u.Path()), ".")
	return extension != "" && strings.Contains(mediaExtensions, " "+strings.ToLower(extension)+" ")
}
