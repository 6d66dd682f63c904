// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/analysis"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/lists"
)

func banCommands() []command {
	hosts := []string{"HOST..."}
	return []command{{name: "ban", usage: "refuse hosts whatever the listens say", sub: []command{
		{name: "add", usage: "ban hosts, and end their connections", args: hosts, run: banAdd, changes: true, flags: []cli.Flag{
			textFlag("for", "lift the ban after `TIME`, such as 1h or 7d"),
			textFlag("reason", "say why, in `TEXT` that every user can read"),
			boolFlag("force", "even if that shortens a ban"),
			dryRunFlag(), jsonFlag(),
		}},
		{name: "del", usage: "lift bans", args: hosts, flags: []cli.Flag{jsonFlag()}, run: banDel, changes: true},
		{name: "list", usage: "list the bans", flags: []cli.Flag{jsonFlag()}, run: connected(banList)},
		{name: "restore", usage: "put the saved bans into force, as after a reboot", flags: []cli.Flag{jsonFlag()}, changes: true,
			run: connected(func(c *call) error { return c.done(bans.Restore(c.job)) })},
		{name: "save", usage: "save the bans that are not saved yet",
			flags: []cli.Flag{boolFlag("force", "give up the bans of a file that is damaged"), jsonFlag()},
			run:   connected(func(c *call) error { return c.done(bans.Save(c.job, c.Bool("force"))) })},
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

func banAdd(c *call) error {
	hosts := c.hosts(c.Args().Slice())
	model := ibcm.Ban{Left: orElse(c, "for", ibcm.ParseBanTime, 0), Reason: orElse(c, "reason", ibcm.ParseReason, ""), Force: c.Bool("force")}
	if err := c.look(); err != nil {
		return err
	}
	if c.Bool("dry-run") {
		c.job.Warn(analysis.Hosts(c.job, "ban", hosts...)...)
		return c.showDryRun(lists.Map(hosts, func(host ibcm.Source) ibcm.Selection { return ibcm.Selection{From: &host} }))
	}
	added, err := bans.Add(c.job, hosts, model)
	if added == nil {
		return err
	}
	// This can wait for the SA, so it follows the ban.
	c.job.Warn(analysis.Hosts(c.job, "ban", hosts...)...)
	return errors.Join(c.showChanged(added.Changed, added, func() {
		for _, row := range added.Bans {
			c.say("banned %s until %s", row.Host, row.End())
		}
		c.printEnded(added.Outcome)
	}), err)
}

func banDel(c *call) error {
	hosts := c.hosts(c.Args().Slice())
	if err := c.connect(); err != nil {
		return err
	}
	return c.done(bans.Lift(c.job, hosts))
}

func banList(c *call) error {
	inForce, err := c.job.Client.Bans()
	if err != nil {
		return err
	}
	list := bans.Compare(c.job, inForce)
	c.job.Warn(list.Faults...)
	return c.show(list.Rows, func() {
		table(c, "HOST\tUNTIL\tSTATE\tHITS\tAUTHOR\tREASON", list.Rows, func(b bans.Row) []any {
			until, state := "no end", ""
			if b.Until != nil {
				until = b.End()
			}
			if b.Saved != nil {
				state = map[bool]string{true: "saved", false: "unsaved"}[*b.Saved]
			}
			return []any{b.Host, until, state, b.Hits, b.Author, b.Reason}
		})
	})
}
