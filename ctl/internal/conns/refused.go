// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"fmt"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/module"
)

// Eviction is what a change of the rules means for the hosts that are connected.
type Eviction struct {
	Refused  []Row `json:"refused"` // the connections that the rules would not admit
	*Outcome       // if they were ended
	WouldEnd []Row `json:"would_end,omitzero"` // in a dry run of an eviction
}

var refused = ibcm.Selection{Refused: true}

// CanEvict is to be asked before the rules change.
func (t Table) CanEvict() error {
	if !t.Status.Tracking {
		return fmt.Errorf("cannot evict, so nothing was changed: %w", module.ErrBlind)
	}
	return nil
}

// named makes an Eviction of what list gives, and ends nothing.
func (t Table) named(list func() ([]ibcm.Conn, error)) Eviction {
	conns, err := list()
	if err != nil {
		t.Log.Warn(fmt.Errorf("the hosts that are connected, and that the rules refuse, are not known: %w", err))
	}
	return Eviction{Refused: t.Rows(conns, false)}
}

// Rehearse names the connections that a staged configuration would refuse.
func (t Table) Rehearse(stage *ibcm.Stage, evict bool) Eviction {
	e := t.named(stage.Refused)
	if evict {
		e.WouldEnd = e.Refused
	}
	return e
}

// Refused names the connections that the running rules refuse, and with evict ends them. Without evict, it looks only
// at the connections of these services, if any are given.
func (t Table) Refused(evict bool, services ...ibcm.Service) (e Eviction, err error) {
	selections := []ibcm.Selection{refused}
	if !evict {
		selections = Choice{Refused: true, Services: services}.Selections(t)
	}
	e = t.named(func() ([]ibcm.Conn, error) { return gather(selections, t.Client.Conns) })
	if evict {
		if e.Outcome, err = t.End(refused); err != nil {
			err = fmt.Errorf("the change is made, but the eviction is not complete: %w", err)
		}
	}
	return e, err
}

// Confirm keeps the configuration that awaits that. If its apply had --evict, the module then evicts.
func (t Table) Confirm() (*Eviction, error) {
	if !t.Status.EvictDue {
		if err := t.Client.Confirm(); err != nil {
			return nil, err
		}
		return &Eviction{Refused: []Row{}}, nil
	}
	ending, err := t.Choose(refused)
	if err == nil {
		err = t.Client.Confirm()
	}
	if err != nil {
		return nil, err
	}
	outcome, err := ending.Await(t)
	if err == nil && !t.Status.Tracking {
		err = module.ErrBlind
	}
	if err != nil {
		err = fmt.Errorf("the configuration is confirmed, but the eviction is not complete: %w", err)
	}
	return &Eviction{Refused: t.Rows(ending.chosen, false), Outcome: &outcome}, err
}
