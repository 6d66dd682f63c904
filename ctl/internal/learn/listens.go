// SPDX-License-Identifier: GPL-2.0

package learn

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
)

// use is all that a listen would say of a connection, but for its far host.
type use struct {
	scope   ibcm.Scope
	service ibcm.Service
	via     ibcm.Via
	local   netip.Addr
	user    ibcm.UID
}

// visit is a host that has made a use.
type visit struct {
	host ibcm.Source
	use
}

// steered is a use, with how far its target is from its service.
type steered struct {
	use
	shift ibcm.ServiceID
}

func only(id ibcm.ServiceID) ibcm.Service { return ibcm.Service{First: id, Last: id} }

func useOf(conn ibcm.Conn, withLocal bool) use {
	u := use{scope: scopeOf(conn), service: only(conn.Service), via: conn.Via}
	// Its ID holds the number of a queue pair, which can change at a reboot.
	if ibcm.IPoIB.Has(conn.Service) && conn.Target == conn.Service {
		u.service = ibcm.IPoIB
	}
	if withLocal && !(conn.Peer.LID != 0 && conn.Local.Address.IsLinkLocalUnicast() && u.scope != ibcm.ScopeIn) {
		u.local = conn.Local.Address
	}
	if u.scope != ibcm.ScopeIn {
		u.user = ibcm.UID(conn.UID)
	}
	return u
}

var prefixes = map[ibcm.Scope]string{ibcm.ScopeOut: "out-", ibcm.ScopeVerbs: "verbs-"}

func (s steered) name() string {
	plain := func(id ibcm.ServiceID) string { return strings.ReplaceAll(id.String(), ":", "-") }
	// smb is two services.
	name := cmp.Or(strings.TrimSuffix(s.service.First.Name(), "smb"), plain(s.service.First)) + "-"
	switch {
	case s.scope == ibcm.ScopeVerbs:
		name = ""
	case s.service == ibcm.IPoIB:
		name = "ipoib-"
	case s.service.First != s.service.Last:
		name = "random-ports-"
	case s.shift != 0:
		name += "to-" + plain(s.service.First+s.shift) + "-"
	}
	return prefixes[s.scope] + name + "hosts"
}

func (s steered) compare(other steered) int {
	return cmp.Or(cmp.Compare(s.scope, other.scope), cmp.Compare(s.service.First, other.service.First),
		cmp.Compare(s.shift, other.shift),
		cmp.Compare(s.via, other.via), s.local.Compare(other.local), cmp.Compare(s.user, other.user))
}

func listenIn(scope ibcm.Scope, name string, service ibcm.Service) ibcm.Listen {
	if scope == ibcm.ScopeVerbs {
		return ibcm.Listen{Name: name, Verbs: true}
	}
	return ibcm.Listen{Name: name, Service: service, Outgoing: scope == ibcm.ScopeOut}
}

func (s steered) listen(name, group string) ibcm.Listen {
	l := listenIn(s.scope, name, s.service)
	if l.From = []ibcm.Source{{Group: group}}; s.via != 0 {
		l.Vias = []ibcm.Via{s.via}
	}
	if s.local.IsValid() {
		l.To = []netip.Prefix{netip.PrefixFrom(s.local, s.local.BitLen())}
	}
	if s.scope != ibcm.ScopeIn {
		l.Users = []ibcm.Users{{First: s.user, Last: s.user}}
	}
	if s.shift != 0 {
		l.Action = ibcm.Action{Verdict: ibcm.Steer, Targets: only(s.service.First + s.shift)}
	}
	return l
}

// foldRandomPorts is for a program that listens on another port each time, as qperf does. The ports that it has had
// would admit nobody tomorrow. So a host that has connected to several ports in the range random gets all of it.
func foldRandomPorts(shifts map[visit]ibcm.ServiceID, random ibcm.Service) map[visit]ibcm.ServiceID {
	ports := map[visit][]visit{}
	for v, shift := range shifts {
		if folded := v; shift == 0 && random.Contains(v.service) {
			folded.service = random
			ports[folded] = append(ports[folded], v)
		}
	}
	for folded, visits := range ports {
		if len(visits) > 1 {
			for _, v := range visits {
				delete(shifts, v)
			}
			shifts[folded] = 0
		}
	}
	return shifts
}

// learned makes a listen for each use, and an audited reject for each scope. Uses with the same hosts share a group.
func learned(shifts map[visit]ibcm.ServiceID, scopes []ibcm.Scope) (groups []ibcm.Group, listens []ibcm.Listen) {
	hosts, taken := map[steered][]ibcm.Source{}, map[string]int{}
	groupOf := map[string]string{}
	for v, shift := range shifts {
		hosts[steered{v.use, shift}] = append(hosts[steered{v.use, shift}], v.host)
	}
	for _, s := range slices.SortedFunc(maps.Keys(hosts), steered.compare) {
		name := s.name()
		if taken[name]++; taken[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, taken[name])
		}
		members := ibcm.SortSources(hosts[s])
		key := fmt.Sprint(members)
		if groupOf[key] == "" {
			groupOf[key], groups = name, append(groups, ibcm.Group{Name: name, Members: members})
		}
		listens = append(listens, s.listen(name, groupOf[key]))
	}
	every, _ := ibcm.ParseService("any")
	for _, scope := range scopes {
		others := listenIn(scope, prefixes[scope]+"others", every)
		others.Action, others.Audit = ibcm.Action{Verdict: ibcm.Reject}, true
		listens = append(listens, others)
	}
	return groups, listens
}
