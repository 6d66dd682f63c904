// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"fmt"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
)

// Eviction is what a change of the rules means for the hosts that are connected.
type Eviction struct {
	Refused  []Row `json:"refused"` // the connections that the rules would not admit
	*Outcome       // if they were ended
}

var refused = ibcm.Selection{Refused: true}

// CanEvict is to be asked before the rules change.
func CanEvict(j *job.Job) error {
	if !j.Status.Tracking {
		return fmt.Errorf("cannot evict, so nothing was changed: %w", job.ErrBlind)
	}
	return nil
}

// Named makes an Eviction of what list gives, and ends nothing.
func Named(j *job.Job, list func() ([]ibcm.Conn, error)) Eviction {
	conns, err := list()
	if err != nil {
		j.Warn(fmt.Errorf("the hosts that are connected, and that the rules refuse, are not known: %w", err))
	}
	return Eviction{Refused: Rows(j, conns, false)}
}

// Refused names the connections that the running rules refuse, and with evict ends them.
func Refused(j *job.Job, evict bool) (e Eviction, err error) {
	e = Named(j, func() ([]ibcm.Conn, error) { return j.Client.Conns(refused) })
	if evict {
		if e.Outcome, err = End(j, refused); err != nil {
			err = fmt.Errorf("the change is made, but the eviction is not complete: %w", err)
		}
	}
	return e, err
}

// Confirm keeps the configuration that awaits that. If its apply had --evict, the module then evicts.
func Confirm(j *job.Job) (*Eviction, error) {
	if !j.Status.EvictDue {
		if err := j.Client.Confirm(); err != nil {
			return nil, err
		}
		return &Eviction{Refused: []Row{}}, nil
	}
	ending, err := Choose(j, refused)
	if err == nil {
		err = j.Client.Confirm()
	}
	if err != nil {
		return nil, err
	}
	outcome, err := ending.Await(j)
	if err == nil && !j.Status.Tracking {
		err = job.ErrBlind
	}
	if err != nil {
		err = fmt.Errorf("the configuration is confirmed, but the eviction is not complete: %w", err)
	}
	return &Eviction{Rows(j, ending.chosen, false), &outcome}, err
}
