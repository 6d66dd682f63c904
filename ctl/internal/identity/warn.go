// SPDX-License-Identifier: GPL-2.0

package identity

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// Warnings waits for the SA if some of these hosts name ports, and says which of those it does not know.
func Warnings(j *job.Job, hosts iter.Seq[ibcm.Source]) (warnings []error) {
	var d Directory
	var unknown []ibcm.Source
	for host := range hosts {
		guid := PortOf(host, j.Ports)
		if guid == 0 {
			continue
		}
		if d.ports == nil {
			d = OfPeers(j).widened(j, guid)
			warnings = d.faults
		}
		switch node := d.byGUID[guid]; {
		case len(d.byGUID) == 0:
			return warnings
		case node.GUID == 0:
			unknown = append(unknown, host)
		case node.GUID != guid && len(warnings) < job.WarningsShown:
			warnings = append(warnings, fmt.Errorf("%s can never match: it is the node GUID of %q, and its port is %s", host, node.Description, node.GUID))
		}
	}
	if unknown != nil {
		warnings = append(warnings, fmt.Errorf("the SA knows no such port, so this matches nothing until it does: %s", strings.Join(words.Shortened(lists.Map(unknown, ibcm.Source.String)), ", ")))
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
