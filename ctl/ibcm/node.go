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

// Nodes lists the ports that the module knows: those that rules name, and those that it has had reason to ask about.
func (c *Client) Nodes() ([]Node, error) {
	return ask(c, uapi.CmdNodeGet, netlink.Dump, nil, (*Node).decode)
}

// RefreshNodes has the module ask each SA for all ports, unless it has just done so or failed to.
func (c *Client) RefreshNodes() error { return c.do(uapi.CmdNodeRefresh, nil) }

type nodeRequest struct {
	Device Device
	Wanted []LID
}

// WantNodes has the module ask the SA of one of our ports who has these LIDs, where it does not know or has not asked
// lately.
func (c *Client) WantNodes(ours Device, lids []LID) error {
	const atOnce = 4096
	for some := range slices.Chunk(lids, atOnce) {
		if err := c.do(uapi.CmdNodeRefresh, nodeRequest{ours, some}.encode); err != nil {
			return err
		}
	}
	return nil
}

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
