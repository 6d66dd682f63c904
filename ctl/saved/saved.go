// SPDX-License-Identifier: GPL-2.0

// Package saved makes bans and host limits that outlast a reboot, in the same files as ibcmctl.
//
// A change reaches the module first, and the disk afterwards. The files lose a ban only
// when it runs out or is lifted here, never because the module lacks it.
package saved

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/folder"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/memo"
)

// DefaultDir is where the units look.
const DefaultDir = "/var/lib/ibcm"

// ErrUnsaved means that a change is in force, but is not in the files. A later Save adds the bans that they lack.
var ErrUnsaved = errors.New("not saved")

// Bans are the module's bans and their files. The zero Dir is DefaultDir, and Warn may be nil.
type Bans struct {
	Client *ibcm.Client
	Dir    string
	Warn   func(error) // is told when the copy stands in for the file
	Memo   string      // a file under /run for AreSaved; may be empty
}

func (b Bans) dir() string { return cmp.Or(b.Dir, DefaultDir) }

// Path names the file.
func (b Bans) Path() string { return filepath.Join(b.dir(), "bans.toml") }

func (b Bans) copyPath() string { return filepath.Join(b.dir(), "bans.copy.toml") }

// read takes the file, or else its copy. With neither there are no bans.
func (b Bans) read() (contents, error) {
	c, err := readFile(b.Path())
	if err == nil {
		spare, _ := os.ReadFile(b.copyPath())
		c.stale = c.stale || !bytes.Equal(c.text, spare)
		return c, nil
	}
	spare, spareErr := readFile(b.copyPath())
	switch {
	case errors.Is(err, fs.ErrNotExist) && errors.Is(spareErr, fs.ErrNotExist):
		return contents{bans: map[ibcm.Banned]ibcm.Ban{}}, nil
	case isLost(err) && spareErr == nil:
		if b.Warn != nil {
			b.Warn(fmt.Errorf("%w; its last whole copy is used", err))
		}
		return contents{bans: spare.bans, stale: true}, nil
	case errors.Is(err, fs.ErrNotExist):
		return c, spareErr
	}
	return c, err
}

// List reads the saved bans that have not run out.
func (b Bans) List() (map[ibcm.Banned]ibcm.Ban, error) {
	c, err := b.read()
	return c.bans, err
}

// write is called with the lock held. It adds the module's bans to the files, in place of those of the dropped hosts.
func (b Bans) write(dropped []ibcm.Banned) (changed bool, err error) {
	c, err := b.read()
	if err != nil {
		return false, err
	}
	before := len(c.bans)
	for _, hosts := range dropped {
		_, had := c.bans[hosts]
		changed = changed || had
		delete(c.bans, hosts)
	}
	mark, _, markErr := b.Client.Mark()
	inForce, err := b.Client.BansAndHostLimits()
	if err := cmp.Or(markErr, err); err != nil {
		return false, err
	}
	defer func() {
		if err == nil && len(inForce) >= memo.Worthwhile {
			files := memo.Stamps{}
			files.Watch(memo.Escape(b.Path()), memo.Escape(b.copyPath()))
			memo.Memo[struct{}]{Mark: mark, Files: files}.Keep(memo.Place(b.Memo))
		}
	}()
	for _, ban := range inForce {
		old, had := c.bans[ban.Whom()]
		changed = changed || !had || ban.Outlasts(old) || ban.Reason != "" && ban.Reason != old.Reason ||
			ban.Name != "" && ban.Name != old.Name || !ban.HasRateOf(old)
		ban.Name = cmp.Or(ban.Name, old.Name)
		c.stale = c.stale || ban.Hits > old.Hits
		if ban.Reason = cmp.Or(ban.Reason, old.Reason); had && old.Outlasts(ban) {
			ban.Left = old.Left
		}
		c.bans[ban.Whom()] = ban
	}
	if !changed && !c.stale {
		return false, nil
	}
	if len(c.bans) > max(before, ibcm.MaxBans) {
		return false, fmt.Errorf("%s has bans that the module lacks, and %w", b.Path(), ibcm.ErrTooManyBans)
	}
	text, err := encode(slices.SortedFunc(maps.Values(c.bans),
		func(a, b ibcm.Ban) int { return a.Whom().Compare(b.Whom()) }))
	for _, path := range []string{b.Path(), b.copyPath()} {
		if err == nil {
			err = folder.Replace(path, func(w io.Writer) error { _, err := w.Write(text); return err })
		}
	}
	return changed, err
}

