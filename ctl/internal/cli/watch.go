// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/events"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/journal"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/syntax"
)

func watchCommands() []command {
	return []command{
		{name: "monitor", usage: "print a line for each event", run: monitor, flags: []cli.Flag{
			listFlag("kind", "only this `KIND`: request, refusal, duplicate, mad-limit, open, close, stranger, ban, "+
				"devx, sa, config or rename"),
			deviceFlag(),
			textFlag("service", "only this `SERVICE`, asked for or steered to"),
			textFlag("from", "only the events of this `HOST`"),
			textFlag("listen", "only the listen with this `NAME`"),
			textFlag("action", "only requests with this `VERDICT`: accept, steer, reject or drop"),
			textFlag("count", "stop after this `NUMBER` of events"),
			jsonFlag(),
		}},
		{name: "capture", usage: "write MADs to a file for Wireshark", run: capture, flags: []cli.Flag{
			&cli.StringFlag{Name: "write", Aliases: []string{"w"}, Usage: "the pcap `FILE`, or - for standard output"},
			deviceFlag(),
			textFlag("from", "only MADs from or to this `HOST`"),
			boolFlag("blank-private-data", "zero private data, which may hold memory keys"),
			textFlag("count", "stop after this `NUMBER` of MADs"),
		}},
		{name: "journal", usage: "write refusals, bans, evictions and changes to the system's journal",
			run:   writeJournal,
			flags: []cli.Flag{boolFlag("connections", "also record each connection that opens or closes")}},
	}
}

// watch subscribes, calls start, then hands each event to handle until a signal or --count ends it.
// Unless wanted is nil, it leaves out the events for which that is false.
func (c *call) watch(filter ibcm.Filter, wanted func(ibcm.Event) bool, what string,
	start func() (handle func(ibcm.Event) error, err error)) error {
	filter.Device = c.device()
	from := c.hostsFlag("from")
	most := c.count("count", math.MaxInt)
	if err := c.look(); err != nil {
		return err
	}
	c.warnIfAbsent(filter.Device)
	hosts, err := c.withMembers(from)
	if err != nil {
		return err
	}
	c.log.Warn(warn.Hosts(c.conns(), "--from", hosts...)...)
	// The module filters by one host, and isFrom by several.
	if len(hosts) == 1 {
		filter.Source = &hosts[0]
	}
	known := identity.LoadAll(c.module) // events have a peer's GUID only if the module knows it
	ctx, stop := signal.NotifyContext(c.module.Ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	subscription, err := c.module.Client.Subscribe(filter)
	if err != nil {
		return err
	}
	defer subscription.Close()
	handle, err := start()
	if err != nil {
		return err
	}

	c.log.Note("watching for %s; stop with Ctrl-C", what)
	seen, lost := 0, uint64(0)
	for err == nil && seen < most {
		var event ibcm.Event
		if event, err = subscription.Next(ctx); err != nil {
			break
		}
		if wanted != nil && !wanted(event) || len(hosts) > 1 && !c.isFrom(event, hosts, known) {
			continue
		}
		if event.Kind == ibcm.EventLost {
			lost += event.Lost
		} else {
			seen++
		}
		err = errors.Join(handle(event), c.out.Flush())
	}
	c.log.Note("%d %s, %d lost", seen, what, lost)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (c *call) isFrom(e ibcm.Event, hosts []ibcm.Source, known identity.Directory) bool {
	return e.Kind == ibcm.EventLost || slices.ContainsFunc(hosts, func(host ibcm.Source) bool {
		if e.Kind == ibcm.EventBan || events.IsHostLimit(e) {
			return host.Overlaps(e.Banned)
		}
		guid := identity.PortOf(host, c.module.Ports)
		return guid != 0 && (guid == e.GUID || guid == known.ByGUID(e.GUID).NodeGUID) ||
			e.Peer != ibcm.Peer{} && host.Overlaps(e.Peer.Source(c.module.Ports))
	})
}

func isAmong(id *ibcm.ServiceID, services []ibcm.Service) bool {
	return id != nil && slices.ContainsFunc(services, func(s ibcm.Service) bool { return s.Has(*id) })
}

func monitor(c *call) error {
	filter := ibcm.Filter{
		Kinds:   ibcm.MonitorKinds(),
		Listen:  orElse(c, "listen", syntax.ParseName, ""),
		Verdict: optional(c, "action", syntax.ParseVerdict),
	}
	// The module filters by one range. It is given one around all services, and wanted does the rest.
	services := orElse(c, "service", ibcm.ParseServices, nil)
	for _, s := range services {
		span := *cmp.Or(filter.Service, &s)
		filter.Service = &ibcm.Service{First: min(span.First, s.First), Last: max(span.Last, s.Last)}
	}
	wanted := func(e ibcm.Event) bool {
		return services == nil || e.Kind == ibcm.EventLost || isAmong(e.Service, services) ||
			isAmong(e.Target, services)
	}
	if c.IsSet("kind") {
		filter.Kinds = lists.Map(c.list("kind"), func(text string) ibcm.EventKind {
			kind, err := syntax.ParseEventKind(text)
			c.parsed(err)
			return kind
		})
	}
	namer := identity.Namer{Module: c.module}
	return c.watch(filter, wanted, "events", func() (func(ibcm.Event) error, error) {
		return func(event ibcm.Event) error {
			if c.Bool("json") {
				line, err := json.Marshal(events.RecordOf(event, namer.Name(event)))
				c.printJSON(line)
				return err
			}
			c.say("%s %s", event.Time.Format("2006-01-02 15:04:05.000"),
				events.Describe(event, namer.Name(event)))
			return nil
		}, nil
	})
}

// createPrivate opens a file that only its owner can read, whether or not it was there.
func createPrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = file.Chmod(0o600)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func capture(c *call) error {
	path := c.String("write")
	if path == "" {
		return usagef("-w FILE is missing; give - for standard output")
	}
	var file *os.File
	err := c.watch(ibcm.Filter{Kinds: []ibcm.EventKind{ibcm.EventMAD}}, nil, "MADs",
		func() (_ func(ibcm.Event) error, err error) {
			var out io.Writer = c.out
			if path != "-" {
				if file, err = createPrivate(path); err != nil {
					return nil, err
				}
				out = file
			}
			writer, err := newPcapWriter(out, c.Bool("blank-private-data"))
			return func(event ibcm.Event) error {
				if event.Kind == ibcm.EventLost {
					c.log.Note("lost %d MADs", event.Lost)
					return nil
				}
				return writer.Write(event)
			}, errors.Join(err, c.out.Flush())
		})
	if file != nil {
		err = errors.Join(err, file.Close())
	}
	return err
}

func writeJournal(c *call) error {
	ctx, stop := signal.NotifyContext(c.module.Ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	return journal.Record(ctx, c.module, c.env.Open, c.env.Journal, c.Bool("connections"))
}
