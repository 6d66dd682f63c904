// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/events"
	"ibcm/ctl/internal/learn"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func connCommands() []command {
	peers := []cli.Flag{
		textFlag("from", "only the connections of this `HOST`, prefix, range or @GROUP"),
		textFlag("to", "only those to this `ADDRESS` of ours, or to a prefix"),
		viaFlag("only those on"),
		textFlag("service", "only this `SERVICE`, asked for or steered to; verbs is those made without the CM"),
	}
	choosing := func(more ...cli.Flag) []cli.Flag {
		return slices.Concat(peers, []cli.Flag{
			textFlag("listen", "only those that the listen with this `NAME` admitted"),
			textFlag("user", "only those of this `USER`, or range of user IDs; the kernel counts as root"),
			textFlag("id", "only the one with this `ID`, which conn list --each shows"),
			boolFlag("refused", "only those that the running rules would refuse"),
		}, more)
	}
	each := boolFlag("each", "show a row for each connection")
	return []command{{name: "conn", usage: "list, measure and end connections", sub: []command{
		{name: "list", usage: "show who is connected to which service", run: connList,
			flags: choosing(each, jsonFlag())},
		{name: "top", usage: "show the connections by their traffic, the busiest first", run: connTop,
			flags: choosing(each, textFlag("interval", "measure for `TIME` (default 1s)"), jsonFlag())},
		{name: "history", usage: "show who has connected since the module was loaded, the latest first",
			run: connHistory,
			flags: append(slices.Clip(peers),
				boolFlag("refused", "show the refusals, and the hits of audit listens, in place of the connections"),
				textFlag("listen",
					"show the hosts that the listen with this `NAME` has refused, or has hit as an audit"),
				jsonFlag())},
		{name: "kill", usage: "stop connections, and tell both ends", changes: true, run: connKill,
			flags: choosing(dryRunFlag(), jsonFlag())},
	}}, learnCommand()}
}

func (c *call) printConns(rows []conns.Row, each bool) {
	heading := "PEER\tSERVICE\tDIRECTION\tCOUNT\tSTATE\tAGE\tLISTEN\tLOCAL\tVIA\tOWNER"
	if each {
		heading += "\tPORT\tQPN\tPEER-QPN\tID\tUSER\tCGROUP"
	}
	table(c, heading, rows, func(r conns.Row) []any {
		cells := []any{r.After(r.Peer), r.About(), r.Direction, r.Count, r.StateText(),
			time.Since(r.Since).Truncate(time.Second),
			r.Listen, r.Local, r.Via, r.Owner}
		if each {
			cells = append(cells, r.Name(), r.QPN, r.PeerQPN, r.ID, r.User, r.Cgroup)
		}
		return cells
	})
}

func parseID(text string) (ibcm.Handle, error) {
	id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf(`%q is not an ID; "ibcmctl conn list --each" shows them`, text)
	}
	return ibcm.Handle(id), nil
}

// choice reads the flags that choose connections, and connects.
func (c *call) choice() (conns.Choice, error) {
	from, to := c.hostsFlag("from"), c.hostsFlag("to")
	choice := conns.Choice{Places: c.places(), ID: optional(c, "id", parseID), Refused: c.Bool("refused"),
		Listen: orElse(c, "listen", syntax.ParseName, ""), Users: optional(c, "user", syntax.ParseUsers)}
	choice.Services = orElse(c, "service", func(text string) (services []ibcm.Service, err error) {
		services, choice.Verbs, err = ibcm.ParseServicesOrVerbs(strings.TrimSuffix(strings.TrimSpace(text), ","))
		return services, err
	}, nil)
	if err := c.look(); err != nil {
		return choice, err
	}
	var fromErr, toErr error
	choice.From, fromErr = c.withMembers(from)
	choice.To, toErr = c.withMembers(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return choice, err
	}
	if choice.From != nil {
		warnings, _ := warn.Peers(c.conns(), "--from", 0, choice.From...)
		c.log.Warn(warnings...)
	}
	c.warnOfVia(choice.Places)
	return choice, nil
}

