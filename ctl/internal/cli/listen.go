// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/change"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func listenCommands() []command {
	return []command{{name: "listen", usage: "add, delete and list the rules, which are called listens", sub: []command{
		{name: "add", usage: "add a rule", args: []string{"NAME"}, run: listenAdd, changes: true, flags: []cli.Flag{
			textFlag("direction",
				"the `DIRECTION`: in, or out for what this host connects; --to is then the far host"),
			textFlag("service", "the `SERVICE`: nvme, nfs, iser, a port, tcp:5000-5999, 0xID/BITS, any or verbs"),
			listFlag("from",
				"the `HOST` that asks: a name, an address, a prefix, a range, guid:0xGUID, lid:12 or @GROUP"),
			listFlag("to", "the `ADDRESS` or prefix of this host that the request names"),
			listFlag("claimed-from",
				"the `PREFIX` that the request claims to come from; or same, for a claim that is true"),
			listFlag("data", "private data, as `OFFSET:HEX[/HEXMASK]`; the application's starts at 36"),
			listFlag("via", "only this `NETWORK`: vlan:100, untagged, pkey:0x8001 or an interface"),
			listFlag("user", "with direction out or the service verbs, this `USER` or range of user IDs"),
			textFlag("device", "only this `DEVICE`: NAME, NAME:PORT or guid:0xGUID, or several with commas"),
			textFlag("priority", "where several listens match, the highest `NUMBER` wins (default 0)"),
			textFlag("action", "`ACTION`: accept, drop, reject[:REASON], steer:PORT, steer:PORT-PORT or steer:0xID"),
			textFlag("reject-data", "private data for the reject, in `HEX`"),
			textFlag("limit", "new attempts for each source, as a `RATE` such as 100/s"),
			textFlag("burst", "the `NUMBER` of attempts allowed at once (default: the limit's)"),
			textFlag("limit-prefix4", "IPv4 sources that share this many `BITS` share one limit (default 32)"),
			textFlag("limit-prefix6", "IPv6 sources that share this many `BITS` share one limit (default 128)"),
			textFlag("max-connections", "the `NUMBER` of connections that each source may have"),
			boolFlag("audit", "only count and report what this listen would do"),
			evictFlag(), dryRunFlag(), jsonFlag(),
		}},
		{name: "del", usage: "delete a listen", args: []string{"NAME"},
			flags: []cli.Flag{evictFlag(), dryRunFlag(), jsonFlag()},
			run:   listenDel, changes: true},
		{name: "list", usage: "list the listens with their hits", flags: []cli.Flag{jsonFlag()},
			run: connected(listenList)},
		{name: "show", usage: "show all of one listen", args: []string{"NAME"}, flags: []cli.Flag{jsonFlag()},
			run: connected(listenShow)},
		{name: "flush", usage: "delete every listen", flags: []cli.Flag{dryRunFlag(), jsonFlag()}, run: listenFlush,
			changes: true},
	}}, explainCommand()}
}

type listenJSON struct {
	ibcm.ListenText
	Hits     uint64       `json:"hits"`
	Owner    string       `json:"owner,omitempty"`
	Hidden   bool         `json:"hidden,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	Hosts    []conns.Past `json:"hosts,omitempty"` // that an audit listen has hit
}

func listenToJSON(l ibcm.Listen) listenJSON {
	return listenJSON{ListenText: l.Text(), Hits: l.Hits, Owner: l.Owner, Hidden: l.Hidden}
}

func listenAdd(c *call) error {
	values := c.values(syntax.Values{"name": {c.Args().First()}})
	c.parsed((&netdev.Resolver{Host: c.env.Host}).Rewrite(values))
	listen, err := syntax.ParseListen(values, c.module.Names.Lookup)
	c.parsed(err)
	rc := ruleChange{make: func(changer change.Changer) (changed bool, err error) {
		if listen, changed, err = changer.AddListen(listen); err == nil {
			c.log.Warn(warn.Added(c.conns(), listen, values)...)
		}
		return changed, err
	}, result: func(e conns.Eviction) any {
		return struct {
			listenJSON
			conns.Eviction
		}{listenToJSON(listen), e}
	}}
	if !listen.Verbs && listen.MoreServices == nil {
		rc.services = listen.Services()
	}
	return c.changeRules(rc)
}

func listenDel(c *call) error {
	return c.changeRules(ruleChange{make: func(changer change.Changer) (bool, error) {
		return changer.DeleteListen(c.Args().First())
	}})
}

func listenFlush(c *call) error {
	return c.changeRules(ruleChange{make: change.Changer.FlushListens})
}

func listenList(c *call) error {
	listens, err := c.module.Client.ListensContext(c.module.Ctx)
	if err != nil {
		return err
	}
	if err := c.module.Look(); err != nil {
		return err
	}
	rows := lists.Map(listens, listenToJSON)
	var all []error
	for i, l := range listens {
		warnings := warn.Listen(l, c.module.Ports)
		all = append(all, warnings...)
		rows[i].Warnings = lists.Map(warnings, error.Error)
	}
	c.log.Warn(all...)
	c.log.Warnings = nil // each row has its own
	return c.show(rows, func() {
		table(c, "NAME\tSERVICE\tACTION\tHITS\tOWNER\tMATCH", rows, func(l listenJSON) []any {
			l.From, l.To, l.ClaimedFrom, l.Data = words.Shortened(l.From), words.Shortened(l.To),
				words.Shortened(l.ClaimedFrom), words.Shortened(l.Data)
			l.Via, l.User = words.Shortened(l.Via), words.Shortened(l.User)
			for _, list := range []*string{&l.Service, &l.Device} {
				*list = strings.Join(words.Shortened(strings.Split(*list, ",")), ",")
			}
			for i, data := range l.Data {
				l.Data[i] = clipped(data)
			}
			l.RejectData = clipped(l.RejectData)
			return []any{l.Name, l.Service, l.Effect(), l.Hits, l.Owner, l.Match()}
		})
	})
}

func clipped(digits string) string {
	const shown = 32
	if len(digits) > shown+len("...") {
		return digits[:shown] + "..."
	}
	return digits
}

func listenShow(c *call) error {
	name := strings.TrimSpace(c.Args().First())
	listens, err := c.module.Client.FindListens(ibcm.ListenFilter{Name: name, Most: 1})
	if err != nil {
		return err
	}
	if len(listens) == 0 || name == "" {
		return fmt.Errorf(`there is no listen %s; "ibcmctl listen list" shows them`, c.Args().First())
	}
	if err := c.module.Look(); err != nil {
		return err
	}
	l, warnings := listenToJSON(listens[0]), warn.Listen(listens[0], c.module.Ports)
	c.log.Warn(warnings...)
	if l.Audit {
		l.Hosts, _ = c.conns().History(conns.Choice{Listen: name}, true) // needs privilege
	}
	return c.show(l, func() {
		for pair := range strings.FieldsSeq(fmt.Sprintf("name=%s %s hits=%d owner=%s", l.Name, l.ListenText, l.Hits,
			l.Owner)) {
			key, values, _ := strings.Cut(pair, "=")
			namesHosts := key == "from" || key == "to"
			for value := range strings.SplitSeq(values, ",") {
				if host, err := ibcm.ParseSource(value); err == nil && namesHosts {
					value = c.module.Names.Beside(host)
				}
				if value != "" {
					c.say("%-16s %s", key, value)
				}
				key = ""
			}
		}
		if len(l.Hosts) > 0 {
			c.say("")
			c.printHistory(l.Hosts, true)
		}
	})
}
