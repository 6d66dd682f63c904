// SPDX-License-Identifier: GPL-2.0

package precedence

import (
	"net/netip"
	"slices"

	"ibcm/ctl/ibcm"
)

// Listener is where a program takes connections.
type Listener struct {
	Service ibcm.ServiceID
	Address netip.Addr // to which it is bound, if any; it gets only the requests whose header names that
	Port    ibcm.Port
	Via     ibcm.Via
}

// header is what is known of the private data of each request that gets there.
func (at Listener) header() ibcm.Data {
	return headerOf(netip.Prefix{}, netip.PrefixFrom(at.Address, at.Address.BitLen()))
}

// headerOf gives the private data of an IP CM header that names one of these two.
func headerOf(claimed, to netip.Prefix) ibcm.Data {
	data, _ := (*ibcm.Data)(nil).WithHeader(claimed, to) // one address cannot contradict itself
	return data
}

// compareData says whether the piece matches some of the requests that have this header, and whether it matches all.
func (p piece) compareData(header ibcm.Data) (some, all bool) {
	some, all = true, true
	for i, mask := range p.data.Mask {
		some = some && (p.data.Value[i]^header.Value[i])&mask&header.Mask[i] == 0
		all = all && mask&^header.Mask[i] == 0
	}
	return some, some && all
}

// deciders gives the pieces that can decide a request for a listener, in the order of precedence.
func deciders(at Listener, listens []*ibcm.Listen) (found []piece) {
	id, header := at.Service, at.header()
	for _, l := range listens {
		if slices.ContainsFunc(l.Services(), func(s ibcm.Service) bool { return s.Has(id) }) {
			found = append(found, slices.DeleteFunc(pieces(l),
				func(p piece) bool {
					some, _ := p.compareData(header)
					return !some || !p.service.Has(id) || !at.Port.In(p.device) || !p.via.Covers(at.Via)
				})...)
		}
	}
	// A group is taken at its best, so that no host which may get in is left out.
	best := func(p piece) rank {
		r := p.rank()
		if p.source.Group != "" {
			r.bits += portBits
		}
		return r
	}
	slices.SortFunc(found, func(a, b piece) int { return best(a).compare(best(b)) })
	return found
}

// Reach says through which listens a host can get to a listener. The listener is open if a host
// that no listen names gets there too.
func Reach(at Listener, listens []ibcm.Listen) (admitting []*ibcm.Listen, open bool) {
	id, port, via, header := at.Service, at.Port, at.Via, at.header()
	var enforced []*ibcm.Listen
	steersHere := func(l *ibcm.Listen) bool { return l.Action.Verdict == ibcm.Steer && l.Action.Targets.Has(id) }
	for i := range listens {
		// A listen that is not shown whole may refuse fewer requests than it appears to.
		if l := &listens[i]; l.Scope() == ibcm.ScopeIn && (l.Vias == nil || slices.Contains(l.Vias, via)) &&
			!l.Audit && l.Owner == "" && !(l.Incomplete && l.Refuses()) && slices.ContainsFunc(l.Devices(), port.In) {
			if enforced = append(enforced, l); steersHere(l) {
				admitting = append(admitting, l)
			}
		}
	}
	listed := map[*ibcm.Listen]bool{}
	for _, p := range deciders(at, enforced) {
		accepts := p.listen.Action.Verdict == ibcm.Accept
		if _, all := p.compareData(header); all && p.source == (ibcm.Source{}) && !p.honest {
			return admitting, accepts || steersHere(p.listen)
		}
		if accepts && !listed[p.listen] {
			admitting, listed[p.listen] = append(admitting, p.listen), true
		}
	}
	return admitting, true
}
