// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/rdmacm"
	"ibcm/ctl/internal/words"
)

// This file finds the places where data can move without the module's knowing where to.

// outOfReach says that owners have something on a device. It names each owner once.
func outOfReach(device, what string, owners []string) string {
	slices.Sort(owners)
	return fmt.Sprintf("%s has %s, whose traffic ibcm neither sees nor stops: %s",
		device, what, strings.Join(words.Shortened(slices.Compact(owners)), ", "))
}

// ListBypasses gives the DEVX contexts and the DC queue pairs.
func (t Table) ListBypasses() ([]ibcm.Conn, error) {
	if !slices.ContainsFunc(t.Ports, func(p ibcm.Port) bool { return p.DEVXContexts > 0 }) {
		return nil, nil
	}
	return t.Client.Bypasses()
}

func describeBypass(conn ibcm.Conn) string {
	switch {
	case conn.Kind == ibcm.KindDC:
		return "DC queue pairs"
	case conn.Older:
		return "contexts that may have DEVX"
	}
	return "DEVX contexts"
}

// Bypasses names the programs that have DEVX contexts or DC queue pairs. Without privilege, it only counts those.
func (t Table) Bypasses() (places []string) {
	list, _ := t.ListBypasses()
	type kind struct{ device, what string }
	byKind, named, owners := map[kind][]string{}, map[string]uint32{}, ownersOn(t.Host)
	for _, conn := range list {
		k := kind{conn.Device.Name, describeBypass(conn)}
		byKind[k] = append(byKind[k], owners.name(conn))
		named[k.device]++
	}
	for k, names := range byKind {
		places = append(places, outOfReach(k.device, k.what, names))
	}
	for _, p := range t.Ports {
		if p.DEVXContexts > 0 && named[p.Device.Name] == 0 {
			places = append(places, outOfReach(p.Device.Name,
				words.Counted(int(p.DEVXContexts), "context")+" or queue pairs with DEVX or DC",
				[]string{`"rdma resource show ctx" names their programs`}))
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// ownDevices names the programs that use hfi1 or qib past the verbs, as PSM and OPX do.
func (t Table) ownDevices() (places []string) {
	for _, file := range t.Host.Glob("dev/hfi1_[0-9]*", "dev/ipath", "dev/ipath[0-9]*") {
		if users := t.Host.Users("/" + file); users != nil {
			places = append(places, outOfReach("/"+file, "users", users))
		}
	}
	return places
}

// overIWARP names the connections that hosts have on an iWARP device.
func overIWARP(rdma rdmacm.Client, device rdmacm.Device, hosts []ibcm.Source) (found []string, err error) {
	peers, err := rdma.Peers(device)
	for _, peer := range peers {
		if slices.ContainsFunc(hosts, ibcm.Peer{Address: peer}.Source(nil).Overlaps) {
			found = append(found,
				fmt.Sprintf("%s is connected through the iWARP device %s, which ibcm cannot filter", peer, device.Name))
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// driverQPs names the owners of queue pairs of a driver's own type, such as EFA's SRD.
func (t Table) driverQPs(rdma rdmacm.Client, device rdmacm.Device) (places []string, err error) {
	qps, err := rdma.DriverQPs(device)
	var owners []string
	for _, qp := range qps {
		if qp.PID != 0 {
			qp.Module = t.Host.ProcessName(strconv.Itoa(qp.PID))
		}
		owners = append(owners, qp.Module)
	}
	if owners != nil {
		places = append(places,
			outOfReach(device.Name, "queue pairs of its driver's own type, such as EFA's SRD", owners))
	}
	return places, err
}

// otherDevices sorts the devices that are not among j.Ports, and hands each to one of two functions. One that is
// in sysfs, and that the RDMA core does not list, is being removed: the core waits for the programs that hold it.
func (t Table) otherDevices(present func(rdmacm.Client, rdmacm.Device), leaving func(name string)) error {
	dirs := slices.DeleteFunc(t.Host.Glob("sys/class/infiniband/*"), func(dir string) bool {
		return slices.ContainsFunc(t.Ports, func(p ibcm.Port) bool { return p.Device.Name == path.Base(dir) })
	})
	if len(dirs) == 0 {
		return nil
	}
	rdma, err := t.Host.DialRDMA()
	if err != nil {
		return err
	}
	defer rdma.Close()
	devices, err := rdma.Devices()
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if i := slices.IndexFunc(devices, func(d rdmacm.Device) bool { return d.Name == path.Base(dir) }); i >= 0 {
			present(rdma, devices[i])
		} else if t.Host.Glob(dir) != nil {
			leaving(path.Base(dir))
		}
	}
	return nil
}

func describeLeaving(name string) string {
	return name + " is being removed, but a program still holds it, and ibcm cannot stop its queue pairs any more; " +
		"stop that program"
}

// Leaving returns an error if some device is being removed.
func (t Table) Leaving() (fault error) {
	err := t.otherDevices(func(rdmacm.Client, rdmacm.Device) {},
		func(name string) { fault = errors.New(describeLeaving(name)) })
	return errors.Join(err, fault)
}

// Elsewhere says on which devices other than the module's ports data can move. On iWARP, it looks only for hosts.
func (t Table) Elsewhere(hosts []ibcm.Source) ([]string, error) {
	places, faults := t.ownDevices(), []error{}
	add := func(found []string, err error) { places, faults = append(places, found...), append(faults, err) }
	err := t.otherDevices(func(rdma rdmacm.Client, device rdmacm.Device) {
		if !strings.Contains(t.Host.Read("sys/class/infiniband/"+device.Name+"/node_type"), "RNIC") {
			add(t.driverQPs(rdma, device))
		} else if hosts != nil {
			add(overIWARP(rdma, device, hosts))
		}
	}, func(name string) { places = append(places, describeLeaving(name)) })
	return places, errors.Join(append(faults, err)...)
}

// Unseen says where this host may have connections, with hosts or with anyone, that the module knows nothing of.
func (t Table) Unseen(hosts []ibcm.Source) ([]string, error) {
	if err := t.Look(); err != nil {
		return []string{}, err
	}
	places := append([]string{}, t.Bypasses()...)
	if t.Status.Unscanned {
		places = append(places,
			"the module is short of memory, and has yet to find the connections that are older than it is")
	}
	unhooked, unhookedErr := t.Unhooked()
	for _, u := range unhooked {
		places = append(places, fmt.Sprintf("%s could not be hooked: %v", u.Device, u.Errno))
	}
	elsewhere, err := t.Elsewhere(hosts)
	return append(places, elsewhere...), errors.Join(unhookedErr, err)
}
