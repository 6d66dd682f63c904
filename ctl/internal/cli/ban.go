// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/state"
)

func banCommands() []command {
	hosts := []string{"HOST..."}
	return []command{{name: "ban", usage: "refuse hosts whatever the listens say", sub: []command{
		{name: "add", usage: "ban hosts, and end their connections", args: hosts, run: banAdd,
			flags: []cli.Flag{textFlag("for", "lift the ban after `TIME`, such as 1h or 7d"), jsonFlag()}},
		{name: "del", usage: "lift bans", args: hosts, run: banDel},
		{name: "list", usage: "list the bans", flags: []cli.Flag{jsonFlag()}, run: connected(banList)},
		{name: "restore", usage: "put the saved bans into force, as after a reboot", run: connected(restoreBans)},
	}}}
}

// hosts reads arguments that each hold one host, or several with commas. It sorts them.
func (c *call) hosts(args []string) (hosts []ibcm.Source) {
	for _, arg := range args {
		for text := range ibcm.SplitList(arg) {
			source, err := ibcm.ParseSource(text)
			c.parsed(err)
			hosts = append(hosts, source)
		}
	}
	return ibcm.SortSources(hosts)
}

type banJSON struct {
	Host  ibcm.Source `json:"host"`
	Until *time.Time  `json:"until"`
}

func banToJSON(ban ibcm.Ban) banJSON {
	if ban.Left == 0 {
		return banJSON{Host: ban.Hosts}
	}
	return banJSON{ban.Hosts, new(time.Now().Add(ban.Left).Round(time.Second))}
}

func (b banJSON) end() string {
	if b.Until == nil {
		return "it is lifted"
	}
	return b.Until.Format(time.DateTime)
}

// changeBans runs inModule, and then makes the same change in the state file.
// In an incident the module comes first, so a fault of the file is returned apart.
func (c *call) changeBans(inModule func() error, remove []ibcm.Source, add []state.Ban) (unsaved, err error) {
	store, unsaved := state.Lock(c.env.StateDir)
	if unsaved == nil {
		defer store.Unlock()
	}
	if err = inModule(); err == nil && unsaved == nil {
		unsaved = store.Update(remove, add)
	}
	return unsaved, err
}

func banAdd(c *call) error {
	hosts, left := c.hosts(c.Args().Slice()), orElse(c, "for", ibcm.ParseBanTime, 0)
	status, ports, err := c.connectForConns()
	if err != nil {
		return err
	}
	bans := convert(hosts, func(s ibcm.Source) ibcm.Ban { return ibcm.Ban{Hosts: s, Left: left} })
	saved := convert(hosts, func(s ibcm.Source) state.Ban { return state.Ban{Hosts: s} })
	for i := 0; left != 0 && i < len(saved); i++ {
		saved[i].Until = time.Now().Add(left).UTC().Truncate(time.Millisecond)
	}
	// The module can find a port's connections only if it knows the port's LIDs. Should the SA
	// be silent, the ban is made all the same, and the module ends them when it has the answer.
	c.warnOfHosts("ban", ports, hosts...)
	ending := 0
	unsaved, err := c.changeBans(func() (err error) {
		ending, err = c.client.Ban(bans...)
		return err
	}, nil, saved)
	if err != nil {
		return err
	}
	if unsaved != nil {
		unsaved = fmt.Errorf("the ban is in force, but will not outlast a reboot: %w", unsaved)
	}
	if !status.Tracking {
		c.warn(fmt.Errorf("only new connections are refused: %w", errNotTracking))
	}
	outcome, err := c.awaitEnd(ending, ports, ibcm.Selection{Banned: true})
	if err != nil {
		return errors.Join(err, unsaved)
	}
	rows := convert(bans, banToJSON)
	return errors.Join(c.show(struct {
		Bans []banJSON `json:"bans"`
		endedJSON
	}{rows, outcome}, func() {
		for _, row := range rows {
			c.say("banned %s until %s", row.Host, row.end())
		}
		c.printEnded(outcome)
	}), unsaved, outcome.err())
}

