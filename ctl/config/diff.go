// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
)

// Difference is one object that two configurations disagree on. Old is empty
// for one that is added, and New for one that is removed.
type Difference struct {
	Change string `json:"change"` // added, changed or removed
	Table  string `json:"table"`  // devx, group, member, listen, dedup, mad-limit or sa-policy
	Name   string `json:"name"`   // for a member, that of its group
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

func describeGroup(g ibcm.Group) string {
	const shown = 4
	if len(g.Members) == 0 || len(g.Members) > shown {
		return fmt.Sprintf("%d members", len(g.Members))
	}
	return "members=" + strings.Join(ExportGroup(g).Members, ",")
}

func describeLimit(l ibcm.MADLimit) (name, settings string) {
	text := ExportLimit(l)
	if settings = "limit=" + text.Limit; text.Burst != 0 {
		settings += fmt.Sprintf(" burst=%d", text.Burst)
	}
	if text.Total != "" {
		settings += " total=" + text.Total
	}
	if len(text.Exempt) > 0 {
		settings += " exempt=" + strings.Join(text.Exempt, ",")
	}
	if text.Audit {
		settings += " audit=true"
	}
	return l.Name(), settings
}

func sorted(members []ibcm.Source) []ibcm.Source {
	if slices.IsSortedFunc(members, ibcm.Source.Compare) {
		return members
	}
	return ibcm.SortSources(slices.Clone(members))
}

func diffMembers(name string, old, new []ibcm.Source) (all []Difference) {
	for old, new = sorted(old), sorted(new); len(old)+len(new) > 0; {
		switch {
		case len(old) > 0 && len(new) > 0 && old[0] == new[0]:
			old, new = old[1:], new[1:]
		case len(old) == 0 || len(new) > 0 && new[0].Compare(old[0]) < 0:
			all, new = append(all, Difference{"added", "member", name, "", new[0].String()}), new[1:]
		default:
			all, old = append(all, Difference{"removed", "member", name, old[0].String(), ""}), old[1:]
		}
	}
	return all
}

// diffGroups lists the members that change in a group that stays, and only counts those of any other.
func diffGroups(old, new []ibcm.Group) (all []Difference) {
	before := map[string]ibcm.Group{}
	for _, g := range old {
		before[strings.ToLower(g.Name)] = g
	}
	for _, g := range new {
		if was, existed := before[strings.ToLower(g.Name)]; existed {
			all = append(all, diffMembers(g.Name, was.Members, g.Members)...)
		} else {
			all = append(all, Difference{"added", "group", g.Name, "", describeGroup(g)})
		}
		delete(before, strings.ToLower(g.Name))
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		all = append(all, Difference{"removed", "group", before[key].Name, describeGroup(before[key]), ""})
	}
	return all
}

// settingsIn takes the Old or New of a Difference apart, into each KEY=VALUE.
func settingsIn(text string) (settings []string) {
	for pair := range strings.FieldsSeq(text) {
		key, values, _ := strings.Cut(pair, "=")
		for value := range strings.SplitSeq(values, ",") {
			settings = append(settings, key+"="+value)
		}
	}
	return settings
}

// Detail says what differs between Old and New, and no more: "-action=drop +action=accept +from=192.0.2.9".
func (d Difference) Detail() string {
	var parts []string
	old, new := settingsIn(d.Old), settingsIn(d.New)
	for _, setting := range old {
		if !slices.Contains(new, setting) {
			parts = append(parts, "-"+setting)
		}
	}
	for _, setting := range new {
		if !slices.Contains(old, setting) {
			parts = append(parts, "+"+setting)
		}
	}
	return strings.Join(parts, " ")
}

// Diff lists what replacing old with new would do.
func Diff(old, new ibcm.Config) []Difference {
	return slices.Concat(
		diffTable("devx", []ibcm.DEVX{old.DEVX}, []ibcm.DEVX{new.DEVX},
			func(d ibcm.DEVX) (string, string) { return "setting", "devx=" + d.String() }),
		diffGroups(old.Groups, new.Groups),
		diffTable("listen", old.Listens, new.Listens,
			func(l ibcm.Listen) (string, string) { return l.Name, l.Text().String() }),
		diffTable("dedup", old.Dedups, new.Dedups,
			func(d ibcm.Dedup) (string, string) { return d.Class.String(), "hold=" + d.Hold.String() }),
		diffTable("mad-limit", old.Limits, new.Limits, describeLimit),
		diffTable("sa-policy", old.Policies, new.Policies,
			func(r ibcm.PolicyRule) (string, string) { return policyName(r), "policy=" + r.Policy.String() }),
	)
}
