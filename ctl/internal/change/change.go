// SPDX-License-Identifier: GPL-2.0

// Package change makes single changes to the configuration. One whose result holds already is no fault, and is not
// made.
package change

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/uapi"
	"ibcm/ctl/internal/words"
)

// Changer makes changes to one module, and notes those that were not needed.
type Changer struct {
	*module.Module
	*words.Log
	Rules  Rules                     // the module's client, or a Draft
	Record func([]config.Difference) // is told of each change that has been made
}

// Rules is what holds the listens and the groups.
type Rules interface {
	AddListen(ibcm.Listen) (ibcm.Listen, error)
	FindListens(ibcm.ListenFilter) ([]ibcm.Listen, error)
	DeleteListen(name string) error
	FlushListens() error
	Groups(name string, withMembers bool) ([]ibcm.Group, error)
	GroupHas(name string, hosts ...ibcm.Source) ([]ibcm.Source, error)
	AddToGroup(name string, members ...ibcm.Source) error
	RemoveFromGroup(name string, members ...ibcm.Source) error
	DeleteGroup(name string) error
}

// made records that a part of the configuration has changed from old to new, unless err says that it has not.
func (c Changer) made(old, new ibcm.Config, err error) (changed bool, _ error) {
	if err == nil {
		c.Record(config.Diff(old, new))
	}
	return err == nil, err
}

func withListens(listens ...ibcm.Listen) ibcm.Config { return ibcm.Config{Listens: listens} }

func withGroup(name string, members []ibcm.Source) ibcm.Config {
	return ibcm.Config{Groups: []ibcm.Group{{Name: name, Members: members}}}
}

// unless turns the refusal that means "it is so already" into no change.
func unless(holds, err error) (changed bool, _ error) {
	if errors.Is(err, holds) {
		return false, nil
	}
	return err == nil, err
}

// AddListen returns the listen as the module holds it.
func (c Changer) AddListen(l ibcm.Listen) (held ibcm.Listen, changed bool, err error) {
	if held, err = c.Rules.AddListen(l); err == nil {
		changed, err = c.made(withListens(), withListens(held), nil)
		return held, changed, err
	}
	if errors.Is(err, ibcm.ErrNameTaken) || errors.Is(err, ibcm.ErrConflict) {
		listens, _ := c.Rules.FindListens(ibcm.ListenFilter{Name: l.Name})
		for _, other := range listens {
			if other.Owner == "" && !other.Incomplete &&
				other.Text().String() == l.Text().String() {
				return other, false, nil
			}
		}
	}
	return held, false, fmt.Errorf("cannot add %s: %w", l.Name, err)
}

// DeleteListen deletes one of the administrator's listens.
func (c Changer) DeleteListen(name string) (changed bool, err error) {
	old, _ := c.Rules.FindListens(ibcm.ListenFilter{Name: name, Most: 1}) // only for the record
	_, err = c.made(withListens(old...), withListens(), c.Rules.DeleteListen(name))
	if changed, err = unless(ibcm.ErrNoSuchListen, err); err != nil {
		return false, fmt.Errorf("cannot delete %s: %w", name, err)
	} else if !changed {
		c.Note("note: there is no listen %s", name)
	}
	return changed, nil
}

// FlushListens deletes them all.
func (c Changer) FlushListens() (changed bool, err error) {
	if c.Status.Listens == 0 {
		return false, nil
	}
	return true, c.Rules.FlushListens()
}

func without(hosts, sorted []ibcm.Source) (rest []ibcm.Source) {
	for _, host := range hosts {
		if _, found := slices.BinarySearchFunc(sorted, host, ibcm.Source.Compare); !found {
			rest = append(rest, host)
		}
	}
	return rest
}

// sortOut divides the hosts of wanted into those that its group has and those that it lacks.
func (c Changer) sortOut(wanted ibcm.Group) (exists bool, has, lacks []ibcm.Source, err error) {
	has, err = c.Rules.GroupHas(wanted.Name, wanted.Members...)
	if errors.Is(err, ibcm.ErrNoSuchGroup) {
		return false, nil, wanted.Members, nil
	}
	return true, has, without(wanted.Members, has), err
}

// checkOutside fails if one of lacks overlaps a member that stays when those of has go.
func (c Changer) checkOutside(name string, has, lacks []ibcm.Source) error {
	groups, err := c.Rules.Groups(name, true)
	if len(groups) == 0 {
		return err
	}
	staying := without(groups[0].Members, has)
	for _, host := range lacks {
		if i := slices.IndexFunc(staying, host.Overlaps); i >= 0 {
			return fmt.Errorf("%s is no member of its own; the member %s can only be removed whole", host, staying[i])
		}
	}
	return err
}

// AddToGroup makes the group if there is none.
func (c Changer) AddToGroup(g ibcm.Group) (changed bool, err error) {
	exists, has, lacks, err := c.sortOut(g)
	if err == nil && (!exists || lacks != nil) {
		changed, err = c.made(withGroup(g.Name, nil), withGroup(g.Name, lacks), c.Rules.AddToGroup(g.Name, lacks...))
	}
	if err != nil {
		return false, fmt.Errorf("cannot add to %s: %w", g.Name, err)
	} else if has != nil {
		c.Note("note: in the group already, so nothing changed for: %s", words.Hosts(has))
	}
	return changed, nil
}

