// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/change"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func groupCommands() []command {
	args, changing := []string{"NAME", "[MEMBER...]"}, []cli.Flag{evictFlag(), dryRunFlag(), jsonFlag()}
	return []command{{name: "group", usage: "add, delete and list groups of hosts", sub: []command{
		{name: "add", usage: "make a group, or add hosts to it", args: args, run: groupAdd, changes: true,
			flags: append([]cli.Flag{textFlag("members-file", "also the hosts in this `FILE`, with # for comments")},
				changing...)},
		{name: "del", usage: "remove hosts from a group; with none, delete the group", args: args, flags: changing,
			run: groupDel, changes: true},
		{name: "list", usage: "list the groups, or the members of one", args: []string{"[NAME]"},
			flags: []cli.Flag{jsonFlag()}, run: groupList},
	}}}
}

// group reads the arguments.
func (c *call) group() (g ibcm.Group) {
	if c.NArg() > 0 {
		var err error
		g.Name, err = syntax.ParseGroupName(c.Args().First())
		c.parsed(err)
	}
	for _, arg := range c.Args().Tail() {
		c.parsed(syntax.EachHost(arg, c.module.Names.Lookup,
			func(text, _ string) error { return syntax.AddMember(&g, text) }))
	}
	g.Members = ibcm.SortSources(g.Members)
	return g
}

func (c *call) readMembers(g *ibcm.Group, path string) error {
	if path == "-" {
		return config.ReadMembers(g, "standard input", c.env.Stdin, c.module.Names.Lookup)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return config.ReadMembers(g, path, file, c.module.Names.Lookup)
}

func groupAdd(c *call) error {
	if _, err := ibcm.ParseSource(c.Args().First()); err == nil {
		c.fail("%s is a host; the name of the group comes first", c.Args().First())
	}
	g := c.group()
	if path := c.String("members-file"); c.IsSet("members-file") && c.bad == nil {
		if err := c.readMembers(&g, path); err != nil {
			return err
		}
	}
	return c.changeRules(ruleChange{make: func(changer change.Changer) (changed bool, err error) {
		if changed, err = changer.AddToGroup(g); err == nil {
			c.log.Warn(append(warn.Group(g, c.module.Ports, c.module.Names),
				warn.GUIDs(c.module, slices.Values(g.Members))...)...)
		}
		return changed, err
	}})
}

func groupDel(c *call) error {
	g := c.group()
	return c.changeRules(ruleChange{make: func(changer change.Changer) (bool,
		error) {
		return changer.RemoveFromGroup(g)
	}})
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
	groups, err := c.module.Client.Groups(wanted.Name, wanted.Name != "" || c.Bool("json"))
	if err != nil {
		return err
	}
	if wanted.Name != "" && groups == nil {
		return fmt.Errorf(`there is no group %s; "ibcmctl group list" shows them`, wanted.Name)
	}
	listens, err := c.module.Client.ListensContext(c.module.Ctx)
	if err != nil {
		return err
	}
	users := map[string][]string{}
	for _, l := range listens {
		for _, name := range l.Groups() {
			users[name] = append(users[name], l.Name)
		}
	}
	limits, err := c.module.Client.MADLimits()
	if err != nil {
		return err
	}
	for _, l := range limits {
		for _, name := range l.Groups() {
			users[name] = append(users[name], "(limit "+l.Name()+")")
		}
	}
	rows := lists.Map(groups, func(g ibcm.Group) groupJSON {
		return groupJSON{config.ExportGroup(g), g.Count, append([]string{}, users[g.Name]...)}
	})
	return c.show(rows, func() {
		if wanted.Name == "" {
			table(c, "NAME\tMEMBERS\tLISTENS", rows, func(g groupJSON) []any {
				return []any{g.Name, g.Count,
					strings.Join(words.Shortened(g.Listens), ",")}
			})
			return
		}
		// This is a valid file of members.
		for _, member := range groups[0].Members {
			if name := c.module.Names.Of(member); name != "" {
				c.say("%s # %s", member, name)
			} else {
				c.say("%s", member)
			}
		}
	})
}
