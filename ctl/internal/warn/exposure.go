// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"cmp"
	"fmt"
	"net/netip"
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
	address   netip.Addr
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
			key := listener{ibcm.ServiceID(l.Service), l.Address, "the kernel's " + l.Module, ""}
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
	Address   netip.Addr // to which it is bound, if any
	Hosts     []string   // that listens admit
	OpenOn    []string   // the ports on which no listen turns the others away
}

// viasOf gives the networks of a port on which a listener can be reached. rdma_cm ties one that is bound to an address
// to the interface that has it.
func viasOf(l listener, port ibcm.Port) (vias []ibcm.Via) {
	for _, network := range port.Networks {
		if network.Address == l.address && l.address.IsValid() && network.Via != 0 {
			vias = append(vias, network.Via)
		}
	}
	if slices.Sort(vias); vias == nil {
		return ibcm.OrAny(port.Vias())
	}
	return slices.Compact(vias)
}

// Exposures finds the listeners of rdma_cm. With an error, it gives those that it did find.
func Exposures(t conns.Table, listens []ibcm.Listen) ([]Exposure, error) {
	found, err := listeners(t)
	return exposures(found, listens), err
}

// CountExposed counts the listeners that are open. It reads only the listens that decide that.
func CountExposed(t conns.Table) (count int, err error) {
	const few = 16
	found, err := listeners(t)
	if err != nil {
		return 0, err
	}
	filters := map[ibcm.ServiceID]ibcm.ListenFilter{}
	for l := range found {
		filters[l.service] = ibcm.ListenFilter{Service: &l.service, ForAnyone: true}
	}
	if len(filters) > few {
		filters = map[ibcm.ServiceID]ibcm.ListenFilter{0: {ForAnyone: true}}
	}
	var listens []ibcm.Listen
	for _, filter := range filters {
		some, err := t.Client.FindListens(filter)
		if err != nil {
			return 0, err
		}
		listens = append(listens, some...)
	}
	return len(slices.DeleteFunc(exposures(found, listens), func(e Exposure) bool { return e.OpenOn == nil })), nil
}

func exposures(found map[listener][]ibcm.Port, listens []ibcm.Listen) (all []Exposure) {
	for l, ports := range found {
		e := Exposure{Program: l.program, Namespace: l.namespace, Service: l.service, Address: l.address}
		for _, port := range ports {
			for _, via := range viasOf(l, port) {
				admitting, open := precedence.Reach(precedence.Listener{Service: l.service, Address: l.address,
					Port: port, Via: via}, listens)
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
		return cmp.Or(cmp.Compare(a.Service, b.Service), a.Address.Compare(b.Address),
			cmp.Compare(a.Program, b.Program))
	})
	return all
}
