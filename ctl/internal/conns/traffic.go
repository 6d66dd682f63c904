// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/rdmacm"
)

// This file measures traffic. A queue pair's two packet sequence numbers (PSNs) count its packets: one those of the
// operations that it began, and one those that its peer began. So the difference of two samples is its traffic.

const (
	psnBits = 24
	// A sender that repeats lost packets moves its PSN back, but not this far.
	psnRewindMost = 1 << 20
	// More packets than this between two samples may be miscounted.
	psnStepMost = 1 << (psnBits - 1)
	// A queue pair that fills a link has packets of about this size or more.
	packetBits   = 1024 * 8
	samplePeriod = 500 * time.Millisecond
)

// countingDrivers report a queue pair's present PSNs. Some others only repeat the first ones.
var countingDrivers = []string{"mlx5_ib", "mlx4_ib", "ib_mthca", "bnxt_re", "qedr", "ocrdma", "hns_roce_hw_v2", "hfi1",
	"ib_qib", "rdma_rxe"}

// psnStep is how far a PSN has moved, although it wraps around.
func psnStep(from, to uint32) int64 {
	return int64((to-from+psnRewindMost)%(1<<psnBits)) - psnRewindMost
}

// safeGap is the longest time between two samples in which no queue pair on these ports can move too far.
func (t Table) safeGap() time.Duration {
	gap := 2 * samplePeriod
	for _, p := range t.Ports {
		var gigabits float64
		rate := t.Host.Read(fmt.Sprintf("sys/class/infiniband/%s/ports/%d/rate", p.Device.Name, p.Device.Port))
		if _, err := fmt.Sscan(rate, &gigabits); err == nil && gigabits > 0 {
			gap = min(gap, time.Duration(psnStepMost*packetBits/gigabits))
		}
	}
	return gap
}

type qpName struct {
	device string
	number uint32
}

// sample is the queue pairs' PSNs, and the chosen connections just after those were read.
type sample struct {
	began, ended time.Time
	qps          map[qpName]rdmacm.QP
	conns        []ibcm.Conn
}

// flow is one connection's traffic.
type flow struct {
	conn        ibcm.Conn
	local, peer int64 // packets of the operations that each end began
	lowerBound  bool
}

// flows has them by their connections.
type flows map[ibcm.Handle]*flow

// add counts what has happened between two samples. The PSNs of a queue pair count only if it has belonged to the same
// connection, in the same state, all the while. Otherwise they may have been set anew.
func (all flows) add(before, after sample, safeGap time.Duration) {
	for _, conn := range after.conns {
		f := cmp.Or(all[conn.Handle], &flow{})
		f.conn, all[conn.Handle] = conn, f
		name := qpName{conn.Device.Name, conn.QPN}
		was, is := before.qps[name], after.qps[name]
		if conn.Since.Before(before.began) && is.Connected() && was.State == is.State && was.PeerQPN == is.PeerQPN {
			f.local, f.peer = f.local+psnStep(was.SendPSN, is.SendPSN), f.peer+psnStep(was.ReceivePSN, is.ReceivePSN)
			f.lowerBound = f.lowerBound || after.ended.Sub(before.began) > safeGap
		}
	}
}

// Traffic is a Row with its rates.
type Traffic struct {
	Row
	// These three are nil where the driver does not count.
	Packets      *float64 `json:"packets_per_second"`
	LocalPackets *float64 `json:"local_packets_per_second"` // of the operations that this host began
	PeerPackets  *float64 `json:"peer_packets_per_second"`
	LowerBound   bool     `json:"lower_bound"` // the samples were too far apart, so packets may have been missed
	Opened       float64  `json:"connections_per_second"`
}

// Meter measures the traffic of the chosen connections. Close it after use.
type Meter struct {
	table       Table
	choice      Choice
	each        bool
	rdma        rdmacm.Client
	last        sample
	openedSoFar map[ibcm.Conn]uint32 // by a record of the history, without what changes in it
}

// Meter takes the first sample.
func (t Table) Meter(choice Choice, each bool) (*Meter, error) {
	rdma, err := t.Host.DialRDMA()
	if err != nil {
		return nil, err
	}
	m := &Meter{table: t, choice: choice, each: each, rdma: rdma}
	if _, err = m.opened(); err == nil {
		m.last, err = m.readPSNs()
	}
	if err != nil {
		rdma.Close()
		return nil, err
	}
	return m, nil
}

// Close frees the socket.
func (m *Meter) Close() error { return m.rdma.Close() }

