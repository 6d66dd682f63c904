// SPDX-License-Identifier: GPL-2.0

package ibcm

import "testing"

// ThroughNetlink encodes a listen and decodes it again, for the tests that need the package syntax.
func ThroughNetlink(l Listen) (Listen, error) {
	data, err := encode(l.encode)
	if err != nil {
		return l, err
	}
	return decode(data, (*Listen).decode)
}

// A host must survive its own text and the trip to the kernel, and a range must be just its prefixes.
func TestSourcesRoundTrip(t *testing.T) {
	for _, text := range []string{"0.0.0.0/0", "::/0", "10.0.0.1-10.0.3.0", "::1-ffff::", "2001:db8::/33",
		"lid:1-16777215", "guid:0xffffffffffffffff"} {
		source, err := ParseSource(text)
		data, _ := encode(func(e encoder) { e.member(1, source) })
		decoded, _ := decode(data, func(s *Source, a decoder) { *s = a.member() })
		if err != nil || decoded.String() != text {
			t.Errorf("%s: got %s, %v", text, decoded, err)
		}
		if prefixes := source.Prefixes(); prefixes != nil &&
			(prefixes[0].Addr().As16() != source.member().first ||
				lastOf(prefixes[len(prefixes)-1]) != source.member().last) {
			t.Errorf("%s has the prefixes %v", text, prefixes)
		}
	}
}
