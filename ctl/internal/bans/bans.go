// SPDX-License-Identifier: GPL-2.0

// Package bans is the commands on bans: what they check, and what they say.
package bans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/folder"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/memo"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/saved"
	"ibcm/ctl/syntax"
)

// Keeper keeps the bans of one host, in the module and in the files of StateDir.
type Keeper struct {
	*module.Module
	*words.Log
	Conns    conns.Table
	StateDir string
	Memo     memo.Place
}

func (k Keeper) store() saved.Bans {
	return saved.Bans{Client: k.Client, Dir: k.StateDir, Memo: string(k.Memo), Warn: func(err error) {
		if !slices.Contains(k.Warnings, err.Error()) {
			k.Warn(err)
		}
	}}
}

func byHosts(bans []ibcm.Ban) map[ibcm.Banned]ibcm.Ban {
	found := make(map[ibcm.Banned]ibcm.Ban, len(bans))
	for _, ban := range bans {
		found[ban.Whom()] = ban
	}
	return found
}

// describe names a ban, with its owner, or a host limit.
func describe(ban ibcm.Ban) string {
	if ban.Class != 0 {
		return fmt.Sprintf("%s (%s)", ban.Whom(), ban.MADLimit().Rate())
	}
	return fmt.Sprintf("%s (owner %s)", ban.Whom(), cmp.Or(ban.Owner, syntax.Administrator))
}

// Restore puts the saved bans into force.
func (k Keeper) Restore() (changed bool, err error) {
	count, err := k.store().Restore(k.Ctx)
	if errors.Is(err, ibcm.ErrTooManyBans) {
		return false, fmt.Errorf(`the saved bans are not in force: %w; take some out of %s with "ibcmctl ban del"`, err,
			k.store().Path())
	} else if err != nil {
		return false, fmt.Errorf(`the saved bans are not in force: %w; put a whole file back, `+
			`or give them up with "ibcmctl ban save --force"`, err)
	}
	if count > 0 {
		k.Note("note: restored %s", words.Counted(count, "ban"))
	}
	return count > 0, nil
}

// Save adds the module's bans to the files. With force, it gives up files that are damaged.
func (k Keeper) Save(force bool) (changed bool, err error) {
	aside := false
	if force {
		if aside, err = k.store().SetAside(); err != nil {
			return false, err
		}
	}
	if aside {
		k.Warnf("the bans of the damaged file are given up; it is now %s.damaged", k.store().Path())
	}
	changed, err = k.store().Save(k.Ctx)
	return changed || aside, err
}

// CatchUp saves what an earlier command could not, if that is quickly done. Otherwise "ban list" and doctor go on
// saying so.
func (k Keeper) CatchUp() {
	ctx, cancel := context.WithTimeout(k.Ctx, folder.Moment)
	defer cancel()
	if status, err := k.Client.Status(); err == nil && status.Bans+status.HostLimits > 0 && !k.store().AreSaved() {
		_, _ = k.store().Save(ctx)
	}
}

var banned = ibcm.Selection{Banned: true}

// Added is the result of Add.
type Added struct {
	Changed bool  `json:"-"`
	Bans    []Row `json:"bans"`
	conns.Outcome
}

// compare gives the bans that were asked for as they are now, and says which were there already.
func (k Keeper) compare(asked, before, after []ibcm.Ban) (bans []ibcm.Ban, changed bool) {
	was, is := byHosts(before), byHosts(after)
	var same, longer []ibcm.Banned
	for _, ban := range asked {
		now, listed := is[ban.Whom()]
		isNews := differs(ban, was)
		switch {
		case !listed:
			now = ban
		case now.Outlasts(ban):
			longer = append(longer, ban.Whom())
		case !isNews:
			same = append(same, ban.Whom())
		}
		changed = changed || isNews
		bans = append(bans, now)
	}
	if same != nil {
		k.Note("note: banned already, so nothing changed for: %s", words.Hosts(same))
	}
	if longer != nil {
		k.Note("note: banned for longer already, which only --force shortens: %s", words.Hosts(longer))
	}
	return bans, changed
}

