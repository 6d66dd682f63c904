// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"net/netip"
	"slices"

	"ibcm/ctl/internal/uapi"
)

// member is a Source as the module takes it: a range of big-endian numbers.
type member struct {
	kind        uint8
	first, last [16]byte
}

func numberOf(low uint64) (number [16]byte) {
	binary.BigEndian.PutUint64(number[8:], low)
	return number
}

func lastOf(p netip.Prefix) [16]byte {
	last, free := p.Addr().As16(), p.Addr().BitLen()-p.Bits()
	for i := 15; free > 0; i, free = i-1, free-8 {
		last[i] |= 0xff >> max(8-free, 0)
	}
	return last
}

// addressRange returns the addresses from first to last, as a prefix if they are one.
func addressRange(first, last netip.Addr) Source {
	a, b, shared := first.As16(), last.As16(), 0
	for i := 0; i < len(a) && shared == 8*i; i++ {
		shared += bits.LeadingZeros8(a[i] ^ b[i])
	}
	if prefix := netip.PrefixFrom(netip.AddrFrom16(a), shared); prefix == prefix.Masked() && lastOf(prefix) == b {
		return Source{Prefix: unmap(prefix)}
	}
	return Source{FirstAddress: first.Unmap(), LastAddress: last.Unmap()}
}

func (s Source) member() member {
	switch {
	case s.Prefix.IsValid():
		return member{uapi.MemberKindAddress, s.Prefix.Addr().As16(), lastOf(s.Prefix)}
	case s.FirstAddress.IsValid():
		return member{uapi.MemberKindAddress, s.FirstAddress.As16(), s.LastAddress.As16()}
	}
	if s.GUID != 0 {
		return member{uapi.MemberKindGuid, numberOf(uint64(s.GUID)), numberOf(uint64(s.GUID))}
	}
	return member{uapi.MemberKindLID, numberOf(uint64(s.FirstLID)), numberOf(uint64(s.LastLID))}
}

// members writes any number of them, into as many attributes as that takes.
func (e encoder) members(attr uint16, sources []Source) {
	packed := make([]byte, 0, len(sources)*uapi.MemberLen)
	for _, s := range sources {
		if s.Group != "" {
			e.fail(errors.New("this takes hosts, not the group " + s.String()))
		}
		if s.Prefix != s.Prefix.Masked() {
			e.fail(errors.New("an address has bits set past its prefix"))
		}
		m := s.member()
		packed = append(append(append(packed, m.kind), m.first[:]...), m.last[:]...)
	}
	for some := range slices.Chunk(packed, membersAtOnce*uapi.MemberLen) {
		e.Bytes(attr, some)
	}
}

func (e encoder) member(attr uint16, s Source) { e.members(attr, []Source{s}) }

func sourceOf(bytes []byte) (Source, error) {
	if len(bytes) != uapi.MemberLen {
		return Source{}, errLength
	}
	first, last := [16]byte(bytes[1:]), [16]byte(bytes[17:])
	switch bytes[0] {
	case uapi.MemberKindAddress:
		return addressRange(netip.AddrFrom16(first), netip.AddrFrom16(last)), nil
	case uapi.MemberKindLID:
		return Source{FirstLID: LID(binary.BigEndian.Uint32(first[12:])),
			LastLID: LID(binary.BigEndian.Uint32(last[12:]))}, nil
	case uapi.MemberKindGuid:
		return Source{GUID: GUID(binary.BigEndian.Uint64(first[8:]))}, nil
	}
	return Source{}, ErrNewerModule
}

func (d decoder) member() (source Source) {
	d.Do(func(bytes []byte) (err error) {
		source, err = sourceOf(bytes)
		return err
	})
	return source
}

func (d decoder) members() (sources []Source) {
	d.Do(func(packed []byte) error {
		for bytes := range slices.Chunk(packed, uapi.MemberLen) {
			source, err := sourceOf(bytes)
			if err != nil {
				return err
			}
			sources = append(sources, source)
		}
		return nil
	})
	return sources
}
