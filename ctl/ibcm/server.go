// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Server is what answers a class that has a limit on one port, over the last five to ten seconds.
type Server struct {
	Device      Device
	Class       Class
	Answers     uint32        // a second
	Median, P99 time.Duration // from a request to its answer
	Queue       uint32
	Unheard     bool // no answer is seen, so an automatic limit drops nothing
}

func (v *Server) decodeRest(a decoder) {
	switch a.Type() {
	case uapi.AServerMedianUs:
		v.Median = time.Duration(a.Uint32()) * time.Microsecond
	case uapi.AServerP99Us:
		v.P99 = time.Duration(a.Uint32()) * time.Microsecond
	}
}

// Servers lists those that have had a request.
func (c *Client) Servers() ([]Server, error) {
	return ask(c, uapi.CmdServerGet, netlink.Dump, nil, (*Server).decode)
}
