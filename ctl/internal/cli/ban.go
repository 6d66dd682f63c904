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
		{name: "add", usage: "ban hosts, and end their connections", args: hosts, run: banAdd,
			flags: []cli.Flag{textFlag("for", "lift the ban after `TIME`, such as 1h or 7d"), dryRunFlag(), jsonFlag()}},
		{name: "del", usage: "lift bans", args: hosts, run: banDel},
		{name: "list", usage: "list the bans", flags: []cli.Flag{jsonFlag()}, run: connected(banList)},
		{name: "restore", usage: "put the saved bans into force, as after a reboot", run: connected(func(c *call) error { return bans.Restore(c.job) })},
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
	hosts, left := c.hosts(c.Args().Slice()), orElse(c, "for", ibcm.ParseBanTime, 0)
	if err := c.look(); err != nil {
		return err
	}
	// This has the SA asked for the LIDs of a port, by which the module finds its connections. Should
	// the SA be silent, the ban is made all the same, and the module ends them when it has the answer.
	c.job.Warn(analysis.Hosts(c.job, "ban", hosts...)...)
	if c.Bool("dry-run") {
		return c.showDryRun(lists.Map(hosts, func(host ibcm.Source) ibcm.Selection { return ibcm.Selection{From: &host} }))
	}
	added, err := bans.Add(c.job, hosts, left)
	if added == nil {
		return err
	}
	return errors.Join(c.show(added, func() {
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
	return bans.Lift(c.job, hosts)
}

func banList(c *call) error {
	inForce, err := c.job.Client.Bans()
	if err != nil {
		return err
	}
	if err := bans.CheckSaved(c.job, inForce); err != nil {
		c.job.Warn(err)
	}
	rows := lists.Map(inForce, bans.RowOf)
	return c.show(rows, func() { table(c, "HOST\tUNTIL", rows, func(b bans.Row) []any { return []any{b.Host, b.End()} }) })
}
