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
}

var refused = ibcm.Selection{Refused: true}

// CanEvict is to be asked before the rules change.
func (t Table) CanEvict() error {
	if !t.Status.Tracking {
		return fmt.Errorf("cannot evict, so nothing was changed: %w", module.ErrBlind)
	}
	return nil
}

// Named makes an Eviction of what list gives, and ends nothing.
func (t Table) Named(list func() ([]ibcm.Conn, error)) Eviction {
	conns, err := list()
	if err != nil {
		t.Log.Warn(fmt.Errorf("the hosts that are connected, and that the rules refuse, are not known: %w", err))
	}
	return Eviction{Refused: t.Rows(conns, false)}
}

// Refused names the connections that the running rules refuse, and with evict ends them.
func (t Table) Refused(evict bool) (e Eviction, err error) {
	e = t.Named(func() ([]ibcm.Conn, error) { return t.Client.Conns(refused) })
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
	return &Eviction{t.Rows(ending.chosen, false), &outcome}, err
}
