// SPDX-License-Identifier: GPL-2.0

// Package bans changes the bans in the module, and in the file that keeps them across a reboot.
package bans

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// Row is a ban as it is shown.
type Row struct {
	Host  ibcm.Source `json:"host"`
	Until *time.Time  `json:"until"`
}

// RowOf turns the time that is left into a date.
func RowOf(ban ibcm.Ban) Row {
	if ban.Left == 0 {
		return Row{Host: ban.Hosts}
	}
	return Row{ban.Hosts, new(time.Now().Add(ban.Left).Round(time.Second))}
}

// End completes the sentence "it lasts until".
func (b Row) End() string {
	if b.Until == nil {
		return "it is lifted"
	}
	return b.Until.Format(time.DateTime)
}

// change runs inModule, and then makes the same change in the state file.
// In an incident the module comes first, so a fault of the file is returned apart.
func change(j *job.Job, inModule func() error, remove []ibcm.Source, add []savedBan) (unsaved, err error) {
	store, unsaved := lock(j.StateDir)
	if unsaved == nil {
		defer store.unlock()
	}
	if err = inModule(); err == nil && unsaved == nil {
		unsaved = store.update(remove, add)
	}
	return unsaved, err
}

func hostsOf(ban ibcm.Ban) ibcm.Source { return ban.Hosts }

// Overlapping names a ban that has some of these hosts, or returns "".
func Overlapping(bans []ibcm.Ban, hosts ibcm.Source) string {
	if i := slices.IndexFunc(bans, func(ban ibcm.Ban) bool { return ban.Hosts.Overlaps(hosts) }); i >= 0 {
		return bans[i].Hosts.String()
	}
	return ""
}

// missingBans returns the saved bans that are not among those in force.
func missingBans(j *job.Job, inForce []ibcm.Ban) (missing []ibcm.Ban, err error) {
	saved, err := readFile(j.StateDir)
	known := lists.Set(inForce, hostsOf)
	for _, ban := range saved {
		var left time.Duration
		if !ban.Until.IsZero() {
			// The clock may be far off this early in a boot.
			left = min(max(time.Until(ban.Until), time.Millisecond), ibcm.MaxBan)
		}
		if !known[ban.Hosts] {
			missing = append(missing, ibcm.Ban{Hosts: ban.Hosts, Left: left})
		}
	}
	return missing, err
}

// Restore puts the saved bans into force.
func Restore(j *job.Job) error {
	if saved, err := readFile(j.StateDir); len(saved) == 0 {
		return err
	}
	// The folder may not be writable yet, but it can be locked.
	store, err := lock(j.StateDir)
	if err != nil {
		return err
	}
	defer store.unlock()
	inForce, err := j.Client.Bans()
	if err != nil {
		return err
	}
	missing, err := missingBans(j, inForce)
	if err == nil && missing != nil {
		if _, err = j.Client.Ban(missing...); err == nil {
			j.Note("note: restored %s from %s", words.Counted(len(missing), "ban"), filePath(j.StateDir))
		}
	}
	return err
}

// CheckSaved returns an error if the state file is faulty, or has bans that are not in force.
func CheckSaved(j *job.Job, inForce []ibcm.Ban) error {
	missing, err := missingBans(j, inForce)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if missing != nil {
		return fmt.Errorf(`%s has %s that the module lacks; run "ibcmctl ban restore"`, filePath(j.StateDir), words.Counted(len(missing), "ban"))
	}
	return err
}

// Lift ends the bans of exactly these hosts, in the module and in the file.
func Lift(j *job.Job, hosts []ibcm.Source) error {
	var bans []ibcm.Ban
	unsaved, err := change(j, func() (err error) {
		if bans, err = j.Client.Bans(); err != nil {
			return err
		}
		// A ban that is only in the file has not been restored yet. A fault in the file shows later.
		saved, _ := readFile(j.StateDir)
		inForce, inFile := lists.Set(bans, hostsOf), lists.Set(saved, func(ban savedBan) ibcm.Source { return ban.Hosts })
		for _, host := range hosts {
			if inForce[host] || inFile[host] {
				continue
			}
			if other := Overlapping(bans, host); other != "" {
				return fmt.Errorf("%s has no ban of its own; the ban of %s can only be lifted whole", host, other)
			}
			return fmt.Errorf(`%s is not banned; "ibcmctl ban list" shows who is`, host)
		}
		return j.Client.Unban(slices.DeleteFunc(slices.Clone(hosts), func(s ibcm.Source) bool { return !inForce[s] })...)
	}, hosts, nil)
	if err != nil {
		return err
	}
	lifted := lists.Set(hosts, func(s ibcm.Source) ibcm.Source { return s })
	bans = slices.DeleteFunc(bans, func(ban ibcm.Ban) bool { return lifted[ban.Hosts] })
	for _, host := range hosts[:min(len(hosts), job.WarningsShown)] {
		if other := Overlapping(bans, host); other != "" {
			j.Note("warning: %s is still refused, wholly or in part, by the ban of %s", host, other)
		}
	}
	if unsaved != nil {
		return fmt.Errorf("the ban is lifted, but may return at the next apply or reboot: %w", unsaved)
	}
	return nil
}

var banned = ibcm.Selection{Banned: true}

// Added is the result of Add.
type Added struct {
	Bans []Row `json:"bans"`
	conns.Outcome
}

// Add bans hosts for so long, or with 0 until that is lifted. It waits for their connections to end.
// With a result, the bans are in force, and an error says what else went wrong.
func Add(j *job.Job, hosts []ibcm.Source, left time.Duration) (*Added, error) {
	var until time.Time
	if left != 0 {
		until = time.Now().Add(left).UTC().Truncate(time.Millisecond)
	}
	bans := lists.Map(hosts, func(s ibcm.Source) ibcm.Ban { return ibcm.Ban{Hosts: s, Left: left} })
	ending := 0
	unsaved, err := change(j, func() (err error) {
		ending, err = j.Client.Ban(bans...)
		return err
	}, nil, lists.Map(hosts, func(s ibcm.Source) savedBan { return savedBan{s, until} }))
	if err != nil {
		return nil, err
	}
	if unsaved != nil {
		unsaved = fmt.Errorf("the ban is in force, but will not outlast a reboot: %w", unsaved)
	}
	var lateErr error
	// The module may have to ask the SA again before it can tell whose connections are a port's.
	if slices.ContainsFunc(hosts, ibcm.Source.NamesPort) {
		identity.Load(j)
		var late int
		late, lateErr = j.Client.End(banned)
		ending += late
	}
	outcome, err := conns.Ending{Count: ending, Selections: []ibcm.Selection{banned}, Hosts: hosts}.Await(j)
	return &Added{lists.Map(bans, RowOf), outcome}, errors.Join(unsaved, lateErr, err)
}
