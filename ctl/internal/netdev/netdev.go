// SPDX-License-Identifier: GPL-2.0

// Package netdev turns the name of a network interface into its RDMA ports and its VLAN or partition.
package netdev

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
)

// Place is one via on one port. Without a Device, it is on all.
type Place struct {
	Device ibcm.Device
	Via    ibcm.Via
}

// ErrAbsent is the error for an interface that does not exist.
var ErrAbsent = errors.New("there is no such interface")

func attribute(data []byte, kind uint16) []byte {
	all, _ := netlink.UnmarshalAttributes(data)
	for _, a := range all {
		if a.Type&^netlink.Nested == kind {
			return a.Data
		}
	}
	return nil
}

// vlanID asks the kernel, since sysfs does not have it.
func vlanID(name string) (uint16, error) {
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	request, _ := netlink.MarshalAttributes([]netlink.Attribute{{Type: unix.IFLA_IFNAME, Data: []byte(name + "\x00")}})
	answers, err := conn.Execute(netlink.Message{Header: netlink.Header{Type: unix.RTM_GETLINK, Flags: netlink.Request},
		Data: append(make([]byte, unix.SizeofIfInfomsg), request...)})
	if err != nil {
		return 0, err
	}
	id := attribute(attribute(attribute(answers[0].Data[unix.SizeofIfInfomsg:], unix.IFLA_LINKINFO),
		unix.IFLA_INFO_DATA), unix.IFLA_VLAN_ID)
	if len(id) != 2 {
		return 0, fmt.Errorf("the kernel gives no VLAN for %s", name)
	}
	return binary.NativeEndian.Uint16(id), nil
}

// portsWith finds the RDMA ports in which a file passes a test.
func portsWith(h host.Host, file string, via ibcm.Via, passes func(text string) bool) (places []Place) {
	for _, dir := range h.Glob("sys/class/infiniband/*/ports/*") {
		if number, _ := strconv.Atoi(path.Base(dir)); passes(h.Read(dir + "/" + file)) {
			places = append(places,
				Place{ibcm.Device{Name: path.Base(path.Dir(path.Dir(dir))), Port: uint8(number)}, via})
		}
	}
	return places
}

// below follows an interface down to its ports. As for the RDMA core, the topmost VLAN counts.
func below(h host.Host, name string, vlan uint16) (places []Place, err error) {
	dir := "sys/class/net/" + name
	if key, err := strconv.ParseUint(h.Read(dir+"/pkey"), 0, 16); err == nil {
		hardware, _ := net.ParseMAC(h.Read(dir + "/address"))
		return portsWith(h, "gids/0", ibcm.PKey(uint16(key)), func(gid string) bool {
			return len(hardware) == 20 &&
				strings.HasSuffix(strings.ReplaceAll(gid, ":", ""), hex.EncodeToString(hardware[12:]))
		}), nil
	}
	if vlan == 0 && slices.Contains(strings.Fields(h.Read(dir+"/uevent")), "DEVTYPE=vlan") {
		if vlan, err = vlanID(name); err != nil {
			return nil, err
		}
	}
	// A port's first GID belongs to its own interface.
	places = portsWith(h, "gid_attrs/ndevs/0", ibcm.VLAN(vlan), func(own string) bool { return own == name })
	entries, _ := fs.ReadDir(h.Root, dir)
	for _, entry := range entries {
		if lower, is := strings.CutPrefix(entry.Name(), "lower_"); is {
			more, err := below(h, lower, vlan)
			if err != nil {
				return nil, err
			}
			places = append(places, more...)
		}
	}
	return places, nil
}

// Find gives the places of an interface of this network namespace.
func Find(h host.Host, name string) ([]Place, error) {
	if _, err := fs.Stat(h.Root, "sys/class/net/"+name+"/ifindex"); err != nil {
		return nil, fmt.Errorf("%s: %w; write vlan:100, untagged or pkey:0x8001, or the name that \"ip link\" shows",
			name, ErrAbsent)
	}
	places, err := below(h, name, 0)
	if err == nil && places == nil {
		err = fmt.Errorf("%s: %w on any RDMA device", name, ErrAbsent)
	}
	return places, err
}

// Addresses gives the IP addresses of a port's IPoIB interfaces, of which the RDMA core knows nothing.
func Addresses(gid netip.Addr) (found []netip.Addr) {
	interfaces, _ := net.Interfaces() // without them, there are only fewer warnings
	for _, in := range interfaces {
		if len(in.HardwareAddr) != 20 || !gid.Is6() || !slices.Equal([]byte(in.HardwareAddr[12:]), gid.AsSlice()[8:]) {
			continue
		}
		addresses, _ := in.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				found = append(found, prefix.Addr())
			}
		}
	}
	return found
}
