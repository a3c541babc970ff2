package spider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// ApplySettings sets the spec's settings in target, and then overrides. The error lists every
// invalid setting, and may contain secrets.
func (r *Runner) ApplySettings(target *settings.Settings, overrides map[string]string) error {
	var errs []error
	for _, setting := range r.Spider.Settings {
		if err := target.Set(setting.Name, setting.Value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", setting.At, err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		errs = append(errs, target.Set(name, overrides[name]))
	}
	return errors.Join(errs...)
}

// NewScope returns the initial scope: allowed_domains, or by default the hosts of the URLs in the spec.
func (r *Runner) NewScope() *scope.Scope {
	initial := scope.New(r.Spider.AllowedDomains)
	for _, url := range r.Spider.SpecURLs {
		if u, err := weburl.Parse(url); err == nil && u.IsHTTP() {
			initial.AddHost(u.Hostname())
		}
	}
	return initial
}

// RunOpenHook calls the hook Open, if there is one. A panic is returned as an error.
func (r *Runner) RunOpenHook(ctx context.Context) error {
	return runLifecycleHook(ctx, "Open", r.Spider.Open)
}

// RunCloseHook calls the hook Close, if there is one. A panic is returned as an error.
func (r *Runner) RunCloseHook(ctx context.Context) error {
	return runLifecycleHook(ctx, "Close", r.Spider.Close)
}

func runLifecycleHook(ctx context.Context, name string, hook func(context.Context) error) (err error) {
	if hook == nil {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook %s panicked: %v", name, cause)
		}
	}()
	if err := hook(ctx); err != nil {
		return fmt.Errorf("the hook %s: %w", name, err)
	}
	return nil
}
