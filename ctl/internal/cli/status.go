// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/upgrade"
)

func statusCommands() []command {
	return []command{
		{name: "status", usage: "show the module, its ports and their totals", flags: []cli.Flag{jsonFlag()},
			run: status},
		{name: "stats", usage: "show the counters by port and reason", flags: []cli.Flag{deviceFlag(), jsonFlag()},
			run: stats},
		topCommand(),
		metricsCommand(),
	}
}

type totalsJSON struct {
	Accepted   uint64 `json:"accepted"`
	Steered    uint64 `json:"steered"`
	Rejected   uint64 `json:"rejected"`
	Dropped    uint64 `json:"dropped"`
	Suppressed uint64 `json:"suppressed"`
}

func totals(ports ...ibcm.Port) (t totalsJSON) {
	for _, port := range ports {
		n := port.Counters
		t.Accepted += n[ibcm.CounterCMUnmatched] + n[ibcm.CounterCMAccepted]
		t.Steered += n[ibcm.CounterCMSteered]
		t.Rejected += n[ibcm.CounterCMRejected] + n[ibcm.CounterCMBanned] + n[ibcm.CounterCMOverMax]
		t.Dropped += n[ibcm.CounterCMDropped] + n[ibcm.CounterCMLimited] + n[ibcm.CounterCMMalformed] +
			n[ibcm.CounterCMClosed] +
			n[ibcm.CounterCMNoMemory] + n[ibcm.CounterCMUnknownSource] + n[ibcm.CounterCMUnknownVia] +
			n[ibcm.CounterMADLimited] + n[ibcm.CounterMADOverTotal]
		t.Suppressed += n[ibcm.CounterDedupSuppressed]
	}
	return t
}

type portJSON struct {
	module.Where
	Link   ibcm.Link  `json:"link"`
	Active bool       `json:"active"`
	LID    ibcm.LID   `json:"lid"`
	Totals totalsJSON `json:"totals"`
	GUID   string     `json:"guid"`
}

func portToJSON(p ibcm.Port) portJSON {
	return portJSON{Where: module.At(p.Device), Link: p.Link, Active: p.Active, LID: p.LID, Totals: totals(p),
		GUID: p.GUID.String()}
}

type statusJSON struct {
	Version         string          `json:"version"`
	Generation      ibcm.Generation `json:"generation"`
	Listens         uint32          `json:"listens"`
	Entries         uint32          `json:"entries"`
	ConsumerListens uint32          `json:"consumer_listens"`
	DedupEntries    uint32          `json:"dedup_entries"`
	Closed          bool            `json:"closed"`
	RollbackMs      *int64          `json:"rollback_in_ms"`
	Ports           []portJSON      `json:"ports"`
	Totals          totalsJSON      `json:"totals"`
	Tracking        bool            `json:"tracking"`
	Connections     uint32          `json:"connections"`
	Bans            uint32          `json:"bans"`
	TableBytes      uint64          `json:"table_bytes"`
	Blind           ibcm.Blindness  `json:"blind"`
	Unhooked        []string        `json:"unhooked"`
	Swapping        bool            `json:"swapping"`
	Flooded         bool            `json:"flooded"`
	Drifted         *bool           `json:"drifted"` // nil if that is not known
}