func (m *Meter) readPSNs() (sample, error) {
	s := sample{began: time.Now(), qps: make(map[qpName]rdmacm.QP, len(m.last.qps))}
	devices, err := m.rdma.Devices()
	for _, device := range devices {
		if len(m.table.PortsOf(ibcm.Device{Name: device.Name})) == 0 {
			continue
		}
		qps, deviceErr := m.rdma.QPs(device)
		for _, qp := range qps {
			s.qps[qpName{device.Name, qp.Number}] = qp
		}
		err = errors.Join(err, deviceErr)
	}
	s.ended = time.Now()
	return s, err
}

// opened gives the records of the history whose Count has grown since the last call, with only that growth.
// It sees the connections that came and went between two samples too.
func (m *Meter) opened() (grown []ibcm.Conn, _ error) {
	if m.each {
		return nil, nil
	}
	choice := m.choice
	choice.Listen = "" // which a record of connections lacks
	records, err := m.table.records(choice, false)
	counts := make(map[ibcm.Conn]uint32, len(records))
	for _, record := range records {
		key := record
		key.Last, key.Count, key.Closer = time.Time{}, 0, nil
		if counts[key] = record.Count; record.Count > m.openedSoFar[key] {
			record.Count -= m.openedSoFar[key]
			grown = append(grown, record)
		}
	}
	m.openedSoFar = counts
	return grown, err
}

// Measure samples for an interval, and gives the rows with the busiest first.
func (m *Meter) Measure(ctx context.Context, interval time.Duration) ([]Traffic, error) {
	began, safeGap, selections := m.last.began, m.table.safeGap(), m.choice.Selections(m.table)
	all, end := flows{}, began.Add(interval)
	for m.last.began.Before(end) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(time.Until(end), time.Until(m.last.began.Add(safeGap/2)))):
		}
		next, err := m.readPSNs()
		if err == nil {
			next.conns, err = gather(selections, m.table.Client.Conns)
		}
		if err != nil {
			return nil, err
		}
		all.add(m.last, next, safeGap)
		m.last = next
	}
	opened, err := m.opened()
	return m.rows(all, opened, m.last.began.Sub(began).Seconds()), err
}

func (m *Meter) counts(f *flow) bool {
	return f.local != 0 || f.peer != 0 || slices.ContainsFunc(m.table.Ports, func(p ibcm.Port) bool {
		return p.Device.Name == f.conn.Device.Name && slices.Contains(countingDrivers, p.Driver)
	})
}

func (m *Meter) rows(all flows, opened []ibcm.Conn, seconds float64) []Traffic {
	type sum struct {
		flow
		opened    uint32
		uncounted bool
	}
	seen := slices.SortedFunc(maps.Values(all),
		func(a, b *flow) int { return cmp.Compare(a.conn.Handle, b.conn.Handle) })
	maker := m.table.rowMaker(append(lists.Map(seen, func(f *flow) ibcm.Conn { return f.conn }), opened...), m.each)
	sums := make([]sum, len(seen)+len(opened))
	for _, f := range seen {
		s := &sums[maker.add(f.conn)]
		s.local, s.peer = s.local+max(f.local, 0), s.peer+max(f.peer, 0)
		s.lowerBound, s.uncounted = s.lowerBound || f.lowerBound, s.uncounted || !m.counts(f)
	}
	// The history cannot tell which of its peers meet these flags, so with them it adds no row.
	listed := len(maker.rows)
	for _, record := range opened {
		sums[maker.placeOf(record)].opened += record.Count
	}
	if c := m.choice; c.ID != nil || c.Refused || c.Listen != "" || c.Users != nil {
		maker.rows = maker.rows[:listed]
	}
	perSecond := func(count int64) *float64 { return new(math.Round(10*float64(count)/seconds) / 10) }
	rows := make([]Traffic, len(maker.rows))
	for i, row := range maker.rows {
		s := sums[i]
		rows[i] = Traffic{Row: row, Opened: *perSecond(int64(s.opened))}
		if !s.uncounted || s.local+s.peer > 0 {
			rows[i].Packets, rows[i].LocalPackets, rows[i].PeerPackets = perSecond(s.local+s.peer), perSecond(s.local),
				perSecond(s.peer)
			rows[i].LowerBound = s.lowerBound || s.uncounted
		}
	}
	slices.SortFunc(rows, func(a, b Traffic) int {
		return cmp.Or(cmp.Compare(b.Load(), a.Load()), cmp.Compare(b.Opened, a.Opened), compareRows(a.Row, b.Row))
	})
	return rows
}

// Load is Packets, or 0 if that is not known.
func (t Traffic) Load() float64 { return *cmp.Or(t.Packets, new(0.0)) }
