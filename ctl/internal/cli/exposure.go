// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
)

// rdma_cm's time to list a device's IDs grows with the square of their number.
const listedIDsMost = 20_000

// listener is a program that takes connections to one service.
type listener struct {
	service ibcm.ServiceID
	program string
}

// listeners finds rdma_cm's listeners on the hooked ports, each with the ports on which it is.
func (c *call) listeners(ports []ibcm.Port) (map[listener][]ibcm.Port, error) {
	client, err := c.env.DialRDMA()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	devices, err := client.Devices()
	found := map[listener][]ibcm.Port{}
	for _, device := range devices {
		if device.IDs > listedIDsMost {
			return found, fmt.Errorf("%s has %d IDs, which rdma_cm would take too long to list", device.Name, device.IDs)
		}
		all, err := client.Listeners(device)
		if err != nil {
			return found, err
		}
		for _, l := range all {
			key := listener{ibcm.ServiceID(l.Service), "the kernel's " + l.Module}
			if l.PID != 0 {
				key.program = fmt.Sprintf("%s (process %d)", c.env.Host.read(fmt.Sprintf("proc/%d/comm", l.PID)), l.PID)
			}
			for _, port := range ports {
				if port.In(ibcm.Device{Name: device.Name, Port: l.Port}) {
					found[key] = append(found[key], port)
				}
			}
		}
	}
	return found, err
}

// ranked is a listen with the first two rules of precedence for one service. The lower comes first.
type ranked struct {
	*ibcm.Listen
	width ibcm.ServiceID
}

func (a ranked) compare(b ranked) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.width, b.width))
}

func matchesAll(l *ibcm.Listen) bool {
	return l.From == nil && l.To == nil && l.ClaimedFrom == nil && l.Data == nil && !l.ClaimedSame
}

// whom says which hosts a listen lets through.
func whom(l *ibcm.Listen) string {
	if l.From == nil {
		return fmt.Sprintf("any host (listen %s)", l.Name)
	}
	return fmt.Sprintf("%s (listen %s)", strings.Join(shortened(convert(l.From, ibcm.Source.String)), ", "), l.Name)
}

// reach says who may connect to a service through one port. It is open unless a listen turns all others away.
func reach(id ibcm.ServiceID, port ibcm.Port, listens []ibcm.Listen) (admitted []string, open bool) {
	one := ibcm.Service{First: id, Last: id}
	var covering []ranked
	for i := range listens {
		l := &listens[i]
		if l.Audit || l.Owner != "" || !slices.ContainsFunc(l.Devices(), port.In) {
			continue
		}
		if l.Action.Verdict == ibcm.Steer && l.Action.Targets.Contains(one) {
			admitted = append(admitted, whom(l))
		}
		for _, service := range l.Services() {
			if service.Contains(one) {
				covering = append(covering, ranked{l, service.Last - service.First})
			}
		}
	}
	// Among equals, those that compare fewer bits come last.
	slices.SortStableFunc(covering, func(a, b ranked) int {
		return cmp.Or(a.compare(b), cmp.Compare(bit(matchesAll(a.Listen)), bit(matchesAll(b.Listen))),
			cmp.Compare(bit(a.Device.Name == ""), bit(b.Device.Name == "")))
	})
	for _, l := range covering {
		passes := l.Action.Verdict == ibcm.Accept || l.Action.Verdict == ibcm.Steer && l.Action.Targets.Contains(one)
		if matchesAll(l.Listen) {
			return admitted, passes
		}
		if passes {
			admitted = append(admitted, whom(l.Listen))
		}
	}
	return admitted, true
}

func (c *call) checkExposure(f *findings, listens []ibcm.Listen, ports []ibcm.Port) {
	found, err := c.listeners(ports)
	if err != nil {
		f.add("exposed", levelWarning, `see "rdma resource show cm_id"`, "the listeners on this host are not all known: %v", err)
	}
	for _, l := range slices.SortedFunc(maps.Keys(found), func(a, b listener) int {
		return cmp.Or(cmp.Compare(a.service, b.service), cmp.Compare(a.program, b.program))
	}) {
		var hosts, openOn []string
		for _, port := range found[l] {
			admitted, open := reach(l.service, port, listens)
			if hosts = append(hosts, admitted...); open {
				openOn = append(openOn, port.Device.String())
			}
		}
		slices.Sort(hosts)
		what := fmt.Sprintf("%s listens on %s", l.program, subject(ibcm.ClassCM, l.service))
		if openOn != nil {
			f.add("exposed", levelWarning, fmt.Sprintf("if that is not meant, accept its hosts and reject the rest, with service = %q", l.service),
				"%s, which no reject covers: on %s, any host that is not refused by name may connect", what, strings.Join(shortened(slices.Compact(openOn)), ", "))
		} else {
			f.add("exposed", levelOK, "", "%s, for %s", what, cmp.Or(strings.Join(shortened(slices.Compact(hosts)), "; "), "nobody"))
		}
	}
}
