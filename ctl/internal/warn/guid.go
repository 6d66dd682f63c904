// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"encoding/binary"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

// aliasGUID is the warning about a further GUID of a port, such as a virtual function has.
type aliasGUID struct {
	Host ibcm.Source
	Port ibcm.GUID
}

func (e *aliasGUID) Error() string {
	return fmt.Sprintf("%s can never match: it is an alias GUID, whose packets look like those of its port; "+
		"for that whole port, write %s", e.Host, e.Port)
}

// portBehind gives the port that has guid as an alias, or the zero Node. The SA has a path to an alias, but no record
// of it.
func portBehind(m *module.Module, guid ibcm.GUID) ibcm.Node {
	for _, ours := range m.Ports {
		if ours.Link == ibcm.LinkRoCE {
			continue
		}
		gid := ours.GID.As16()
		binary.BigEndian.PutUint64(gid[8:], uint64(guid))
		result, _ := m.Client.Paths(m.Ctx,
			ibcm.PathQuery{Device: ours.Device, DGID: netip.AddrFrom16(gid), Timeout: time.Second})
		for _, path := range result.Paths {
			peer := ibcm.Peer{LID: path.DLID}
			if node := identity.For(m, []ibcm.Conn{{Device: ours.Device, Peer: peer}}).Node(ours.Device,
				peer); node.GUID != guid {
				return node
			}
		}
	}
	return ibcm.Node{}
}

// GUIDs waits for the SA if some of these hosts name ports, and says which of those it does not know.
func GUIDs(m *module.Module, hosts iter.Seq[ibcm.Source]) (warnings []error) {
	var d *identity.Directory
	var unknown []ibcm.Source
	for host := range hosts {
		guid := identity.PortOf(host, m.Ports)
		if guid == 0 {
			continue
		}
		if d == nil {
			d = new(identity.OfPeers(m).Widened(m, guid))
			warnings = d.Faults
		}
		switch node := d.ByGUID(guid); {
		case d.IsEmpty():
			return warnings
		case node.GUID == 0 && d.Faults == nil:
			unknown = append(unknown, host)
		}
	}
	for i := min(len(unknown), words.WarningsShown) - 1; i >= 0; i-- {
		if port := portBehind(m, identity.PortOf(unknown[i], m.Ports)); port.GUID != 0 {
			warnings, unknown = append(warnings, &aliasGUID{unknown[i], port.GUID}), slices.Delete(unknown, i, i+1)
		}
	}
	if len(unknown) > 0 {
		warnings = append(warnings, fmt.Errorf("the SA knows no such port, so this matches nothing until it does: %s",
			strings.Join(words.Shortened(lists.Map(unknown, ibcm.Source.String)), ", ")))
	}
	return warnings
}

// HostsIn goes through the hosts that a configuration names.
func HostsIn(listens []ibcm.Listen, groups []ibcm.Group) iter.Seq[ibcm.Source] {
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
