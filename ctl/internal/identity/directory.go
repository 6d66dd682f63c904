// SPDX-License-Identifier: GPL-2.0

// Package identity says which port is behind a LID, by what the module has from the SA.
package identity

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/words"
)

// saPatience is how long a command waits for the SA's next answer. It then goes on with what is known.
const saPatience = 4 * time.Second

// Directory is what the module knows of the ports on this host's subnets. The zero value knows none.
type Directory struct {
	ports  []ibcm.Port
	names  *names.Table
	byLID  map[ibcm.LID][]ibcm.Node
	byGUID map[ibcm.GUID]ibcm.Node // by the port's GUID, and else by its node's
	Faults []error
}

func onSubnet(p ibcm.Port) bool { return p.Link != ibcm.LinkRoCE }

// Summary says how much is known of a subnet's ports, and how old that is. It is "" if nobody has asked.
func Summary(sa ibcm.SA) string {
	known := fmt.Sprintf("the GUIDs of %s are known, as of %s ago", words.Counted(int(sa.Nodes), "port"),
		sa.NodesAge.Round(time.Second))
	switch failure := (ibcm.SAError{Fault: sa.NodesFault}); {
	case sa.Nodes == 0 && sa.NodesFault != ibcm.FaultNone:
		return fmt.Sprintf("%s: no port's GUID is known: %v", sa.Device, failure)
	case sa.NodesFault != ibcm.FaultNone:
		return fmt.Sprintf("%s: %s; since then: %v", sa.Device, known, failure)
	case sa.NodesPending:
		return fmt.Sprintf("%s: the SA is being asked for the GUIDs of the ports", sa.Device)
	case sa.Nodes > 0:
		return fmt.Sprintf("%s: %s", sa.Device, known)
	}
	return ""
}

// await gives up on an SA only when it has stopped answering.
func await(m *module.Module) (sas []ibcm.SA) {
	progresses := func(sa ibcm.SA) bool { return sa.NodesPending && sa.Nodes > 0 && sa.NodesAge < saPatience/2 }
	for ok := true; ok; ok = m.Ctx.Err() == nil && slices.ContainsFunc(sas, progresses) {
		ctx, cancel := context.WithTimeout(m.Ctx, saPatience)
		sas, _ = m.Client.AwaitNodes(ctx)
		cancel()
	}
	return sas
}

func readDirectory(m *module.Module) Directory {
	d := Directory{names: m.Names, ports: m.Ports, byLID: map[ibcm.LID][]ibcm.Node{}, byGUID: map[ibcm.GUID]ibcm.Node{}}
	if !slices.ContainsFunc(m.Ports, onSubnet) {
		return d
	}
	for _, sa := range await(m) {
		if sa.NodesFault != ibcm.FaultNone || sa.NodesPending {
			d.Faults = append(d.Faults, errors.New(Summary(sa)))
		}
	}
	// Without privilege, hosts are shown by their LIDs.
	nodes, _ := m.Client.Nodes()
	for _, node := range nodes {
		d.byLID[node.LID], d.byGUID[node.GUID] = append(d.byLID[node.LID], node), node
		if _, taken := d.byGUID[node.NodeGUID]; !taken && node.NodeGUID != 0 {
			d.byGUID[node.NodeGUID] = node
		}
	}
	return d
}

// Widened has the SA asked for all its ports, unless d has the one with this GUID.
func (d Directory) Widened(m *module.Module, guid ibcm.GUID) Directory {
	if d.byGUID[guid].GUID != 0 || d.Faults != nil || !slices.ContainsFunc(m.Ports, onSubnet) ||
		m.Client.RefreshNodes() != nil {
		return d
	}
	return readDirectory(m)
}

// For has the SA asked about the peers of conns, and reads the directory.
func For(m *module.Module, conns []ibcm.Conn) Directory {
	wanted := map[ibcm.Device][]ibcm.LID{}
	for _, conn := range conns {
		if conn.Peer.LID != 0 {
			wanted[conn.Device] = append(wanted[conn.Device], conn.Peer.LID)
		}
	}
	if len(wanted) == 0 {
		return Directory{names: m.Names, ports: m.Ports}
	}
	for ours, lids := range wanted {
		slices.Sort(lids)
		_ = m.Client.WantNodes(ours, slices.Compact(lids)) // needs privilege too
	}
	return readDirectory(m)
}

