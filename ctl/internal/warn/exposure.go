// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"cmp"
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/precedence"
	"ibcm/ctl/internal/words"
)

// rdma_cm's time to list a device's IDs grows with the square of their number.
const listedIDsMost = 20_000

// listener is a program that takes connections to one service.
type listener struct {
	service   ibcm.ServiceID
	program   string
	namespace string
}

// listeners finds rdma_cm's listeners on the hooked ports, each with the ports on which it is.
func listeners(t conns.Table) (map[listener][]ibcm.Port, error) {
	client, err := t.Host.DialRDMA()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	devices, err := client.Devices()
	found := map[listener][]ibcm.Port{}
	for _, device := range devices {
		if device.IDs > listedIDsMost {
			return found, fmt.Errorf("%s has %d IDs, which rdma_cm would take too long to list", device.Name,
				device.IDs)
		}
		all, err := client.Listeners(device)
		if err != nil {
			return found, err
		}
		for _, l := range all {
			key := listener{ibcm.ServiceID(l.Service), "the kernel's " + l.Module, ""}
			if l.PID != 0 {
				key.program = fmt.Sprintf("%s (process %d)", t.Host.Read(fmt.Sprintf("proc/%d/comm", l.PID)), l.PID)
				key.namespace = t.Host.OtherNamespace(l.PID)
			}
			for _, port := range t.Ports {
				if port.In(ibcm.Device{Name: device.Name, Port: l.Port}) {
					found[key] = append(found[key], port)
				}
			}
		}
	}
	return found, err
}

// whom says which hosts a listen lets through.
func whom(l *ibcm.Listen) string {
	hosts := cmp.Or(words.Hosts(l.From), "any host")
	if l.Vias != nil {
		hosts += " via " + words.Hosts(l.Vias)
	}
	return fmt.Sprintf("%s (listen %s)", hosts, l.Name)
}

// Exposure says who can reach one listener of this host.
type Exposure struct {
	Program   string
	Namespace string // of the network, if that is not this program's own
	Service   ibcm.ServiceID
	Hosts     []string // that listens admit
	OpenOn    []string // the ports on which no listen turns the others away
}

// Exposures finds the listeners of rdma_cm. With an error, it gives those that it did find.
func Exposures(t conns.Table, listens []ibcm.Listen) (all []Exposure, err error) {
	found, err := listeners(t)
	for l, ports := range found {
		e := Exposure{Program: l.program, Namespace: l.namespace, Service: l.service}
		for _, port := range ports {
			for _, via := range ibcm.OrAny(port.Vias()) {
				admitting, open := precedence.Reach(l.service, port, via, listens)
				if e.Hosts = append(e.Hosts, lists.Map(admitting, whom)...); open {
					e.OpenOn = append(e.OpenOn, words.On(port.Device, via))
				}
			}
		}
		slices.Sort(e.Hosts)
		e.Hosts, e.OpenOn = slices.Compact(e.Hosts), slices.Compact(e.OpenOn)
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b Exposure) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Program, b.Program))
	})
	return all, err
}
