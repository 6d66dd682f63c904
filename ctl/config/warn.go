// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/precedence"
)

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

// GroupWarnings reports the first few members that can never match on the host that has these ports.
func GroupWarnings(group ibcm.Group, ports []ibcm.Port) []error {
	return groupWarnings(group, func(member ibcm.Source) []error { return member.Warnings(ports) })
}

func groupWarnings(group ibcm.Group, check func(ibcm.Source) []error) (warnings []error) {
	const most = 5
	for _, member := range group.Members {
		for _, warning := range check(member) {
			if len(warnings) == most {
				return append(warnings, fmt.Errorf("group %s: and more members like those", group.Name))
			}
			warnings = append(warnings, fmt.Errorf("group %s: %w", group.Name, warning))
		}
	}
	return warnings
}

// WarningsOn reports what f will not do on the host that has these ports.
func (f *File) WarningsOn(ports []ibcm.Port) (warnings []error) {
	onlyHere := func(member ibcm.Source) []error { return member.Warnings(ports)[len(member.Warnings(nil)):] }
	for i, group := range f.Groups {
		for _, warning := range groupWarnings(group, onlyHere) {
			warnings = append(warnings, f.groupPlaces[i].errorOf(warning))
		}
	}
	for i, listen := range f.Listens {
		if len(warnings) >= warningsMost {
			break
		}
		for _, warning := range listen.WarningsOn(ports) {
			warnings = append(warnings, f.places[i].errorOf(aboutListen(listen, warning)))
		}
	}
	for i, limit := range f.Limits {
		anywhere := fmt.Sprint(limit.Warnings(nil))
		for _, warning := range limit.Warnings(ports) {
			if !strings.Contains(anywhere, warning.Error()) {
				warnings = append(warnings, f.limitPlaces[i].errorOf(warning))
			}
		}
	}
	for i, rule := range f.Policies {
		if err := rule.Device.CheckPresent(ports); err != nil {
			warnings = append(warnings, f.policyPlaces[i].errorOf(fmt.Errorf("sa-policy %s: device: %w", rule.Feature, err)))
		}
	}
	return warnings
}
