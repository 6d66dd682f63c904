// SPDX-License-Identifier: GPL-2.0

package identity

import (
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/module"
)

// Namer names the hosts of events, for a command that runs for long. It follows changes to the files of names.
type Namer struct {
	*module.Module

	nodeOf    map[ibcm.GUID]ibcm.GUID // by the port's GUID, which is all that an event has
	refreshed time.Time
}

func (n *Namer) nodeGUID(port ibcm.GUID) ibcm.GUID {
	if n.nodeOf == nil && port != 0 {
		n.nodeOf = map[ibcm.GUID]ibcm.GUID{}
		nodes, _ := n.Client.Nodes() // without them, only a name is missing
		for _, node := range nodes {
			n.nodeOf[node.GUID] = node.NodeGUID
		}
	}
	return n.nodeOf[port]
}

// Name gives the name of an event's peer, or of the host whose ban or limit it is about, or "".
func (n *Namer) Name(e ibcm.Event) string {
	if time.Since(n.refreshed) > 2*time.Second {
		n.Names.Refresh()
		n.nodeOf, n.refreshed = nil, time.Now()
	}
	if e.Kind == ibcm.EventBan || e.Kind == ibcm.EventConfig {
		return n.Names.Of(e.Banned)
	} else if name := n.Names.Of(ibcm.Source{GUID: e.GUID}, e.Peer.Source(n.Ports)); name != "" {
		return name
	}
	return n.Names.Of(ibcm.Source{GUID: n.nodeGUID(e.GUID)})
}
