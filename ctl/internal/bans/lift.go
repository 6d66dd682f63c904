// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/hostset"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/saved"
	"ibcm/ctl/syntax"
)

// Lifting says which of one owner's bans are to go.
type Lifting struct {
	Hosts []Host
	// Whatever was banned under one of these names goes too, even if the name has other addresses by now. If a name
	// has an error, it is not known any more, and that is the result unless something was banned under it.
	Names  map[string]error
	Via    ibcm.Via
	Owner  string
	Class  ibcm.Class // if this is set, host limits go in place of bans
	Quiet  bool       // a host that has no ban is not worth a note
	DryRun bool
}

func (l Lifting) noun() string {
	if l.Class != 0 {
		return "limit"
	}
	return "ban"
}

// choose gives the bans among all that l is for, and those of its hosts that have none.
func (l Lifting) choose(all map[ibcm.Banned]ibcm.Ban) (chosen map[ibcm.Banned]bool, free []Host, err error) {
	chosen = map[ibcm.Banned]bool{}
	labels, used := lists.Set(slices.Collect(maps.Keys(l.Names)), Label), map[string]bool{}
	for whom, ban := range all {
		if labels[ban.Name] && whom.Via == l.Via && whom.Owner == l.Owner && whom.Class == l.Class {
			chosen[whom], used[ban.Name] = true, true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Names)) {
		if !used[Label(name)] && l.Names[name] != nil {
			return nil, nil, l.Names[name]
		}
	}
	for _, host := range l.Hosts {
		whom := ibcm.Banned{Hosts: host.Source, Via: l.Via, Owner: l.Owner, Class: l.Class}
		if _, banned := all[whom]; banned {
			chosen[whom] = true
		} else {
			free = append(free, host)
		}
	}
	return chosen, free, nil
}

// overlaps finds the bans that have some of a host's addresses, on some of its networks.
type overlaps struct{ hostset.Set[ibcm.Ban] }

func overlapsIn(bans []ibcm.Ban) overlaps {
	return overlaps{hostset.By(bans, func(ban ibcm.Ban) ibcm.Source { return ban.Hosts })}
}

func (o overlaps) of(whom ibcm.Banned) []ibcm.Ban {
	return slices.DeleteFunc(o.Find(whom.Hosts), func(ban ibcm.Ban) bool { return !ban.Whom().Overlaps(whom) })
}

// Lift ends bans, in the module and in the files. stillBanned says which other bans hold for the same hosts.
func (k Keeper) Lift(l Lifting) (changed bool, stillBanned []error, err error) {
	inForce, err := k.Client.BansAndHostLimits()
	if err != nil {
		return false, nil, err
	}
	// A ban that is only in the files has not been restored yet. A fault in them shows later.
	all := map[ibcm.Banned]ibcm.Ban{}
	inFile, fileErr := k.store().List()
	maps.Copy(all, inFile)
	maps.Copy(all, byHosts(inForce))
	chosen, free, err := l.choose(all)
	if err != nil {
		return false, nil, err
	}
	staying := overlapsIn(slices.DeleteFunc(inForce, func(ban ibcm.Ban) bool { return chosen[ban.Whom()] }))
	lifted := slices.SortedFunc(maps.Keys(chosen), ibcm.Banned.Compare)
	asked := slices.Clone(lifted)
	for _, host := range Sources(free) {
		whom := ibcm.Banned{Hosts: host, Via: l.Via, Class: l.Class}
		for _, other := range staying.of(whom) {
			if other.Owner == l.Owner {
				return false, nil, fmt.Errorf("%s has no %s of its own; the %[2]s of %s can only be lifted whole",
					whom, l.noun(), other.Whom())
			}
		}
		asked = append(asked, whom)
	}
	if free != nil && !l.Quiet {
		k.Note("note: not banned by %s, so nothing changed for: %s", cmp.Or(l.Owner, syntax.Administrator),
			words.Hosts(Sources(free)))
	}
	if !l.DryRun && lifted != nil {
		err = k.store().Unban(k.Ctx, lifted...)
	} else {
		err = fileErr
	}
	if errors.Is(err, saved.ErrUnsaved) {
		err = fmt.Errorf("the %s is lifted, but may return at the next apply or reboot, because that is %w", l.noun(),
			err)
	} else if err != nil {
		return false, nil, err
	}
	for _, whom := range asked {
		if others := staying.of(whom); len(others) > 0 {
			stillBanned = append(stillBanned, fmt.Errorf("%s is still refused, wholly or in part, by the %s of %s",
				whom, l.noun(), strings.Join(words.Shortened(lists.Map(others, describe)), ", and of ")))
		}
	}
	return len(lifted) > 0, stillBanned, err
}
