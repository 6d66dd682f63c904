// SPDX-License-Identifier: GPL-2.0

package ibcm

import "ibcm/ctl/internal/uapi"

// LoopState is how far one end of a Loop has come.
type LoopState uint8

// LoopData is what became of the write that follows a Loop's connection.
type LoopData uint8

// Loop is the state of a connection that a port makes to itself, as a test.
type Loop struct {
	Service        ServiceID // that is asked for
	Target         ServiceID // on which the test listens
	Arrived        bool      // the request has come back to the hook
	Client, Server LoopState
	Reason         uint16 // of the REJ that the client got
	Data           LoopData
	Stopped        bool // both queue pairs are in the error state, where the test never puts them
}

type loopRequest struct {
	Device  Device
	Verdict *Verdict
}

// StartLoop has a port connect to itself, on a new service ID. Only a listen of the test's own applies
// to the request, and does what verdict says. The connection lasts until the next StartLoop for the
// port, or until Close. An Error with syscall.EHOSTUNREACH means that the port cannot reach itself.
func (c *Client) StartLoop(port Device, verdict Verdict) error {
	return c.do(uapi.CmdSelftestStart, loopRequest{port, &verdict}.encode)
}

// Loop says how far the connection of StartLoop has come.
func (c *Client) Loop(port Device) (Loop, error) {
	return askOne(c, uapi.CmdSelftestGet, loopRequest{Device: port}.encode, (*Loop).decode)
}