func (b Bans) lockAndWrite(ctx context.Context, dropped []ibcm.Banned) (changed bool, err error) {
	lock, err := folder.Lock(ctx, b.dir())
	if err != nil {
		return false, err
	}
	defer lock.Close()
	return b.write(dropped)
}

func unsaved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnsaved, err)
}

// Save adds the module's bans to the files, and reports whether those lacked any.
func (b Bans) Save(ctx context.Context) (changed bool, err error) {
	changed, err = b.lockAndWrite(ctx, nil)
	return changed, unsaved(err)
}

// AreSaved reports, without reading either, that the files had all of the module's bans when they were last
// written, and that nothing has changed since. False only means that Save or List has to find out.
func (b Bans) AreSaved() bool {
	mark, _, err := b.Client.Mark()
	then, valid := memo.Recall[struct{}](memo.Place(b.Memo), mark)
	return err == nil && valid && then.Mark.Bans == mark.Bans
}

// Ban is Client.Ban, and then Save.
func (b Bans) Ban(ctx context.Context, bans ...ibcm.Ban) (ending int, err error) {
	if ending, err = b.Client.Ban(bans...); err != nil {
		return ending, err
	}
	var forced []ibcm.Banned
	for _, ban := range bans {
		if ban.Force {
			forced = append(forced, ban.Whom())
		}
	}
	_, err = b.lockAndWrite(ctx, forced)
	return ending, unsaved(err)
}

// Unban lifts the bans of exactly these hosts, in the module and in the files. It passes over one that has none.
func (b Bans) Unban(ctx context.Context, hosts ...ibcm.Banned) error {
	// Without the lock, a Restore could bring back what the files still have.
	lock, lockErr := folder.Lock(ctx, b.dir())
	if lockErr == nil {
		defer lock.Close()
	}
	inForce, err := b.Client.BansAndHostLimits()
	if err != nil {
		return err
	}
	banned := lists.Set(inForce, ibcm.Ban.Whom)
	if err := b.Client.Unban(slices.DeleteFunc(slices.Clone(hosts),
		func(s ibcm.Banned) bool { return !banned[s] })...); err != nil {
		return err
	}
	if lockErr == nil {
		_, err = b.write(hosts)
	}
	return unsaved(cmp.Or(lockErr, err))
}

// Lacking gives the saved bans that are not among those in force, or last longer than there.
func Lacking(saved map[ibcm.Banned]ibcm.Ban, inForce []ibcm.Ban) []ibcm.Ban {
	saved = maps.Clone(saved)
	for _, ban := range inForce {
		if !saved[ban.Whom()].Outlasts(ban) {
			delete(saved, ban.Whom())
		}
	}
	return slices.Collect(maps.Values(saved))
}

// Restore puts the saved bans into force, and returns how many the module lacked.
func (b Bans) Restore(ctx context.Context) (int, error) {
	if _, err := os.Stat(b.dir()); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	// The lock only keeps a ban from returning just as it is lifted. That must not hold the others up.
	brief, cancel := context.WithTimeout(ctx, folder.Moment)
	defer cancel()
	if lock, err := folder.Lock(brief, b.dir()); err == nil {
		defer lock.Close()
	}
	saved, err := b.List()
	if err != nil || len(saved) == 0 {
		return 0, err
	}
	inForce, err := b.Client.BansAndHostLimits()
	if err != nil {
		return 0, err
	}
	lacking := Lacking(saved, inForce)
	_, err = b.Client.Ban(lacking...)
	return len(lacking), err
}

// SetAside renames the files if neither can be read whole. Whatever they had is then given up.
func (b Bans) SetAside() (done bool, err error) {
	if _, err := b.read(); !errors.Is(err, errDamaged) {
		return false, err
	}
	for _, path := range []string{b.Path(), b.copyPath()} {
		if err := os.Rename(path, path+".damaged"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	return true, nil
}
