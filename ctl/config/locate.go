// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/precedence"
	"ibcm/ctl/internal/warn"
)

// This file gives each warning about a File its line.

// Warnings reports the values that do not do what they appear to, and then the listens that can never win.
func (f *File) Warnings() []error {
	warnings := f.ValueWarnings()
	losers, err := precedence.NeverWin(f.Listens)
	if err != nil {
		return append(warnings, fmt.Errorf("%s: %w", f.Path, err))
	}
	for _, loser := range losers {
		warnings = append(warnings, f.places[loser.Index].errorOf(loser.Err))
	}
	return warnings
}

// ValueWarnings is the first part of Warnings. It takes no time, however large the file is.
func (f *File) ValueWarnings() []error { return slices.Clone(f.valueWarnings) }

// WarningsOn reports what f will not do on the host that has these ports.
func (f *File) WarningsOn(ports []ibcm.Port) (warnings []error) {
	for i, group := range f.Groups {
		for _, warning := range warn.GroupOn(group, ports, f.names) {
			warnings = append(warnings, f.groupPlaces[i].errorOf(warning))
		}
	}
	for i, listen := range f.Listens {
		if len(warnings) >= warningsMost {
			break
		}
		for _, warning := range warn.On(listen, ports) {
			warnings = append(warnings, f.places[i].errorOf(aboutListen(listen, warning)))
		}
	}
	for i, limit := range f.Limits {
		anywhere := fmt.Sprint(warn.Limit(limit, nil, f.names))
		for _, warning := range warn.Limit(limit, ports, f.names) {
			if !strings.Contains(anywhere, warning.Error()) {
				warnings = append(warnings, f.limitPlaces[i].errorOf(warning))
			}
		}
	}
	for i, rule := range f.Policies {
		if err := warn.Device(rule.Device, ports); err != nil {
			warnings = append(warnings,
				f.policyPlaces[i].errorOf(fmt.Errorf("sa-policy %s: device: %w", rule.Feature, err)))
		}
	}
	return warnings
}
