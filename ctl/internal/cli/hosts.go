// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/syntax"
)

// This file reads the hosts of a command line: addresses, names, and groups.

// namedHosts reads texts that each hold a list of hosts. A group stays one host until members is called.
func (c *call) namedHosts(texts []string, known syntax.Names) (hosts []bans.Host, err error) {
	for i := 0; err == nil && i < len(texts); i++ {
		err = syntax.EachHost(texts[i], known, func(text, name string) (err error) {
			host := bans.Host{Name: name}
			if strings.HasPrefix(strings.TrimSpace(text), "@") {
				host.Group, err = syntax.ParseGroupName(text)
			} else {
				host.Source, err = ibcm.ParseSource(text)
			}
			hosts = append(hosts, host)
			return err
		})
	}
	return hosts, err
}

// hostArgs reads a command's arguments. A fault is kept for connect.
func (c *call) hostArgs(args []string) []bans.Host {
	hosts, err := c.namedHosts(args, c.module.Names.Lookup)
	c.parsed(err)
	return hosts
}

// hostsFlag reads a flag that may be absent. A fault is kept for connect.
func (c *call) hostsFlag(name string) []bans.Host {
	return orElse(c, name, func(text string) ([]bans.Host, error) {
		return c.namedHosts([]string{text}, c.module.Names.Lookup)
	}, nil)
}

// members puts the present members of each group in its place. A group that has none is an error, since
// a command with no hosts would be for all hosts, or for nobody.
func (c *call) members(hosts []bans.Host) (all []bans.Host, err error) {
	for _, host := range hosts {
		if host.Group == "" {
			all = append(all, host)
			continue
		}
		groups, err := c.module.Client.Groups(host.Group, true)
		if err != nil {
			return nil, err
		} else if len(groups) == 0 || groups[0].Count == 0 {
			return nil, fmt.Errorf(`there is no group %s, or it is empty; see "ibcmctl group list"`, host.Group)
		}
		for _, member := range groups[0].Members {
			all = append(all, bans.Host{Source: member, Name: "@" + host.Group})
		}
	}
	return all, nil
}

// withMembers is members for a command that needs no names.
func (c *call) withMembers(hosts []bans.Host) ([]ibcm.Source, error) {
	all, err := c.members(hosts)
	return bans.Sources(all), err
}
