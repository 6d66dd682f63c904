// SPDX-License-Identifier: GPL-2.0

package doctor

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"ibcm/ctl/ibcm"
)

func (f *Findings) checkSwap(d Doctor) (unfinished bool) {
	if unfinished = d.Swapper.Unfinished(); unfinished {
		f.add("swap", levelError, `run "ibcmctl swap" again`, "a swap has not finished, so new connections wait")
	}
	return unfinished
}

// checkBoot holds the running rules against those of the next boot.
func (f *Findings) checkBoot(d Doctor, listens []ibcm.Listen) {
	o, err := d.Boot.Foresee()
	if errors.Is(err, fs.ErrPermission) {
		f.add("boot", levelWarning, "run doctor as root", "the boot file is not checked: %v", err)
		return
	}
	if o.Fault != nil {
		f.add("boot", levelError, `mend it, and see "ibcmctl check `+d.Boot.BootFile+`"`,
			"the next boot would not use its file: %v", o.Fault)
	}
	switch {
	case err != nil:
		f.add("drift", levelWarning, "run doctor again",
			"it is not known whether the next boot would change the rules: %v", err)
	case o.Drifted && !o.Installed:
		f.add("drift", levelWarning, "install ibcm, and put the rules into "+d.Boot.BootFile, "%s", o.Drift())
	case o.Drifted:
		f.add("drift", levelWarning, `see "ibcmctl apply --dry-run `+d.Boot.BootFile+`"; then apply that file, `+
			`or replace it with what "ibcmctl export" prints`, "%s", o.Drift())
	case o.Installed && o.Fault == nil:
		f.add("boot", levelOK, "", "the next boot loads the running rules, from %s", o.Source)
	}
	hasSecret := func(l ibcm.Listen) bool { return l.Owner == "" && (l.Data != nil || l.RejectData != nil) }
	if info, err := os.Stat(d.Boot.BootFile); err == nil && info.Mode()&0o004 != 0 &&
		slices.ContainsFunc(listens, hasSecret) {
		f.add("secret", levelWarning, "if that is a secret, run \"chmod o-r "+d.Boot.BootFile+"\"",
			"a listen has data or reject-data, and every user can read %s", d.Boot.BootFile)
	}
}
