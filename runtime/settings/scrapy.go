package settings

import (
	"path"
	"strings"
)

// nameAliases maps Scrapy's name of a setting to ours.
var nameAliases = map[string]string{
	"httpauth_user":       "http_user",
	"httpauth_pass":       "http_pass",
	"httpauth_domain":     "http_auth_domain",
	"httpx_http2_enabled": "http2_enabled",
}

// choiceAliases maps Scrapy's spelling of a choice to ours.
var choiceAliases = map[string]string{
	"scrapy.extensions.httpcache.dummypolicy":   Replay,
	"scrapy.extensions.httpcache.rfc2616policy": Revalidate,
	"warn": "warning",
}

// scrapyReplacements has the advice for each unsupported setting of Scrapy and its common plugins.
// patterns are space-separated globs, and the first match wins.
var scrapyReplacements = []struct{ patterns, advice string }{
	{"bot_name spider_modules newspider_module spider_loader_*", "a spider is a spec file, named by its `name`"},
	{"item_pipelines* item_processor default_item_class", "use the spec's `items` and `pipelines`"},
	{"downloader_middleware* spider_middleware*", "name Go hooks in the spec's `middleware`"},
	{"extensions* addons", "use the `Open` and `Close` hooks"},
	{"feeds feed_*", "use the spec's `outputs`, or -o and -O; files are always UTF-8"},
	{"aws_*", "an `s3:` output takes its credentials from the environment"},
	{"images_expires", "use files_expires"},
	{
		"files_store* files_*_field images_store* images_*_field images_thumbs images_min_* images_preserve_* media_*",
		"use the `download` step of `pipelines`",
	},
	{"scheduler_*_queue scheduler_queue_*", "use scheduler_order"},
	{"scheduler dupefilter_class", "use --job or --redis; `dont_filter` on a request skips the duplicate filter"},
	{"scheduler_flush_on_start", "use `spidergen queue clear`"},
	{"scheduler_idle_before_close max_idle_time_before_close", "use idle_timeout"},
	{"redis_host redis_port redis_db redis_params redis_encoding", "use redis_url"},
	{"redis_start_urls_*", "use `start: {queue: KEY}`"},
	{"redis_items_*", "use a `redis:` output"},
	{"dupefilter_debug scheduler_debug depth_stats_verbose *_log_level log_versions", "use -L DEBUG"},
	{"log_enabled", "use --nolog"},
	{
		"log_format* log_dateformat log_encoding log_stdout log_short_names log_file_append log_color " +
			"log_install_* log_root_* log_levels",
		"use -L, --logfile and --log-format",
	},
	{"stats_* downloader_stats", "use --stats FILE, and the spec's `expect`"},
	{"statsmailer_* mail_*", "use the spec's `notify`"},
	{"periodic_log_*", "use logstats_interval"},
	{"telnetconsole_* remote_control_*", "there is no console; use --metrics"},
	{"memusage_* memdebug_* concurrent_items scraper_slot_* response_*_size", "every queue is bounded, so remove it"},
	{
		"twisted_* reactor_* asyncio_* request_fingerprinter_* dnscache_* dns_* ajaxcrawl_* robotstxt_parser " +
			"httpcache_storage httpcache_gzip httpcache_dbm_module downloader downloader_httpclientfactory " +
			"force_crawler_process commands_module warn_on_generator_* http2_max_* event_loop_*",
		"it selects a Scrapy component, so remove it",
	},
	{"download_handlers* playwright_* splash_*", "HTTP/2 is built in, and `render` on a request uses a browser"},
	{"downloader_client* download_tls_*", "TLS 1.2 and 1.3 are offered; see download_verify_certificates"},
	{"download_fail_on_dataloss", "a truncated body is always retried"},
	{"download_slots", "use download_delay and concurrent_requests_per_domain, which apply to each host"},
	{"referrer_polic*", "the browsers' default policy is used; see referer_enabled, or set the header"},
	{"retry_priority_adjust redirect_priority_adjust", "a retry or redirect keeps the priority of its request"},
	{"retry_exceptions", "every transient network error is retried; see retry_times"},
	{"rotating_proxy_list", "use proxy_pool"},
	{"rotating_proxy_list_path", "use proxy_pool_file"},
	{
		"httpcache_always_store httpcache_ignore_missing httpcache_ignore_schemes httpcache_ignore_response_*",
		"use httpcache_policy",
	},
	{"closespider_*_no_item", "use closespider_timeout or closespider_pagecount"},
	{"download_delay_jitter", "use randomize_download_delay, whose jitter is 0.5"},
	{"download_headers_*", "a response's headers may have 1 MiB, so remove it"},
	{"download_bind_address", "the system selects the local address; use proxy_pool to send from other addresses"},
	{"upload_*", "use store_timeout"},
	{"redirect_http_codes", "301, 302, 303, 307 and 308 are followed; see redirect_enabled"},
	{"metarefresh_ignore_tags metarefresh_scripting", "use metarefresh_enabled and metarefresh_maxdelay"},
	{"request_header_order", "the order of headers cannot be set; `render` on a request uses a browser"},
	{"httpproxy_auth_encoding", "a proxy's credentials are sent as written in its URL, so remove it"},
	{"jobdir_*", "a job directory is saved continuously and survives a kill, so remove it"},
	{"*_checksum_algorithm", "the `download` step of `pipelines` has a fixed checksum"},
	{"httpcache_scope", "each spider has its own subdirectory of httpcache_dir"},
	{"connection_* concurrent_connections_*", "connections are reused, and bounded by concurrent_requests"},
	{"sticky_meta_keys", "use `with` on a request"},
	{"crawlspider_follow_links", "use the spec's `rules`"},
	{"jsonvalidation_*", "use `assert` on a page to retry an invalid response"},
	{"spider_contracts*", "use the spec's `expect`, and `spidergen record` and `test`"},
	{"templates_dir", "use `spidergen new --template`"},
	{"editor", "`spidergen edit` reads the environment variable EDITOR"},
	{"ftp_* gcs_*", "FTP and Google Cloud Storage are not supported; an `s3:` output reaches compatible stores"},
}

func findScrapyAdvice(name string) (string, bool) {
	for _, entry := range scrapyReplacements {
		for pattern := range strings.FieldsSeq(entry.patterns) {
			if ok, _ := path.Match(pattern, name); ok {
				return entry.advice, true
			}
		}
	}
	return "", false
}
