// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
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

// connJSON is the connections of one peer and service, or with --each a single one.
type connJSON struct {
	Peer      ibcm.Source            `json:"peer"`
	Service   string                 `json:"service"`
	Direction string                 `json:"direction"`
	Count     int                    `json:"count"`
	Listen    string                 `json:"listen"`
	Since     time.Time              `json:"since"`
	Target    string                 `json:"target,omitempty"`
	State     ibcm.ConnState         `json:"state"` // of most of them
	States    map[ibcm.ConnState]int `json:"states,omitempty"`
	identityJSON
	*oneConnJSON

	service ibcm.ServiceID
}

type oneConnJSON struct {
	whereJSON
	ID      uint32 `json:"id"`
	QPN     uint32 `json:"qpn"`
	PeerID  uint32 `json:"peer_id"`
	PeerQPN uint32 `json:"peer_qpn"`
}

func direction(initiated bool) string {
	if initiated {
		return "initiated"
	}
	return "accepted"
}

// withWord adds a word to a list with commas, unless it is there or the list is long.
func withWord(list, word string) string {
	if list == "" || word == "" || list == word {
		return cmp.Or(list, word)
	}
	if words := strings.Split(list, ","); len(words) < 8 && !slices.Contains(words, word) {
		return list + "," + word
	}
	return list
}

// connRows makes a row for each peer, service and direction; or with each, for each connection.
func (c *call) connRows(conns []ibcm.Conn, ports []ibcm.Port, each bool) []connJSON {
	type key struct {
		peer      ibcm.Source
		service   ibcm.ServiceID
		initiated bool
		identityJSON
	}
	known := c.directoryFor(ports, conns)
	rows, places := []connJSON{}, map[key]int{}
	for _, conn := range conns {
		k := key{conn.Peer.Source(ports), conn.Service, conn.Initiated, known.identity(conn.Device, conn.Peer)}
		place, seen := places[k]
		if !seen {
			place = len(rows)
			rows = append(rows, connJSON{Peer: k.peer, Service: conn.Service.String(), Direction: direction(conn.Initiated),
				Since: conn.Since, State: conn.State, identityJSON: k.identityJSON, service: conn.Service})
		}
		row := &rows[place]
		row.Count, row.Listen = row.Count+1, withWord(row.Listen, conn.Listen)
		if conn.Target != conn.Service {
			row.Target = withWord(row.Target, conn.Target.String())
		}
		if each {
			row.oneConnJSON = &oneConnJSON{where(conn.Device), conn.ID, conn.QPN, conn.PeerID, conn.PeerQPN}
			continue
		}
		if !seen {
			places[k], row.States = place, map[ibcm.ConnState]int{}
		}
		if row.States[conn.State]++; row.States[conn.State] > row.States[row.State] {
			row.State = conn.State
		}
		if conn.Since.Before(row.Since) {
			row.Since = conn.Since
		}
	}
	slices.SortFunc(rows, func(a, b connJSON) int {
		return cmp.Or(cmp.Compare(a.Direction, b.Direction), cmp.Compare(a.service, b.service), a.Peer.Compare(b.Peer), a.Since.Compare(b.Since))
	})
	return rows
}

func (r connJSON) states() string {
	if len(r.States) <= 1 {
		return r.State.String()
	}
	var parts []string
	for state := ibcm.ConnRequested; state <= ibcm.ConnClosed; state++ {
		if r.States[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", r.States[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

func (r connJSON) about() string {
	if r.Target != "" {
		return subject(ibcm.ClassCM, r.service) + " -> " + r.Target
	}
	return subject(ibcm.ClassCM, r.service)
}

func (c *call) printConns(rows []connJSON, each bool) {
	heading := "PEER\tSERVICE\tDIRECTION\tCOUNT\tSTATE\tAGE\tLISTEN"
	if each {
		heading += "\tPORT\tQPN\tPEER-QPN"
	}
	table(c, heading, rows, func(r connJSON) []any {
		cells := []any{r.after(r.Peer), r.about(), r.Direction, r.Count, r.states(), time.Since(r.Since).Truncate(time.Second), r.Listen}
		if each {
			cells = append(cells, r.name(), r.QPN, r.PeerQPN)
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
	return convert(services, func(s ibcm.Service) ibcm.Selection { return ibcm.Selection{From: from, Service: &s} })
}

// gather joins the answers for several selections. A steered connection can be in two.
func gather(selections []ibcm.Selection, list func(ibcm.Selection) ([]ibcm.Conn, error)) (all []ibcm.Conn, err error) {
	for i, selection := range selections {
		conns, err := list(selection)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(conns, func(conn ibcm.Conn) bool {
			return slices.ContainsFunc(selections[:i], func(s ibcm.Selection) bool {
				return isAmong(&conn.Service, []ibcm.Service{*s.Service}) || isAmong(&conn.Target, []ibcm.Service{*s.Service})
			})
		})...)
	}
	return all, nil
}

var errNotTracking = errors.New(`the module is blind: it does not see outgoing MADs or what ib_cm does, so it knows, guards and ends no connection; "ibcmctl doctor" says what to do`)

// connectForConns connects, and returns the ports with the status.
func (c *call) connectForConns() (ibcm.Status, []ibcm.Port, error) {
	if err := c.connect(); err != nil {
		return ibcm.Status{}, nil, err
	}
	status, err := c.client.Status()
	if err != nil {
		return status, nil, err
	}
	ports, err := c.client.Ports()
	return status, ports, err
}

func connList(c *call) error {
	selections := c.selections()
	status, ports, err := c.connectForConns()
	if err != nil {
		return err
	}
	c.warnOfFrom(ports, selections[0].From)
	conns, err := gather(selections, c.client.Conns)
	if err != nil {
		return err
	}
	if !status.Tracking {
		c.warn(errNotTracking)
	}
	if selections[0] == (ibcm.Selection{}) {
		c.noteOlder(ports, conns, "listed")
	} else {
		c.noteOlder(ports, nil, "listed")
	}
	rows := c.connRows(conns, ports, c.Bool("each"))
	return c.show(rows, func() { c.printConns(rows, c.Bool("each")) })
}

func connKill(c *call) error {
	if !c.IsSet("from") {
		c.fail("--from is missing")
	}
	selections := c.selections()
	status, ports, err := c.connectForConns()
	if err != nil {
		return err
	}
	c.warnOfFrom(ports, selections[0].From)
	ended := 0
	for _, selection := range selections {
		count, err := c.client.End(selection)
		if ended += count; err != nil {
			return err
		}
	}
	if !status.Tracking {
		return errNotTracking
	}
	outcome, err := c.awaitEnd(ended, ports, selections...)
	if err != nil {
		return err
	}
	return errors.Join(c.show(outcome, func() { c.printEnded(outcome) }), outcome.err())
}
