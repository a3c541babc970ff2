package secret

import (
	"context"
	"fmt"
	"log/slog"
)

// WrapLogHandler returns a log handler that redacts each record and passes it to next.
func (v *Vault) WrapLogHandler(next slog.Handler) slog.Handler {
	if v.IsEmpty() {
		return next
	}
	return redactingHandler{next, v}
}

type redactingHandler struct {
	slog.Handler
	vault *Vault
}

func (h redactingHandler) Handle(ctx context.Context, r slog.Record) error {
	redacted := slog.NewRecord(r.Time, r.Level, h.vault.Redact(r.Message), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		redacted.AddAttrs(h.redactAttr(a))
		return true
	})
	return h.Handler.Handle(ctx, redacted)
}

func (h redactingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redactingHandler{h.Handler.WithAttrs(h.redactAttrs(attrs)), h.vault}
}

func (h redactingHandler) WithGroup(name string) slog.Handler {
	return redactingHandler{h.Handler.WithGroup(name), h.vault}
}

func (h redactingHandler) redactAttrs(attrs []slog.Attr) []slog.Attr {
	redacted := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		redacted[i] = h.redactAttr(a)
	}
	return redacted
}

func (h redactingHandler) redactAttr(a slog.Attr) slog.Attr {
	switch value := a.Value.Resolve(); value.Kind() {
	case slog.KindGroup:
		a.Value = slog.GroupValue(h.redactAttrs(value.Group())...)
	case slog.KindString, slog.KindAny:
		text := fmt.Sprint(value.Any())
		if redacted := h.vault.Redact(text); redacted != text {
			a.Value = slog.StringValue(redacted)
		}
	}
	return a
}
