// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/hostset"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/saved"
	"ibcm/ctl/syntax"
)

// Row is a ban as it is shown.
type Row struct {
	Host     ibcm.Source `json:"host"`
	Via      ibcm.Via    `json:"via,omitempty"`
	Until    *time.Time  `json:"until"`
	Reason   string      `json:"reason"`
	Author   string      `json:"author"`
	Hits     uint64      `json:"hits"`
	Owner    string      `json:"owner"`
	PeerName string      `json:"peer_name,omitempty"`
	Saved    *bool       `json:"saved"` // nil for a user who cannot read the files
}

// RowOf turns the time that is left into a date.
func RowOf(ban ibcm.Ban) Row {
	row := Row{Host: ban.Hosts, Via: ban.Via, Reason: ban.Reason, Hits: ban.Hits,
		Owner: cmp.Or(ban.Owner, syntax.Administrator)}
	if ban.Left != 0 {
		row.Until = new(time.Now().Add(ban.Left).Round(time.Second))
	}
	if ban.Author != nil {
		row.Author = words.User(*ban.Author)
	}
	return row
}

// namedRow is RowOf with the name under which the host was banned, or else its present one.
func (k Keeper) namedRow(ban ibcm.Ban) Row {
	row := RowOf(ban)
	if row.PeerName = ban.Name; ban.Name == "" || ban.Name[0] == '@' {
		row.PeerName = k.Names.Of(ban.Hosts)
	}
	return row
}

// Explained completes the ban that explain has found. That has only its hosts, and the end of its last owner's ban.
func (k Keeper) Explained(found ibcm.Ban) Row {
	inForce, _ := k.Client.BansOf(found.Via, found.Hosts) // without them, there are only fewer details
	for _, ban := range inForce {
		if !found.Outlasts(ban) {
			return k.namedRow(ban)
		}
	}
	return k.namedRow(found)
}

// Whom says whom it bans.
func (b Row) Whom() string {
	return identity.Identity{PeerName: b.PeerName}.After(ibcm.Banned{Hosts: b.Host, Via: b.Via})
}

// End completes the sentence "it lasts until".
func (b Row) End() string {
	if b.Until == nil {
		return "it is lifted"
	}
	return b.Until.Format(time.DateTime)
}

// List is the bans in force, held against the files.
type List struct {
	Rows    []Row
	Unsaved int
	Faults  []error // each says what to do
}

// Compare holds the bans and the host limits in force against the files.
func (k Keeper) Compare(inForce []ibcm.Ban) List {
	l := List{Rows: lists.Map(inForce, RowOf)}
	inFile, err := k.store().List()
	if errors.Is(err, fs.ErrPermission) {
		return l
	} else if err != nil {
		l.Faults = append(l.Faults,
			fmt.Errorf(`%w; put a whole file back, or give its bans up with "ibcmctl ban save --force"`, err))
	}
	for i, ban := range inForce {
		kept, found := inFile[ban.Whom()]
		if l.Rows[i].Saved = new(found && !ban.Outlasts(kept)); !*l.Rows[i].Saved {
			l.Unsaved++
		}
	}
	if l.Unsaved > 0 && err == nil {
		l.Faults = append(l.Faults, fmt.Errorf(`a reboot would end %s, unsaved so far; run "ibcmctl ban save"`,
			words.Counted(l.Unsaved, "ban")))
	}
	if lacking := saved.Lacking(inFile, inForce); lacking != nil {
		l.Faults = append(l.Faults, fmt.Errorf(`%s has %s that the module lacks; run "ibcmctl ban restore"`,
			k.store().Path(), words.Counted(len(lacking), "ban")))
	}
	return l
}

// Unsaved counts the bans and the host limits that a reboot would end.
func (k Keeper) Unsaved() (int, error) {
	if k.store().AreSaved() {
		return 0, nil
	}
	inForce, err := k.Client.BansAndHostLimits()
	return k.Compare(inForce).Unsaved, err
}

// List gives the bans that hold for any of the hosts, with their names. With no hosts, it gives all.
func (k Keeper) List(hosts []ibcm.Source) (List, error) {
	inForce, err := k.Client.BansAndHostLimits()
	l, wanted := List{}, hostset.Of(hosts)
	if hosts == nil || !k.store().AreSaved() {
		l = k.Compare(inForce)
	}
	shown := []Row{}
	for i, ban := range inForce {
		if ban.Class != 0 || hosts != nil && !wanted.Overlaps(ban.Hosts) {
			continue
		}
		row := k.namedRow(ban)
		if row.Saved = new(true); l.Rows != nil {
			row.Saved = l.Rows[i].Saved
		}
		shown = append(shown, row)
	}
	l.Rows = shown
	return l, err
}
