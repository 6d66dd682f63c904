// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/words"
)

// Outcome is the outcome of conn kill, ban add and apply --evict.
type Outcome struct {
	Ended      int   `json:"ended"`
	Held       []Row `json:"held"`        // the application here did not answer
	PeerSilent []Row `json:"peer_silent"` // the peer did not
}

func total(rows []Row) (count int) {
	for _, row := range rows {
		count += row.Count
	}
	return count
}

// Await waits for the count connections that the module has started to end.
func Await(j *job.Job, count int, selections ...ibcm.Selection) (Outcome, error) {
	var unheard []ibcm.Conn
	var err error
	if count > 0 {
		unheard, err = gather(selections, func(s ibcm.Selection) ([]ibcm.Conn, error) { return j.Client.AwaitEnd(j.Ctx, s) })
	}
	held := slices.DeleteFunc(slices.Clone(unheard), func(conn ibcm.Conn) bool { return conn.State != ibcm.ConnHeld })
	silent := slices.DeleteFunc(unheard, func(conn ibcm.Conn) bool { return !conn.PeerSilent })
	NoteOlder(j, nil, "ended")
	return Outcome{max(count-len(held), 0), Rows(j, held, false), Rows(j, silent, false)}, err
}

// Err is nil if this host has let go of every connection. A silent peer has lost its access all the same.
func (outcome Outcome) Err() error {
	if len(outcome.Held) == 0 {
		return nil
	}
	return fmt.Errorf("%s may still carry data: an application that ignores the disconnect keeps its queue pair; "+
		`stop it ("rdma resource show cm_id" names it), or see that the port is up`, words.Counted(total(outcome.Held), "connection"))
}

// End ends the connections in any of the selections, and waits for both of their ends.
func End(j *job.Job, selections ...ibcm.Selection) (Outcome, error) {
	ending := 0
	for _, selection := range selections {
		count, err := j.Client.End(selection)
		if ending += count; err != nil {
			return Outcome{}, err
		}
	}
	if !j.Status.Tracking {
		return Outcome{}, job.ErrBlind
	}
	return Await(j, ending, selections...)
}
