// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"cmp"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/hostset"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
)

// This file reads the module's history: who has connected, and who was refused.

// Prefilters gives the values of From with which the module lists at least the records of these hosts. The module's
// history is filtered by address only, and one host at a time. Where that will not do, the one filter is nil.
func (t Table) Prefilters(hosts []ibcm.Source) []*ibcm.Source {
	const few = 8
	if len(hosts) > few || slices.ContainsFunc(t.Ports, func(p ibcm.Port) bool { return p.Link != ibcm.LinkRoCE }) {
		hosts = nil
	}
	return pointers(slices.DeleteFunc(slices.Clone(hosts), func(host ibcm.Source) bool { return host.GUID != 0 }))
}

// hasRecord reports whether a record of the history meets all of the choice but From.
func (c Choice) hasRecord(record ibcm.Conn) bool {
	isFor := func(s ibcm.Service) bool {
		return record.Kind == ibcm.KindCM && (s.Has(record.Service) || s.Has(record.Target))
	}
	isOn := func(place netdev.Place) bool { return place.Via == record.Via }
	switch {
	case (c.Services != nil || c.Verbs) && !slices.ContainsFunc(c.Services, isFor) &&
		!(c.Verbs && record.Kind == ibcm.KindVerbs),
		c.Places != nil && !slices.ContainsFunc(c.Places, isOn),
		c.To != nil && !slices.ContainsFunc(c.To, record.Local.Source(nil).Overlaps),
		c.Listen != "" && c.Listen != record.Listen:
		return false
	}
	return true
}

// records lists the chosen records of connections, or with verdicts those of refusals and audits.
func (t Table) records(c Choice, verdicts bool) ([]ibcm.Conn, error) {
	var all []ibcm.Conn
	filters := t.Prefilters(c.From)
	for i, from := range filters {
		found, err := t.Client.FindHistory(ibcm.HistoryFilter{From: from, Own: true, Verdicts: verdicts})
		if err != nil {
			return nil, err
		}
		all = append(all, only(found, func(record ibcm.Conn) bool {
			isListed := func(earlier *ibcm.Source) bool { return earlier.Overlaps(record.Peer.Source(t.Ports)) }
			return c.hasRecord(record) && !slices.ContainsFunc(filters[:i], isListed)
		})...)
	}
	if c.From == nil {
		return all, nil
	}
	known := identity.For(t.Module, all)
	wanted := hostset.Of(lists.Map(c.From, func(host ibcm.Source) ibcm.Source {
		if guid := identity.PortOf(host, t.Ports); guid != 0 {
			return ibcm.Source{GUID: guid}
		}
		return host
	}))
	return only(all,
		func(record ibcm.Conn) bool { return slices.ContainsFunc(known.SourcesOf(record), wanted.Overlaps) }), nil
}

// Past is the connections that one peer has had to one service, or its requests that met one verdict.
type Past struct {
	Peer      ibcm.Source  `json:"peer"`
	Service   string       `json:"service"`
	Direction string       `json:"direction"`
	Via       ibcm.Via     `json:"via"`
	FirstSeen time.Time    `json:"first_seen"`
	LastSeen  time.Time    `json:"last_seen"`
	Count     uint64       `json:"count"`
	ClosedBy  *ibcm.Closer `json:"closed_by"` // of the last one that has closed
	identity.Identity
	*Verdict

	About string `json:"-"` // the service, for people
}

// Verdict is a refusal, or what an audit listen would have done.
type Verdict struct {
	Action ibcm.Verdict `json:"action"`
	Cause  ibcm.Cause   `json:"cause,omitempty"`
	Listen string       `json:"listen"`
	Audit  bool         `json:"audit"`
}

func (v Verdict) String() string {
	text := v.Action.String()
	if v.Audit {
		text = "would " + text
	}
	if v.Cause != ibcm.CauseNone {
		text += " (" + v.Cause.String() + ")"
	}
	return text
}

// History has a row for each peer and service, the latest first. With verdicts, it has the refusals and the hits of
// audit listens in place of the connections.
func (t Table) History(c Choice, verdicts bool) ([]Past, error) {
	type key struct {
		place   int
		verdict Verdict
	}
	records, err := t.records(c, verdicts)
	slices.SortFunc(records,
		func(a, b ibcm.Conn) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(b.Count, a.Count)) })
	maker, rows, places := t.rowMaker(records, false), []Past{}, map[key]int{}
	for _, record := range records {
		k := key{place: maker.placeOf(record)}
		if record.Verdict != nil {
			k.verdict = Verdict{*record.Verdict, record.Cause, record.Listen, record.Audit}
		}
		if _, exists := places[k]; !exists {
			row := maker.rows[k.place]
			places[k], rows = len(rows),
				append(rows, Past{Peer: row.Peer, Service: row.Service, Direction: row.Direction,
					Via: row.Via, FirstSeen: record.Since, LastSeen: record.Last, Identity: row.Identity,
					About: row.About()})
		}
		past := &rows[places[k]]
		past.Count, past.ClosedBy = past.Count+uint64(record.Count), cmp.Or(past.ClosedBy, record.Closer)
		if record.Since.Before(past.FirstSeen) {
			past.FirstSeen = record.Since
		}
		if verdicts {
			past.Verdict = &k.verdict
		}
	}
	return rows, err
}
