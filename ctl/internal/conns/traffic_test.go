// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"testing"
	"testing/fstest"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/rdmacm"
)

const qpInit, qpReadyToSend = 1, 3

var (
	noon    = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	adapter = ibcm.Device{Name: "hca0", Port: 1}
)

// sampleOf has one connection, made at since, and its queue pair.
func sampleOf(at, since time.Time, qp rdmacm.QP) sample {
	return sample{began: at, ended: at, qps: map[qpName]rdmacm.QP{{adapter.Name, 17}: qp},
		conns: []ibcm.Conn{{Handle: 1, Device: adapter, QPN: 17, Since: since}}}
}

func TestPacketsBetweenTwoSamples(t *testing.T) {
	old := noon.Add(-time.Hour)
	first := rdmacm.QP{PeerQPN: 5, State: qpReadyToSend, SendPSN: 1<<psnBits - 10, ReceivePSN: 1000}
	for name, test := range map[string]struct {
		since time.Time
		gap   time.Duration
		next  rdmacm.QP
		want  string // the packets that each end began, and whether that is a lower bound
	}{
		"a number wraps around": {old, time.Second,
			rdmacm.QP{PeerQPN: 5, State: qpReadyToSend, SendPSN: 20, ReceivePSN: 1007}, "[30 7 false]"},
		"the samples are too far apart": {old, 2 * time.Second,
			rdmacm.QP{PeerQPN: 5, State: qpReadyToSend, SendPSN: 20, ReceivePSN: 1007}, "[30 7 true]"},
		"the sender repeats packets": {old, time.Second,
			rdmacm.QP{PeerQPN: 5, State: qpReadyToSend, SendPSN: first.SendPSN - 4, ReceivePSN: 1000}, "[-4 0 false]"},
		"it was reset": {old, time.Second, rdmacm.QP{PeerQPN: 5, State: qpInit}, "[0 0 false]"},
		"it has another peer": {old, time.Second,
			rdmacm.QP{PeerQPN: 6, State: qpReadyToSend, SendPSN: 555555}, "[0 0 false]"},
		"it has another connection": {noon.Add(time.Millisecond), time.Second,
			rdmacm.QP{PeerQPN: 5, State: qpReadyToSend, SendPSN: 555555}, "[0 0 false]"},
	} {
		t.Run(name, func(t *testing.T) {
			all := flows{}
			all.add(sampleOf(noon, old, first), sampleOf(noon.Add(test.gap), test.since, test.next), time.Second)
			fake.Is(t, []any{all[1].local, all[1].peer, all[1].lowerBound}, test.want)
		})
	}
}

func TestOnlyADriverThatCountsShowsAZero(t *testing.T) {
	for driver, counts := range map[string]bool{"mlx5_ib": true, "irdma": false} {
		_, table := setUp(t)
		table.Ports = []ibcm.Port{{Device: adapter, Driver: driver}}
		rows := (&Meter{table: table}).rows(flows{1: {conn: ibcm.Conn{Handle: 1, Device: adapter}}}, nil, 1)
		if len(rows) != 1 || (rows[0].Packets != nil) != counts {
			t.Errorf("%s: got %+v", driver, rows)
		}
	}
}

func TestAFasterLinkIsSampledMoreOften(t *testing.T) {
	m, table := setUp(t)
	table.Ports = []ibcm.Port{{Device: adapter}}
	for rate, want := range map[string]string{"10 Gb/sec (4X SDR)": "1s", "400 Gb/sec (4X NDR)": "171ms"} {
		m.Root["sys/class/infiniband/hca0/ports/1/rate"] = &fstest.MapFile{Data: []byte(rate + "\n")}
		fake.Is(t, table.safeGap().Truncate(time.Millisecond), want)
	}
}