func connList(c *call) error {
	choice, err := c.choice()
	if err != nil {
		return err
	}
	selections := choice.Selections(c.conns())
	rows, err := c.conns().List(c.Bool("each"), selections...)
	if err != nil {
		return err
	}
	// Their peers and services are not known, so no flag can choose them or rule them out.
	if slices.Equal(selections, []ibcm.Selection{{}}) {
		bypasses, err := c.conns().ListBypasses()
		if err != nil {
			return err
		}
		rows = append(rows, c.conns().Rows(bypasses, c.Bool("each"))...)
	} else {
		c.log.Warn(lists.Map(c.conns().Bypasses(), errors.New)...)
	}
	if !c.module.Status.Tracking {
		c.log.Warn(module.ErrBlind)
	}
	return c.show(rows, func() { c.printConns(rows, c.Bool("each")) })
}

func connKill(c *call) error {
	if !slices.ContainsFunc([]string{"from", "to", "via", "listen", "user", "id"}, c.IsSet) && !c.Bool("refused") {
		c.fail("--from is missing; or choose by --to, --via, --listen, --user, --id or --refused")
	}
	choice, err := c.choice()
	if err != nil {
		return err
	}
	selections := choice.Selections(c.conns())
	if c.Bool("dry-run") {
		return c.showDryRun(false, selections)
	}
	outcome, err := c.conns().End(selections...)
	if outcome == nil {
		return err
	}
	return errors.Join(c.showChanged(outcome.Ended > 0, outcome, func() { c.printEnded(*outcome) }), err)
}

func (c *call) printHistory(rows []conns.Past, verdicts bool) {
	heading := "PEER\tSERVICE\tDIRECTION\tFIRST\tLAST\tCOUNT\t"
	if verdicts {
		heading += "VERDICT\tLISTEN"
	} else {
		heading += "LAST CLOSED"
	}
	table(c, heading, rows, func(p conns.Past) []any {
		// "accepted" would mislead beside a refusal.
		direction := cmp.Or(map[string]string{"accepted": "in", "initiated": "out"}[p.Direction], p.Direction)
		cells := []any{words.On(p.After(p.Peer), p.Via), p.About, direction, p.FirstSeen.Format(time.DateTime),
			p.LastSeen.Format(time.DateTime), p.Count}
		if verdicts {
			return append(cells, p.Verdict, p.Listen)
		} else if p.ClosedBy == nil {
			return append(cells, "")
		}
		return append(cells, events.Closer(*p.ClosedBy))
	})
}

func connHistory(c *call) error {
	choice, err := c.choice()
	if err != nil {
		return err
	}
	verdicts := choice.Refused || choice.Listen != ""
	rows, err := c.conns().History(choice, verdicts)
	if err != nil {
		return err
	}
	if lost := c.module.Status.Forgotten; lost > 0 && !verdicts {
		c.log.Warnf("the history is full, and has lost %s", words.Counted(int(lost), "record"))
	}
	return c.show(rows, func() { c.printHistory(rows, verdicts) })
}

func learnCommand() command {
	return command{name: "learn", usage: "print a config file that admits the hosts that have connected so far",
		run: learnHosts,
		flags: []cli.Flag{
			boolFlag("outgoing", "also the connections that this host has asked for"),
			boolFlag("verbs", "also the queue pairs that were connected without the CM"),
			jsonFlag(),
		}}
}

func learnHosts(c *call) error {
	if err := c.look(); err != nil {
		return err
	}
	file, err := learn.Hosts(c.module, c.env.Host, c.log,
		learn.Options{Outgoing: c.Bool("outgoing"), Verbs: c.Bool("verbs")})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return c.show(file.Document, nil)
	}
	return file.WriteTOML(c.out)
}
