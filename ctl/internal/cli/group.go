// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

func groupCommands() []command {
	args, changing := []string{"NAME", "[MEMBER...]"}, []cli.Flag{evictFlag(), jsonFlag()}
	return []command{{name: "group", usage: "add, delete and list groups of hosts", sub: []command{
		{name: "add", usage: "make a group, or add hosts to it", args: args, flags: changing, run: groupAdd},
		{name: "del", usage: "remove hosts from a group; with none, delete the group", args: args, flags: changing, run: groupDel},
		{name: "list", usage: "list the groups, or the members of one", args: []string{"[NAME]"}, flags: []cli.Flag{jsonFlag()}, run: groupList},
	}}}
}

// group reads the arguments.
func (c *call) group() (g ibcm.Group) {
	if c.NArg() > 0 {
		var err error
		g.Name, err = ibcm.ParseGroupName(c.Args().First())
		c.parsed(err)
	}
	g.Members = c.hosts(c.Args().Tail())
	return g
}

func groupAdd(c *call) error {
	if _, err := ibcm.ParseSource(c.Args().First()); err == nil {
		c.fail("%s is a host; the name of the group comes first", c.Args().First())
	}
	g := c.group()
	return c.showChange(func() error {
		if err := c.job.Client.AddToGroup(g.Name, g.Members...); err != nil {
			return fmt.Errorf("cannot add to %s: %w", g.Name, err)
		}
		c.job.Warn(append(config.GroupWarnings(g, c.job.Ports), identity.Warnings(c.job, slices.Values(g.Members))...)...)
		return nil
	})
}

func groupDel(c *call) error {
	g := c.group()
	return c.showChange(func() (err error) {
		if g.Members == nil {
			err = c.job.Client.DeleteGroup(g.Name)
		} else {
			err = c.job.Client.RemoveFromGroup(g.Name, g.Members...)
		}
		if errors.Is(err, ibcm.ErrNoSuchMember) {
			err = c.whyNoMember(g, err)
		}
		if err != nil {
			return fmt.Errorf("group %s: %w", g.Name, err)
		}
		return nil
	})
}

// whyNoMember names the host that could not be removed. It returns err if it finds none.
func (c *call) whyNoMember(wanted ibcm.Group, err error) error {
	groups, _ := c.job.Client.Groups(wanted.Name, true)
	for _, g := range groups {
		for _, host := range wanted.Members {
			if _, found := slices.BinarySearchFunc(g.Members, host, ibcm.Source.Compare); found {
				continue
			}
			if i := slices.IndexFunc(g.Members, host.Overlaps); i >= 0 {
				return fmt.Errorf("%s is no member of its own; the member %s can only be removed whole", host, g.Members[i])
			}
			return fmt.Errorf("%s is not a member", host)
		}
	}
	return err
}

type groupJSON struct {
	config.GroupText
	Count   int      `json:"count"`
	Listens []string `json:"listens"`
}

func groupList(c *call) error {
	wanted := c.group()
	if err := c.connect(); err != nil {
		return err
	}
	groups, err := c.job.Client.Groups(wanted.Name, wanted.Name != "" || c.Bool("json"))
	if err != nil {
		return err
	}
	if wanted.Name != "" && groups == nil {
		return fmt.Errorf(`there is no group %s; "ibcmctl group list" shows them`, wanted.Name)
	}
	listens, err := c.job.Client.ListensContext(c.job.Ctx)
	if err != nil {
		return err
	}
	users := map[string][]string{}
	for _, l := range listens {
		for _, name := range l.Groups() {
			users[name] = append(users[name], l.Name)
		}
	}
	limits, err := c.job.Client.MADLimits()
	if err != nil {
		return err
	}
	for _, l := range limits {
		for _, name := range l.Groups() {
			users[name] = append(users[name], "(limit "+l.Class.String()+")")
		}
	}
	rows := lists.Map(groups, func(g ibcm.Group) groupJSON {
		return groupJSON{config.ExportGroup(g), g.Count, append([]string{}, users[g.Name]...)}
	})
	return c.show(rows, func() {
		if wanted.Name == "" {
			table(c, "NAME\tMEMBERS\tLISTENS", rows, func(g groupJSON) []any { return []any{g.Name, g.Count, strings.Join(words.Shortened(g.Listens), ",")} })
			return
		}
		for _, member := range rows[0].Members {
			c.say("%s", member)
		}
	})
}
