// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/syntax"
)

// use is a key of a table that names a group.
type use struct {
	place
	key string
}

func (b *builder) useGroups(t *table, key string, names []string) {
	for _, name := range names {
		if name = strings.ToLower(name); b.used[name] == (use{}) {
			b.used[name] = use{t.placeOf(&syntax.KeyError{Key: key}), key}
		}
	}
}

func (b *builder) addGroup(t *table) error {
	group, err := syntax.ParseGroup(t.values, b.Names.Lookup)
	if err != nil {
		return err
	}
	if err := b.addMemberFiles(t, &group); err != nil {
		return err
	}
	f := b.file
	if i, taken := b.groups[strings.ToLower(group.Name)]; taken {
		return &syntax.KeyError{Key: "name", Err: fmt.Errorf("duplicate: %s is also the name of the group at %s",
			group.Name, f.groupPlaces[i].from(t.path))}
	}
	if b.members += group.Count; b.members > ibcm.MaxMembers {
		return fmt.Errorf("with %s the groups have more than %d members", group.Name, ibcm.MaxMembers)
	}
	if len(f.Groups) == ibcm.MaxGroups {
		return fmt.Errorf("there are at most %d groups", ibcm.MaxGroups)
	}
	// Duplicates have left room behind.
	if cap(group.Members) > 2*group.Count {
		group.Members = slices.Clone(group.Members)
	}
	b.groups[strings.ToLower(group.Name)] = len(f.Groups)
	f.Groups, f.groupPlaces = append(f.Groups, group), append(f.groupPlaces, t.placeOf(nil))
	for _, warning := range warn.Group(group, nil, b.Names) {
		b.warn(t.placeOf(nil), warning)
	}
	return nil
}

// resolveGroups checks that each group that is used exists, and spells it as its own table does.
func (b *builder) resolveGroups() error {
	f := b.file
	for _, key := range slices.Sorted(maps.Keys(b.used)) {
		i, exists := b.groups[key]
		if !exists {
			return b.used[key].errorOf(fmt.Errorf("%s: there is no [[group]] with the name %s", b.used[key].key, key))
		}
		if f.Groups[i].Count == 0 {
			b.warn(b.used[key].place,
				fmt.Errorf("%s: the group %s is empty, and matches nobody", b.used[key].key, f.Groups[i].Name))
		}
	}
	respell := func(hosts []ibcm.Source) {
		for i, host := range hosts {
			if host.Group != "" {
				hosts[i].Group = f.Groups[b.groups[strings.ToLower(host.Group)]].Name
			}
		}
	}
	for i := range f.Listens {
		respell(f.Listens[i].From)
	}
	for _, limit := range f.Limits {
		respell(limit.Exempt)
		respell(limit.From)
	}
	return nil
}
