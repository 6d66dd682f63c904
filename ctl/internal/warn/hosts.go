// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/names"
)

// Host is Source, but says nothing of an address whose name has another one that can match. A name often
// has addresses on fabrics that this host is not on.
func Host(s ibcm.Source, ports []ibcm.Port, known *names.Table) []error {
	warnings := Source(s, ports)
	if warnings == nil || Source(s, nil) != nil || known.Of(s) == "" {
		return warnings
	}
	if others, _ := known.Lookup(known.Of(s)); CanMatch(others, ports) {
		return nil
	}
	return warnings
}

// CanMatch reports whether a packet on one of these ports can come from one of these hosts.
func CanMatch(hosts []ibcm.Source, ports []ibcm.Port) bool {
	return slices.ContainsFunc(hosts, func(s ibcm.Source) bool { return Source(s, ports) == nil })
}

// Limit reports what l does not do, on the host that has these ports. They may be nil.
func Limit(l ibcm.MADLimit, ports []ibcm.Port, known *names.Table) (found []error) {
	perSecond := func(r ibcm.Rate) float64 { return float64(r.Count) / r.Period.Seconds() }
	if l.Total.Count != 0 && perSecond(l.Total) < perSecond(l.Limit) {
		found = append(found, fmt.Errorf("no source can reach the limit of %s, since the total is %s; "+
			"are they swapped?", l.Limit, l.Total))
	}
	key, hosts := l.Hosts()
	for _, host := range hosts {
		if host.Group != "" {
			continue
		}
		for _, warning := range Host(host, ports, known) {
			found = append(found, fmt.Errorf("%s: %w", key, warning))
		}
	}
	for i, warning := range found {
		found[i] = fmt.Errorf("mad-limit %s: %w", l.Name(), warning)
	}
	return found
}

// Group reports the first few members that can never match on the host that has these ports.
func Group(group ibcm.Group, ports []ibcm.Port, known *names.Table) []error {
	return groupWarnings(group, func(member ibcm.Source) []error { return Host(member, ports, known) })
}

func groupWarnings(group ibcm.Group, check func(ibcm.Source) []error) (warnings []error) {
	const most = 5
	for _, member := range group.Members {
		for _, warning := range check(member) {
			if len(warnings) == most {
				return append(warnings, fmt.Errorf("group %s: and more members like those", group.Name))
			}
			warnings = append(warnings, fmt.Errorf("group %s: %w", group.Name, warning))
		}
	}
	return warnings
}

// flooding is far more than a host asks of an SA, even as it boots.
const flooding = 500

// Floods is for hosts that have been banned. A ban stops no management request.
func Floods(m *module.Module, hosts []ibcm.Source) (warnings []error) {
	talkers, _ := m.Client.Talkers() // only for advice
	talkers = slices.DeleteFunc(talkers,
		func(t ibcm.Talker) bool { return t.Class == ibcm.ClassCM || t.Peak < flooding })
	known := identity.For(m,
		lists.Map(talkers, func(t ibcm.Talker) ibcm.Conn { return ibcm.Conn{Device: t.Device, Peer: t.Source} }))
	for _, host := range hosts {
		i := slices.IndexFunc(talkers, func(t ibcm.Talker) bool {
			guid := known.Node(t.Device, t.Source).GUID
			return host.Overlaps(t.Source.Source(m.Ports)) || guid != 0 && guid == identity.PortOf(host, m.Ports)
		})
		if i >= 0 {
			warnings = append(warnings, fmt.Errorf(`a ban covers connections only, and %s has sent %d requests of `+
				`class %s in a second; to silence it, run "ibcmctl limit set %[3]s 0/s --from %[1]s"`,
				host, talkers[i].Peak, talkers[i].Class))
		}
	}
	return warnings
}

// GroupOn is Group without what holds on any host.
func GroupOn(group ibcm.Group, ports []ibcm.Port, known *names.Table) []error {
	return groupWarnings(group,
		func(member ibcm.Source) []error { return Host(member, ports, known)[len(Source(member, nil)):] })
}
