// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func limitCommands() []command {
	return []command{{name: "limit", usage: "keep hosts from flooding the subnet administrator", sub: []command{
		{name: "set", usage: "limit a class of management requests; RATE is auto, or such as 1000/s",
			args: []string{"CLASS", "RATE"}, run: limitSet, changes: true,
			flags: []cli.Flag{
				listFlag("from",
					"limit only this `HOST` or @GROUP, until that is lifted, as a ban is; RATE may then be 0/s"),
				textFlag("for", "with --from, lift the limit after `TIME`, such as 1h"),
				textFlag("burst", "the `NUMBER` of requests that a source may send at once (default: that of RATE)"),
				textFlag("total", "the `RATE` of all sources together; the heaviest lose first"),
				listFlag("exempt", "a `HOST` or @GROUP that is not limited"),
				boolFlag("audit", "only count and report"),
				jsonFlag(),
			}},
		{name: "del", usage: "remove the limit of a class", args: []string{"CLASS"}, run: limitDel, changes: true,
			flags: []cli.Flag{listFlag("from", "the limit of just this `HOST` or @GROUP"), jsonFlag()}},
		{name: "show", usage: "list the limits, and how their servers fare", flags: []cli.Flag{jsonFlag()},
			run: connected(limitShow)},
	}}}
}

// limitHosts makes host limits. They are kept as bans are, and are no part of the configuration.
func limitHosts(c *call, values syntax.Values) error {
	hosts := c.hostArgs(values["from"])
	delete(values, "from")
	model, err := syntax.ParseHostLimit(values)
	c.parsed(err)
	model.Left = orElse(c, "for", syntax.ParseBanTime, 0)
	if err := c.look(); err != nil {
		return err
	}
	if hosts, err = c.members(hosts); err != nil {
		return err
	}
	changed, err := c.bans().Limit(hosts, model)
	if err == nil {
		c.log.Warn(warn.Hosts(c.conns(), "--from", bans.Sources(hosts)...)...)
	}
	return c.done(changed, err)
}

func limitSet(c *call) error {
	values := c.values(syntax.Values{"class": {c.Args().First()}, "limit": c.Args().Tail()})
	if c.IsSet("from") {
		return limitHosts(c, values)
	} else if c.IsSet("for") {
		c.fail("--for needs --from; the limit of a whole class is part of the configuration, and has no end")
	}
	limit, err := syntax.ParseMADLimit(values, c.module.Names.Lookup)
	c.parsed(err)
	if err := c.connect(); err != nil {
		return err
	}
	changed, err := c.changer().SetLimit(limit)
	if err == nil && c.module.Look() == nil {
		c.log.Warn(append(warn.Limit(limit, c.module.Ports, c.module.Names),
			warn.GUIDs(c.module, slices.Values(limit.Exempt))...)...)
	}
	return c.done(changed, err)
}

func limitDel(c *call) error {
	class, err := syntax.ParseLimitClass(c.Args().First())
	c.parsed(err)
	if !c.IsSet("from") {
		if err := c.connect(); err != nil {
			return err
		}
		return c.done(c.changer().DeleteLimit(class, nil))
	}
	lifted, err := c.lift(bans.Lifting{Class: class, Quiet: true}, c.StringSlice("from"))
	// A config file can have a limit for just these hosts too.
	inFile, fault := syntax.ParseLimitFrom(c.StringSlice("from"), c.module.Names.Lookup)
	if err != nil || fault != nil || lifted {
		return c.done(lifted, err)
	}
	return c.done(c.changer().DeleteLimit(class, inFile))
}

type serverJSON struct {
	Device   string `json:"device"`
	Port     uint8  `json:"port"`
	Answers  uint32 `json:"answers_per_second"`
	MedianUs int64  `json:"median_us"`
	P99Us    int64  `json:"p99_us"`
	Queue    uint32 `json:"queue"`
	Unheard  bool   `json:"unheard"`
}

type limitJSON struct {
	config.LimitText
	Limited uint64       `json:"limited"`
	Servers []serverJSON `json:"servers,omitempty"`

	// A host limit has these, and the configuration's limits do not.
	HostLimit bool       `json:"host_limit,omitempty"`
	Until     *time.Time `json:"until,omitempty"`
	PeerName  string     `json:"peer_name,omitempty"`
}

func (c *call) hostLimitRow(limit ibcm.Ban) limitJSON {
	row := c.limitRow(limit.MADLimit(), nil)
	row.HostLimit, row.Until, row.PeerName = true, bans.RowOf(limit).Until, c.module.Names.Of(limit.Hosts)
	return row
}

func (c *call) printLimits(rows []limitJSON) {
	table(c, "CLASS\tLIMIT\tBURST\tTOTAL\tEXCESS\tOVER\tEXEMPT\tFROM\tUNTIL", rows, func(l limitJSON) []any {
		excess, until := "dropped", ""
		if l.Audit {
			excess = "audited"
		}
		if l.HostLimit {
			until = bans.Row{Until: l.Until}.End()
		}
		from := identity.Identity{PeerName: l.PeerName}.After(strings.Join(words.Shortened(l.From), ","))
		return []any{l.Class, l.Limit, strings.TrimLeft(fmt.Sprint(l.Burst), "0"), l.Total, excess, l.Limited,
			strings.Join(words.Shortened(l.Exempt), ","), from, until}
	})
}

func (c *call) limitRow(l ibcm.MADLimit, servers []ibcm.Server) limitJSON {
	row := limitJSON{LimitText: config.ExportLimit(l), Limited: l.Limited}
	for _, s := range servers {
		if s.Class != l.Class || l.From != nil {
			continue
		}
		row.Servers = append(row.Servers, serverJSON{s.Device.Name, s.Device.Port, s.Answers, s.Median.Microseconds(),
			s.P99.Microseconds(), s.Queue, s.Unheard})
		if l.Auto && s.Unheard {
			c.log.Warnf("no answer of class %s is seen on %s, so auto drops nothing there; see that its server runs, "+
				"and that the module is not blind", s.Class, s.Device)
		}
	}
	return row
}

func limitShow(c *call) error {
	limits, limitsErr := c.module.Client.MADLimits()
	hostLimits, hostLimitsErr := c.module.Client.HostLimits()
	servers, err := c.module.Client.Servers()
	if err := cmp.Or(limitsErr, hostLimitsErr, err); err != nil {
		return err
	}
	rows := lists.Map(limits, func(l ibcm.MADLimit) limitJSON { return c.limitRow(l, servers) })
	rows = append(rows, lists.Map(hostLimits, c.hostLimitRow)...)
	return c.show(rows, func() {
		if len(rows) == 0 {
			c.say("no class has a limit")
			return
		}
		c.printLimits(rows)
		if len(servers) > 0 {
			c.say("")
			table(c, "SERVER\tPORT\tANSWERS/S\tMEDIAN\t99%\tQUEUE", servers, func(s ibcm.Server) []any {
				return []any{s.Class, s.Device, s.Answers, s.Median, s.P99, s.Queue}
			})
		}
	})
}
