// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/change"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

func limitCommands() []command {
	return []command{{name: "limit", usage: "limit the management requests of each source", sub: []command{
		{name: "set", usage: "limit a class, such as sa, to a rate, such as 1000/s", args: []string{"CLASS", "RATE"}, run: limitSet, changes: true,
			flags: []cli.Flag{
				textFlag("burst", "the `NUMBER` of requests that a source may send at once (default: that of RATE)"),
				textFlag("total", "the `RATE` of all sources together; the heaviest lose first"),
				listFlag("exempt", "a `HOST` or @GROUP that is not limited"),
				boolFlag("audit", "only count and report"),
				jsonFlag(),
			}},
		{name: "del", usage: "remove the limit of a class", args: []string{"CLASS"}, flags: []cli.Flag{jsonFlag()}, run: limitDel, changes: true},
		{name: "show", usage: "list the limits", flags: []cli.Flag{jsonFlag()}, run: connected(limitShow)},
	}}}
}

func limitSet(c *call) error {
	limit, err := ibcm.ParseMADLimit(c.values(ibcm.Values{"class": {c.Args().First()}, "limit": c.Args().Tail()}))
	c.parsed(err)
	if err := c.connect(); err != nil {
		return err
	}
	changed, err := change.SetLimit(c.job, limit)
	if err == nil && c.job.Look() == nil {
		c.job.Warn(append(limit.Warnings(c.job.Ports), identity.Warnings(c.job, slices.Values(limit.Exempt))...)...)
	}
	return c.done(changed, err)
}

func limitDel(c *call) error {
	class, err := ibcm.ParseLimitClass(c.Args().First())
	c.parsed(err)
	if err := c.connect(); err != nil {
		return err
	}
	return c.done(change.DeleteLimit(c.job, class))
}

type limitJSON struct {
	config.LimitText
	Limited uint64 `json:"limited"`
}

func limitShow(c *call) error {
	limits, err := c.job.Client.MADLimits()
	if err != nil {
		return err
	}
	rows := lists.Map(limits, func(l ibcm.MADLimit) limitJSON { return limitJSON{config.ExportLimit(l), l.Limited} })
	return c.show(rows, func() {
		if len(rows) == 0 {
			c.say("no class has a limit")
			return
		}
		table(c, "CLASS\tLIMIT\tBURST\tTOTAL\tEXCESS\tOVER\tEXEMPT", rows, func(l limitJSON) []any {
			excess := "dropped"
			if l.Audit {
				excess = "audited"
			}
			return []any{l.Class, l.Limit, l.Burst, cmp.Or(l.Total, "-"), excess, l.Limited, strings.Join(words.Shortened(l.Exempt), ",")}
		})
	})
}
