// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Check says why v does not hold what it appears to on these ports.
func (v Via) Check(ports []Port) error {
	if i := slices.IndexFunc(ports, func(p Port) bool { return p.HidesVLANs }); i >= 0 && v != 0 {
		return fmt.Errorf("the driver of %s does not say on which VLAN a packet has come, so there a ban holds on every VLAN, "+
			"and a listen with a via has all requests for its service refused", ports[i].Device.Name)
	}
	var vias []Via
	for _, p := range ports {
		vias = append(vias, p.Vias()...)
	}
	if slices.Sort(vias); v == 0 || len(vias) == 0 || slices.Contains(vias, v) {
		return nil
	}
	const shown = 8
	vias = slices.Compact(vias)
	names := formatAll(vias[:min(len(vias), shown)], Via.String)
	if len(vias) > shown {
		names = append(names, "and more")
	}
	return errors.New(v.String() + " matches nothing for now: the ports are on " + strings.Join(names, ", "))
}

func (w *warnings) checkVias(l Listen, ports []Port) {
	for _, via := range l.Vias {
		if err := via.Check(ports); err != nil {
			*w = append(*w, &KeyError{Key: "via", Err: err})
			return
		}
	}
}

// checkOwnAddresses finds a value that seems to be meant for the far host. It needs to know some address of this one.
func (w *warnings) checkOwnAddresses(l Listen, ports []Port) {
	var own []netip.Addr
	for i := 0; l.To != nil && i < len(ports); i++ {
		own = append(append(own, ports[i].GID), formatAll(ports[i].Networks, func(n Network) netip.Addr { return n.Address })...)
	}
	if !slices.ContainsFunc(own, func(a netip.Addr) bool { return a.IsValid() && !gidSpace.Contains(a) }) {
		return
	}
	isOwn := func(p netip.Prefix) bool { return slices.ContainsFunc(own, p.Contains) }
	if l.To == nil || slices.ContainsFunc(l.To, isOwn) {
		return
	}
	switch _, key := l.HostKeys(); {
	case l.Outgoing:
		w.add(key, "%s is no address of this host for now; with direction out, from is this host's address, and to is the far host", formatPrefix(l.To[0]))
	default:
		w.add(key, `%s is no address of this host for now, so no connection is for it; `+
			`to judge the connections that this host makes to it, add direction = "out"`, formatPrefix(l.To[0]))
	}
}
