// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
)

const (
	// saPatience is how long a command waits for the SA. It then goes on with what is known.
	saPatience = 3 * time.Second
	// nodesFresh is how old the module's list of ports may be before a command has it fetched again.
	// While the module follows the subnet, it never gets older.
	nodesFresh = 310 * time.Second
)

// directory is what the module knows of the ports on this host's subnets. The zero value knows none.
type directory struct {
	ports  []ibcm.Port
	byLID  map[ibcm.LID][]ibcm.Node
	byGUID map[ibcm.GUID]ibcm.Node // by the port's GUID, and else by its node's
	faults []error
}

func onSubnet(p ibcm.Port) bool { return p.Link != ibcm.LinkRoCE }

// nodesSummary says how much is known of a subnet's ports, and how old that is. It is "" if nobody has asked.
func nodesSummary(sa ibcm.SA) string {
	known := fmt.Sprintf("the GUIDs of %s are known, as of %s ago", counted(int(sa.Nodes), "port"), sa.NodesAge.Round(time.Second))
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

func (c *call) readDirectory(ports []ibcm.Port) (d directory, stale bool) {
	ctx, cancel := context.WithTimeout(c.Context.Context, saPatience)
	defer cancel()
	d = directory{ports: ports, byLID: map[ibcm.LID][]ibcm.Node{}, byGUID: map[ibcm.GUID]ibcm.Node{}}
	// Without privilege, or with an older module, hosts are shown by their LIDs.
	sas, _ := c.client.AwaitNodes(ctx)
	nodes, _ := c.client.Nodes()
	for _, sa := range sas {
		if sa.NodesFault != ibcm.FaultNone || sa.NodesPending {
			d.faults = append(d.faults, errors.New(nodesSummary(sa)))
		}
		stale = stale || sa.Type != ibcm.SANone && (sa.Nodes == 0 || sa.NodesAge > nodesFresh)
	}
	for _, node := range nodes {
		d.byLID[node.LID], d.byGUID[node.GUID] = append(d.byLID[node.LID], node), node
		if _, taken := d.byGUID[node.NodeGUID]; !taken {
			d.byGUID[node.NodeGUID] = node
		}
	}
	return d, stale
}

// directory reads it. The SA is asked first if what is known is old, or if lacks, which may be nil, says that it will not do.
func (c *call) directory(ports []ibcm.Port, lacks func(directory) bool) directory {
	if !slices.ContainsFunc(ports, onSubnet) {
		return directory{ports: ports}
	}
	d, stale := c.readDirectory(ports)
	if (stale || lacks != nil && lacks(d)) && d.faults == nil && c.client.RefreshNodes() == nil {
		d, _ = c.readDirectory(ports)
	}
	return d
}

// directoryFor is for showing the peers of conns.
func (c *call) directoryFor(ports []ibcm.Port, conns []ibcm.Conn) directory {
	if !slices.ContainsFunc(conns, func(conn ibcm.Conn) bool { return conn.Peer.LID != 0 }) {
		return directory{ports: ports}
	}
	return c.directory(ports, func(d directory) bool {
		return slices.ContainsFunc(conns, func(conn ibcm.Conn) bool {
			return conn.Peer.Source(ports).FirstLID != 0 && d.node(conn.Device, conn.Peer).GUID == 0
		})
	})
}

// node returns the port that peer is, seen from ours, or the zero Node. The LID of a routed peer is not its own.
func (d directory) node(ours ibcm.Device, peer ibcm.Peer) ibcm.Node {
	for _, port := range d.ports {
		for _, node := range d.byLID[peer.LID>>port.LMC<<port.LMC] {
			if port.Device == ours && node.Device == ours && peer.Source(d.ports).FirstLID != 0 {
				return node
			}
		}
	}
	return ibcm.Node{}
}

// identityJSON is who a LID is.
type identityJSON struct {
	GUID        string `json:"guid,omitempty"`
	Description string `json:"description,omitempty"`
}

func identityOf(guid ibcm.GUID, description string) identityJSON {
	if guid == 0 {
		return identityJSON{}
	}
	return identityJSON{guid.String(), description}
}

func (d directory) identity(ours ibcm.Device, peer ibcm.Peer) identityJSON {
	node := d.node(ours, peer)
	return identityOf(node.GUID, node.Description)
}

// after returns a host's name followed by who that is. The peer chooses its description, so it stands in quotes.
func (i identityJSON) after(host any) string {
	switch {
	case i.GUID == "":
		return fmt.Sprint(host)
	case i.Description == "":
		return fmt.Sprintf("%s (%s)", host, i.GUID)
	}
	return fmt.Sprintf("%s (%s %q)", host, i.GUID, i.Description)
}

// portOf returns the GUID of the port that host names on one of these subnets, or 0.
func portOf(host ibcm.Source, ports []ibcm.Port) ibcm.GUID {
	if host.GUID != 0 || !host.NamesPort() || !slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.InSubnet(host.Prefix.Addr()) }) {
		return host.GUID
	}
	return ibcm.GUID(binary.BigEndian.Uint64(host.Prefix.Addr().AsSlice()[8:]))
}

// portWarnings waits for the SA if some of these hosts name ports, and says which of those it does not know.
func (c *call) portWarnings(ports []ibcm.Port, hosts iter.Seq[ibcm.Source]) (warnings []error) {
	var d directory
	var unknown []ibcm.Source
	for host := range hosts {
		guid := portOf(host, ports)
		if guid == 0 {
			continue
		}
		if d.ports == nil {
			d = c.directory(ports, func(d directory) bool { return d.byGUID[guid].GUID == 0 })
			warnings = d.faults
		}
		switch node := d.byGUID[guid]; {
		case len(d.byGUID) == 0:
			return warnings
		case node.GUID == 0:
			unknown = append(unknown, host)
		case node.GUID != guid && len(warnings) < warningsShown:
			warnings = append(warnings, fmt.Errorf("%s can never match: it is the node GUID of %q, and its port is %s", host, node.Description, node.GUID))
		}
	}
	if unknown != nil {
		warnings = append(warnings, fmt.Errorf("the SA knows no such port, so this matches nothing until it does: %s", strings.Join(shortened(convert(unknown, ibcm.Source.String)), ", ")))
	}
	return warnings
}

func (c *call) warnOfPorts(ports []ibcm.Port, hosts iter.Seq[ibcm.Source]) {
	c.warn(c.portWarnings(ports, hosts)...)
}

// hostsIn goes through the hosts that a configuration names.
func hostsIn(listens []ibcm.Listen, groups []ibcm.Group) iter.Seq[ibcm.Source] {
	return func(yield func(ibcm.Source) bool) {
		all := func(hosts []ibcm.Source) bool {
			return !slices.ContainsFunc(hosts, func(host ibcm.Source) bool { return !yield(host) })
		}
		for i := range listens {
			if !all(listens[i].From) {
				return
			}
		}
		for _, group := range groups {
			if !all(group.Members) {
				return
			}
		}
	}
}
