// SPDX-License-Identifier: GPL-2.0

// Package rdmacm asks the kernel what "rdma resource show" shows of devices, rdma_cm's IDs and queue pairs.
package rdmacm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"strings"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// From rdma/rdma_netlink.h and rdma/rdma_cm.h.
const (
	cmdSummary = 5<<10 | 9
	cmdQPs     = 5<<10 | 10
	cmdIDs     = 5<<10 | 11

	attrDeviceIndex = 1
	attrDeviceName  = 2
	attrPort        = 3
	attrSummary     = 15
	attrEntryName   = 17
	attrEntryCount  = 18
	attrQPs         = 19
	attrQPN         = 21
	attrPeerQPN     = 22
	attrReceivePSN  = 23
	attrSendPSN     = 24
	attrType        = 26
	attrState       = 27
	attrPID         = 28
	attrKernelName  = 29
	attrIDs         = 30
	attrPortSpace   = 32
	attrSource      = 33
	attrDestination = 34
	attrDetails     = 97 // newer kernels list the queue pairs of a driver's own type only with this

	typeDriver = 0xff

	stateConnect = 5
	stateListen  = 8

	qpReadyToReceive   = 2
	qpSendQueueDrained = 4

	ibServiceOffset = 24 // in a struct sockaddr_ib
)

// Device is an RDMA device with the number of rdma_cm's IDs on it: listeners, connections and all.
type Device struct {
	Name  string
	IDs   int
	index []byte
}

// Listener is a program's listener, on one device.
type Listener struct {
	Service uint64
	Port    uint8      // of the device; 0 is all
	Address netip.Addr // to which it is bound; not valid if that is any, or no IP address
	PID     int        // 0 for the kernel's
	Module  string     // for those
}

// Client is a socket to the RDMA core.
type Client struct{ *netlink.Conn }

// Dial opens one.
func Dial() (Client, error) {
	conn, err := netlink.Dial(unix.NETLINK_RDMA, &netlink.Config{MessageBufferSize: 64 << 10})
	return Client{conn}, err
}

// attributes has the values that ibcm reads, by their types. A map would take most of the time of a long dump.
type attributes [attrDestination + 1][]byte

func (found *attributes) read(data []byte) error {
	list, err := netlink.UnmarshalAttributes(data)
	clear(found[:])
	for _, a := range list {
		if kind := int(a.Type &^ netlink.Nested); kind < len(found) {
			found[kind] = a.Data
		}
	}
	return err
}

// dump calls visit for each entry of the table in the answers, with the attributes of its device.
func (c Client) dump(cmd netlink.HeaderType, request []netlink.Attribute, table uint16,
	visit func(device, entry *attributes)) error {
	data, err := netlink.MarshalAttributes(request)
	if err != nil {
		return err
	}
	answers, err := c.Execute(netlink.Message{Header: netlink.Header{Type: cmd, Flags: netlink.Request | netlink.Dump},
		Data: data})
	device, entry := new(attributes), new(attributes)
	for _, answer := range answers {
		deviceErr := device.read(answer.Data)
		entries, tableErr := netlink.UnmarshalAttributes(device[table])
		err = errors.Join(err, deviceErr, tableErr)
		for _, e := range entries {
			err = errors.Join(err, entry.read(e.Data))
			visit(device, entry)
		}
	}
	return err
}

func text(data []byte) string { return strings.TrimRight(string(data), "\x00") }

// Devices lists the devices. It is quick, however many IDs there are.
func (c Client) Devices() (devices []Device, err error) {
	err = c.dump(cmdSummary, nil, attrSummary, func(device, entry *attributes) {
		if text(entry[attrEntryName]) == "cm_id" && len(entry[attrEntryCount]) == 8 {
			devices = append(devices, Device{text(device[attrDeviceName]),
				int(binary.NativeEndian.Uint64(entry[attrEntryCount])), device[attrDeviceIndex]})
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

func addressOf(sockaddr []byte) netip.Addr {
	switch {
	case len(sockaddr) < unix.SizeofSockaddrInet6:
		return netip.Addr{}
	case binary.NativeEndian.Uint16(sockaddr) == unix.AF_INET:
		return netip.AddrFrom4([4]byte(sockaddr[4:]))
	}
	return netip.AddrFrom16([16]byte(sockaddr[8:])).Unmap()
}

func boundAddress(sockaddr []byte) netip.Addr {
	if address := addressOf(sockaddr); address.IsValid() && !address.IsUnspecified() &&
		binary.NativeEndian.Uint16(sockaddr) != unix.AF_IB {
		return address
	}
	return netip.Addr{}
}

// Peers gives the far address of each connection on a device. The kernel's time for this grows with the square of their
// number.
func (c Client) Peers(d Device) (found []netip.Addr, err error) {
	err = c.dump(cmdIDs, []netlink.Attribute{{Type: attrDeviceIndex, Data: d.index}}, attrIDs, func(_, id *attributes) {
		if string(id[attrState]) == string(rune(stateConnect)) {
			found = append(found, addressOf(id[attrDestination]))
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

// Listeners lists a device's listeners. It takes as long as Peers does.
func (c Client) Listeners(d Device) (found []Listener, err error) {
	err = c.dump(cmdIDs, []netlink.Attribute{{Type: attrDeviceIndex, Data: d.index}}, attrIDs, func(_, id *attributes) {
		if string(id[attrState]) == string(rune(stateListen)) {
			found = append(found, Listener{uint64(number(id[attrPortSpace]))<<16 | uint64(portOf(id[attrSource])),
				uint8(number(id[attrPort])), boundAddress(id[attrSource]), int(number(id[attrPID])),
				text(id[attrKernelName])})
		}
	})
	return found, err
}

// Owner is a process, or else a module.
type Owner struct {
	PID    int
	Module string
}

// DriverQPs gives the owner of each queue pair on a device whose type is the driver's own.
func (c Client) DriverQPs(d Device) (found []Owner, err error) {
	err = c.dump(cmdQPs, []netlink.Attribute{{Type: attrDeviceIndex, Data: d.index},
		{Type: attrDetails, Data: []byte{1}}}, attrQPs, func(_, qp *attributes) {
		if bytes.Equal(qp[attrType], []byte{typeDriver}) {
			found = append(found, Owner{int(number(qp[attrPID])), text(qp[attrKernelName])})
		}
	})
	return found, err
}

// QP is a queue pair, with the sequence numbers of the next packets that it sends and expects.
type QP struct {
	Number, PeerQPN     uint32
	SendPSN, ReceivePSN uint32
	State               uint8
}

// Connected reports whether the queue pair can move data.
func (qp QP) Connected() bool { return qp.State >= qpReadyToReceive && qp.State <= qpSendQueueDrained }

// QPs lists a device's queue pairs. The driver is asked for each.
func (c Client) QPs(d Device) (found []QP, err error) {
	err = c.dump(cmdQPs, []netlink.Attribute{{Type: attrDeviceIndex, Data: d.index}}, attrQPs, func(_, qp *attributes) {
		if state := qp[attrState]; len(state) == 1 {
			found = append(found, QP{number(qp[attrQPN]), number(qp[attrPeerQPN]), number(qp[attrSendPSN]),
				number(qp[attrReceivePSN]), state[0]})
		}
	})
	return found, err
}
