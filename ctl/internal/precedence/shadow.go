// SPDX-License-Identifier: GPL-2.0

package precedence

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"ibcm/ctl/ibcm"
)

// A listen can never win if each of its pieces lies within a piece of a listen that comes before it.
//
// As in the module, pieces are grouped by what they compare and looked up by
// value, so the work grows with pieces times shapes, not with pairs of listens.

const shadowBudget = 20_000_000

// shape is what a piece compares. Ranges, which do not reduce to a mask, stand here whole.
type shape struct {
	services         ibcm.Service // if more than one
	lids             ibcm.Source  // if more than one
	users            ibcm.Users   // if hasUsers and more than one
	scope            ibcm.Scope
	hasVia, hasUsers bool
	oneService       bool
	oneLID           bool
	honest           bool
	named            bool // by a GUID or a group
	fromBits         int  // -1 for no address
	device           ibcm.Device
	mask             [ibcm.DataLen]byte
}

// value is what those comparisons must find.
type value struct {
	service ibcm.ServiceID
	lid     ibcm.LID
	via     ibcm.Via
	user    ibcm.UID
	from    netip.Addr
	guid    ibcm.GUID
	group   string
	data    [ibcm.DataLen]byte
}

func (p piece) shape() shape {
	s := shape{fromBits: p.source.Prefix.Bits(), honest: p.honest, named: p.named(), device: p.device,
		mask: p.data.Mask}
	s.scope, s.hasVia, s.hasUsers = p.listen.Scope(), p.via != 0, p.users != nil
	if s.hasUsers && p.users.First != p.users.Last {
		s.users = *p.users
	}
	if s.oneService = p.service.First == p.service.Last; !s.oneService {
		s.services = p.service
	}
	if s.oneLID = p.source.FirstLID != 0 && p.source.FirstLID == p.source.LastLID; !s.oneLID {
		s.lids = ibcm.Source{FirstLID: p.source.FirstLID, LastLID: p.source.LastLID}
	}
	return s
}

func (s *shape) mayHold(users *ibcm.Users) bool {
	if users == nil || s.users == (ibcm.Users{}) {
		return users != nil && users.First == users.Last
	}
	return s.users.First <= users.First && users.Last <= s.users.Last
}

// within returns the value that a piece of shape s must have to contain p, if one can.
func (p piece) within(s *shape) (v value, ok bool) {
	service, source := p.service, p.source
	switch {
	case s.scope != p.listen.Scope(), s.hasVia && p.via == 0, s.hasUsers && !s.mayHold(p.users),
		s.oneService && service.First != service.Last, !s.oneService && !s.services.Contains(service),
		s.oneLID && (source.FirstLID == 0 || source.FirstLID != source.LastLID),
		s.lids.FirstLID != 0 && (source.FirstLID < s.lids.FirstLID || source.LastLID > s.lids.LastLID),
		s.fromBits > source.Prefix.Bits(), !s.device.Contains(p.device), s.honest && !p.honest, s.named && !p.named(),
		// On InfiniBand a GID stands for a port, whose packets need not have it.
		s.fromBits >= 0 && s.fromBits < source.Prefix.Bits() && source.NamesPort():
		return v, false
	}
	for i, mask := range s.mask {
		if mask&^p.data.Mask[i] != 0 {
			return v, false
		}
		v.data[i] = p.data.Value[i] & mask
	}
	if s.oneService {
		v.service = service.First
	}
	if s.hasVia {
		v.via = p.via
	}
	if s.hasUsers && s.users == (ibcm.Users{}) {
		v.user = p.users.First
	}
	if s.named {
		v.guid, v.group = source.GUID, source.Group
	}
	if s.oneLID {
		v.lid = source.FirstLID
	}
	if s.fromBits >= 0 {
		v.from = netip.PrefixFrom(source.Prefix.Addr(), s.fromBits).Masked().Addr()
	}
	return v, true
}

type group struct {
	shape
	best map[value]rank
}

// index returns the groups of the listens that decide, and the number of all pieces.
func index(listens []ibcm.Listen) (groups []*group, count int) {
	byShape := map[shape]*group{}
	for i := range listens {
		for _, p := range pieces(&listens[i]) {
			if count++; p.listen.Audit {
				continue
			}
			s := p.shape()
			if byShape[s] == nil {
				byShape[s] = &group{s, map[value]rank{}}
				groups = append(groups, byShape[s])
			}
			v, _ := p.within(&s)
			if best, ok := byShape[s].best[v]; !ok || p.rank().beats(best) {
				byShape[s].best[v] = p.rank()
			}
		}
	}
	return groups, count
}

// shadows returns the names of listens that together take every request from l, or nil.
func shadows(groups []*group, l *ibcm.Listen) (names []string) {
	for _, p := range pieces(l) {
		var winner rank
		own := p.rank()
		if !slices.ContainsFunc(groups, func(g *group) bool {
			v, ok := p.within(&g.shape)
			if ok {
				winner, ok = g.best[v]
			}
			// Only a listen with the same group matches by the same member.
			best := own
			if p.source.Group != "" && !g.named {
				best.bits += portBits
			}
			return ok && winner.listen != l && winner.beats(best)
		}) {
			return nil
		}
		names = append(names, winner.listen.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NeverWin reports the listens that can never win, or an error if finding them would take too long.
// It misses one whose service range, or one of whose prefixes, is covered only by several narrower ones together.
func NeverWin(listens []ibcm.Listen) (losers []*ibcm.ListenError, err error) {
	groups, count := index(listens)
	if len(groups)*count > shadowBudget {
		return nil, errors.New("too many kinds of match to look for listens that can never win")
	}
	for i := range listens {
		if names := shadows(groups, &listens[i]); names != nil {
			others := names[0]
			if len(names) > 1 {
				others = fmt.Sprintf("%s or one of %d more", others, len(names)-1)
			}
			losers = append(losers, &ibcm.ListenError{Index: i, Name: listens[i].Name,
				Err: fmt.Errorf("%s can never win: every request that it matches goes to %s", listens[i].Name, others)})
		}
	}
	return losers, nil
}