// OfPeers is For with every connection. After it, the module can tell which of them a GUID names.
func OfPeers(m *module.Module) Directory {
	if slices.ContainsFunc(m.Ports, onSubnet) {
		conns, _ := m.Client.Conns(ibcm.Selection{})
		if d := For(m, conns); d.byGUID != nil {
			return d
		}
	}
	return readDirectory(m)
}

// Node returns the port that peer is, seen from ours, or the zero Node. The LID of a routed peer is not its own.
func (d Directory) Node(ours ibcm.Device, peer ibcm.Peer) ibcm.Node {
	for _, port := range d.ports {
		for _, node := range d.byLID[peer.LID>>port.LMC<<port.LMC] {
			if port.Device == ours && node.Device == ours && peer.Source(d.ports).FirstLID != 0 {
				return node
			}
		}
	}
	return ibcm.Node{}
}

// nodeOf is Node for a connection. A record of the history may know which port had the LID at its time.
func (d Directory) nodeOf(conn ibcm.Conn) ibcm.Node {
	if conn.GUID == 0 {
		return d.Node(conn.Device, conn.Peer)
	}
	node := d.byGUID[conn.GUID]
	node.GUID = conn.GUID
	return node
}

// SourcesOf gives each single source that names the peer of a connection: its address, its LID and its GUIDs.
func (d Directory) SourcesOf(conn ibcm.Conn) []ibcm.Source {
	node := d.nodeOf(conn)
	all := []ibcm.Source{{GUID: node.GUID}, {GUID: node.NodeGUID}, conn.Peer.Source(d.ports)}
	return slices.DeleteFunc(all, func(s ibcm.Source) bool { return s == ibcm.Source{} })
}

// Identity is who a peer is: its name, and for a LID what the SA says.
type Identity struct {
	PeerName    string `json:"peer_name,omitempty"`
	GUID        string `json:"guid,omitempty"`
	Description string `json:"description,omitempty"`
}

// Of makes an Identity. Without a GUID it is empty.
func Of(guid ibcm.GUID, description string) Identity {
	if guid == 0 {
		return Identity{}
	}
	return Identity{GUID: guid.String(), Description: description}
}

// Identity says who the peer of a connection is.
func (d Directory) Identity(conn ibcm.Conn) Identity {
	node := d.nodeOf(conn)
	identity := Of(node.GUID, node.Description)
	identity.PeerName = d.names.Of(d.SourcesOf(conn)...)
	return identity
}

// After returns a host's name followed by who that is. The peer chooses its description, so it stands in quotes.
func (i Identity) After(host any) string {
	about := strings.TrimSpace(i.PeerName + " " + i.GUID)
	if i.Description != "" {
		about += " " + strconv.Quote(i.Description)
	}
	if about == "" {
		return fmt.Sprint(host)
	}
	return fmt.Sprintf("%s (%s)", host, about)
}

// PortOf returns the GUID of the port that host names on one of these subnets, or 0.
func PortOf(host ibcm.Source, ports []ibcm.Port) ibcm.GUID {
	if host.GUID != 0 || !host.NamesPort() ||
		!slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.InSubnet(host.Prefix.Addr()) }) {
		return host.GUID
	}
	return ibcm.GUID(binary.BigEndian.Uint64(host.Prefix.Addr().AsSlice()[8:]))
}

// LoadAll has the module fetch all ports of its subnets, for a command that cannot know whom it will have to name.
func LoadAll(m *module.Module) Directory { return readDirectory(m).Widened(m, 0) }

// ByGUID returns the port that has guid, or else one of the node that has it, or the zero Node.
func (d Directory) ByGUID(guid ibcm.GUID) ibcm.Node { return d.byGUID[guid] }

// IsEmpty reports whether d knows no port at all.
func (d Directory) IsEmpty() bool { return len(d.byGUID) == 0 }
