// SPDX-License-Identifier: GPL-2.0

package config

import (
	"maps"
	"slices"

	"ibcm/ctl/ibcm"
)

// Difference is one object that two configurations disagree on. Old is empty
// for one that is added, and New for one that is removed.
type Difference struct {
	Change string `json:"change"` // added, changed or removed
	Table  string `json:"table"`  // listen, dedup or sa-policy
	Name   string `json:"name"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
}

func policyName(r ibcm.PolicyRule) string {
	if r.Device.Name == "" {
		return r.Feature.String()
	}
	return r.Feature.String() + " on " + r.Device.String()
}

func diffTable[T any](table string, old, new []T, describe func(T) (name, settings string)) (all []Difference) {
	before := make(map[string]string, len(old))
	for _, item := range old {
		name, settings := describe(item)
		before[name] = settings
	}
	for _, item := range new {
		name, settings := describe(item)
		if was, existed := before[name]; !existed {
			all = append(all, Difference{"added", table, name, "", settings})
		} else if was != settings {
			all = append(all, Difference{"changed", table, name, was, settings})
		}
		delete(before, name)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		all = append(all, Difference{"removed", table, name, before[name], ""})
	}
	return all
}

// Diff lists what replacing old with new would do.
func Diff(old, new ibcm.Config) []Difference {
	return slices.Concat(
		diffTable("listen", old.Listens, new.Listens,
			func(l ibcm.Listen) (string, string) { return l.Name, l.Text().String() }),
		diffTable("dedup", old.Dedups, new.Dedups,
			func(d ibcm.Dedup) (string, string) { return d.Class.String(), "hold=" + d.Hold.String() }),
		diffTable("sa-policy", old.Policies, new.Policies,
			func(r ibcm.PolicyRule) (string, string) { return policyName(r), "policy=" + r.Policy.String() }),
	)
}
