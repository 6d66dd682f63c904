// SPDX-License-Identifier: GPL-2.0

// Package boot gives a new module its configuration, and says whether the next boot would change the running one.
package boot

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"ibcm/ctl/config"
	"ibcm/ctl/internal/apply"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/memo"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

// DefaultFile is what the units load.
const DefaultFile = "/etc/ibcm/ibcm.toml"

// Boot is what a host does with its boot file.
type Boot struct {
	*module.Module
	*words.Log
	Host     host.Host
	Bans     bans.Keeper
	Applier  apply.Applier
	BootFile string
	Memo     memo.Place
}

func removes(old, new *config.File) bool {
	return slices.ContainsFunc(config.Diff(old.Config, new.Config),
		func(d config.Difference) bool { return d.Change == "removed" })
}

// load reads a boot file. One that is valid can still be cut off, or lack a folder that is not mounted.
// Only the last good configuration can tell.
func (b Boot) load(path string, lastGood func() (*config.File, error)) (*config.File, error) {
	file, err := config.Options{Interfaces: b.Applier.Interfaces(), Names: b.Names}.Load(path)
	if err != nil {
		return file, err
	}
	last, err := lastGood()
	switch {
	case err != nil && file.Filters() && file.NoFolder == nil:
		return file, nil
	case errors.Is(err, fs.ErrNotExist) && file.Blank:
		return nil, apply.Opens(file.Config, true, file)
	case errors.Is(err, fs.ErrNotExist):
		return file, nil
	case err != nil:
		return nil, fmt.Errorf("it is not known whether %s is whole: %w", path, err)
	case file.NoFolder != nil && removes(last, file):
		return nil, file.NoFolder
	}
	return file, apply.Opens(last.Config, false, file)
}

// Restored is the result of Restore.
type Restored struct {
	Changed  bool   `json:"-"`
	File     string `json:"file"` // that is in force now; empty if none was applied
	LastGood bool   `json:"last_good"`
}

// Restore puts the bans into force, and then the file, or else the last good configuration. The latter comes with an
// error.
func (b Boot) Restore(path string, first bool) (r Restored, err error) {
	r.Changed, err = b.Bans.Restore()
	if err != nil && b.Status.Closed {
		return r, fmt.Errorf(`%w, because %w; then run "ibcmctl restore"`, apply.ErrBansUnknown, err)
	}
	if first && b.Status.Generation != 1 {
		b.Note("note: %v", apply.ErrNotFirst)
		return r, err
	}
	bansErr := err
	try := func(file *config.File, err error) error {
		if err != nil {
			return err
		}
		result, err := b.Applier.File(file, apply.Options{First: first, MayOpenClosed: true})
		if result != nil {
			r.File, r.Changed = file.Path, r.Changed || result.Changed
			b.Remember(file, result)
		}
		return err
	}
	fault := try(b.load(path, b.Applier.LastGood))
	if fault == nil || errors.Is(fault, apply.ErrNotFirst) {
		return r, bansErr
	}
	mend := fmt.Sprintf(`mend the file and run "ibcmctl restore", or make it count as it is with "ibcmctl apply `+
		`--force %s"`, path)
	switch err = try(b.Applier.LastGood()); {
	case err == nil:
		r.LastGood = true
		return r, fmt.Errorf("%w; the last good configuration is in force instead; %s", fault, mend)
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("there is none")
	}
	if b.Status.Closed {
		return r, fmt.Errorf(`%w; THIS HOST STAYS CLOSED, since the last good configuration cannot be used either: `+
			`%w; `+
			`mend the file and run "ibcmctl restore", or open the host to all with "ibcmctl apply --force /dev/null"`,
			fault, err)
	}
	return r, fmt.Errorf("%w; the running rules stay, since the last good configuration cannot be used either: %w; %s",
		fault, err, mend)
}
