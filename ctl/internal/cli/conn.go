// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/learn"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

func connCommands() []command {
	from, service := textFlag("from", "only the connections of this `HOST`, prefix or range"),
		textFlag("service", "only this `SERVICE`, asked for or steered to")
	return []command{{name: "conn", usage: "list and end connections", sub: []command{
		{name: "list", usage: "show who is connected to which service", run: connList,
			flags: []cli.Flag{from, service, boolFlag("each", "a row for each connection"), jsonFlag()}},
		{name: "kill", usage: "end a host's connections, at both ends", run: connKill, flags: []cli.Flag{from, service, jsonFlag()}},
	}}, learnCommand()}
}

func (c *call) printConns(rows []conns.Row, each bool) {
	heading := "PEER\tSERVICE\tDIRECTION\tCOUNT\tSTATE\tAGE\tLISTEN"
	if each {
		heading += "\tPORT\tQPN\tPEER-QPN"
	}
	table(c, heading, rows, func(r conns.Row) []any {
		cells := []any{r.After(r.Peer), r.About(), r.Direction, r.Count, r.StateText(), time.Since(r.Since).Truncate(time.Second), r.Listen}
		if each {
			cells = append(cells, r.Name(), r.QPN, r.PeerQPN)
		}
		return cells
	})
}

// selections reads --from and --service. The module takes one range of services at a time.
func (c *call) selections() []ibcm.Selection {
	from := optional(c, "from", ibcm.ParseSource)
	services := orElse(c, "service", ibcm.ParseServices, nil)
	if services == nil {
		return []ibcm.Selection{{From: from}}
	}
	return lists.Map(services, func(s ibcm.Service) ibcm.Selection { return ibcm.Selection{From: from, Service: &s} })
}

func connList(c *call) error {
	selections := c.selections()
	if err := c.look(); err != nil {
		return err
	}
	c.warnOfFrom(selections[0].From)
	rows, err := conns.List(c.job, selections, c.Bool("each"))
	if err != nil {
		return err
	}
	return c.show(rows, func() { c.printConns(rows, c.Bool("each")) })
}

func connKill(c *call) error {
	if !c.IsSet("from") {
		c.fail("--from is missing")
	}
	selections := c.selections()
	if err := c.look(); err != nil {
		return err
	}
	c.warnOfFrom(selections[0].From)
	outcome, err := conns.End(c.job, selections...)
	if err != nil {
		return err
	}
	return errors.Join(c.show(outcome, func() { c.printEnded(outcome) }), outcome.Err())
}

func (c *call) printEnded(outcome conns.Outcome) {
	c.say("ended %s", words.Counted(outcome.Ended, "connection"))
	for _, row := range outcome.PeerSilent {
		c.say("%s did not answer for %s to %s, and may not have noticed", row.Peer, words.Counted(row.Count, "connection"), row.About())
	}
	for _, row := range outcome.Held {
		c.say("the application here did not answer for %s of %s to %s", words.Counted(row.Count, "connection"), row.Peer, row.About())
	}
}

func learnCommand() command {
	return command{name: "learn", usage: "print a config file that admits who is or was connected", run: learnHosts, flags: []cli.Flag{jsonFlag()}}
}

func learnHosts(c *call) error {
	if err := c.look(); err != nil {
		return err
	}
	file, err := learn.Hosts(c.job)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return c.show(file.Document, nil)
	}
	return file.WriteTOML(c.out)
}
