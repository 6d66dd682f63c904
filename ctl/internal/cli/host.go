// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/hostset"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/nodes"
)

func hostCommands() []command {
	return []command{{name: "host", usage: "show what is known of a host", sub: []command{
		{name: "self", usage: "print this machine's RDMA addresses and port GUIDs, as lines for /etc/ibcm/hosts",
			flags: []cli.Flag{jsonFlag()}, run: hostSelf},
		{name: "show", usage: "show a host's groups, bans, connections and history, and whether it is cut off",
			args: []string{"HOST"}, flags: []cli.Flag{jsonFlag()}, run: onVictim(hostShow)},
	}}}
}

func hostSelf(c *call) error {
	self := struct {
		Name      string        `json:"name"`
		Addresses []ibcm.Source `json:"addresses"`
	}{c.env.Host.Name(), netdev.OwnRDMAAddresses(c.env.Host)}
	if self.Addresses == nil {
		return errors.New("this machine has no RDMA address; is its driver loaded?")
	}
	return c.show(self, func() {
		for _, address := range self.Addresses {
			c.say("%-39s %s", address, self.Name)
		}
	})
}

type hostJSON struct {
	Name        string        `json:"name"`
	Addresses   []ibcm.Source `json:"addresses"`
	Groups      []string      `json:"groups"`
	CutOff      *bool         `json:"cut_off"` // nil where "fence status" would fail
	Bans        []bans.Row    `json:"bans"`
	Limits      []limitJSON   `json:"limits"`
	Connections []conns.Row   `json:"connections"`
	History     []conns.Past  `json:"history"`
	Refusals    []conns.Past  `json:"refusals"`
}

// readRules finds the groups, the bans and the host limits that have one of the host's addresses.
func (c *call) readRules(h *hostJSON) error {
	own := hostset.Of(h.Addresses)
	groups, groupsErr := c.module.Client.Groups("", true)
	groups = slices.DeleteFunc(groups, func(g ibcm.Group) bool { return !slices.ContainsFunc(g.Members, own.Overlaps) })
	h.Groups = lists.Map(groups, func(g ibcm.Group) string { return g.Name })
	limits, limitsErr := c.module.Client.HostLimits()
	h.Limits = lists.Map(slices.DeleteFunc(limits, func(l ibcm.Ban) bool { return !own.Overlaps(l.Hosts) }),
		c.hostLimitRow)
	list, err := c.bans().List(h.Addresses)
	h.Bans = list.Rows
	return errors.Join(groupsErr, limitsErr, err)
}

func (c *call) readConnections(h *hostJSON) error {
	var listErr, historyErr, refusalsErr error
	choice := conns.Choice{From: h.Addresses}
	h.Connections, listErr = c.conns().List(false, choice.Selections(c.conns())...)
	h.History, historyErr = c.conns().History(choice, false)
	h.Refusals, refusalsErr = c.conns().History(choice, true)
	return cmp.Or(listErr, historyErr, refusalsErr)
}

func hostShow(c *call, victim nodes.Victim, _ bool) error {
	h := hostJSON{Name: victim.Name, Addresses: bans.Sources(victim.Hosts)}
	if h.Name == "" {
		if h.Name = c.module.Names.Of(h.Addresses...); h.Name != "" {
			c.log.Note(`note: this is one address of %s; for all of them, run "ibcmctl host show %[1]s"`, h.Name)
		}
	}
	if err := cmp.Or(c.readConnections(&h), c.readRules(&h)); err != nil {
		return err
	}
	cutOff := "no"
	if off, err := c.fence().IsOff(victim); err != nil {
		cutOff = "not known"
		c.log.Warn(err)
	} else if h.CutOff = &off; off {
		cutOff = "yes"
	}
	return c.show(h, func() { c.printHost(h, cutOff) })
}

// section prints the first rows of one part of host show. more is the command that has them all.
func section[T any](c *call, title, more string, rows []T, print func([]T)) {
	const shown = 8
	if len(rows) == 0 {
		c.say("%-12s none", title+":")
		return
	}
	c.say("%s:", title)
	print(rows[:min(len(rows), shown)])
	if len(rows) > shown {
		c.say(`and %d more; see "ibcmctl %s"`, len(rows)-shown, more)
	}
	c.say("")
}

func (c *call) printHost(h hostJSON, cutOff string) {
	host := c.Args().First()
	c.say("name:        %s", cmp.Or(h.Name, "none"))
	c.say("addresses:   %s", strings.Join(lists.Map(h.Addresses, ibcm.Source.String), ", "))
	c.say("groups:      %s", cmp.Or(strings.Join(h.Groups, ", "), "none"))
	c.say("cut off:     %s", cutOff)
	section(c, "bans", "ban list "+host, h.Bans, c.printBans)
	section(c, "limits", "limit show", h.Limits, c.printLimits)
	section(c, "connections", "conn list --from "+host, h.Connections,
		func(rows []conns.Row) { c.printConns(rows, false) })
	section(c, "history", "conn history --from "+host, h.History,
		func(rows []conns.Past) { c.printHistory(rows, false) })
	section(c, "refusals", "conn history --refused --from "+host, h.Refusals,
		func(rows []conns.Past) { c.printHistory(rows, true) })
}
