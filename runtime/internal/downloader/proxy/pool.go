package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"sync"
	"time"
)

// minReloadInterval is the minimum time between two reloads of the proxy list.
const minReloadInterval = time.Second

// Pool selects proxies round-robin. It is safe for concurrent use.
type Pool struct {
	load     func(context.Context) ([]*url.URL, error)
	cooldown time.Duration
	log      *slog.Logger

	mu             sync.Mutex
	proxies        []*url.URL
	unhealthyUntil map[string]time.Time // by proxy URL
	selectionCount int
	lastReload     time.Time
}

// NewPool returns a pool of the proxies that load returns, and calls load again whenever all are unhealthy. A
// proxy stays unhealthy for cooldown.
func NewPool(
	ctx context.Context, load func(context.Context) ([]*url.URL, error), cooldown time.Duration, log *slog.Logger,
) (*Pool, error) {
	p := &Pool{load: load, cooldown: cooldown, log: log, unhealthyUntil: map[string]time.Time{}}
	return p, p.reload(ctx)
}

func (p *Pool) reload(ctx context.Context) error {
	proxies, err := p.load(ctx)
	if err != nil {
		return err
	}
	if len(proxies) == 0 {
		return errors.New("the proxy pool is empty")
	}
	p.proxies = proxies
	return nil
}

// Next returns the next healthy proxy. If there is none, it returns an unhealthy one: a crawl with a pool never
// connects directly.
func (p *Pool) Next(ctx context.Context) *url.URL {
	p.mu.Lock()
	defer p.mu.Unlock()
	if proxy := p.nextHealthy(); proxy != nil {
		return proxy
	}
	if time.Since(p.lastReload) >= minReloadInterval {
		// Holding the lock costs nothing: no other caller has a healthy proxy either.
		if err := p.reload(ctx); err != nil {
			p.log.Warn("reloading the proxy pool failed", "error", err)
		}
		p.lastReload = time.Now()
		if proxy := p.nextHealthy(); proxy != nil {
			return proxy
		}
	}
	return p.advance()
}

func (p *Pool) advance() *url.URL {
	p.selectionCount++
	return p.proxies[(p.selectionCount-1)%len(p.proxies)]
}

func (p *Pool) nextHealthy() *url.URL {
	for range p.proxies {
		if proxy := p.advance(); p.isHealthy(proxy) {
			return proxy
		}
	}
	return nil
}

func (p *Pool) isHealthy(proxy *url.URL) bool {
	return !time.Now().Before(p.unhealthyUntil[proxy.String()])
}

// MarkUnhealthy excludes proxy for the cooldown, and returns the number of healthy proxies.
func (p *Pool) MarkUnhealthy(proxy *url.URL) (healthyCount int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unhealthyUntil[proxy.String()] = time.Now().Add(p.cooldown)
	for _, other := range p.proxies {
		if p.isHealthy(other) {
			healthyCount++
		}
	}
	return healthyCount
}

// MarkHealthy ends the cooldown of proxy.
func (p *Pool) MarkHealthy(proxy *url.URL) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.unhealthyUntil, proxy.String())
}
