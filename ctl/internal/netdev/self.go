// SPDX-License-Identifier: GPL-2.0

package netdev

import (
	"encoding/binary"
	"net/netip"
	"path"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
)

// OwnRDMAAddresses gives all that this machine's RDMA packets can come from: each GID of a RoCE port, and the GUID of
// each other port. With those come the IPoIB addresses, by which programs ask for such a port.
func OwnRDMAAddresses(h host.Host) (found []ibcm.Source) {
	add := func(address netip.Addr) {
		if address = address.Unmap(); address.IsValid() && !address.IsUnspecified() && !address.IsLoopback() {
			found = append(found, ibcm.Peer{Address: address}.Source(nil))
		}
	}
	for _, dir := range h.Glob("sys/class/infiniband/*/ports/*") {
		switch first, _ := netip.ParseAddr(h.Read(dir + "/gids/0")); {
		case strings.Contains(h.Read(path.Dir(path.Dir(dir))+"/node_type"), "RNIC"):
			// The GID of an iWARP port is its MAC address.
			for _, l := range links() {
				if l.Name == h.Read(dir+"/gid_attrs/ndevs/0") {
					add(l.prefix.Addr())
				}
			}
		case h.Read(dir+"/link_layer") == "Ethernet":
			for _, file := range h.Glob(dir + "/gids/*") {
				// Some kernels show an unused entry as fe80::.
				if gid, _ := netip.ParseAddr(h.Read(file)); gid != anyLinkLocal {
					add(gid)
				}
			}
		case first.Is6() && first != anyLinkLocal:
			found = append(found, ibcm.Source{GUID: ibcm.GUID(binary.BigEndian.Uint64(first.AsSlice()[8:]))})
			for _, address := range Addresses(first) {
				add(address)
			}
		}
	}
	return ibcm.SortSources(found)
}

var anyLinkLocal = netip.MustParseAddr("fe80::")

// OwnIPAddresses gives the addresses of all of this machine's interfaces, but for the loopback.
func OwnIPAddresses() []netip.Addr {
	return lists.Map(links(), func(l link) netip.Addr { return l.prefix.Addr() })
}
