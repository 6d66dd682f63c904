// SPDX-License-Identifier: GPL-2.0

// Package journal exports events to the system's journal.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/journal"
	"golang.org/x/time/rate"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/events"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

const (
	// Within this time, an event like an earlier one is only counted.
	journalPeriod = 10 * time.Second
	// Each kind of event has this allowance to itself, so that a flood of refusals hides no ban.
	journalRate  = 10
	journalBurst = 100
	pollPeriod   = 100 * time.Millisecond
)

// Sender writes one entry to the system's journal.
type Sender func(message string, priority systemd.Priority, fields map[string]string) error

// likeness is what makes two events the same to a reader of the journal.
type likeness struct {
	kind    ibcm.EventKind
	peer    ibcm.Peer
	service ibcm.ServiceID
	listen  string
	cause   ibcm.Cause
	reason  ibcm.Reason
	closer  ibcm.Closer
	via     ibcm.Via
	owner   string
}

// recorder writes events to the journal, at a bounded rate.
type recorder struct {
	send    Sender
	namer   *identity.Namer
	limits  map[ibcm.EventKind]*rate.Limiter
	written map[likeness]bool // in this period; the limits bound their number
	alike   uint64
	over    uint64
}

// journalFields are the fields of monitor --json, each under a name such as IBCM_SOURCE.
func journalFields(event ibcm.Event, name string) (map[string]string, error) {
	text, err := json.Marshal(events.RecordOf(event, name))
	if err != nil {
		return nil, err
	}
	var values map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&values)
	fields := map[string]string{"SYSLOG_IDENTIFIER": "ibcm"}
	for name, value := range values {
		if list, isList := value.([]any); isList {
			value = strings.TrimSpace(fmt.Sprintln(list...))
		}
		fields["IBCM_"+strings.ToUpper(name)] = words.Printable(fmt.Sprint(value))
	}
	if event.Kind == ibcm.EventBan || events.IsHostLimit(event) {
		nameHost(fields, event.Banned, name)
	}
	return fields, err
}

// nameHost gives an entry about a rule the fields that the entries about the host's requests have. So one filter finds
// both.
func nameHost(fields map[string]string, host ibcm.Source, name string) {
	fields["IBCM_SOURCE"] = host.String()
	if host.GUID != 0 {
		fields["IBCM_GUID"] = host.String()
	}
	if name != "" {
		fields["IBCM_PEER_NAME"] = words.Printable(name)
	}
}

// AboutModule writes that the module has come, gone or been replaced. A host need not have a journal, so a failure is
// no fault.
func AboutModule(send Sender, change, message string) {
	_ = send(message, systemd.PriNotice, moduleFields(change))
}

func moduleFields(change string) map[string]string {
	return map[string]string{"SYSLOG_IDENTIFIER": "ibcm", "IBCM_KIND": "module", "IBCM_CHANGE": change}
}

func (s *recorder) write(event ibcm.Event) error {
	key, priority := likeness{event.Kind, event.Peer, 0, event.Listen, event.Cause, event.Reason, event.Closer,
		event.Via, event.Owner}, systemd.PriNotice
	if event.Service != nil {
		key.service, priority = *event.Service, systemd.PriWarning
	}
	if event.Kind == ibcm.EventOpen || event.Kind == ibcm.EventClose && event.Closer != ibcm.ClosedByAdministrator {
		priority = systemd.PriInfo
	}
	if s.limits[event.Kind] == nil {
		s.limits[event.Kind] = rate.NewLimiter(journalRate, journalBurst)
	}
	switch {
	case event.Kind == ibcm.EventRefusal && (event.Ours || !event.Sent):
		// The request's own event says more about ours, and a peer's refusal is not this host's doing.
	case event.Kind == ibcm.EventLost:
		s.over += event.Lost
	case (event.Peer != ibcm.Peer{} || event.Kind == ibcm.EventDEVX) && s.written[key]:
		s.alike++
	// No peer can cause a change, so every one is recorded.
	case (event.UID == nil || event.Kind != ibcm.EventConfig && event.Kind != ibcm.EventBan) &&
		!s.limits[event.Kind].Allow():
		s.over++
	default:
		s.written[key] = true
		name := s.namer.Name(event)
		fields, err := journalFields(event, name)
		if err != nil {
			return err
		}
		return s.send(words.Printable(events.Describe(event, name)), priority, fields)
	}
	return nil
}

