// SPDX-License-Identifier: GPL-2.0

package identity

import (
	"fmt"
	"net/netip"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
)

// AsOnTheWire reduces the request's source to what a real packet on its device would carry, and says what it changed.
// With grh, a packet within an InfiniBand subnet has a GID too.
func AsOnTheWire(m *module.Module, r *ibcm.Request, grh bool) (notes []string) {
	ports := m.PortsOf(r.Device)
	source := &r.Source
	ib := slices.IndexFunc(ports, onSubnet)
	if ib < 0 && len(ports) > 0 && (source.LID != 0 || r.GUID != 0) {
		source.LID, r.GUID = 0, 0
		return []string{"a RoCE packet has no LID or GUID, so that plays no part"}
	}
	if ib < 0 {
		return nil
	}
	port, address := ports[ib], source.Address
	switch {
	case port.InSubnet(address):
		// With a LID, the GID is only what the sender claims.
		if source.LID == 0 && r.GUID == 0 {
			r.GUID = PortOf(ibcm.Source{Prefix: netip.PrefixFrom(address, address.BitLen())}, ports)
		}
		if !port.GRHRequired && !grh {
			source.Address = netip.Addr{}
			notes = append(notes, fmt.Sprintf("within the subnet of %s a packet carries no GID, so no prefix sees %s; "+
				"give --grh for one that does", port.Device, address))
		}
	case address.IsValid() && !slices.ContainsFunc(ports, func(p ibcm.Port) bool { return !onSubnet(p) }) &&
		!port.IsGID(address) && !(address.Is6() && grh):
		source.Address = netip.Addr{}
		notes = append(notes,
			fmt.Sprintf("a packet on %s has no IP source, so only claimed-from sees %s; give its guid: too",
				port.Device, address))
	}
	if r.GUID != 0 && source.LID == 0 {
		notes = append(notes, findLID(m, r))
	} else if r.GUID == 0 && source.LID != 0 {
		For(m, lists.Map(ports, func(p ibcm.Port) ibcm.Conn { return ibcm.Conn{Device: p.Device, Peer: *source} }))
	}
	return notes
}

// findLID looks up the LID of the request's GUID, and says how that went.
func findLID(m *module.Module, r *ibcm.Request) string {
	node := readDirectory(m).Widened(m, r.GUID).byGUID[r.GUID]
	if node.GUID != r.GUID {
		return fmt.Sprintf("the LID of %s is not known, so listens that match LIDs are left out; add --from lid:N",
			r.GUID)
	}
	r.Source.LID = node.LID
	return fmt.Sprintf("the SA says that %s has lid:%d", r.GUID, node.LID)
}
