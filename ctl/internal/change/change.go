// SPDX-License-Identifier: GPL-2.0

// Package change makes single changes to the configuration. One whose result holds already is no fault, and is not made.
package change

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/uapi"
	"ibcm/ctl/internal/words"
)

// unless turns the refusal that means "it is so already" into no change.
func unless(holds, err error) (changed bool, _ error) {
	if errors.Is(err, holds) {
		return false, nil
	}
	return err == nil, err
}

// AddListen returns the listen as the module holds it.
func AddListen(j *job.Job, l ibcm.Listen) (held ibcm.Listen, changed bool, err error) {
	if held, err = j.Client.AddListen(l); err == nil {
		return held, true, nil
	}
	if errors.Is(err, ibcm.ErrNameTaken) || errors.Is(err, ibcm.ErrConflict) {
		listens, _ := j.Client.ListensContext(j.Ctx)
		for _, other := range listens {
			if other.Name == l.Name && other.Owner == "" && !other.Incomplete && other.Text().String() == l.Text().String() {
				return other, false, nil
			}
		}
	}
	return held, false, fmt.Errorf("cannot add %s: %w", l.Name, err)
}

// DeleteListen deletes one of the administrator's listens.
func DeleteListen(j *job.Job, name string) (changed bool, err error) {
	if changed, err = unless(ibcm.ErrNoSuchListen, j.Client.DeleteListen(name)); err != nil {
		return false, fmt.Errorf("cannot delete %s: %w", name, err)
	} else if !changed {
		j.Note("note: there is no listen %s", name)
	}
	return changed, nil
}

// FlushListens deletes them all.
func FlushListens(j *job.Job) (changed bool, err error) {
	if j.Status.Listens == 0 {
		return false, nil
	}
	return true, j.Client.FlushListens()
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
func sortOut(j *job.Job, wanted ibcm.Group) (exists bool, has, lacks []ibcm.Source, err error) {
	has, err = j.Client.GroupHas(wanted.Name, wanted.Members...)
	if errors.Is(err, ibcm.ErrNoSuchGroup) {
		return false, nil, wanted.Members, nil
	}
	return true, has, without(wanted.Members, has), err
}

// checkOutside fails if one of lacks overlaps a member that stays when those of has go.
func checkOutside(j *job.Job, name string, has, lacks []ibcm.Source) error {
	groups, err := j.Client.Groups(name, true)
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
func AddToGroup(j *job.Job, g ibcm.Group) (changed bool, err error) {
	exists, has, lacks, err := sortOut(j, g)
	if changed = !exists || lacks != nil; err == nil && changed {
		err = j.Client.AddToGroup(g.Name, lacks...)
	}
	if err != nil {
		return false, fmt.Errorf("cannot add to %s: %w", g.Name, err)
	} else if has != nil {
		j.Note("note: in the group already, so nothing changed for: %s", words.Hosts(has))
	}
	return changed, nil
}

func removeFromGroup(j *job.Job, g ibcm.Group) (changed bool, err error) {
	exists, has, lacks, err := sortOut(j, g)
	if err != nil {
		return false, err
	}
	if !exists {
		j.Note("note: there is no group %s", g.Name)
		return false, nil
	}
	if g.Members == nil {
		return unless(ibcm.ErrNoSuchGroup, j.Client.DeleteGroup(g.Name))
	}
	if lacks != nil {
		if err := checkOutside(j, g.Name, has, lacks); err != nil {
			return false, err
		}
		j.Note("note: not in the group, so nothing changed for: %s", words.Hosts(lacks))
	}
	return has != nil, j.Client.RemoveFromGroup(g.Name, has...)
}

// RemoveFromGroup deletes the group if g has no members.
func RemoveFromGroup(j *job.Job, g ibcm.Group) (changed bool, err error) {
	// Another program may have removed one of them just now.
	if changed, err = removeFromGroup(j, g); errors.Is(err, ibcm.ErrNoSuchMember) {
		changed, err = removeFromGroup(j, g)
	}
	if err != nil {
		return false, fmt.Errorf("group %s: %w", g.Name, err)
	}
	return changed, nil
}

// SetLimit limits a class.
func SetLimit(j *job.Job, limit ibcm.MADLimit) (changed bool, err error) {
	limits, err := j.Client.MADLimits()
	limits = slices.DeleteFunc(limits, func(l ibcm.MADLimit) bool { return l.Name() != limit.Name() })
	if err != nil || config.Diff(ibcm.Config{Limits: limits}, ibcm.Config{Limits: []ibcm.MADLimit{limit}}) == nil {
		return false, err
	}
	if err := j.Client.SetMADLimit(limit); err != nil {
		return false, fmt.Errorf("cannot limit %s: %w", limit.Class, err)
	}
	return true, nil
}

// DeleteLimit removes the limit of a class, or the one for these hosts.
func DeleteLimit(j *job.Job, class ibcm.Class, from []ibcm.Source) (changed bool, err error) {
	return unless(ibcm.ErrNoSuchLimit, j.Client.DeleteMADLimit(class, from...))
}

// SetDedup disables suppression if there is no hold.
func SetDedup(j *job.Job, wanted ibcm.Dedup) (changed bool, err error) {
	dedups, err := j.Client.Dedups()
	var now ibcm.Dedup
	if i := slices.IndexFunc(dedups, func(d ibcm.Dedup) bool { return d.Class == wanted.Class }); i >= 0 {
		now = dedups[i]
	}
	if err != nil || now.Hold == wanted.Hold {
		return false, err
	}
	return true, j.Client.SetDedup(wanted)
}

// SetPolicies sets the policy of one feature on several devices. It sets none if not all would fit.
func SetPolicies(j *job.Job, wanted []ibcm.PolicyRule) (changed bool, err error) {
	rules, err := j.Client.Policies()
	for _, w := range wanted {
		rules = append(slices.DeleteFunc(rules, func(r ibcm.PolicyRule) bool { return r.Feature == w.Feature && w.Device.Contains(r.Device) }), w)
		if len(wanted) > 1 && len(rules) > uapi.PoliciesMax {
			return false, fmt.Errorf("there are at most %d SA policies", uapi.PoliciesMax)
		}
	}
	for i := 0; err == nil && i < len(wanted); i++ {
		var set bool
		set, err = setPolicy(j, wanted[i])
		changed = changed || set
	}
	return changed, err
}

// setPolicy replaces the rules of narrower scope too.
func setPolicy(j *job.Job, wanted ibcm.PolicyRule) (changed bool, err error) {
	rules, err := j.Client.Policies()
	rules = slices.DeleteFunc(rules, func(r ibcm.PolicyRule) bool { return r.Feature != wanted.Feature })
	under := slices.ContainsFunc(rules, func(r ibcm.PolicyRule) bool { return r.Device.Contains(wanted.Device) })
	rules = slices.DeleteFunc(rules, func(r ibcm.PolicyRule) bool { return !wanted.Device.Contains(r.Device) })
	if err != nil || slices.Equal(rules, []ibcm.PolicyRule{wanted}) || len(rules) == 0 && !under && wanted.Policy == ibcm.Auto {
		return false, err
	}
	return true, j.Client.SetPolicy(wanted)
}
