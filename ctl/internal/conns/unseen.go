// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/words"
)

// DEVX says, for each mlx5 device that a program has open, that its queue pairs may be out of reach.
func DEVX(j *job.Job) (doubts []string) {
	for _, p := range j.Ports {
		if p.DEVX && p.DEVXContexts > 0 {
			doubts = append(doubts, fmt.Sprintf("%s has %s of programs, which with DEVX can make queue pairs that ibcm neither sees nor stops; "+
				`UCX does so by default ("rdma resource show ctx" names them; if none of them uses DEVX, create %s)`,
				p.Device.Name, words.Counted(int(p.DEVXContexts), "context"), job.NoDEVXFile))
		}
	}
	return slices.Compact(doubts)
}

// overIWARP names the connections that hosts have on iWARP devices.
func overIWARP(j *job.Job, hosts []ibcm.Source) (found []string, err error) {
	isIWARP := func(name string) bool {
		return strings.Contains(j.Host.Read("sys/class/infiniband/"+name+"/node_type"), "RNIC")
	}
	if !slices.ContainsFunc(j.Host.Glob("sys/class/infiniband/*"), func(dir string) bool { return isIWARP(strings.TrimPrefix(dir, "sys/class/infiniband/")) }) {
		return nil, nil
	}
	rdma, err := j.DialRDMA()
	if err != nil {
		return nil, err
	}
	defer rdma.Close()
	devices, err := rdma.Devices()
	for _, device := range devices {
		if !isIWARP(device.Name) {
			continue
		}
		peers, dumpErr := rdma.Peers(device)
		err = errors.Join(err, dumpErr)
		for _, peer := range peers {
			if slices.ContainsFunc(hosts, ibcm.Peer{Address: peer}.Source(nil).Overlaps) {
				found = append(found, fmt.Sprintf("%s is connected through the iWARP device %s, which ibcm cannot filter", peer, device.Name))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// Unseen says where this host may have connections, with hosts or with anyone, that the module knows nothing of.
func Unseen(j *job.Job, hosts []ibcm.Source) ([]string, error) {
	if err := j.Look(); err != nil {
		return []string{}, err
	}
	places := append([]string{}, DEVX(j)...)
	if j.Status.Unsurveyed {
		places = append(places, "the module is short of memory, and has yet to find the connections that are older than it is")
	}
	unhooked, unhookedErr := j.Unhooked()
	for _, u := range unhooked {
		places = append(places, fmt.Sprintf("%s could not be hooked: %v", u.Device, u.Errno))
	}
	iwarp, err := overIWARP(j, hosts)
	return append(places, iwarp...), errors.Join(unhookedErr, err)
}
