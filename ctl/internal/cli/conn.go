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
	"ibcm/ctl/internal/learn"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/warn"
)

func connCommands() []command {
	choosing := func(more ...cli.Flag) []cli.Flag {
		return append([]cli.Flag{
			textFlag("from", "only the connections of this `HOST`, prefix, range or @GROUP"),
			textFlag("to", "only those to this `ADDRESS` of ours, or to a prefix"),
			viaFlag("only those on"),
			textFlag("service", "only this `SERVICE`, asked for or steered to; verbs is those made without the CM"),
			textFlag("id", "only the one with this `ID`, which conn list --each shows"),
			boolFlag("refused", "only those that the running rules would refuse"),
		}, more...)
	}
	return []command{{name: "conn", usage: "list and end connections", sub: []command{
		{name: "list", usage: "show who is connected to which service", run: connList,
			flags: choosing(boolFlag("each", "a row for each connection"), jsonFlag())},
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

// selections reads the flags that choose connections, and connects.
func (c *call) selections() ([]ibcm.Selection, error) {
	from, to := c.hostsFlag("from"), c.hostsFlag("to")
	choice := conns.Choice{Places: c.places(), ID: optional(c, "id", parseID), Refused: c.Bool("refused")}
	choice.Services = orElse(c, "service", func(text string) (services []ibcm.Service, err error) {
		services, choice.Verbs, err = ibcm.ParseServicesOrVerbs(strings.TrimSuffix(strings.TrimSpace(text), ","))
		return services, err
	}, nil)
	if err := c.look(); err != nil {
		return nil, err
	}
	var fromErr, toErr error
	choice.From, fromErr = c.withMembers(from)
	choice.To, toErr = c.withMembers(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if choice.From != nil {
		warnings, _ := warn.Peers(c.conns(), "--from", 0, choice.From...)
		c.log.Warn(warnings...)
	}
	c.warnOfVia(choice.Places)
	return choice.Selections(c.conns()), nil
}

func connList(c *call) error {
	selections, err := c.selections()
	if err != nil {
		return err
	}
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
	if !c.IsSet("from") && !c.IsSet("to") && !c.IsSet("via") && !c.IsSet("id") && !c.Bool("refused") {
		c.fail("--from is missing; or choose by --to, --via, --id or --refused")
	}
	selections, err := c.selections()
	if err != nil {
		return err
	}
	if c.Bool("dry-run") {
		return c.showDryRun(selections)
	}
	outcome, err := c.conns().End(selections...)
	if outcome == nil {
		return err
	}
	return errors.Join(c.showChanged(outcome.Ended > 0, outcome, func() { c.printEnded(*outcome) }), err)
}

func learnCommand() command {
	return command{name: "learn", usage: "print a config file that admits who is or was connected", run: learnHosts,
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
