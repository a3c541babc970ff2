package httpclient

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/spidergen/spidergen/runtime/weburl"
)

// checkProxiedHost is the private address check for a host that a proxy will dial. Only the local DNS result can
// be checked; a name that only the proxy can resolve counts as public.
func (p *connectionPool) checkProxiedHost(ctx context.Context, host string, guarded bool) (private bool, err error) {
	addresses, _ := p.lookupHost(ctx, host)
	private = slices.ContainsFunc(addresses, isPrivate) ||
		weburl.IsInDomain(host, "localhost") || weburl.IsInDomain(host, "localhost.")
	if private && guarded {
		return true, fmt.Errorf("%s: %w", host, ErrPrivateAddress)
	}
	return private, nil
}

var (
	// Non-public ranges that netip has no predicate for.
	specialRanges = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("::/96"),
		netip.MustParsePrefix("64:ff9b:1::/48"),
		netip.MustParsePrefix("fec0::/10"),
	}
	// Ranges that embed an IPv4 address.
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func isPrivate(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	switch bytes := address.As16(); {
	case nat64.Contains(address):
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(address):
		address = netip.AddrFrom4([4]byte(bytes[2:]))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc(specialRanges, func(r netip.Prefix) bool { return r.Contains(address) })
}
