// SPDX-License-Identifier: GPL-2.0

package change

import (
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
)

// Draft is the Rules of a dry run: a copy of the running configuration. It checks little, since the module does that
// when the draft is staged.
type Draft struct{ ibcm.Config }

func (d *Draft) listen(name string) int {
	return slices.IndexFunc(d.Listens, func(l ibcm.Listen) bool { return l.Name == name })
}

func (d *Draft) group(name string) int {
	return slices.IndexFunc(d.Config.Groups, func(g ibcm.Group) bool { return strings.EqualFold(g.Name, name) })
}

// AddListen is that of Rules.
func (d *Draft) AddListen(l ibcm.Listen) (ibcm.Listen, error) {
	if d.listen(l.Name) >= 0 {
		return l, ibcm.ErrNameTaken
	}
	d.Listens = append(d.Listens, l)
	return l, nil
}

// FindListens is that of Rules, by name only.
func (d *Draft) FindListens(filter ibcm.ListenFilter) ([]ibcm.Listen, error) {
	if i := d.listen(filter.Name); i >= 0 {
		return []ibcm.Listen{d.Listens[i]}, nil
	}
	return nil, nil
}

// DeleteListen is that of Rules.
func (d *Draft) DeleteListen(name string) error {
	i := d.listen(name)
	if i < 0 {
		return ibcm.ErrNoSuchListen
	}
	d.Listens = slices.Delete(d.Listens, i, i+1)
	return nil
}

// FlushListens is that of Rules.
func (d *Draft) FlushListens() error {
	d.Listens = nil
	return nil
}

// Groups is that of Rules, for one group.
func (d *Draft) Groups(name string, _ bool) ([]ibcm.Group, error) {
	if i := d.group(name); i >= 0 {
		return d.Config.Groups[i : i+1], nil
	}
	return nil, nil
}

// GroupHas is that of Rules.
func (d *Draft) GroupHas(name string, hosts ...ibcm.Source) ([]ibcm.Source, error) {
	i := d.group(name)
	if i < 0 {
		return nil, ibcm.ErrNoSuchGroup
	}
	return without(hosts, without(hosts, d.Config.Groups[i].Members)), nil
}

// AddToGroup is that of Rules.
func (d *Draft) AddToGroup(name string, members ...ibcm.Source) error {
	if d.group(name) < 0 {
		d.Config.Groups = append(d.Config.Groups, ibcm.Group{Name: name})
	}
	g := &d.Config.Groups[d.group(name)]
	g.Members = ibcm.SortSources(append(g.Members, members...))
	return nil
}

// RemoveFromGroup is that of Rules.
func (d *Draft) RemoveFromGroup(name string, members ...ibcm.Source) error {
	g := &d.Config.Groups[d.group(name)]
	g.Members = without(g.Members, members)
	return nil
}

// DeleteGroup is that of Rules.
func (d *Draft) DeleteGroup(name string) error {
	i := d.group(name)
	isIt := func(other string) bool { return strings.EqualFold(other, name) }
	if slices.ContainsFunc(d.Listens, func(l ibcm.Listen) bool { return slices.ContainsFunc(l.Groups(), isIt) }) {
		return ibcm.ErrGroupInUse
	}
	d.Config.Groups = slices.Delete(d.Config.Groups, i, i+1)
	return nil
}
