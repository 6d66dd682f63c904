// SPDX-License-Identifier: GPL-2.0

// Package apply puts a config file into force, and confirms that or rolls it back.
package apply

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
)

const commitTries = 3

// Applier applies files to one host. It keeps the last good one in StateDir.
type Applier struct {
	*module.Module
	*words.Log
	Conns    conns.Table
	Bans     bans.Keeper
	StateDir string
}

// Options are the flags of apply.
type Options struct {
	DryRun, Evict bool
	First         bool // do nothing if the module has been configured since it was loaded
	Force         bool // even if that opens the host
	MayOpenClosed bool // the caller has made sure that a closed host is meant to have no filter
	IfGeneration  ibcm.Generation
	ConfirmWithin time.Duration
}

var (
	// ErrNotFirst is the error that First brings.
	ErrNotFirst = errors.New("the module has been configured since it was loaded, and is left as it is")
	// ErrBansUnknown keeps a closed host closed, whatever the file.
	ErrBansUnknown = errors.New("this host stays closed")
)

// Result says what an apply changed, or would change.
type Result struct {
	Changed    bool                `json:"changed"`
	Applied    bool                `json:"applied"`
	Generation ibcm.Generation     `json:"generation"`
	Changes    []config.Difference `json:"changes"`
	conns.Eviction

	IsLastGood bool `json:"-"` // the file has become the last good configuration
}

// Opens returns an error if file takes away all of what old protects.
func Opens(old ibcm.Config, closed bool, file *config.File) error {
	switch {
	case file.Blank && (closed || !old.IsEmpty()):
		return fmt.Errorf("%s is empty, so with it every connection would be accepted", file.Path)
	case (closed || old.Filters()) && !file.Filters():
		return fmt.Errorf("this host is filtered, but %s has no reject or drop in force, so with it every connection "+
			"would be accepted", file.Path)
	case old.FiltersOneWay(false) && !file.FiltersOneWay(false):
		return fmt.Errorf("incoming requests are filtered, but %s has no reject or drop for them, "+
			"so with it every one would be accepted", file.Path)
	case old.FiltersOneWay(true) && !file.FiltersOneWay(true):
		return fmt.Errorf("what this host connects is filtered, but %s has no reject for that, "+
			"so with it every program could reach every host", file.Path)
	}
	return nil
}

// attempt holds the file against the running configuration, and commits it in place of just that one.
// So the checks and the changes that are printed are true. With blindly, it replaces any.
func (a Applier) attempt(file *config.File, stage *ibcm.Stage, o Options, blindly bool) (*Result, error) {
	running, generation, err := a.Client.ConfigContext(a.Ctx)
	if err != nil {
		return nil, err
	}
	if a.Status, err = a.Client.Status(); err != nil {
		return nil, err
	}
	r := &Result{Applied: !o.DryRun, Generation: generation,
		Changes: append([]config.Difference{}, config.Diff(running, file.Config)...)}
	r.Changed = len(r.Changes) > 0 || a.Status.Closed || o.ConfirmWithin != 0
	opening := Opens(running, a.Status.Closed && !o.MayOpenClosed, file)
	switch {
	case o.First && generation != 1:
		return nil, ErrNotFirst
	case !r.Changed && (a.Status.Generation == generation || blindly):
		return r, nil
	case o.IfGeneration != 0 && o.IfGeneration != generation:
		return nil, fmt.Errorf("nothing was changed: generation %d is running, not %d; see what has changed with "+
			"--dry-run", generation, o.IfGeneration)
	case opening != nil && !o.Force:
		return nil, fmt.Errorf("nothing was changed: %w; if that is meant, give --force", opening)
	case o.DryRun:
		return r, nil
	case !r.Changed:
		return nil, ibcm.ErrStale
	case blindly && o.IfGeneration == 0 && !o.First && (file.Filters() || opening != nil || o.Force):
		a.Note("note: another program keeps changing the configuration; its latest changes are replaced too, " +
			"and may not be listed")
		generation = 0
	}
	r.Generation++
	return r, stage.Commit(generation, o.ConfirmWithin)
}

// restoreBans comes before a closed host opens.
func (a Applier) restoreBans(o Options) error {
	_, err := a.Bans.Restore()
	if err != nil && a.Status.Closed && !o.Force {
		return fmt.Errorf("%w, because %w", ErrBansUnknown, err)
	} else if err != nil {
		a.Warn(err)
	}
	return nil
}

