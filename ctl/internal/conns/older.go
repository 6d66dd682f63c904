// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/words"
)

// Up to these numbers, asking rdma_cm for each of its IDs is cheap, and listeners can explain a surplus.
const (
	idsReadMost   = 4096
	listenersMost = 64
)

// countOlder returns how many connections rdma_cm has that the module lacks. Unless exact, there are at most so many.
// It reads the module's connections if known is nil.
func countOlder(j *job.Job, known []ibcm.Conn) (count int, exact bool, err error) {
	rdma, err := j.DialRDMA()
	if err != nil {
		return 0, false, err
	}
	defer rdma.Close()
	devices, err := rdma.Devices()
	if err == nil && known == nil {
		known, err = j.Client.Conns(ibcm.Selection{})
	}
	exact = true
	for _, device := range devices {
		if err != nil || device.IDs == 0 || !slices.ContainsFunc(j.Ports, func(p ibcm.Port) bool { return p.Device.Name == device.Name }) {
			continue
		}
		// The two lists share no ID, so connections are paired by the port number of their service.
		accepted, initiated, surplus := map[uint16]int{}, map[uint16]int{}, device.IDs
		for _, conn := range known {
			if conn.Device.Name == device.Name && conn.Target.IsPort() {
				if surplus--; conn.Initiated {
					initiated[uint16(conn.Target)]++
				} else {
					accepted[uint16(conn.Target)]++
				}
			}
		}
		if device.IDs > idsReadMost && surplus <= listenersMost {
			count, exact = count+max(surplus, 0), false
			continue
		}
		theirs, dumpErr := rdma.Connections(device)
		for _, conn := range theirs {
			switch {
			case accepted[conn.Local] > 0:
				accepted[conn.Local]--
			case initiated[conn.Remote] > 0:
				initiated[conn.Remote]--
			default:
				count++
			}
		}
		err = dumpErr
	}
	return count, exact, err
}

// NoteOlder says how many connections were not listed, ended or learned because the module does not know them.
func NoteOlder(j *job.Job, known []ibcm.Conn, done string) {
	const why = "connections that are older than the module are not known, and so not"
	switch count, exact, err := countOlder(j, known); {
	case err != nil:
		j.Note("note: %s %s; rdma_cm could not be asked if there are any: %v", why, done, err)
	case count > 0 && exact:
		j.Note(`note: rdma_cm has %s that ibcm lacks: %s %s; "rdma resource show cm_id" lists all`, words.Counted(count, "connection"), why, done)
	case count > 0:
		j.Note("note: rdma_cm has %s more than ibcm has connections, which may be listeners: %s %s", words.Counted(count, "ID"), why, done)
	}
}
