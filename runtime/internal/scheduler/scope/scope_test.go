package scope

import "testing"

func TestAllows(t *testing.T) {
	for _, test := range []struct {
		allowedDomains  []string
		startHost, host string
		expected        bool
	}{
		{nil, "www.shop.test", "shop.test", true},
		{nil, "www.shop.test", "img.shop.test.", true},
		{nil, "www.shop.test", "myshop.test", false},
		{nil, "eu.shop.test", "shop.test", false},
		{nil, "www.co.uk", "other.co.uk", false},
		{nil, "127.0.0.1", "127.0.0.2", false},
		{nil, "*", "shop.test", false},
		{[]string{"*"}, "", "any.test", true},
		{[]string{"a.test"}, "b.test", "b.test", false},
		{[]string{"HTTPS://A.test:8443/x"}, "", "b.a.test", true},
		{[]string{"*.bücher.test"}, "", "xn--bcher-kva.test", true},
		{[]string{"[::1]:80"}, "", "[::1]", true},
		{[]string{"::1"}, "", "::1", true},
	} {
		s := New(test.allowedDomains)
		s.AddHost(test.startHost)
		if actual := s.Allows(test.host); actual != test.expected {
			t.Errorf(
				"allowedDomains %q, start %q: Allows(%q) = %v", test.allowedDomains, test.startHost, test.host, actual,
			)
		}
	}
}

func TestStoredDomainsAreAllowedAndMissesCached(t *testing.T) {
	s, lookupCount := New(nil), 0
	s.IsStored = func(domain string) bool { lookupCount++; return domain == "shop.test" }
	if !s.Allows("img.shop.test") || !s.Allows("shop.test") || s.Allows("x.test") || s.Allows("x.test") ||
		lookupCount > 6 {
		t.Errorf("a result is wrong, or %d lookups are more than 6", lookupCount)
	}
}
