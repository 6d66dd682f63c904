// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/syntax"
)

// Via says why v does not hold what it appears to on these ports.
func Via(v ibcm.Via, ports []ibcm.Port) error {
	if i := slices.IndexFunc(ports, func(p ibcm.Port) bool { return p.HidesVLANs }); i >= 0 && v != 0 {
		return fmt.Errorf("the driver of %s does not say on which VLAN a packet has come, "+
			"so there a ban holds on every VLAN, "+
			"and a listen with a via has all requests for its service refused", ports[i].Device.Name)
	}
	var vias []ibcm.Via
	for _, p := range ports {
		vias = append(vias, p.Vias()...)
	}
	if slices.Sort(vias); v == 0 || len(vias) == 0 || slices.Contains(vias, v) {
		return nil
	}
	const shown = 8
	vias = slices.Compact(vias)
	names := lists.Map(vias[:min(len(vias), shown)], ibcm.Via.String)
	if len(vias) > shown {
		names = append(names, "and more")
	}
	return errors.New(v.String() + " matches nothing for now: the ports are on " + strings.Join(names, ", "))
}

func (w *warnings) checkVias(l ibcm.Listen, ports []ibcm.Port) {
	for _, via := range l.Vias {
		if err := Via(via, ports); err != nil {
			*w = append(*w, &syntax.KeyError{Key: "via", Err: err})
			return
		}
	}
}

// checkOwnAddresses finds a value that seems to be meant for the far host. It needs to know some address of this one.
func (w *warnings) checkOwnAddresses(l ibcm.Listen, ports []ibcm.Port) {
	var own []netip.Addr
	for i := 0; l.To != nil && i < len(ports); i++ {
		own = append(append(own, ports[i].GID),
			lists.Map(ports[i].Networks, func(n ibcm.Network) netip.Addr { return n.Address })...)
	}
	if !slices.ContainsFunc(own, func(a netip.Addr) bool { return a.IsValid() && !ibcm.GIDSpace.Contains(a) }) {
		return
	}
	isOwn := func(p netip.Prefix) bool { return slices.ContainsFunc(own, p.Contains) }
	if l.To == nil || slices.ContainsFunc(l.To, isOwn) {
		return
	}
	switch _, key := l.HostKeys(); {
	case l.Outgoing:
		w.add(key, "%s is no address of this host for now; with direction out, from is this host's address, "+
			"and to is the far host", ibcm.FormatPrefix(l.To[0]))
	default:
		w.add(key, `%s is no address of this host for now, so no connection is for it; `+
			`to judge the connections that this host makes to it, add direction = "out"`, ibcm.FormatPrefix(l.To[0]))
	}
}
