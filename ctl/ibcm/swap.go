// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"slices"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Mark differs after any change to the configuration or the bans, and after a reload.
type Mark struct {
	Load       uint16
	Generation Generation
	Bans       uint32
}

// Mark reads the module's status, and gives its Mark too.
func (c *Client) Mark() (Mark, Status, error) {
	s, err := c.Status()
	return Mark{c.family.Load().ID, s.Generation, s.banSerial}, s, err
}

// Pause is for replacing the module. Until Resume, it drops every CM message, and refuses other processes' changes with
// ErrPaused.
func (c *Client) Pause() error { return c.do(uapi.CmdSwapPause, nil) }

// Resume ends this process's Pause.
func (c *Client) Resume() error { return c.do(uapi.CmdSwapResume, nil) }

// SwapState is what a module knows beside its configuration and its bans. It can be kept as JSON.
type SwapState struct {
	Conns, Visits, Contexts [][]byte // as the module gave them
	Devices                 []KnownDevice
	Generation              Generation
	Outcome                 Outcome
	Forgotten               uint64
}

// KnownDevice is a device with its names, of which the first is the present one.
type KnownDevice struct {
	GUID  uint64
	Names []string
}

func (c *Client) dumpRaw(cmd uint8) (records [][]byte, err error) {
	replies, err := c.execute(cmd, netlink.Dump, nil)
	for _, reply := range replies {
		records = append(records, reply.Data)
	}
	return records, err
}

// SwapState reads that from a paused module.
func (c *Client) SwapState() (state SwapState, err error) {
	status, err := c.Status()
	if err != nil {
		return state, err
	}
	state.Generation, state.Outcome, state.Forgotten = status.Generation, status.Outcome, status.Forgotten
	ports, err := c.Ports()
	if err != nil {
		return state, err
	}
	for _, p := range slices.CompactFunc(ports, func(a, b Port) bool { return a.Device.Name == b.Device.Name }) {
		state.Devices = append(state.Devices,
			KnownDevice{uint64(p.GUID), append([]string{p.Device.Name}, p.FormerNames...)})
	}
	if state.Conns, err = c.dumpRaw(uapi.CmdConnGet); err != nil {
		return state, err
	}
	if slices.ContainsFunc(ports, func(p Port) bool { return p.DEVXSeen }) {
		if state.Contexts, err = c.dumpRaw(uapi.CmdBypassGet); err != nil {
			return state, err
		}
	}
	state.Visits, err = c.dumpRaw(uapi.CmdHistoryGet)
	return state, err
}

type formerName struct{ Device, Name string }

// inheritance is one request of swap-inherit.
type inheritance struct {
	conns, visits, contexts [][]byte
	Names                   []formerName
	Generation              Generation
	Outcome                 Outcome
	Forgotten               uint64
}

func (v inheritance) encodeRest(e encoder) {
	for _, conn := range v.conns {
		e.Bytes(netlink.Nested|uapi.ASwapConn, conn)
	}
	for _, visit := range v.visits {
		e.Bytes(netlink.Nested|uapi.ASwapVisit, visit)
	}
	for _, context := range v.contexts {
		e.Bytes(netlink.Nested|uapi.ASwapContext, context)
	}
}

// formerNames gives the names that these ports' devices have had. One may have been renamed while no module was loaded.
func (state SwapState) formerNames(ports []Port) (names []formerName) {
	for _, d := range state.Devices {
		device, former := d.Names[0], d.Names[1:]
		if !slices.ContainsFunc(ports, func(p Port) bool { return p.Device.Name == device && p.GUID == GUID(d.GUID) }) {
			device, former = GUID(d.GUID).String(), d.Names
		}
		for _, name := range former {
			if _, err := ParseDeviceName(name); err == nil {
				names = append(names, formerName{device, name})
			}
		}
	}
	return names
}

// Inherit gives state to a paused module that has its configuration already.
func (c *Client) Inherit(state SwapState) error {
	const recordsAtOnce = 64
	ports, err := c.Ports()
	requests := []inheritance{{Names: state.formerNames(ports), Generation: state.Generation, Outcome: state.Outcome,
		Forgotten: state.Forgotten}}
	for some := range slices.Chunk(state.Conns, recordsAtOnce) {
		requests = append(requests, inheritance{conns: some})
	}
	for some := range slices.Chunk(state.Visits, recordsAtOnce) {
		requests = append(requests, inheritance{visits: some})
	}
	// A module that does not see DEVX takes every context for one that has it.
	if slices.ContainsFunc(ports, func(p Port) bool { return p.DEVXSeen }) {
		for some := range slices.Chunk(state.Contexts, recordsAtOnce) {
			requests = append(requests, inheritance{contexts: some})
		}
	}
	for i := 0; err == nil && i < len(requests); i++ {
		err = c.do(uapi.CmdSwapInherit, requests[i].encode)
	}
	return err
}
