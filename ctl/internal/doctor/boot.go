// SPDX-License-Identifier: GPL-2.0

package doctor

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/boot"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/upgrade"
)

func (f *Findings) checkSwap(j *job.Job) (unfinished bool) {
	if unfinished = upgrade.Unfinished(j); unfinished {
		f.add("swap", levelError, `run "ibcmctl swap" again`, "a swap has not finished, so new connections wait")
	}
	return unfinished
}

// checkBoot holds the running rules against those of the next boot.
func (f *Findings) checkBoot(j *job.Job, listens []ibcm.Listen) {
	o, err := boot.Foresee(j)
	if errors.Is(err, fs.ErrPermission) {
		f.add("boot", levelWarning, "run doctor as root", "the boot file is not checked: %v", err)
		return
	}
	if o.Fault != nil {
		f.add("boot", levelError, `mend it, and see "ibcmctl check `+j.BootFile+`"`, "the next boot would not use its file: %v", o.Fault)
	}
	switch {
	case err != nil:
		f.add("drift", levelWarning, "run doctor again", "it is not known whether the next boot would change the rules: %v", err)
	case o.Drifted && !o.Installed:
		f.add("drift", levelWarning, "install ibcm, and put the rules into "+j.BootFile, "%s", o.Drift())
	case o.Drifted:
		f.add("drift", levelWarning, `see "ibcmctl apply --dry-run `+j.BootFile+`"; then apply that file, or replace it with what "ibcmctl export" prints`, "%s", o.Drift())
	case o.Installed && o.Fault == nil:
		f.add("boot", levelOK, "", "the next boot loads the running rules, from %s", o.Source)
	}
	hasSecret := func(l ibcm.Listen) bool { return l.Owner == "" && (l.Data != nil || l.RejectData != nil) }
	if info, err := os.Stat(j.BootFile); err == nil && info.Mode()&0o004 != 0 && slices.ContainsFunc(listens, hasSecret) {
		f.add("secret", levelWarning, "if that is a secret, run \"chmod o-r "+j.BootFile+"\"", "a listen has data or reject-data, and every user can read %s", j.BootFile)
	}
}
