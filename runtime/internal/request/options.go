package request

import (
	"cmp"
	"time"
)

// Options are the request keys that a next page and the pages of a sitemap inherit. A new key is
// added here, to [Options.InheritFrom], and to the end of the stored fields in encoding.go.
//
// The JSON tags are the format of recordings, which omit what cannot affect a page.
type Options struct {
	// Priority orders the queue, highest first. In a [Request] it includes depth_priority.
	Priority int64 `json:"-"`
	// Timeout overrides the download_timeout setting.
	Timeout time.Duration `json:"-"`
	// Proxy is the URL of the proxy for this request.
	Proxy string `json:"-"`
	// AcceptStatus lists the statuses, besides 2xx, whose responses are passed to the page.
	AcceptStatus []int `json:"accept_status,omitempty"`
	// OnError names the page that runs if the request fails.
	OnError string `json:"on_error,omitempty"`
	// Render, if not nil, loads the response in a headless browser.
	Render *Render `json:"render,omitempty"`
}

// InheritFrom sets each option that is zero in o to its value in parent.
func (o *Options) InheritFrom(parent Options) {
	o.Priority = cmp.Or(o.Priority, parent.Priority)
	o.Timeout = cmp.Or(o.Timeout, parent.Timeout)
	o.Proxy = cmp.Or(o.Proxy, parent.Proxy)
	o.OnError = cmp.Or(o.OnError, parent.OnError)
	o.Render = cmp.Or(o.Render, parent.Render)
	if o.AcceptStatus == nil {
		o.AcceptStatus = parent.AcceptStatus
	}
}