// endPeriod says what was left out.
func (s *recorder) endPeriod() error {
	alike, over := s.alike, s.over
	s.alike, s.over, s.written = 0, 0, map[likeness]bool{}
	if alike+over == 0 {
		return nil
	}
	return s.send(fmt.Sprintf("events left out: %d like earlier ones, %d that came too fast", alike, over),
		systemd.PriNotice,
		map[string]string{"SYSLOG_IDENTIFIER": "ibcm", "IBCM_KIND": "lost", "IBCM_ALIKE": fmt.Sprint(alike),
			"IBCM_LOST": fmt.Sprint(over)})
}

// Record writes the notable events through send, until ctx ends; with connections, also those that open and close.
// It waits for the module, and outlasts a reload of it.
func Record(ctx context.Context, m *module.Module, open func() (*ibcm.Client, error), send Sender,
	connections bool) error {
	filter := ibcm.Filter{Notable: true, Connections: connections,
		Kinds: []ibcm.EventKind{ibcm.EventRequest, ibcm.EventRefusal,
			ibcm.EventStranger, ibcm.EventOpen, ibcm.EventClose, ibcm.EventBan, ibcm.EventConfig, ibcm.EventRename,
			ibcm.EventMADLimit,
			ibcm.EventDEVX}}
	for ctx.Err() == nil {
		var err error
		if m.Client == nil {
			m.Client, err = open()
		}
		if err == nil {
			err = recordOneLoad(ctx, m, filter, send)
		}
		if errors.Is(err, ibcm.ErrUnloaded) && !isLive("ibcm_latch") {
			AboutModule(send, "unloaded", "the module was unloaded, so no connection is filtered")
		} else if !errors.Is(err, ibcm.ErrUnloaded) &&
			(!errors.Is(err, ibcm.ErrNotLoaded) || m.Client == nil && isLive("ibcm")) {
			return err
		}
		// Each look for a family that is not there makes the kernel run modprobe. So this looks in sysfs.
		for time.Sleep(pollPeriod); ctx.Err() == nil && !isLive("ibcm"); {
			time.Sleep(pollPeriod)
		}
	}
	return nil
}

func isLive(module string) bool {
	state, _ := os.ReadFile("/sys/module/" + module + "/initstate")
	return string(state) == "live\n"
}

func recordOneLoad(ctx context.Context, m *module.Module, filter ibcm.Filter, send Sender) error {
	subscription, err := m.Client.Subscribe(filter)
	if err != nil {
		return err
	}
	defer subscription.Close()
	if err := m.Look(); err != nil {
		return err
	}
	s := recorder{send: send, namer: &identity.Namer{Module: m}, limits: map[ibcm.EventKind]*rate.Limiter{},
		written: map[likeness]bool{}}
	if err := s.send("ibcm "+m.Status.Version+" is loaded; recording refusals, bans, evictions and changes",
		systemd.PriInfo, moduleFields("loaded")); err != nil {
		return fmt.Errorf("cannot write to the journal: %w", err)
	}
	for ctx.Err() == nil && err == nil {
		period, cancel := context.WithTimeout(ctx, journalPeriod)
		for err == nil && period.Err() == nil {
			var event ibcm.Event
			if event, err = subscription.Next(period); err == nil {
				err = s.write(event)
			}
		}
		if errors.Is(err, period.Err()) {
			err = nil
		}
		cancel()
		err = errors.Join(err, s.endPeriod())
	}
	return err
}
