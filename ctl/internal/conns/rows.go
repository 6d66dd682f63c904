// SPDX-License-Identifier: GPL-2.0

// Package conns lists and ends connections.
package conns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

// Row is the connections of one peer and service, or a single one.
type Row struct {
	Peer      ibcm.Source            `json:"peer"`
	Service   string                 `json:"service"`
	Direction string                 `json:"direction"`
	Count     int                    `json:"count"`
	Listen    string                 `json:"listen"`
	Since     time.Time              `json:"since"`
	Target    string                 `json:"target,omitempty"`
	State     ibcm.ConnState         `json:"state"` // of most of them
	States    map[ibcm.ConnState]int `json:"states,omitempty"`
	Local     string                 `json:"local"`
	Via       ibcm.Via               `json:"via"`
	Owner     string                 `json:"owner"`
	identity.Identity
	*Single

	kind    ibcm.ConnKind
	service ibcm.ServiceID
}

// Single is what only the row of one connection has.
type Single struct {
	module.Where
	ID      ibcm.Handle `json:"id"`
	QPN     uint32      `json:"qpn"`
	PeerID  uint32      `json:"peer_id"`
	PeerQPN uint32      `json:"peer_qpn"`
	Older   bool        `json:"older"`
	Process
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

// localOf gives our address in the form in which the peer's is given.
func localOf(conn ibcm.Conn, ports []ibcm.Port) string {
	local := conn.Local
	if i := slices.IndexFunc(ports, func(p ibcm.Port) bool { return p.Device == conn.Device }); i >= 0 &&
		ports[i].Link != ibcm.LinkRoCE {
		local = ibcm.Peer{LID: cmp.Or(local.LID, ports[i].LID)}
	}
	if local == (ibcm.Peer{}) {
		return ""
	}
	return local.String()
}

// rowKey is what the connections of one row share.
type rowKey struct {
	peer      ibcm.Source
	service   ibcm.ServiceID
	initiated bool
	kind      ibcm.ConnKind
	via       ibcm.Via
	identity.Identity
}

// rowMaker sorts connections into rows.
type rowMaker struct {
	ports  []ibcm.Port
	known  identity.Directory
	owners owners
	each   bool // every connection has a row of its own
	rows   []Row
	places map[rowKey]int
}

func (t Table) rowMaker(conns []ibcm.Conn, each bool) *rowMaker {
	return &rowMaker{ports: t.Ports, known: identity.For(t.Module, conns), owners: ownersOn(t.Host), each: each,
		rows: []Row{}, places: map[rowKey]int{}}
}

// placeOf gives the index of a connection's row, and makes that row if there is none.
func (m *rowMaker) placeOf(conn ibcm.Conn) int {
	key := rowKey{conn.Peer.Source(m.ports), conn.Service, conn.Initiated, conn.Kind, conn.Via, m.known.Identity(conn)}
	if place, exists := m.places[key]; exists {
		return place
	}
	row := Row{Peer: key.peer, Via: conn.Via, Service: conn.Service.String(),
		Direction: words.Direction(conn.Initiated),
		Since:     conn.Since, State: conn.State, Identity: key.Identity, kind: conn.Kind, service: conn.Service}
	if conn.Kind != ibcm.KindCM {
		row.Service, row.Direction = conn.Kind.String(), "unknown"
	}
	if !m.each {
		m.places[key], row.States = len(m.rows), map[ibcm.ConnState]int{}
	}
	m.rows = append(m.rows, row)
	return len(m.rows) - 1
}

// add counts a connection in its row, and returns the index of that.
func (m *rowMaker) add(conn ibcm.Conn) int {
	place := m.placeOf(conn)
	row := &m.rows[place]
	row.Count, row.Listen = row.Count+1, withWord(row.Listen, conn.Listen)
	row.Local, row.Owner = withWord(row.Local, localOf(conn, m.ports)), withWord(row.Owner, m.owners.name(conn))
	if conn.Target != conn.Service {
		row.Target = withWord(row.Target, conn.Target.String())
	}
	if m.each {
		row.Single = &Single{module.At(conn.Device), conn.Handle, conn.QPN, conn.PeerID, conn.PeerQPN, conn.Older,
			m.owners.process(conn)}
		return place
	}
	if row.States[conn.State]++; row.States[conn.State] > row.States[row.State] {
		row.State = conn.State
	}
	if conn.Since.Before(row.Since) {
		row.Since = conn.Since
	}
	return place
}

func compareRows(a, b Row) int {
	return cmp.Or(cmp.Compare(a.Direction, b.Direction), cmp.Compare(a.kind, b.kind), cmp.Compare(a.service, b.service),
		a.Peer.Compare(b.Peer), cmp.Compare(a.Via, b.Via), a.Since.Compare(b.Since))
}

// Rows makes a row for each peer, service and direction; or with each, for each connection.
func (t Table) Rows(conns []ibcm.Conn, each bool) []Row {
	maker := t.rowMaker(conns, each)
	for _, conn := range conns {
		maker.add(conn)
	}
	slices.SortFunc(maker.rows, compareRows)
	return maker.rows
}

// StateText gives the state, or how many are in each.
func (r Row) StateText() string {
	if len(r.States) <= 1 {
		return r.State.String()
	}
	var parts []string
	for state := ibcm.ConnRequested; state <= ibcm.ConnCut; state++ {
		if r.States[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", r.States[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// About names the service, and any that it was steered to.
func (r Row) About() string {
	if r.kind != ibcm.KindCM {
		return r.Service
	}
	if r.Target != "" {
		return words.Subject(ibcm.ClassCM, r.service) + " -> " + r.Target
	}
	return words.Subject(ibcm.ClassCM, r.service)
}

// Table is the connections of one host: those that the module knows, and the places where it cannot see any.
type Table struct {
	*module.Module
	Host host.Host
	Log  *words.Log
}