func (c Changer) removeFromGroup(g ibcm.Group) (changed bool, err error) {
	exists, has, lacks, err := c.sortOut(g)
	if err != nil {
		return false, err
	}
	if !exists {
		c.Note("note: there is no group %s", g.Name)
		return false, nil
	}
	if g.Members == nil {
		return unless(ibcm.ErrNoSuchGroup, c.Rules.DeleteGroup(g.Name))
	}
	if lacks != nil {
		if err := c.checkOutside(g.Name, has, lacks); err != nil {
			return false, err
		}
		c.Note("note: not in the group, so nothing changed for: %s", words.Hosts(lacks))
	}
	if has == nil {
		return false, nil
	}
	return c.made(withGroup(g.Name, has), withGroup(g.Name, nil), c.Rules.RemoveFromGroup(g.Name, has...))
}

// RemoveFromGroup deletes the group if g has no members.
func (c Changer) RemoveFromGroup(g ibcm.Group) (changed bool, err error) {
	// Another program may have removed one of them just now.
	if changed, err = c.removeFromGroup(g); errors.Is(err, ibcm.ErrNoSuchMember) {
		changed, err = c.removeFromGroup(g)
	}
	if err != nil {
		return false, fmt.Errorf("group %s: %w", g.Name, err)
	}
	return changed, nil
}

// SetLimit limits a class.
func (c Changer) SetLimit(limit ibcm.MADLimit) (changed bool, err error) {
	limits, err := c.Client.MADLimits()
	limits = slices.DeleteFunc(limits, func(l ibcm.MADLimit) bool { return l.Name() != limit.Name() })
	old, new := ibcm.Config{Limits: limits}, ibcm.Config{Limits: []ibcm.MADLimit{limit}}
	if err != nil || config.Diff(old, new) == nil {
		return false, err
	}
	if _, err := c.made(old, new, c.Client.SetMADLimit(limit)); err != nil {
		return false, fmt.Errorf("cannot limit %s: %w", limit.Class, err)
	}
	return true, nil
}

// DeleteLimit removes the limit of a class, or the one for these hosts.
func (c Changer) DeleteLimit(class ibcm.Class, from []ibcm.Source) (changed bool, err error) {
	limits, _ := c.Client.MADLimits() // only for the record
	name := ibcm.MADLimit{Class: class, From: from}.Name()
	old := ibcm.Config{Limits: slices.DeleteFunc(limits, func(l ibcm.MADLimit) bool { return l.Name() != name })}
	_, err = c.made(old, ibcm.Config{}, c.Client.DeleteMADLimit(class, from...))
	return unless(ibcm.ErrNoSuchLimit, err)
}

// SetDedup disables suppression if there is no hold.
func (c Changer) SetDedup(wanted ibcm.Dedup) (changed bool, err error) {
	dedups, err := c.Client.Dedups()
	now := ibcm.Dedup{Class: wanted.Class}
	if i := slices.IndexFunc(dedups, func(d ibcm.Dedup) bool { return d.Class == wanted.Class }); i >= 0 {
		now = dedups[i]
	}
	if err != nil || now.Hold == wanted.Hold {
		return false, err
	}
	return c.made(ibcm.Config{Dedups: []ibcm.Dedup{now}}, ibcm.Config{Dedups: []ibcm.Dedup{wanted}},
		c.Client.SetDedup(wanted))
}

// SetPolicies sets the policy of one feature on several devices. It sets none if not all would fit.
func (c Changer) SetPolicies(wanted []ibcm.PolicyRule) (changed bool, err error) {
	rules, err := c.Client.Policies()
	for _, w := range wanted {
		rules = append(slices.DeleteFunc(rules,
			func(r ibcm.PolicyRule) bool { return r.Feature == w.Feature && w.Device.Contains(r.Device) }), w)
		if len(wanted) > 1 && len(rules) > uapi.PoliciesMax {
			return false, fmt.Errorf("there are at most %d SA policies", uapi.PoliciesMax)
		}
	}
	for i := 0; err == nil && i < len(wanted); i++ {
		var set bool
		set, err = c.setPolicy(wanted[i])
		changed = changed || set
	}
	return changed, err
}

// setPolicy replaces the rules of narrower scope too.
func (c Changer) setPolicy(wanted ibcm.PolicyRule) (changed bool, err error) {
	rules, err := c.Client.Policies()
	rules = slices.DeleteFunc(rules, func(r ibcm.PolicyRule) bool { return r.Feature != wanted.Feature })
	under := slices.ContainsFunc(rules, func(r ibcm.PolicyRule) bool { return r.Device.Contains(wanted.Device) })
	rules = slices.DeleteFunc(rules, func(r ibcm.PolicyRule) bool { return !wanted.Device.Contains(r.Device) })
	if err != nil || slices.Equal(rules, []ibcm.PolicyRule{wanted}) || len(rules) == 0 && !under &&
		wanted.Policy == ibcm.Auto {
		return false, err
	}
	return c.made(ibcm.Config{Policies: rules}, ibcm.Config{Policies: []ibcm.PolicyRule{wanted}},
		c.Client.SetPolicy(wanted))
}
