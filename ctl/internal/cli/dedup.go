// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/syntax"
)

func dedupCommands() []command {
	class := []string{"CLASS"}
	return []command{{name: "dedup", usage: "suppress duplicate management requests", sub: []command{
		{name: "enable", usage: "enable suppression for a class: sa, or a number", args: class, changes: true,
			flags: []cli.Flag{textFlag("hold",
				"the `TIME` for which copies of an unanswered request are held off (default 500ms)"), jsonFlag()},
			run: func(c *call) error { return dedupSet(c, true) }},
		{name: "disable", usage: "disable suppression for a class", args: class, changes: true,
			flags: []cli.Flag{jsonFlag()},
			run:   func(c *call) error { return dedupSet(c, false) }},
		{name: "show", usage: "list the enabled classes", flags: []cli.Flag{jsonFlag()}, run: connected(dedupShow)},
	}}}
}

func dedupSet(c *call, enable bool) error {
	dedup, err := syntax.ParseDedup(c.values(syntax.Values{"class": {c.Args().First()}}))
	c.parsed(err)
	if err := c.connect(); err != nil {
		return err
	}
	if !enable {
		dedup.Hold = 0
	}
	return c.done(c.changer().SetDedup(dedup))
}

type dedupJSON struct {
	Class      ibcm.Class `json:"class"`
	HoldMs     int64      `json:"hold_ms"`
	Suppressed uint64     `json:"suppressed"`
}

func dedupShow(c *call) error {
	dedups, err := c.module.Client.Dedups()
	if err != nil {
		return err
	}
	return c.show(lists.Map(dedups,
		func(d ibcm.Dedup) dedupJSON { return dedupJSON{d.Class, d.Hold.Milliseconds(), d.Suppressed} }), func() {
		if len(dedups) == 0 {
			c.say("duplicate suppression is off for every class")
			return
		}
		table(c, "CLASS\tHOLD\tSUPPRESSED", dedups,
			func(d ibcm.Dedup) []any { return []any{d.Class, d.Hold, d.Suppressed} })
	})
}
