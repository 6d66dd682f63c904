// SPDX-License-Identifier: GPL-2.0

// Package precedence is the tool's one copy of the order of listens. It answers what the module cannot be
// asked: about a file that is not applied, and about every possible source at once. "nltool agree" holds it
// against the module.
package precedence

import (
	"cmp"
	"math/bits"

	"ibcm/ctl/ibcm"
)

// portBits is what a GUID counts for: as much as a whole GID.
const portBits = 129

// piece is one combination of the values in a listen's lists.
type piece struct {
	listen  *ibcm.Listen
	service ibcm.Service
	device  ibcm.Device
	source  ibcm.Source
	data    ibcm.Data
	via     ibcm.Via
	users   *ibcm.Users
	honest  bool // claimed-from is "same"
}

// rank holds what precedence is decided by.
type rank struct {
	listen *ibcm.Listen
	width  ibcm.ServiceID
	bits   int
}

func pieces(l *ibcm.Listen) (all []piece) {
	for _, to := range ibcm.OrAny(l.To) {
		for _, claimed := range l.Claims() {
			if data, err := l.Data.WithHeader(claimed, to); err == nil {
				for _, source := range ibcm.OrAny(l.From) {
					source.Prefix = ibcm.Mapped(source.Prefix)
					all = appendPieces(all,
						piece{listen: l, source: source, data: data, honest: l.ClaimedSame && !claimed.IsValid()})
				}
			}
		}
	}
	return all
}

// appendPieces appends p once for each service, device, via and range of users of its listen.
func appendPieces(all []piece, p piece) []piece {
	for _, p.service = range p.listen.Services() {
		for _, p.device = range p.listen.Devices() {
			for _, p.via = range ibcm.OrAny(p.listen.Vias) {
				for i := range p.listen.Users {
					p.users = &p.listen.Users[i]
					all = append(all, p)
				}
				if p.users == nil {
					all = append(all, p)
				}
			}
		}
	}
	return all
}

func (p piece) named() bool { return p.source.GUID != 0 || p.source.Group != "" }

// rank counts bits as the module does. A group's member adds up to portBits more, which are left out.
func (p piece) rank() rank {
	count := p.source.Prefix.Bits() + 1
	if p.source.GUID != 0 {
		count += portBits
	}
	if p.source.FirstLID != 0 {
		count += bits.LeadingZeros32(uint32(p.source.LastLID - p.source.FirstLID))
	}
	if p.via != 0 {
		count += 16
	}
	if p.users != nil {
		count += bits.LeadingZeros32(uint32(p.users.Last - p.users.First))
	}
	if p.honest {
		count++
	}
	if p.device.Name != "" {
		count += 48 + 8*min(int(p.device.Port), 1)
	}
	for _, mask := range p.data.Mask {
		count += bits.OnesCount8(mask)
	}
	return rank{p.listen, p.service.Last - p.service.First, count}
}

func (a rank) beats(b rank) bool { return a.compare(b) < 0 }

// compare has the rules of precedence, in their order. The winner comes first.
func (a rank) compare(b rank) int {
	x, y := a.listen, b.listen
	return cmp.Or(cmp.Compare(y.Priority, x.Priority),
		cmp.Compare(a.width, b.width),
		cmp.Compare(b.bits, a.bits), cmp.Compare(x.Name, y.Name))
}
