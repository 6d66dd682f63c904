// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func limitCommands() []command {
	return []command{{name: "limit", usage: "limit the management requests of each source", sub: []command{
		{name: "set", usage: "limit a class, such as sa, to what its server can answer, with auto, or to a rate, " +
			"such as 1000/s", args: []string{"CLASS", "RATE"}, run: limitSet, changes: true,
			flags: []cli.Flag{
				listFlag("from",
					"limit only this `HOST` or @GROUP, beside the class's own limit; RATE may then be 0/s"),
				textFlag("burst", "the `NUMBER` of requests that a source may send at once (default: that of RATE)"),
				textFlag("total", "the `RATE` of all sources together; the heaviest lose first"),
				listFlag("exempt", "a `HOST` or @GROUP that is not limited"),
				boolFlag("audit", "only count and report"),
				jsonFlag(),
			}},
		{name: "del", usage: "remove the limit of a class", args: []string{"CLASS"}, run: limitDel, changes: true,
			flags: []cli.Flag{listFlag("from", "the limit for just this `HOST` or @GROUP"), jsonFlag()}},
		{name: "show", usage: "list the limits, and how their servers fare", flags: []cli.Flag{jsonFlag()},
			run: connected(limitShow)},
	}}}
}

func limitSet(c *call) error {
	limit, err := syntax.ParseMADLimit(c.values(syntax.Values{"class": {c.Args().First()}, "limit": c.Args().Tail()}),
		c.module.Names.Lookup)
	c.parsed(err)
	if err := c.connect(); err != nil {
		return err
	}
	changed, err := c.changer().SetLimit(limit)
	if err == nil && c.module.Look() == nil {
		_, hosts := limit.Hosts()
		c.log.Warn(append(warn.Limit(limit, c.module.Ports, c.module.Names),
			warn.GUIDs(c.module, slices.Values(hosts))...)...)
	}
	return c.done(changed, err)
}

func limitDel(c *call) error {
	limit, err := syntax.ParseMADLimit(c.values(syntax.Values{"class": {c.Args().First()}, "limit": {"1/s"}}),
		c.module.Names.Lookup)
	c.parsed(err)
	if err := c.connect(); err != nil {
		return err
	}
	return c.done(c.changer().DeleteLimit(limit.Class, limit.From))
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
	servers, err := c.module.Client.Servers()
	if err := cmp.Or(limitsErr, err); err != nil {
		return err
	}
	rows := lists.Map(limits, func(l ibcm.MADLimit) limitJSON { return c.limitRow(l, servers) })
	return c.show(rows, func() {
		if len(rows) == 0 {
			c.say("no class has a limit")
			return
		}
		table(c, "CLASS\tLIMIT\tBURST\tTOTAL\tEXCESS\tOVER\tEXEMPT\tFROM", rows, func(l limitJSON) []any {
			excess := "dropped"
			if l.Audit {
				excess = "audited"
			}
			return []any{l.Class, l.Limit, strings.TrimLeft(fmt.Sprint(l.Burst), "0"), l.Total, excess, l.Limited,
				strings.Join(words.Shortened(l.Exempt), ","), strings.Join(words.Shortened(l.From), ",")}
		})
		if len(servers) > 0 {
			c.say("")
			table(c, "SERVER\tPORT\tANSWERS/S\tMEDIAN\t99%\tQUEUE", servers, func(s ibcm.Server) []any {
				return []any{s.Class, s.Device, s.Answers, s.Median, s.P99, s.Queue}
			})
		}
	})
}
