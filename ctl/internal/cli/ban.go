// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/syntax"
)

func banCommands() []command {
	hosts := []string{"HOST..."}
	return []command{{name: "ban", usage: "cut hosts off, whatever the rules say", sub: []command{
		{name: "add", usage: "ban hosts, and end their connections", args: hosts, run: banAdd, changes: true,
			flags: []cli.Flag{
				viaFlag("only on"),
				textFlag("for", "lift the ban after `TIME`, such as 1h or 7d"),
				textFlag("reason", "say why, in `TEXT` that every user can read"),
				textFlag("owner",
					"the `OWNER` of the ban (default: admin); a host is free when all its owners have lifted theirs"),
				boolFlag("force", "set the end even if that shortens a ban"),
				dryRunFlag(), jsonFlag(),
			}},
		{name: "del", usage: "lift bans", args: hosts, flags: []cli.Flag{viaFlag("the bans for"),
			textFlag("owner", "the bans of this `OWNER` (default: admin)"), dryRunFlag(), jsonFlag()},
			run: banDel, changes: true},
		{name: "list", usage: "list the bans, or those that hold for some hosts", args: []string{"[HOST...]"},
			flags: []cli.Flag{jsonFlag()}, run: banList},
		{name: "restore", usage: "put the saved bans into force, as after a reboot", flags: []cli.Flag{jsonFlag()},
			changes: true,
			run:     connected(func(c *call) error { return c.done(c.bans().Restore()) })},
		{name: "save", usage: "save the bans that are not saved yet",
			flags: []cli.Flag{boolFlag("force", "give up the bans of a file that is damaged"), jsonFlag()},
			run:   connected(func(c *call) error { return c.done(c.bans().Save(c.Bool("force"))) })},
	}}}
}

// banVia reads --via. A ban has no device, so that it cannot lapse when an adapter is renamed or replaced.
func (c *call) banVia() (via ibcm.Via) {
	for i, place := range c.places() {
		if i > 0 && place.Via != via {
			c.fail("--via: this interface is on %s and on %s; name one", via, place.Via)
		} else if i == 0 && place.Device.Name != "" {
			c.log.Note("note: %s is on %s, and a ban holds there on every device", c.String("via"), place.Via)
		}
		via = place.Via
	}
	return via
}

func banDryRun(c *call, named []bans.Host, model ibcm.Ban) error {
	via := model.Via
	wouldChange, err := c.bans().WouldChange(named, model)
	if err != nil {
		return err
	}
	hosts, useless := bans.Sources(named), c.bans().Check(named, via)
	if useless != nil {
		useless = fmt.Errorf("the ban would be in force, but %w", useless)
	}
	missed, err := c.bans().OtherAddresses(hosts, via)
	if missed == nil && err != nil {
		return err
	} else if err != nil {
		c.log.Warn(err)
	}
	selections := lists.Map(hosts,
		func(host ibcm.Source) ibcm.Selection { return ibcm.Selection{From: &host, Via: via} })
	return errors.Join(c.showDryRun(wouldChange, selections, missed...), useless)
}

func banAdd(c *call) error {
	hosts := c.hostArgs(c.Args().Slice())
	model := ibcm.Ban{Left: orElse(c, "for", syntax.ParseBanTime, 0),
		Reason: orElse(c, "reason", syntax.ParseReason, ""), Force: c.Bool("force"),
		Via: c.banVia(), Owner: orElse(c, "owner", syntax.ParseOwner, "")}
	if err := c.look(); err != nil {
		return err
	}
	hosts, err := c.members(hosts)
	if err != nil {
		return err
	}
	if c.Bool("dry-run") {
		return banDryRun(c, hosts, model)
	}
	added, err := c.bans().Add(hosts, model)
	return c.showAdded(hosts, added, err)
}

// showAdded takes the results of Keeper.Add.
func (c *call) showAdded(hosts []bans.Host, added *bans.Added, err error) error {
	if added == nil {
		return err
	}
	c.log.Warn(warn.Floods(c.module, bans.Sources(hosts))...)
	return errors.Join(c.showChanged(added.Changed, added, func() {
		for _, row := range added.Bans {
			c.say("banned %s until %s", row.Whom(), row.End())
		}
		c.printEnded(added.Outcome)
	}), err)
}

// lift lifts the bans or the host limits of the hosts in texts.
func (c *call) lift(lifting bans.Lifting, texts []string) (changed bool, _ error) {
	lifting.Names = map[string]error{}
	// A name or a group that has gone is no fault here, since its bans may still be there.
	hosts, err := c.namedHosts(texts, func(name string) (addresses []ibcm.Source, _ error) {
		addresses, lifting.Names[name] = c.module.Names.Lookup(name)
		return addresses, nil
	})
	c.parsed(err)
	if err := c.connect(); err != nil {
		return false, err
	}
	for _, host := range hosts {
		members, err := c.members([]bans.Host{host})
		if lifting.Hosts = append(lifting.Hosts, members...); host.Group != "" {
			lifting.Names["@"+host.Group] = err
		}
	}
	changed, stillBanned, err := c.bans().Lift(lifting)
	c.log.Warn(stillBanned...)
	return changed, err
}

func banDel(c *call) error {
	lifting := bans.Lifting{Via: c.banVia(), Owner: orElse(c, "owner", syntax.ParseOwner, ""),
		DryRun: c.Bool("dry-run")}
	return c.done(c.lift(lifting, c.Args().Slice()))
}

func (c *call) printBans(rows []bans.Row) {
	table(c, "HOST\tUNTIL\tSTATE\tHITS\tOWNER\tAUTHOR\tREASON", rows, func(b bans.Row) []any {
		until, state := "no end", ""
		if b.Until != nil {
			until = b.End()
		}
		if b.Saved != nil {
			state = map[bool]string{true: "saved", false: "unsaved"}[*b.Saved]
		}
		return []any{b.Whom(), until, state, b.Hits, b.Owner, b.Author, b.Reason}
	})
}

func banList(c *call) error {
	named := c.hostArgs(c.Args().Slice())
	if err := c.connect(); err != nil {
		return err
	}
	hosts, err := c.withMembers(named)
	if err != nil {
		return err
	}
	list, err := c.bans().List(hosts)
	if err != nil {
		return err
	}
	c.log.Warn(list.Faults...)
	return c.show(list.Rows, func() { c.printBans(list.Rows) })
}
