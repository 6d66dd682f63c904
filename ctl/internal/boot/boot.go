// SPDX-License-Identifier: GPL-2.0

// Package boot gives a new module its configuration, and says whether the next boot would change the running one.
package boot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"ibcm/ctl/config"
	"ibcm/ctl/internal/apply"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/host"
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
}

func removes(old, new *config.File) bool {
	return slices.ContainsFunc(config.Diff(old.Config, new.Config),
		func(d config.Difference) bool { return d.Change == "removed" })
}

// load reads a boot file. One that is valid can still be cut off, or lack a folder that is not mounted.
// Only the last good configuration can tell.
func (b Boot) load(path string) (*config.File, error) {
	file, err := config.Options{Interfaces: b.Applier.Interfaces(), Names: b.Names}.Load(path)
	if err != nil {
		return file, err
	}
	last, err := b.Applier.LastGood()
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
		}
		return err
	}
	fault := try(b.load(path))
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

// Outlook is what the next boot would do.
type Outlook struct {
	Installed bool   // there is a boot file, or a unit that would look for one
	Fault     error  // of the boot file
	Source    string // what would be loaded; empty for nothing
	Drifted   bool   // that differs from the running configuration
}

// Foresee works that out. The error is an fs.ErrPermission for a user who may not read all that it takes.
func (b Boot) Foresee() (o Outlook, err error) {
	_, err = os.Stat(b.BootFile)
	o.Installed = !errors.Is(err, fs.ErrNotExist) ||
		b.Host.Glob("etc/systemd/system/ibcm-restore.service", "usr/lib/systemd/system/ibcm-restore.service") != nil
	if !o.Installed {
		o.Drifted = !b.Status.IsEmpty()
		return o, nil
	}
	next, err := b.load(b.BootFile)
	if o.Fault = err; err != nil && !errors.Is(err, fs.ErrPermission) {
		next, err = b.Applier.LastGood()
	}
	if errors.Is(err, fs.ErrPermission) {
		return Outlook{}, err
	} else if err != nil {
		o.Drifted = !b.Status.Closed
		return o, nil
	}
	running, _, err := b.Client.ConfigContext(b.Ctx)
	o.Source, o.Drifted = next.Path, b.Status.Closed || config.Diff(running, next.Config) != nil
	return o, err
}

// Drift is a sentence about a host that has drifted.
func (o Outlook) Drift() string {
	switch {
	case !o.Installed:
		return "a reboot would lose the running rules, since ibcm is not installed"
	case o.Source == "":
		return "the next boot would leave this host closed"
	}
	return "the running rules differ from " + o.Source + ", which the next boot would load"
}
