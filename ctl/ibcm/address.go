// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/internal/scan"
)

// LID is a port's address within an InfiniBand or Omni-Path subnet. 0 is none.
type LID uint32

// Source is a set of senders. Only one of its forms is set.
type Source struct {
	Prefix            netip.Prefix // of IP addresses or GIDs
	FirstLID, LastLID LID
	// A range of addresses that is no prefix.
	FirstAddress, LastAddress netip.Addr
	GUID                      GUID   // of an InfiniBand or Omni-Path port, or of its adapter
	Group                     string // only in a Listen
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

// FormatPrefix writes a single address without its length.
func FormatPrefix(p netip.Prefix) string {
	if text := p.Addr().String(); p.IsSingleIP() && !IsColonGUID(text) {
		return text
	}
	return p.String()
}

func (s Source) String() string {
	if s.Prefix.IsValid() {
		return FormatPrefix(s.Prefix)
	}
	if s.GUID != 0 {
		return s.GUID.String()
	}
	if s.Group != "" {
		return "@" + s.Group
	}
	if s.FirstAddress.IsValid() {
		return s.FirstAddress.String() + "-" + s.LastAddress.String()
	}
	if s == (Source{}) {
		return "unknown"
	}
	return "lid:" + scan.FormatRange(uint64(s.FirstLID), uint64(s.LastLID))
}

// MarshalText writes what String returns.
func (s Source) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what ParseSource does.
func (s *Source) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSource(string(text))
	return err
}

// Compare orders sources: prefixes, then ranges of addresses, LIDs, GUIDs and groups.
func (s Source) Compare(other Source) int {
	if s.Prefix.IsValid() && other.Prefix.IsValid() {
		return s.Prefix.Compare(other.Prefix)
	}
	return cmp.Or(cmp.Compare(strings.ToLower(s.Group), strings.ToLower(other.Group)), cmp.Compare(s.GUID, other.GUID),
		cmp.Compare(s.FirstLID, other.FirstLID), cmp.Compare(s.LastLID, other.LastLID),
		s.FirstAddress.Compare(other.FirstAddress), s.LastAddress.Compare(other.LastAddress),
		s.Prefix.Compare(other.Prefix))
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
	routed := p.Address.IsValid() &&
		!slices.ContainsFunc(ports, func(port Port) bool { return port.InSubnet(p.Address) })
	if p.LID != 0 && !routed {
		return Source{FirstLID: p.LID, LastLID: p.LID}
	}
	return Source{Prefix: netip.PrefixFrom(p.Address, p.Address.BitLen())}
}

// Prefixes returns the fewest prefixes that have just the addresses of s.
func (s Source) Prefixes() (prefixes []netip.Prefix) {
	if s.Prefix.IsValid() {
		return []netip.Prefix{s.Prefix}
	}
	last := s.LastAddress.As16()
	for first := netip.AddrFrom16(s.FirstAddress.As16()); s.FirstAddress.IsValid(); {
		prefix := netip.PrefixFrom(first, first.BitLen())
		for prefix.Bits() > 0 {
			wider := netip.PrefixFrom(first, prefix.Bits()-1)
			if end := lastOf(wider); wider != wider.Masked() || bytes.Compare(end[:], last[:]) > 0 {
				break
			}
			prefix = wider
		}
		if prefixes = append(prefixes, unmap(prefix)); lastOf(prefix) == last {
			break
		}
		first = netip.AddrFrom16(lastOf(prefix)).Next()
	}
	return prefixes
}

// IsSingle reports whether s is one address or one GUID.
func (s Source) IsSingle() bool { return s.GUID != 0 || s.Prefix.IsSingleIP() }

// NamesPort reports whether s is a GUID, or a GID that stands for one.
func (s Source) NamesPort() bool {
	return s.GUID != 0 || s.Prefix.IsSingleIP() && GIDSpace.Contains(s.Prefix.Addr())
}

// InSubnet reports whether gid is of the same InfiniBand or Omni-Path subnet as p.
func (p Port) InSubnet(gid netip.Addr) bool {
	return p.Link != LinkRoCE && (linkLocal.Contains(gid) || netip.PrefixFrom(p.GID, 64).Contains(gid))
}

// IsGID reports whether, seen from p, addr looks like a GID and not like an IP address.
func (p Port) IsGID(addr netip.Addr) bool { return GIDSpace.Contains(addr) || p.InSubnet(addr) }

var (
	linkLocal = netip.MustParsePrefix("fe80::/64")
	// GIDSpace holds the subnet prefixes that InfiniBand fabrics usually have.
	GIDSpace = netip.MustParsePrefix("fe80::/9")
)
