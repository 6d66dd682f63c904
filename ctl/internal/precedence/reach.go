// SPDX-License-Identifier: GPL-2.0

package precedence

import (
	"slices"

	"ibcm/ctl/ibcm"
)

func (p piece) matchesAll() bool {
	return p.source == ibcm.Source{} && p.data.Mask == [ibcm.DataLen]byte{} && !p.honest
}

// deciders gives the pieces that can decide a request for id on port, in the order of precedence.
func deciders(id ibcm.ServiceID, port ibcm.Port, via ibcm.Via, listens []*ibcm.Listen) (found []piece) {
	for _, l := range listens {
		if slices.ContainsFunc(l.Services(), func(s ibcm.Service) bool { return s.Has(id) }) {
			found = append(found, slices.DeleteFunc(pieces(l),
				func(p piece) bool { return !p.service.Has(id) || !port.In(p.device) || !p.via.Covers(via) })...)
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

// Reach says through which listens a host can get to a service on one port and via. The service is open if a host
// that no listen names gets there too.
func Reach(id ibcm.ServiceID, port ibcm.Port, via ibcm.Via, listens []ibcm.Listen) (admitting []*ibcm.Listen,
	open bool) {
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
	for _, p := range deciders(id, port, via, enforced) {
		accepts := p.listen.Action.Verdict == ibcm.Accept
		if p.matchesAll() {
			return admitting, accepts || steersHere(p.listen)
		}
		if accepts && !listed[p.listen] {
			admitting, listed[p.listen] = append(admitting, p.listen), true
		}
	}
	return admitting, true
}