// differs reports whether asking for ban would change what is in force.
func differs(ban ibcm.Ban, inForce map[ibcm.Banned]ibcm.Ban) bool {
	old, exists := inForce[ban.Whom()]
	return !exists || ban.Outlasts(old) || ban.Force && old.Outlasts(ban) || !ban.HasRateOf(old) ||
		ban.Reason != "" && ban.Reason != old.Reason
}

// WouldChange reports whether Add would change any ban.
func (k Keeper) WouldChange(named []Host, model ibcm.Ban) (bool, error) {
	before, err := k.Client.BansOf(model.Via, Sources(named)...)
	inForce := byHosts(before)
	return slices.ContainsFunc(bansOf(named, model), func(ban ibcm.Ban) bool { return differs(ban, inForce) }), err
}

// Limit gives each of the hosts the host limit of model, in place of any that it has for that class.
func (k Keeper) Limit(named []Host, model ibcm.Ban) (changed bool, err error) {
	model.Force = true
	before, err := k.Client.HostLimits()
	if err != nil {
		return false, err
	}
	asked, inForce := bansOf(named, model), byHosts(before)
	if _, err = k.store().Ban(k.Ctx, asked...); errors.Is(err, saved.ErrUnsaved) {
		err = fmt.Errorf("the limit is in force, but a reboot would end it, because it is %w", err)
	}
	return slices.ContainsFunc(asked, func(limit ibcm.Ban) bool { return differs(limit, inForce) }), err
}

func endedOn(ports []ibcm.Port) (count int) {
	for _, port := range ports {
		count += int(port.Counters[ibcm.CounterConnEnded])
	}
	return count
}

// Add bans hosts on the terms of model, and waits for their connections to end.
// With a result, the bans are in force, and an error says what else went wrong.
func (k Keeper) Add(named []Host, model ibcm.Ban) (*Added, error) {
	hosts, asked := Sources(named), bansOf(named, model)
	before, _ := k.Client.BansOf(model.Via, hosts...) // only to say what has changed, so it must not stop the ban
	ending, unsaved := k.store().Ban(k.Ctx, asked...)
	if unsaved != nil && !errors.Is(unsaved, saved.ErrUnsaved) {
		return nil, unsaved
	}
	after, _ := k.Client.BansOf(model.Via, hosts...)
	bans, changed := k.compare(asked, before, after)
	rows := lists.Map(bans, k.namedRow)
	for i := range rows {
		rows[i].Saved = new(unsaved == nil)
	}
	if unsaved != nil {
		unsaved = fmt.Errorf("the ban is in force, but a reboot would end it, because it is %w; "+
			"each later change tries again", unsaved)
	}
	var lateErr error
	// The module may have to ask the SA before it can tell whose connections are a port's.
	if slices.ContainsFunc(hosts, ibcm.Source.NamesPort) {
		identity.OfPeers(k.Module)
		var late int
		late, lateErr = k.Client.End(banned)
		// It ends some by itself, as each answer comes.
		ports, _ := k.Client.Ports()
		ending = max(ending+late, endedOn(ports)-endedOn(k.Ports))
	}
	outcome, err := conns.Ending{Count: ending, Selections: []ibcm.Selection{banned}, Hosts: hosts}.Await(k.Conns)
	missed, missedErr := k.OtherAddresses(hosts, model.Via)
	outcome.Unsure = append(outcome.Unsure, k.Conns.Rows(missed, true)...)
	k.Warn(warn.DEVX(k.Conns, k.Status.DEVX)...)
	k.warnOfUnseen(named)
	// This can wait for the SA, so it follows the ban.
	useless := k.Check(named, model.Via)
	if useless != nil {
		useless = fmt.Errorf("the ban is in force, but %w", useless)
	}
	return &Added{changed || outcome.Ended > 0, rows, outcome}, errors.Join(unsaved, useless, lateErr, err, missedErr)
}