func setOf[T any, K comparable](list []T, key func(T) K) map[K]bool {
	set := make(map[K]bool, len(list))
	for _, item := range list {
		set[key(item)] = true
	}
	return set
}

func hostsOf(ban ibcm.Ban) ibcm.Source { return ban.Hosts }

func overlapping(bans []ibcm.Ban, hosts ibcm.Source) string {
	if i := slices.IndexFunc(bans, func(ban ibcm.Ban) bool { return ban.Hosts.Overlaps(hosts) }); i >= 0 {
		return bans[i].Hosts.String()
	}
	return ""
}

func banDel(c *call) error {
	hosts := c.hosts(c.Args().Slice())
	if err := c.connect(); err != nil {
		return err
	}
	var bans []ibcm.Ban
	unsaved, err := c.changeBans(func() (err error) {
		if bans, err = c.client.Bans(); err != nil {
			return err
		}
		// A ban that is only in the file has not been restored yet. A fault in the file shows later.
		saved, _ := state.Bans(c.env.StateDir)
		inForce, inFile := setOf(bans, hostsOf), setOf(saved, func(ban state.Ban) ibcm.Source { return ban.Hosts })
		for _, host := range hosts {
			if inForce[host] || inFile[host] {
				continue
			}
			if other := overlapping(bans, host); other != "" {
				return fmt.Errorf("%s has no ban of its own; the ban of %s can only be lifted whole", host, other)
			}
			return fmt.Errorf(`%s is not banned; "ibcmctl ban list" shows who is`, host)
		}
		return c.client.Unban(slices.DeleteFunc(slices.Clone(hosts), func(s ibcm.Source) bool { return !inForce[s] })...)
	}, hosts, nil)
	if err != nil {
		return err
	}
	lifted := setOf(hosts, func(s ibcm.Source) ibcm.Source { return s })
	bans = slices.DeleteFunc(bans, func(ban ibcm.Ban) bool { return lifted[ban.Hosts] })
	for _, host := range hosts[:min(len(hosts), warningsShown)] {
		if other := overlapping(bans, host); other != "" {
			c.note("warning: %s is still refused, wholly or in part, by the ban of %s", host, other)
		}
	}
	if unsaved != nil {
		return fmt.Errorf("the ban is lifted, but may return at the next apply or reboot: %w", unsaved)
	}
	return nil
}

// missingBans returns the saved bans that are not among those in force.
func (c *call) missingBans(inForce []ibcm.Ban) (missing []ibcm.Ban, err error) {
	saved, err := state.Bans(c.env.StateDir)
	known := setOf(inForce, hostsOf)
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

func restoreBans(c *call) error {
	if saved, err := state.Bans(c.env.StateDir); len(saved) == 0 {
		return err
	}
	// The folder may not be writable yet, but it can be locked.
	store, err := state.Lock(c.env.StateDir)
	if err != nil {
		return err
	}
	defer store.Unlock()
	inForce, err := c.client.Bans()
	if err != nil {
		return err
	}
	missing, err := c.missingBans(inForce)
	if err == nil && missing != nil {
		if _, err = c.client.Ban(missing...); err == nil {
			c.note("note: restored %s from %s", counted(len(missing), "ban"), state.Path(c.env.StateDir))
		}
	}
	return err
}

// checkSavedBans returns an error if the state file is faulty, or has bans that are not in force.
func (c *call) checkSavedBans(inForce []ibcm.Ban) error {
	missing, err := c.missingBans(inForce)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if missing != nil {
		return fmt.Errorf(`%s has %s that the module lacks; run "ibcmctl ban restore"`, state.Path(c.env.StateDir), counted(len(missing), "ban"))
	}
	return err
}

func banList(c *call) error {
	bans, err := c.client.Bans()
	if err != nil {
		return err
	}
	if err := c.checkSavedBans(bans); err != nil {
		c.warn(err)
	}
	rows := convert(bans, banToJSON)
	return c.show(rows, func() { table(c, "HOST\tUNTIL", rows, func(b banJSON) []any { return []any{b.Host, b.end()} }) })
}
