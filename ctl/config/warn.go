// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
)

// Warnings reports the values that do not do what they appear to, and then the listens that can never win.
func (f *File) Warnings() []error {
	warnings := f.ValueWarnings()
	losers, err := NeverWin(f.Listens)
	if err != nil {
		return append(warnings, fmt.Errorf("%s: %w", f.Path, err))
	}
	for _, loser := range losers {
		warnings = append(warnings, &Error{f.Path, f.lines[loser.Index], loser.Err})
	}
	return warnings
}

// ValueWarnings is the first part of Warnings. It takes no time, however large the file is.
func (f *File) ValueWarnings() []error { return slices.Clone(f.valueWarnings) }

// WarningsOn reports what f will not do on the host that has these ports.
func (f *File) WarningsOn(ports []ibcm.Port) (warnings []error) {
	for i, listen := range f.Listens {
		for _, warning := range listen.WarningsOn(ports) {
			warnings = append(warnings, &Error{f.Path, f.lines[i], aboutListen(listen, warning)})
		}
	}
	for i, rule := range f.Policies {
		if err := rule.Device.CheckPresent(ports); err != nil {
			warnings = append(warnings, &Error{f.Path, f.policyLines[i], fmt.Errorf("sa-policy %s: device: %w", rule.Feature, err)})
		}
	}
	return warnings
}
