// SPDX-License-Identifier: GPL-2.0

package netdev

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// Neighbour is an IP address on one of this host's links, with the hardware address of the adapter that has it.
type Neighbour struct {
	Address  netip.Addr
	Hardware net.HardwareAddr
	Own      bool // the adapter is this host's
}

// link is one of this host's interfaces with one of its addresses.
type link struct {
	net.Interface
	prefix netip.Prefix
}

func links() (all []link) {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && len(i.HardwareAddr) > 0 {
				all = append(all, link{i, prefix})
			}
		}
	}
	return all
}

func readNeighbours(conn *netlink.Conn) (all []Neighbour, err error) {
	answers, err := conn.Execute(netlink.Message{
		Header: netlink.Header{Type: unix.RTM_GETNEIGH, Flags: netlink.Request | netlink.Dump},
		Data:   make([]byte, unix.SizeofNdMsg),
	})
	for _, answer := range answers {
		var n Neighbour
		attributes, _ := netlink.UnmarshalAttributes(answer.Data[min(unix.SizeofNdMsg, len(answer.Data)):])
		for _, a := range attributes {
			switch a.Type {
			case unix.NDA_DST:
				n.Address, _ = netip.AddrFromSlice(a.Data)
			case unix.NDA_LLADDR:
				n.Hardware = a.Data
			}
		}
		if n.Address.IsValid() && len(n.Hardware) > 0 {
			all = append(all, n)
		}
	}
	return all, err
}

// solicit has the kernel ask a link who has address, as it would before it sent a packet there.
func solicit(conn *netlink.Conn, on link, address netip.Addr) error {
	family := uint8(unix.AF_INET6)
	if address.Is4() {
		family = unix.AF_INET
	}
	header, _ := binary.Append(nil, binary.NativeEndian,
		unix.NdMsg{Family: family, Ifindex: int32(on.Index), Flags: unix.NTF_USE})
	destination, _ := netlink.MarshalAttributes([]netlink.Attribute{{Type: unix.NDA_DST, Data: address.AsSlice()}})
	_, err := conn.Execute(netlink.Message{
		Header: netlink.Header{Type: unix.RTM_NEWNEIGH, Flags: netlink.Request | netlink.Acknowledge | netlink.Create},
		Data:   append(header, destination...),
	})
	return err
}

// Neighbours lists the addresses whose adapters this host knows, with its own. Those of wanted that are on one of
// its links, and are not known, it first asks for by ARP or neighbour discovery, for up to a second.
func Neighbours(wanted []netip.Addr) ([]Neighbour, error) {
	const mostAsked, patience = 256, time.Second
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	own, wanted := links(), slices.Clone(wanted[:min(len(wanted), mostAsked)])
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		known, err := readNeighbours(conn)
		for _, l := range own {
			known = append(known, Neighbour{l.prefix.Addr(), l.HardwareAddr, true})
		}
		wanted = slices.DeleteFunc(wanted, func(address netip.Addr) bool {
			on := slices.IndexFunc(own, func(l link) bool { return l.prefix.Contains(address) })
			return on < 0 || slices.ContainsFunc(known, func(n Neighbour) bool { return n.Address == address }) ||
				solicit(conn, own[on], address) != nil
		})
		if err != nil || len(wanted) == 0 || time.Now().After(deadline) {
			return known, err
		}
	}
}

// MACIn gives the MAC address from which a link-local address was made, or nil. Each RoCE port has one such GID.
func MACIn(address netip.Addr) net.HardwareAddr {
	b := address.As16()
	if !address.Is6() || !address.IsLinkLocalUnicast() || b[11] != 0xff || b[12] != 0xfe {
		return nil
	}
	return net.HardwareAddr{b[8] ^ 2, b[9], b[10], b[13], b[14], b[15]}
}
