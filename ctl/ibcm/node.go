// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"slices"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Node is a port of an InfiniBand or Omni-Path subnet, as the SA has given it.
type Node struct {
	Device      Device // ours, on that subnet
	LID         LID    // the first of its LIDs
	GUID        GUID   // of the port
	NodeGUID    GUID   // of its adapter
	Description string // its host chooses these bytes
}

// Nodes lists the ports that the module knows. It keeps them up to date only while some rule names a port.
func (c *Client) Nodes() ([]Node, error) {
	return ask(c, uapi.CmdNodeGet, netlink.Dump, nil, (*Node).decode)
}

// RefreshNodes has the module ask each SA for all ports, unless it has just done so or failed to.
func (c *Client) RefreshNodes() error { return c.do(uapi.CmdNodeRefresh, nil) }

// AwaitNodes waits until each SA has answered or failed to, or ctx ends. It returns their state in either case.
func (c *Client) AwaitNodes(ctx context.Context) ([]SA, error) {
	for {
		sas, err := c.SAs()
		if err != nil || ctx.Err() != nil || !slices.ContainsFunc(sas, func(sa SA) bool { return sa.NodesPending }) {
			return sas, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(25 * time.Millisecond):
		}
	}
}
