// Package settings defines every setting of a crawl: its name, type, default and description.
// The compiler, the -s flag and the documentation all read [Table].
package settings

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// Settings holds the value of each setting. [Table] describes them. A limit of 0 means no limit.
type Settings struct {
	ConcurrentRequests            int
	ConcurrentRequestsPerDomain   int
	ConcurrentRequestsPerIP       int
	DownloadDelay                 time.Duration
	RandomizeDownloadDelay        bool
	AutothrottleEnabled           bool
	AutothrottleStartDelay        time.Duration
	AutothrottleMaxDelay          time.Duration
	AutothrottleTargetConcurrency float64
	AutothrottleDebug             bool
	RobotstxtObey                 bool
	RobotstxtUserAgent            string

	UserAgent             []string
	DefaultRequestHeaders map[string]string
	RefererEnabled        bool
	CookiesEnabled        bool
	CookiesDebug          bool
	HTTPUser              string
	HTTPPass              string
	HTTPAuthDomain        string

	DownloadTimeout            time.Duration
	DownloadMaxsize            int64
	DownloadWarnsize           int64
	SpoolMaxsize               int64
	HTTP2Enabled               bool
	CompressionEnabled         bool
	DownloadVerifyCertificates bool
	AllowPrivateAddresses      bool

	RetryEnabled          bool
	RetryTimes            int
	RetryHTTPCodes        []int
	RetryBackoff          time.Duration
	RetryBackoffMax       time.Duration
	RetryAfterMax         time.Duration
	RedirectEnabled       bool
	RedirectMaxTimes      int
	MetarefreshEnabled    bool
	MetarefreshMaxdelay   time.Duration
	HTTPErrorAllowedCodes []int
	HTTPErrorAllowAll     bool

	SchedulerOrder        string // FIFO or LIFO
	DepthLimit            int
	DepthPriority         int
	IgnoreParams          []string
	ObeyNofollow          bool
	URLLengthLimit        int
	ClosespiderItemcount  int
	ClosespiderPagecount  int
	ClosespiderErrorcount int
	ClosespiderTimeout    time.Duration

	HTTPProxyEnabled bool
	ProxyPool        []string
	ProxyPoolFile    string
	ProxyPoolURL     string
	ProxyBenchTime   time.Duration

	HTTPCacheEnabled         bool
	HTTPCacheDir             string
	HTTPCachePolicy          string // Replay or Revalidate
	HTTPCacheExpiration      time.Duration
	HTTPCacheIgnoreHTTPCodes []int

	Jobdir            string
	RedisURL          string
	StateURL          string
	SchedulerPersist  bool
	IdleTimeout       time.Duration
	CSVEscapeFormulas bool
	StoreTimeout      time.Duration

	FilesExpires      time.Duration
	FilesMaxsize      int64
	ImagesMaxPixels   int
	BrowserPath       string
	BrowserTabs       int
	BrowserFailureDir string

	LogLevel         string // debug, info, warning, error or critical
	LogFile          string
	LogstatsInterval time.Duration
}

// The values of SchedulerOrder and HTTPCachePolicy.
const (
	FIFO = "fifo"
	LIFO = "lifo"

	Replay     = "replay"
	Revalidate = "revalidate"
)

// Default returns the default value of every setting.
func Default() *Settings {
	s := new(Settings)
	for _, setting := range Table {
		if err := setting.parseValue(s, setting.Default); err != nil {
			panic(fmt.Sprintf("invalid default %q of setting %s: %v", setting.Default, setting.Name, err))
		}
	}
	return s
}

// Lookup finds a setting by name, ignoring case. For an unknown name, the error suggests a replacement.
func Lookup(name string) (Setting, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	name = cmp.Or(nameAliases[name], name)
	for _, setting := range Table {
		if setting.Name == name {
			return setting, nil
		}
	}
	if advice, ok := findScrapyAdvice(name); ok {
		return Setting{}, fmt.Errorf("the Scrapy setting %s has no meaning here: %s", name, advice)
	}
	return Setting{}, fmt.Errorf("unknown setting %q%s", name, formatHint(name))
}

// formatHint suggests a setting only for a typo, since settings with merely similar names mean different things.
func formatHint(name string) string {
	const maxTypoDistance = 2
	group, _, _ := strings.Cut(name, "_")
	var names, related []string
	for _, setting := range Table {
		names = append(names, setting.Name)
		if strings.HasPrefix(setting.Name, group+"_") {
			related = append(related, setting.Name)
		}
	}
	closest, ok := suggest.Closest(name, names)
	switch {
	case ok && levenshtein.ComputeDistance(name, closest) <= maxTypoDistance:
		return suggest.FormatQuestion(closest)
	case len(related) > 0:
		return fmt.Sprintf("; the %s settings are %s", group, strings.Join(related, ", "))
	}
	return "; `spidergen settings` lists them all"
}

// Set parses text as the value of the setting name. A list is a JSON array or comma-separated values,
// and a map is a JSON object.
func (s *Settings) Set(name, text string) error {
	setting, err := Lookup(name)
	if err != nil {
		return err
	}
	if err := setting.parseValue(s, strings.TrimSpace(text)); err != nil {
		if setting.Sensitive {
			return fmt.Errorf("%s %w", setting.Name, err)
		}
		return fmt.Errorf("%s %w, not %q", setting.Name, err, text)
	}
	return nil
}
