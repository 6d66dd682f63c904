// SPDX-License-Identifier: GPL-2.0

package boot

import (
	"errors"
	"io/fs"
	"maps"
	"os"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/apply"
	"ibcm/ctl/internal/memo"
)

// Outlook is what the next boot would do.
type Outlook struct {
	Installed bool   // there is a boot file, or a unit that would look for one
	Fault     error  `json:"-"` // of the boot file
	Source    string // what would be loaded; empty for nothing
	Drifted   bool   // that differs from the running configuration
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

func (b Boot) isInstalled() bool {
	_, err := os.Stat(b.BootFile)
	return !errors.Is(err, fs.ErrNotExist) ||
		b.Host.Glob("etc/systemd/system/ibcm-restore.service", "usr/lib/systemd/system/ibcm-restore.service") != nil
}

// size is the numbers of listens and of members. Two configurations that differ in those differ.
type size [2]int

func sizeOf(c ibcm.Config) size {
	s := size{len(c.Listens)}
	for _, group := range c.Groups {
		s[1] += len(group.Members)
	}
	return s
}

// remembered is an Outlook without a fault, with the size of the boot file.
type remembered struct {
	Outlook
	BootFile string
	Size     size
}

// watch comes before the module and the last good configuration are read.
func (b Boot) watch() (m memo.Memo[remembered], err error) {
	m.Files = memo.Stamps{}
	m.Files.Watch(memo.Escape(b.Applier.LastGoodPath()))
	m.Mark, _, err = b.Client.Mark()
	return m, err
}

// compare gives the outlook for a boot file that is good, and keeps a memo of it if that is worthwhile.
// Where a file names interfaces, its meaning can change with no file changing.
func (b Boot) compare(m memo.Memo[remembered], next *config.File, running ibcm.Config) Outlook {
	ours, theirs := sizeOf(running), sizeOf(next.Config)
	drifted := ours != theirs || config.Diff(running, next.Config) != nil
	m.Result = remembered{Outlook{Installed: true, Source: next.Path, Drifted: drifted}, b.BootFile, theirs}
	if max(ours[0], ours[1], theirs[0], theirs[1]) >= memo.Worthwhile && len(next.Interfaces) == 0 {
		maps.Copy(m.Files, next.Sources)
		m.Keep(b.Memo)
	}
	return m.Result.Outlook
}

// Foresee works the outlook out. The error is an fs.ErrPermission for a user who may not read all that it takes.
func (b Boot) Foresee() (Outlook, error) {
	if !b.isInstalled() {
		return Outlook{Drifted: !b.Status.IsEmpty()}, nil
	}
	m, err := b.watch()
	if err != nil {
		return Outlook{}, err
	}
	o := Outlook{Installed: true}
	next, err := b.load(b.BootFile, b.Applier.LastGood)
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
	if err == nil && o.Fault == nil && !b.Status.Closed {
		return b.compare(m, next, running), nil
	}
	o.Source, o.Drifted = next.Path, b.Status.Closed || config.Diff(running, next.Config) != nil
	return o, err
}

// Recall is Foresee, but takes the answer from the memo where that is still true.
func (b Boot) Recall() (Outlook, error) {
	mark, status, err := b.Client.Mark()
	m, valid := memo.Recall[remembered](b.Memo, mark)
	if err != nil || !valid || m.Result.BootFile != b.BootFile {
		return b.Foresee()
	}
	if m.Mark.Generation != mark.Generation {
		if m.Result.Size == (size{int(status.Listens), int(status.Members)}) {
			return b.Foresee()
		}
		m.Result.Drifted = true
	}
	return m.Result.Outlook, nil
}

// Remember follows an apply. It writes the memo while the large file is at hand, so that the next status is quick.
func (b Boot) Remember(applied *config.File, result *apply.Result) {
	if s := sizeOf(applied.Config); max(s[0], s[1]) < memo.Worthwhile || !result.IsLastGood || !b.isInstalled() {
		return
	}
	m, err := b.watch()
	if err != nil || m.Mark.Generation != result.Generation {
		return
	}
	next := applied
	if applied.Path != b.BootFile {
		next, err = b.load(b.BootFile, func() (*config.File, error) { return applied, nil })
	}
	if err == nil {
		b.compare(m, next, applied.Config)
	}
}
