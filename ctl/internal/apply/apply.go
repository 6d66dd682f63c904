// SPDX-License-Identifier: GPL-2.0

// Package apply puts a config file into force.
package apply

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/analysis"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/job"
)

const commitTries = 3

// Options are the flags of apply.
type Options struct {
	DryRun, Evict bool
	First         bool // do nothing if the module has been configured since it was loaded
	ConfirmWithin time.Duration
}

// ErrNotFirst is the error that First brings.
var ErrNotFirst = errors.New("the module has been configured since it was loaded, and is left as it is")

// Result says what an apply changed, or would change.
type Result struct {
	Applied bool                `json:"applied"`
	Changes []config.Difference `json:"changes"`
	conns.Eviction
}

func filters(listens []ibcm.Listen) bool {
	return slices.ContainsFunc(listens, func(l ibcm.Listen) bool { return l.Refuses() && !l.Audit })
}

// commit returns the configuration that it replaced. It names the generation of that, so
// the changes that are printed are the ones that happened.
func commit(j *job.Job, stage *ibcm.Stage, o Options) (ibcm.Config, error) {
	for try := 0; ; try++ {
		running, generation, err := j.Client.ConfigContext(j.Ctx)
		if err != nil || o.DryRun {
			return running, err
		}
		if o.First && generation != 1 {
			return running, ErrNotFirst
		}
		if try == commitTries {
			j.Note("note: another program keeps changing the configuration; its latest changes are replaced too, and may not be listed")
			generation = 0
		}
		if err = stage.Commit(generation, o.ConfirmWithin); !errors.Is(err, ibcm.ErrStale) {
			return running, err
		}
	}
}

func remark(j *job.Job, file *config.File, replaced ibcm.Config, o Options) {
	if o.ConfirmWithin != 0 && !o.DryRun {
		j.Note(`note: run "ibcmctl confirm" within %s, or the module rolls this back`, o.ConfirmWithin)
	}
	j.Warn(analysis.File(j, file)...)
	if (j.Status.Closed || filters(replaced.Listens)) && !filters(file.Listens) {
		j.Warn(errors.New("this host was filtered, but " + file.Path +
			" has no reject or drop in force, so with it every connection is accepted; is the file empty or cut off?"))
	}
}

// File replaces the running configuration with that of file. With a result, an error is about the eviction only.
func File(j *job.Job, file *config.File, o Options) (*Result, error) {
	stage, err := j.Client.StageContext(j.Ctx, file.Config)
	if err != nil {
		return nil, file.Locate(err)
	}
	defer stage.Close()
	if err := conns.CanEvict(j); o.Evict && err != nil {
		return nil, err
	}
	// A rollback could not bring a connection back.
	stage.EvictOnConfirm = o.Evict && o.ConfirmWithin != 0
	// A host that starts closed must not open before its bans are back.
	if !o.DryRun {
		if err := bans.Restore(j); err != nil {
			j.Warn(fmt.Errorf("the saved bans are not in force: %w", err))
		}
	}
	replaced, err := commit(j, stage, o)
	if err != nil {
		return nil, err
	}
	remark(j, file, replaced, o)

	result := &Result{Applied: !o.DryRun, Changes: append([]config.Difference{}, config.Diff(replaced, file.Config)...)}
	if o.DryRun {
		result.Eviction = conns.Named(j, stage.Refused)
	} else {
		result.Eviction, err = conns.Refused(j, o.Evict && !stage.EvictOnConfirm)
	}
	return result, err
}
