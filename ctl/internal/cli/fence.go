// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fence"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/nodes"
	"ibcm/ctl/internal/scan"
)

// These are what fence_ibcm runs on each target. They wait until a swap is over.

func fenceCommands() []command {
	node := []string{"NODE", "[HOST...]"}
	return []command{{name: "fence", usage: "cut a node of a cluster off from this target, as fence_ibcm does",
		sub: []command{
			{
				name:    "off",
				usage:   "ban all that is registered or named for a node",
				args:    node,
				run:     onVictim(fenceOff),
				changes: true,
				flags:   []cli.Flag{boolFlag("dry-run", "only check that it could be fenced"), jsonFlag()},
			},
			{name: "on", usage: "lift the fence's bans of a node", args: node, run: onVictim(fenceOn), changes: true,
				flags: []cli.Flag{
					listFlag("register", "first register this RDMA `ADDRESS` or GUID for the node"),
					listFlag("tcp", "with --register, another IP `ADDRESS` of the node, whose TCP connections count"),
					jsonFlag(),
				}},
			{name: "status", usage: "say whether a node is cut off", args: node, run: onVictim(fenceStatus),
				flags: []cli.Flag{jsonFlag()}},
			{name: "list", usage: "list the registered nodes", run: fenceList, flags: []cli.Flag{jsonFlag()}},
			{name: "forget", usage: "drop a node's registration", args: []string{"NODE"}, flags: []cli.Flag{jsonFlag()},
				run: func(c *call) error { return c.done(c.fence().Forget(scan.Fold(c.Args().First()))) }},
		}}}
}

// registration reads --register and --tcp.
func (c *call) registration() (node nodes.Node) {
	for _, text := range c.list("register") {
		address, err := ibcm.ParseSource(text)
		if err == nil && !address.IsSingle() {
			err = fmt.Errorf("--register takes single addresses and GUIDs, and not %s", address)
		}
		c.parsed(err)
		node.Addresses = append(node.Addresses, address)
	}
	for _, text := range c.list("tcp") {
		address, err := netip.ParseAddr(text)
		c.parsed(err)
		node.TCP = append(node.TCP, address)
	}
	return node
}

// onVictim wraps a command on a node. Its first argument is the node's name, unless it is an address.
func onVictim(run func(c *call, victim nodes.Victim, registered bool) error) func(*call) error {
	return func(c *call) (err error) {
		name, args := "", c.Args().Slice()
		if _, err := ibcm.ParseSource(args[0]); err != nil {
			if name, args = scan.Fold(args[0]), args[1:]; !fence.IsNodeName(name) {
				c.fail("%q is neither the name of one node nor an address", name)
			}
		}
		given, node := c.hostArgs(args), c.registration()
		if node.Addresses != nil && name == "" {
			c.fail("--register needs the name of the node")
		}
		c.patient = true
		if err := c.look(); err != nil {
			return err
		}
		registered := false
		if given, err = c.members(given); err == nil && node.Addresses != nil {
			registered, err = c.fence().Register(name, node)
		}
		if err != nil {
			return err
		}
		victim, err := c.fence().Find(name, given)
		if err != nil {
			return err
		}
		return run(c, victim, registered)
	}
}

func fenceOff(c *call, victim nodes.Victim, _ bool) error {
	if c.Bool("dry-run") {
		return c.done(c.fence().Check(victim))
	}
	added, err := c.fence().Off(victim)
	return c.showAdded(victim.Hosts, added, err)
}

func fenceOn(c *call, victim nodes.Victim, registered bool) error {
	changed, err := c.fence().On(victim)
	return c.done(changed || registered, err)
}

func fenceStatus(c *call, victim nodes.Victim, _ bool) error {
	off, err := c.fence().IsOff(victim)
	if err != nil {
		return err
	}
	return c.show(map[string]bool{"cut_off": off}, func() {
		if off {
			c.say("%s is cut off", victim)
		} else {
			c.say("%s is not cut off", victim)
		}
	})
}

// fenceList also fails if a fence would: without the module, or with a bad file of names.
func fenceList(c *call) error {
	type row struct {
		Name string `json:"name"`
		nodes.Node
	}
	c.patient = true
	if err := c.look(); err != nil {
		return err
	}
	registry, err := c.fence().Registered()
	if err := cmp.Or(err, c.module.Names.Check()); err != nil {
		return err
	}
	rows := lists.Map(slices.Sorted(maps.Keys(registry)), func(name string) row { return row{name, registry[name]} })
	return c.show(rows, func() {
		table(c, "NODE\tADDRESSES", rows, func(r row) []any {
			return []any{r.Name, strings.Join(lists.Map(r.Addresses, ibcm.Source.String), ",")}
		})
	})
}