func status(c *call) error {
	if err := c.look(); err != nil {
		return err
	}
	s, ports := c.module.Status, c.module.Ports
	unhooked, err := c.module.Unhooked()
	if err != nil {
		return err
	}
	result := statusJSON{
		Version: s.Version, Generation: s.Generation, Listens: s.Listens, Entries: s.Entries,
		ConsumerListens: s.ConsumerListens, DedupEntries: s.DedupEntries, Closed: s.Closed,
		Ports: lists.Map(ports, portToJSON), Totals: totals(ports...),
		Tracking: s.Tracking, Connections: s.Established + s.HalfOpen + s.Closing, Bans: s.Bans,
		TableBytes: s.TableBytes, Flooded: s.Flooded(),
		Blind: s.Blindness, Unhooked: lists.Map(unhooked, func(u ibcm.Unhooked) string { return u.Device.Name }),
	}
	if s.Unconfirmed {
		result.RollbackMs = new(s.RollbackIn.Milliseconds())
	}
	outlook, err := c.boot().Recall()
	if result.Swapping = c.swapper().Unfinished(); err == nil {
		result.Drifted = &outlook.Drifted
	}
	if outlook.Fault != nil {
		c.log.Warnf("the boot file is bad: %w", outlook.Fault)
	}
	sas, err := c.module.Client.SAs()
	if err != nil {
		return err
	}
	return c.show(result, func() {
		c.say("ibcm %s: listens %d, entries %d, consumers' listens %d, generation %d", s.Version, s.Listens, s.Entries,
			s.ConsumerListens, s.Generation)
		if s.Tracking {
			c.say("connections %d, of which %d are half-open; bans %d", result.Connections, s.HalfOpen, s.Bans)
		} else {
			why, _ := module.Blindness(s)
			c.say("UNGUARDED: the module is blind, because %s. Listens and bans still refuse and cut, "+
				"but no connection is guarded.", why)
		}
		for _, u := range unhooked {
			c.say("NOT HOOKED: %s could not be hooked: %v. Under any rule or ban, its requests are dropped.", u.Device,
				u.Errno)
		}
		for _, sa := range sas {
			if sa.NodesFault != ibcm.FaultNone {
				c.say("%s", identity.Summary(sa))
			}
		}
		if result.Swapping {
			c.say("SWAPPING: %v", upgrade.ErrUnfinished)
		} else if s.Closed {
			c.say(`CLOSED: every connection request is dropped until "ibcmctl restore" or "ibcmctl apply" succeeds`)
		} else if result.Drifted != nil && outlook.Drifted {
			c.say("DRIFTED: %s", outlook.Drift())
		}
		if s.Flooded() {
			c.say(`FLOOD: a limit dropped management requests %s ago; "ibcmctl top" shows who sends them`,
				s.FloodAge.Round(time.Second))
		}
		if s.Unconfirmed {
			c.say(`UNCONFIRMED: rolls back in %s unless "ibcmctl confirm" follows`, s.RollbackIn.Round(time.Second))
		}
		table(c, "PORT\tLINK\tSTATE\tACCEPTED\tSTEERED\tREJECTED\tDROPPED\tSUPPRESSED\tGUID", result.Ports,
			func(p portJSON) []any {
				t, state := p.Totals, "down"
				if p.Active {
					state = "active"
				}
				return []any{
					p.Name(),
					p.Link,
					state,
					t.Accepted,
					t.Steered,
					t.Rejected,
					t.Dropped,
					t.Suppressed,
					p.GUID,
				}
			})
	})
}

// selectedPorts connects, and returns the ports that --device selects. Selecting none is an error.
func (c *call) selectedPorts() ([]ibcm.Port, error) {
	device := c.device()
	if c.module.Client == nil {
		if err := c.connect(); err != nil {
			return nil, err
		}
	}
	err := c.module.Look()
	ports := c.module.PortsOf(device)
	if err == nil && len(ports) == 0 && device.Name != "" {
		err = fmt.Errorf(`there is no port %s; "ibcmctl status" lists them`, device)
	}
	return ports, err
}

type statsJSON struct {
	module.Where
	Counters map[ibcm.Counter]uint64 `json:"counters"`
	MADs     []ibcm.ClassCount       `json:"mads"`
}

func stats(c *call) error {
	ports, err := c.selectedPorts()
	if err != nil {
		return err
	}
	return c.show(lists.Map(ports, func(p ibcm.Port) statsJSON {
		return statsJSON{module.At(p.Device), p.Counters, append([]ibcm.ClassCount{}, p.Classes...)}
	}), func() {
		var counters, classes [][]any
		for _, p := range ports {
			for _, id := range slices.Sorted(maps.Keys(p.Counters)) {
				if p.Counters[id] != 0 {
					counters = append(counters, []any{p.Device, id, p.Counters[id]})
				}
			}
			for _, n := range p.Classes {
				classes = append(classes, []any{p.Device, n.Class, n.Requests, n.Responses, n.Neither})
			}
		}
		table(c, "PORT\tCOUNTER\tVALUE", counters, slices.Clone)
		c.say("")
		table(c, "PORT\tCLASS\tREQUESTS\tRESPONSES\tNEITHER", classes, slices.Clone)
	})
}
