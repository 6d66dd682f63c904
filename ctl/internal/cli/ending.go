// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
)

// endedJSON is the outcome of conn kill, ban add and apply --evict.
type endedJSON struct {
	Ended      int        `json:"ended"`
	Held       []connJSON `json:"held"`        // the application here did not answer
	PeerSilent []connJSON `json:"peer_silent"` // the peer did not
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func total(rows []connJSON) (count int) {
	for _, row := range rows {
		count += row.Count
	}
	return count
}

// awaitEnd waits for the count connections that the module has started to end.
func (c *call) awaitEnd(count int, ports []ibcm.Port, selections ...ibcm.Selection) (endedJSON, error) {
	var unheard []ibcm.Conn
	var err error
	if count > 0 {
		unheard, err = gather(selections, func(s ibcm.Selection) ([]ibcm.Conn, error) { return c.client.AwaitEnd(c.Context.Context, s) })
	}
	held := slices.DeleteFunc(slices.Clone(unheard), func(conn ibcm.Conn) bool { return conn.State != ibcm.ConnHeld })
	silent := slices.DeleteFunc(unheard, func(conn ibcm.Conn) bool { return !conn.PeerSilent })
	c.noteOlder(ports, nil, "ended")
	return endedJSON{max(count-len(held), 0), c.connRows(held, ports, false), c.connRows(silent, ports, false)}, err
}

func (c *call) printEnded(outcome endedJSON) {
	c.say("ended %s", counted(outcome.Ended, "connection"))
	for _, row := range outcome.PeerSilent {
		c.say("%s did not answer for %s to %s, and may not have noticed", row.Peer, counted(row.Count, "connection"), row.about())
	}
	for _, row := range outcome.Held {
		c.say("the application here did not answer for %s of %s to %s", counted(row.Count, "connection"), row.Peer, row.about())
	}
}

// err is nil if this host has let go of every connection. A silent peer has lost its access all the same.
func (outcome endedJSON) err() error {
	if len(outcome.Held) == 0 {
		return nil
	}
	return fmt.Errorf("%s may still carry data: an application that ignores the disconnect keeps its queue pair; "+
		`stop it ("rdma resource show cm_id" names it), or see that the port is up`, counted(total(outcome.Held), "connection"))
}

// Up to these numbers, asking rdma_cm for each of its IDs is cheap, and listeners can explain a surplus.
const (
	idsReadMost   = 4096
	listenersMost = 64
)

// countOlder returns how many connections rdma_cm has that the module lacks. Unless exact, there are at most so many.
// It reads the module's connections if known is nil.
func (c *call) countOlder(ports []ibcm.Port, known []ibcm.Conn) (count int, exact bool, err error) {
	rdma, err := c.env.DialRDMA()
	if err != nil {
		return 0, false, err
	}
	defer rdma.Close()
	devices, err := rdma.Devices()
	if err == nil && known == nil {
		known, err = c.client.Conns(ibcm.Selection{})
	}
	exact = true
	for _, device := range devices {
		if err != nil || device.IDs == 0 || !slices.ContainsFunc(ports, func(p ibcm.Port) bool { return p.Device.Name == device.Name }) {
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

// noteOlder says how many connections were not listed, ended or learned because the module does not know them.
func (c *call) noteOlder(ports []ibcm.Port, known []ibcm.Conn, done string) {
	const why = "connections that are older than the module are not known, and so not"
	switch count, exact, err := c.countOlder(ports, known); {
	case err != nil:
		c.note("note: %s %s; rdma_cm could not be asked if there are any: %v", why, done, err)
	case count > 0 && exact:
		c.note(`note: rdma_cm has %s that ibcm lacks: %s %s; "rdma resource show cm_id" lists all`, counted(count, "connection"), why, done)
	case count > 0:
		c.note("note: rdma_cm has %s more than ibcm has connections, which may be listeners: %s %s", counted(count, "ID"), why, done)
	}
}
