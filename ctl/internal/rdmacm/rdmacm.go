// SPDX-License-Identifier: GPL-2.0

// Package rdmacm asks the kernel what "rdma resource show cm_id" shows.
package rdmacm

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// From rdma/rdma_netlink.h and rdma/rdma_cm.h.
const (
	cmdSummary = 5<<10 | 9
	cmdIDs     = 5<<10 | 11

	attrDeviceIndex = 1
	attrDeviceName  = 2
	attrPort        = 3
	attrSummary     = 15
	attrEntryName   = 17
	attrEntryCount  = 18
	attrState       = 27
	attrPID         = 28
	attrKernelName  = 29
	attrIDs         = 30
	attrPortSpace   = 32
	attrSource      = 33
	attrDestination = 34

	stateConnect = 5
	stateListen  = 8
	spaceUDP     = 0x0111
	spaceIPoIB   = 0x0002

	ibServiceOffset = 24 // in a struct sockaddr_ib
)

// Device is an RDMA device with the number of rdma_cm's IDs on it: listeners, connections and all.
type Device struct {
	Name  string
	IDs   int
	index []byte
}

// Connection has the port numbers of its two ends.
type Connection struct{ Local, Remote uint16 }

// Listener is a program's listener, on one device.
type Listener struct {
	Service uint64
	Port    uint8  // of the device; 0 is all
	PID     int    // 0 for the kernel's
	Module  string // for those
}

// Client is a socket to the RDMA core.
type Client struct{ *netlink.Conn }

// Dial opens one.
func Dial() (Client, error) {
	conn, err := netlink.Dial(unix.NETLINK_RDMA, nil)
	return Client{conn}, err
}

type attributes map[uint16][]byte

func byType(data []byte) (attributes, error) {
	list, err := netlink.UnmarshalAttributes(data)
	found := attributes{}
	for _, a := range list {
		found[a.Type&^netlink.Nested] = a.Data
	}
	return found, err
}

// dump calls visit for each entry of the table in the answers, with the attributes of its device.
func (c Client) dump(cmd netlink.HeaderType, request []netlink.Attribute, table uint16, visit func(device, entry attributes)) error {
	data, err := netlink.MarshalAttributes(request)
	if err != nil {
		return err
	}
	answers, err := c.Execute(netlink.Message{Header: netlink.Header{Type: cmd, Flags: netlink.Request | netlink.Dump}, Data: data})
	for _, answer := range answers {
		device, deviceErr := byType(answer.Data)
		entries, tableErr := netlink.UnmarshalAttributes(device[table])
		err = errors.Join(err, deviceErr, tableErr)
		for _, e := range entries {
			entry, entryErr := byType(e.Data)
			err = errors.Join(err, entryErr)
			visit(device, entry)
		}
	}
	return err
}

func text(data []byte) string { return strings.TrimRight(string(data), "\x00") }

// Devices lists the devices. It is quick, however many IDs there are.
func (c Client) Devices() (devices []Device, err error) {
	err = c.dump(cmdSummary, nil, attrSummary, func(device, entry attributes) {
		if text(entry[attrEntryName]) == "cm_id" && len(entry[attrEntryCount]) == 8 {
			devices = append(devices, Device{text(device[attrDeviceName]), int(binary.NativeEndian.Uint64(entry[attrEntryCount])), device[attrDeviceIndex]})
		}
	})
	return devices, err
}

func portOf(address []byte) uint16 {
	switch {
	case len(address) < ibServiceOffset+8:
		return 0
	case binary.NativeEndian.Uint16(address) == unix.AF_IB:
		return uint16(binary.BigEndian.Uint64(address[ibServiceOffset:]))
	}
	return binary.BigEndian.Uint16(address[2:])
}

// Connections lists a device's connections. The kernel's time for this grows with the square of their number.
func (c Client) Connections(d Device) (found []Connection, err error) {
	err = c.dump(cmdIDs, []netlink.Attribute{{Type: attrDeviceIndex, Data: d.index}}, attrIDs, func(_, id attributes) {
		if string(id[attrState]) != string(rune(stateConnect)) || len(id[attrPortSpace]) != 4 {
			return
		}
		if space := binary.NativeEndian.Uint32(id[attrPortSpace]); space != spaceUDP && space != spaceIPoIB {
			found = append(found, Connection{portOf(id[attrSource]), portOf(id[attrDestination])})
		}
	})
	return found, err
}

func number(data []byte) uint32 {
	if len(data) != 4 {
		return 0
	}
	return binary.NativeEndian.Uint32(data)
}

// Listeners lists a device's listeners. It takes as long as Connections does.
func (c Client) Listeners(d Device) (found []Listener, err error) {
	err = c.dump(cmdIDs, []netlink.Attribute{{Type: attrDeviceIndex, Data: d.index}}, attrIDs, func(_, id attributes) {
		if string(id[attrState]) == string(rune(stateListen)) {
			found = append(found, Listener{uint64(number(id[attrPortSpace]))<<16 | uint64(portOf(id[attrSource])),
				uint8(number(id[attrPort])), int(number(id[attrPID])), text(id[attrKernelName])})
		}
	})
	return found, err
}
