// SPDX-License-Identifier: GPL-2.0

// Package module is the loaded module, as one command sees it.
package module

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/netdev"
)

// Module is a connection to the module, with its status and its ports as Look has last read them.
type Module struct {
	Ctx    context.Context
	Client *ibcm.Client
	Status ibcm.Status
	Ports  []ibcm.Port
	Names  *names.Table // of its peers
}

// ErrBlind is the error of a command that needs the table of connections, when there is none.
var ErrBlind = errors.New(`the module is blind: it does not see outgoing MADs or what ib_cm does, ` +
	`so it guards no connection and does not know the services of new ones; "ibcmctl doctor" says what to do`)

// Look reads the module's status and its ports.
func (m *Module) Look() (err error) {
	if m.Status, err = m.Client.Status(); err == nil {
		m.Ports, err = m.Client.Ports()
	}
	for i := range m.Ports {
		p := &m.Ports[i]
		if p.Link != ibcm.LinkRoCE {
			p.Networks = append(p.Networks, lists.Map(netdev.Addresses(p.GID),
				func(a netip.Addr) ibcm.Network { return ibcm.Network{Address: a} })...)
		}
	}
	return err
}

// Unhooked lists the devices that Status counts. There are hardly ever any.
func (m *Module) Unhooked() ([]ibcm.Unhooked, error) {
	if m.Status.Unhooked == 0 {
		return nil, nil
	}
	return m.Client.Unhooked()
}

// PortsOf gives the ports of a device. The zero Device has them all.
func (m *Module) PortsOf(device ibcm.Device) []ibcm.Port {
	return slices.DeleteFunc(slices.Clone(m.Ports), func(p ibcm.Port) bool { return !p.In(device) })
}

// Blindness says why the module follows no connection, and what to do about it.
func Blindness(s ibcm.Status) (why, fix string) {
	if s.Blindness == ibcm.BlindMissed {
		return "ib_cm has done things that its probes did not see",
			`report this with the output of "ibcmctl selftest" and dmesg; "ibcmctl swap" makes it try again`
	}
	return "its probes could not be set", `see dmesg; set kernel.ftrace_enabled=1, then run "ibcmctl swap"`
}

// Where names a port in JSON.
type Where struct {
	Device string `json:"device"`
	Port   uint8  `json:"port"`
}

// At gives the Where of a port.
func At(d ibcm.Device) Where { return Where{d.Name, d.Port} }

// Name is the port as people write it.
func (w Where) Name() string { return ibcm.Device{Name: w.Device, Port: w.Port}.String() }