// File replaces the running configuration with that of file. With a result, an error is about the eviction only.
func (a Applier) File(file *config.File, o Options) (result *Result, err error) {
	stage, err := a.Client.StageContext(a.Ctx, file.Config)
	if err != nil {
		return nil, file.Locate(err)
	}
	defer stage.Close()
	if err := a.Conns.CanEvict(); o.Evict && err != nil {
		return nil, err
	}
	// A rollback could not bring a connection back.
	stage.EvictOnConfirm = o.Evict && o.ConfirmWithin != 0
	if !o.DryRun {
		err = a.restoreBans(o)
	}
	for try := 0; err == nil && result == nil; try++ {
		if result, err = a.attempt(file, stage, o, try >= commitTries); errors.Is(err, ibcm.ErrStale) &&
			try < 10*commitTries {
			result, err = nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	a.Warn(a.fileWarnings(file)...)
	if o.DryRun {
		result.Eviction = a.Conns.Rehearse(stage, o.Evict)
		result.Changed = result.Changed || len(result.WouldEnd) > 0
		return result, nil
	}

	a.keepInterfaces(file.Interfaces)
	if result.Changed && a.Status.EvictDue && !o.Evict && o.ConfirmWithin == 0 {
		a.Warnf(`the eviction that awaited confirmation is called off; to evict under these rules, ` +
			`run "ibcmctl conn kill --refused"`)
	}
	stillArmed := !result.Changed && a.Status.Unconfirmed
	result.Eviction, err = a.Conns.Refused(o.Evict && !stage.EvictOnConfirm && !stillArmed)
	result.Changed = result.Changed || result.Outcome != nil && result.Ended > 0
	switch {
	case stillArmed && o.Evict && !a.Status.EvictDue:
		err = errors.New("nobody was evicted, because these rules await confirmation; confirm them first")
	case stillArmed:
		a.Warnf(`these rules still await "ibcmctl confirm", and are rolled back in %s without it`,
			a.Status.RollbackIn.Round(time.Second))
	case o.ConfirmWithin != 0:
		a.Note(`note: run "ibcmctl confirm" within %s, or the module rolls this back`, o.ConfirmWithin)
	default:
		result.IsLastGood = a.keepLastGood(file.Config, result.Generation)
	}
	return result, err
}

// Confirm keeps the configuration that awaits that. With a result, an error is about the eviction only.
func (a Applier) Confirm() (e *conns.Eviction, changed bool, err error) {
	if a.Status.Outcome == ibcm.OutcomeConfirmed {
		return &conns.Eviction{Refused: []conns.Row{}}, false, nil
	}
	confirmed, generation, readErr := a.Client.ConfigContext(a.Ctx)
	if e, err = a.Conns.Confirm(); e == nil {
		return nil, false, err
	}
	// Another apply may have come between the two, and then that is the one which was confirmed.
	if status, statusErr := a.Client.Status(); readErr == nil && statusErr == nil && status.Generation == generation+1 {
		a.keepLastGood(confirmed, status.Generation)
	} else {
		a.Warnf("this is not kept as the last good configuration, since it has changed meanwhile; apply its file again")
	}
	return e, true, err
}

// Rollback returns to the configuration that was replaced by one that awaits confirmation.
func (a Applier) Rollback() (changed bool, err error) {
	if err = a.Client.Rollback(); !errors.Is(err, ibcm.ErrNothingToConfirm) {
		return err == nil, err
	}
	if status, statusErr := a.Client.Status(); statusErr == nil && status.Outcome == ibcm.OutcomeRolledBack {
		return false, nil
	}
	return false, err
}

// fileWarnings says what a file does not do on this host.
func (a Applier) fileWarnings(file *config.File) []error {
	warnings := file.ValueWarnings()
	if len(file.Listens) <= warn.NeverWinMost {
		warnings = file.Warnings()
	}
	if file.DEVX == ibcm.DEVXRefuse || file.FiltersOneWay(true) {
		warnings = append(warn.Bypassed(a.Conns, file.DEVX), warnings...)
	}
	return slices.Concat(warn.Policies(file.Policies, a.Ports),
		warn.GUIDs(a.Module, warn.HostsIn(file.Listens, file.Groups)), warnings, file.WarningsOn(a.Ports))
}
