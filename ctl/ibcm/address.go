// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"ibcm/ctl/internal/uapi"
)

// LID is a port's address within an InfiniBand or Omni-Path subnet. 0 is none.
type LID uint32

// Source is a set of senders. Only one of its forms is set.
type Source struct {
	Prefix            netip.Prefix // of IP addresses or GIDs
	FirstLID, LastLID LID
	// A range of addresses that is no prefix.
	FirstAddress, LastAddress netip.Addr
}

// Peer is the other end of a packet. It has an address, a LID or both.
type Peer struct {
	Address netip.Addr
	LID     LID
}

const mappedBits = 96

// unmap gives IPv4 prefixes their one form.
func unmap(p netip.Prefix) netip.Prefix {
	if p.Addr().Is4In6() && p.Bits() >= mappedBits {
		return netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-mappedBits)
	}
	return p
}

// Mapped returns p as the module sees it: over 128 bits, with IPv4 in its mapped form.
func Mapped(p netip.Prefix) netip.Prefix {
	if p.Addr().Is4() {
		return netip.PrefixFrom(netip.AddrFrom16(p.Addr().As16()), p.Bits()+mappedBits)
	}
	return p
}

// ParsePrefix reads an IP address or a GID, with or without a prefix length.
func ParsePrefix(text string) (netip.Prefix, error) {
	host, length, hasLength := cut(text, "/")
	addr, err := netip.ParseAddr(host)
	if err != nil || addr.Zone() != "" {
		return netip.Prefix{}, fmt.Errorf("%q is not an address; write 192.0.2.9, 192.0.2.0/24 or 2001:db8::/64", text)
	}
	count := uint64(addr.BitLen())
	if hasLength {
		if count, err = parseNumber(length, "a prefix length", 0, count); err != nil {
			return netip.Prefix{}, err
		}
	}
	prefix := netip.PrefixFrom(addr, int(count))
	if prefix != prefix.Masked() {
		return netip.Prefix{}, fmt.Errorf("%q has bits set past its prefix; write %s for the network or %s for the host",
			text, prefix.Masked(), addr)
	}
	return unmap(prefix), nil
}

func formatPrefix(p netip.Prefix) string {
	if p.IsSingleIP() {
		return p.Addr().String()
	}
	return p.String()
}

// ParseSource reads what ParsePrefix does, or lid:12, or lid:16-31.
func ParseSource(text string) (Source, error) {
	if kind, lids, _ := cut(fold(text), ":"); kind == "lid" {
		first, last, err := parseRange(lids, "a LID", 1, uapi.LIDMax)
		return Source{FirstLID: LID(first), LastLID: LID(last)}, err
	}
	prefix, err := ParsePrefix(text)
	return Source{Prefix: prefix}, err
}

func (s Source) String() string {
	if s.Prefix.IsValid() {
		return formatPrefix(s.Prefix)
	}
	if s.FirstAddress.IsValid() {
		return s.FirstAddress.String() + "-" + s.LastAddress.String()
	}
	return "lid:" + formatRange(uint64(s.FirstLID), uint64(s.LastLID))
}

// MarshalText writes what String returns.
func (s Source) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what ParseSource does.
func (s *Source) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSource(string(text))
	return err
}

// Compare orders sources: prefixes, then ranges of addresses, then LIDs.
func (s Source) Compare(other Source) int {
	return cmp.Or(cmp.Compare(s.FirstLID, other.FirstLID), cmp.Compare(s.LastLID, other.LastLID),
		s.FirstAddress.Compare(other.FirstAddress), s.LastAddress.Compare(other.LastAddress), s.Prefix.Compare(other.Prefix))
}

// Overlaps reports whether some host is in both s and other.
func (s Source) Overlaps(other Source) bool {
	a, b := s.member(), other.member()
	return a.kind == b.kind && bytes.Compare(a.first[:], b.last[:]) <= 0 && bytes.Compare(b.first[:], a.last[:]) <= 0
}

func (p Peer) String() string {
	switch {
	case p.Address.IsValid():
		return p.Address.String()
	case p.LID != 0:
		return "lid:" + strconv.Itoa(int(p.LID))
	}
	return "unknown"
}

// Source returns p as from would name it on a host with these ports. Within an InfiniBand subnet that is by its LID.
func (p Peer) Source(ports []Port) Source {
	routed := p.Address.IsValid() && !slices.ContainsFunc(ports, func(port Port) bool { return port.InSubnet(p.Address) })
	if p.LID != 0 && !routed {
		return Source{FirstLID: p.LID, LastLID: p.LID}
	}
	return Source{Prefix: netip.PrefixFrom(p.Address, p.Address.BitLen())}
}
