// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"cmp"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
)

// Choice is the flags that choose connections. A connection is chosen if it meets all that are set.
type Choice struct {
	From, To []ibcm.Source  // any of these
	Services []ibcm.Service // any of these, or Verbs
	Verbs    bool
	Places   []netdev.Place // any of these
	ID       *ibcm.Handle
	Listen   string
	Users    *ibcm.Users
	Refused  bool
}

// ownPorts gives the InfiniBand and Omni-Path ports of this host that have an address. Their packets do not say which.
func ownPorts(ports []ibcm.Port, address ibcm.Source) []ibcm.Port {
	return slices.DeleteFunc(slices.Clone(ports), func(p ibcm.Port) bool {
		if p.Link == ibcm.LinkRoCE {
			return true
		}
		guid := identity.PortOf(address, ports)
		return !address.Overlaps(ibcm.Source{FirstLID: p.LID, LastLID: p.LID + 1<<p.LMC - 1}) &&
			(guid == 0 || guid != identity.PortOf(ibcm.Peer{Address: p.GID}.Source(nil), ports))
	})
}

// within narrows selections to the choice's places.
func (c Choice) within(selections []ibcm.Selection) (narrowed []ibcm.Selection) {
	for _, place := range ibcm.OrAny(c.Places) {
		for _, s := range selections {
			if s.Via = place.Via; s.Device.Contains(place.Device) || place.Device.Contains(s.Device) {
				s.Device = cmp.Or(s.Device, place.Device)
				narrowed = append(narrowed, s)
			}
		}
	}
	return narrowed
}

// Selections turns a choice into what the module takes: one range of services and one port at a time.
func (c Choice) Selections(t Table) (all []ibcm.Selection) {
	var places []ibcm.Selection
	for _, to := range pointers(c.To) {
		if places = append(places, ibcm.Selection{To: to}); to != nil {
			for _, port := range ownPorts(t.Ports, *to) {
				places = append(places, ibcm.Selection{Device: port.Device})
			}
		}
	}
	for _, s := range c.within(places) {
		s.Verbs, s.Handle, s.Refused, s.Listen, s.Users = c.Verbs, c.ID, c.Refused, c.Listen, c.Users
		for _, s.From = range pointers(c.From) {
			for _, s.Service = range pointers(c.Services) {
				all = append(all, s)
			}
		}
	}
	return all
}

// pointers points at each value. For no values it gives one nil, which in a selection stands for any.
func pointers[T any](values []T) []*T {
	return ibcm.OrAny(lists.Map(values, func(value T) *T { return &value }))
}

// HostsOf gives the hosts that selections name.
func HostsOf(selections []ibcm.Selection) (hosts []ibcm.Source) {
	for _, s := range selections {
		if s.From != nil {
			hosts = append(hosts, *s.From)
		}
	}
	return ibcm.SortSources(hosts)
}

// gather joins the answers for several selections. A connection can be in more than one.
func gather(selections []ibcm.Selection, list func(ibcm.Selection) ([]ibcm.Conn, error)) (all []ibcm.Conn, err error) {
	seen := map[ibcm.Handle]bool{}
	for i, selection := range selections {
		conns, err := list(selection)
		if err != nil {
			return nil, err
		}
		for _, conn := range conns {
			if !seen[conn.Handle] {
				all = append(all, conn)
			}
		}
		if i < len(selections)-1 {
			for _, conn := range conns {
				seen[conn.Handle] = true
			}
		}
	}
	return all, nil
}

// List gives a row for each peer and service, or with each for each connection, in any of the selections.
func (t Table) List(each bool, selections ...ibcm.Selection) ([]Row, error) {
	conns, err := gather(selections, t.Client.Conns)
	return t.Rows(conns, each), err
}

// Unsure lists the connections of which too little is known to say whether they are in one of the selections.
func (t Table) Unsure(selections ...ibcm.Selection) ([]ibcm.Conn, error) {
	return gather(selections, func(s ibcm.Selection) ([]ibcm.Conn, error) {
		s.Unsure = true
		return t.Client.Conns(s)
	})
}
