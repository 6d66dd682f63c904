// SPDX-License-Identifier: GPL-2.0

package selftest

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"ibcm/ctl/ibcm"
)

// module works, but for the faults that are set.
type fakeModule struct {
	startError                                 error
	silent, halfOpen, mute, admitsAll, noSteer bool
	blind, oneEnd, deaf, leaks, goesOn         bool

	loop  ibcm.Loop
	ended bool
}

func (m *fakeModule) StartLoop(_ ibcm.Device, verdict ibcm.Verdict) error {
	m.loop = ibcm.Loop{Arrived: true, Client: ibcm.LoopEstablished, Server: ibcm.LoopEstablished,
		Data: ibcm.LoopDataWritten}
	switch {
	case m.silent:
		m.loop = ibcm.Loop{Client: ibcm.LoopWaiting}
	case verdict == ibcm.Reject && !m.admitsAll:
		m.loop = ibcm.Loop{Arrived: true, Client: ibcm.LoopRejected, Reason: rejectConsumer}
	case verdict == ibcm.Steer && m.noSteer:
		m.loop = ibcm.Loop{Arrived: true, Client: ibcm.LoopRejected, Reason: 8}
	case m.halfOpen:
		m.loop.Server, m.loop.Data = ibcm.LoopWaiting, ibcm.LoopDataWaiting
	case m.mute:
		m.loop.Data = ibcm.LoopDataFailed
	}
	return m.startError
}

func (m *fakeModule) Loop(ibcm.Device) (ibcm.Loop, error) { return m.loop, nil }

func (m *fakeModule) Conns(ibcm.Selection) ([]ibcm.Conn, error) {
	if m.blind || m.ended && !m.leaks {
		return nil, nil
	}
	return []ibcm.Conn{{State: ibcm.ConnEstablished}, {State: ibcm.ConnEstablished, Initiated: !m.oneEnd}}, nil
}

func (m *fakeModule) End(s ibcm.Selection) (int, error) {
	conns, err := m.Conns(s)
	if m.ended = true; !m.deaf {
		m.loop.Client, m.loop.Server = ibcm.LoopDisconnected, ibcm.LoopDisconnected
	}
	m.loop.Stopped = !m.blind && !m.goesOn
	return len(conns), err
}

func TestEachFaultFailsItsStep(t *testing.T) {
	for name, c := range map[string]struct {
		module fakeModule
		want   string
	}{
		"none":                       {fakeModule{}, "ok ok ok ok ok ok"},
		"the port is down":           {fakeModule{startError: syscall.EHOSTUNREACH}, "skip skip skip skip skip skip"},
		"nothing comes back":         {fakeModule{silent: true}, "skip skip skip skip skip skip"},
		"there is no queue pair":     {fakeModule{startError: syscall.ENOMEM}, "fail fail fail fail fail fail"},
		"the RTU is dropped":         {fakeModule{halfOpen: true}, "fail fail ok fail fail fail"},
		"no data moves":              {fakeModule{mute: true}, "fail ok ok fail fail fail"},
		"a reject admits":            {fakeModule{admitsAll: true}, "ok ok fail ok ok ok"},
		"a steer leads nowhere":      {fakeModule{noSteer: true}, "ok ok ok fail ok ok"},
		"the table is empty":         {fakeModule{blind: true}, "ok fail ok ok fail fail"},
		"the table lacks one end":    {fakeModule{oneEnd: true}, "ok fail ok ok ok ok"},
		"the ends are not told":      {fakeModule{deaf: true}, "ok ok ok ok fail ok"},
		"the table keeps what ended": {fakeModule{leaks: true}, "ok ok ok ok fail ok"},
		"a queue pair goes on":       {fakeModule{goesOn: true}, "ok ok ok ok ok fail"},
	} {
		var outcomes []string
		for _, result := range (&Test{Module: &c.module, Patience: time.Millisecond}).Run(t.Context()) {
			outcomes = append(outcomes, string(result.Outcome))
		}
		if got := strings.Join(outcomes, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
