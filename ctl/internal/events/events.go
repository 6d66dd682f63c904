// SPDX-License-Identifier: GPL-2.0

// Package events turns the module's events into JSON records and into lines for people.
package events

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

// Record is one line of monitor --json.
type Record struct {
	Time        time.Time      `json:"time"`
	Kind        ibcm.EventKind `json:"kind"`
	Device      string         `json:"device,omitempty"`
	Port        uint8          `json:"port,omitempty"`
	Source      string         `json:"source,omitempty"`
	LID         ibcm.LID       `json:"lid,omitempty"`
	Via         ibcm.Via       `json:"via,omitempty"`
	Service     string         `json:"service,omitempty"`
	ServiceName string         `json:"service_name,omitempty"`
	Target      string         `json:"target,omitempty"`
	Listen      string         `json:"listen,omitempty"`
	Action      string         `json:"action,omitempty"`
	Cause       ibcm.Cause     `json:"cause,omitempty"`
	Audit       bool           `json:"audit,omitempty"`
	Repeat      bool           `json:"repeat,omitempty"`
	SIDR        bool           `json:"sidr,omitempty"`
	By          string         `json:"by,omitempty"`
	Reason      ibcm.Reason    `json:"reason,omitempty"`
	ReasonName  string         `json:"reason_name,omitempty"`
	NVMeStatus  string         `json:"nvme_status,omitempty"`
	Class       ibcm.Class     `json:"class,omitempty"`
	Attribute   string         `json:"attribute,omitempty"`
	TID         string         `json:"tid,omitempty"`
	Change      string         `json:"change,omitempty"`
	Generation  uint32         `json:"generation,omitempty"`
	Type        string         `json:"type,omitempty"`
	CapMask     uint16         `json:"cap_mask,omitempty"`
	CapMask2    uint32         `json:"cap_mask2,omitempty"`
	Fault       ibcm.Fault     `json:"fault,omitempty"`
	Lost        uint64         `json:"lost,omitempty"`
	Named       string         `json:"named,omitempty"`
	NamedVia    ibcm.Via       `json:"named_via,omitempty"`
	OldName     string         `json:"old_name,omitempty"`
	RulesKept   uint32         `json:"rules_kept,omitempty"`
	RulesGained uint32         `json:"rules_gained,omitempty"`
	Direction   string         `json:"direction,omitempty"`
	DurationMs  *int64         `json:"duration_ms,omitempty"`
	Message     string         `json:"message,omitempty"`
	Host        string         `json:"host,omitempty"`
	Group       string         `json:"group,omitempty"`
	Count       uint32         `json:"count,omitempty"`
	Owner       string         `json:"owner,omitempty"`
	PID         int            `json:"pid,omitempty"`
	UID         *ibcm.UID      `json:"uid,omitempty"`
	User        string         `json:"user,omitempty"`
	Added       []ibcm.Source  `json:"added,omitempty"`
	Removed     []ibcm.Source  `json:"removed,omitempty"`
	BanReason   string         `json:"ban_reason,omitempty"`
	BanOwner    string         `json:"ban_owner,omitempty"`
	Limit       string         `json:"limit,omitempty"`
	identity.Identity
}

var (
	cmMessages = map[uint16]string{0x10: "REQ", 0x11: "MRA", 0x12: "REJ", 0x13: "REP", 0x14: "RTU", 0x15: "DREQ",
		0x16: "DREP",
		0x18: "SIDR REP", 0x19: "LAP", 0x1a: "APR"}
	closers = map[ibcm.Closer]string{ibcm.ClosedByLocal: "by this host", ibcm.ClosedByPeer: "by the peer",
		ibcm.ClosedByAdministrator: "by the administrator", ibcm.ClosedByRestart: "because the peer restarted",
		ibcm.ClosedByTimeout: "by a timeout", ibcm.ClosedByDevice: "because the device left",
		ibcm.ClosedByRoom: "for max-connections"}
	sidrStatuses = []string{"", "service ID not supported", "rejected", "no QP available", "redirect",
		"unsupported version"}
	nvmeStatuses = []string{"", "invalid length", "invalid record format", "invalid queue ID", "invalid host SQ size",
		"invalid host RQ size", "no resources", "invalid IRD", "invalid ORD", "invalid controller ID"}
)

func reasonName(e ibcm.Event) string {
	switch {
	case e.Kind != ibcm.EventRefusal || !e.SIDR:
		return e.Reason.Name()
	case int(e.Reason) < len(sidrStatuses):
		return sidrStatuses[e.Reason]
	}
	return "unknown"
}

// nvmeStatus decodes the private data of an NVMe-oF target's reject, or returns "".
func nvmeStatus(e ibcm.Event) string {
	nvme := e.Service != nil && e.Service.Name() == "nvme" || e.Target != nil && e.Target.Name() == "nvme"
	if !nvme || e.SIDR || e.Reason != ibcm.ReasonConsumer || len(e.Data) < 4 ||
		binary.LittleEndian.Uint16(e.Data) != 0 {
		return ""
	}
	status := int(binary.LittleEndian.Uint16(e.Data[2:]))
	if status >= len(nvmeStatuses) {
		return fmt.Sprintf("status %d", status)
	}
	return nvmeStatuses[status]
}

func refuser(e ibcm.Event) string {
	switch {
	case e.Ours:
		return "ibcm"
	case e.Sent:
		return "stack"
	}
	return "peer"
}

// classOf is for naming an event's service. An event about a connection has no MAD, and so no class.
func classOf(e ibcm.Event) ibcm.Class { return cmp.Or(e.Class, ibcm.ClassCM) }

func identityOf(e ibcm.Event, name string) identity.Identity {
	who := identity.Of(e.GUID, e.Description)
	who.PeerName = name
	return who
}

// RecordOf gives the fields that an event has. name is that of its host, or "".
func RecordOf(e ibcm.Event, name string) Record {
	j := Record{
		Time: e.Time, Kind: e.Kind, Device: e.Device.Name, Port: e.Device.Port, LID: e.Peer.LID, Listen: e.Listen,
		Cause: e.Cause, Audit: e.Audit, Repeat: e.Repeat, SIDR: e.SIDR, Reason: e.Reason, Class: e.Class,
		Generation: uint32(e.Generation), CapMask: e.CapMask, CapMask2: e.CapMask2, Fault: e.Fault, Lost: e.Lost,
		OldName: e.OldName, RulesKept: e.RulesKept, RulesGained: e.RulesGained,
		Via: e.Via, NamedVia: e.NamedVia, Group: e.Group, Count: e.Count, Identity: identityOf(e, name),
	}
	if e.Named != (ibcm.Peer{}) {
		j.Named = e.Named.String()
	}
	if e.UID != nil {
		j.UID, j.User, j.Owner, j.PID = e.UID, userOf(e), ownerOf(e), e.PID
	}
	hasMAD := e.Class != 0 && e.Kind != ibcm.EventConfig
	if hasMAD {
		j.TID = fmt.Sprintf("0x%016x", e.TID)
	}
	if hasMAD || e.Service != nil || e.Peer != (ibcm.Peer{}) {
		j.Source = e.Peer.String()
	}
	if e.Service != nil && classOf(e) == ibcm.ClassCM {
		j.Service, j.ServiceName = e.Service.String(), e.Service.Name()
	} else if e.Service != nil {
		j.Attribute = words.Subject(e.Class, *e.Service)
	}
	if e.Target != nil {
		j.Target = e.Target.String()
	}
	if e.Reason != 0 {
		j.ReasonName = reasonName(e)
	}
	switch e.Kind {
	case ibcm.EventRequest:
		if j.Action = e.Verdict.String(); e.Initiated {
			j.Direction, j.Owner, j.PID = words.Direction(true), ownerOf(e), e.PID
		}
		if e.Initiated && e.Cause == ibcm.CauseBanned {
			j.Host = e.Banned.String()
		}
		if e.Initiated && e.Service == nil {
			j.Service = ibcm.KindVerbs.String()
		}
	case ibcm.EventRefusal:
		j.By, j.NVMeStatus = refuser(e), nvmeStatus(e)
	case ibcm.EventConfig:
		j.Change, j.Added, j.Removed = e.Change.String(), e.AddedMembers, e.RemovedMembers
		if IsHostLimit(e) {
			j.Host, j.Limit, j.DurationMs = e.Banned.String(), ibcm.MADLimit{Limit: e.Limit}.Rate(), durationOf(e)
		}
	case ibcm.EventSA:
		j.Type = e.SAType.String()
	case ibcm.EventOpen:
		j.Direction = words.Direction(e.Initiated)
	case ibcm.EventClose:
		j.Direction, j.By, j.DurationMs = words.Direction(e.Initiated), e.Closer.String(),
			new(e.Duration.Milliseconds())
	case ibcm.EventDEVX:
		j.Service = e.Bypass.String()
	case ibcm.EventStranger:
		j.Message = cmMessages[e.Message]
	case ibcm.EventBan:
		j.BanOwner = cmp.Or(e.BanOwner, syntax.Administrator)
		j.Change, j.Host, j.BanReason, j.DurationMs = e.Change.String(), e.Banned.String(), e.Note, durationOf(e)
	}
	return j
}

// IsHostLimit reports whether e says that a host limit was set, or has gone.
func IsHostLimit(e ibcm.Event) bool {
	return e.Kind == ibcm.EventConfig && e.Banned != ibcm.Source{} && e.Generation == 0
}

func durationOf(e ibcm.Event) *int64 {
	if e.Duration == 0 {
		return nil
	}
	return new(e.Duration.Milliseconds())
}

func ownerOf(e ibcm.Event) string {
	if e.PID == 0 {
		return e.Owner
	}
	return fmt.Sprintf("%s[%d]", e.Owner, e.PID)
}

// userOf names whoever has logged in, so that sudo hides nobody.
func userOf(e ibcm.Event) string { return words.User(*cmp.Or(e.LoginUID, e.UID)) }

// changer ends the line of a change that a process has made.
func changer(e ibcm.Event) string {
	if e.UID == nil {
		return ""
	}
	return fmt.Sprintf(", by %s with %q", userOf(e), ownerOf(e))
}

func describeConfig(e ibcm.Event) string {
	what := strings.TrimSpace(e.Change.String() + " " + e.Listen + e.Group)
	if e.Class != 0 {
		what += " " + e.Class.String()
	}
	if len(e.AddedMembers) > 0 {
		what += " (added " + words.Hosts(e.AddedMembers) + ")"
	}
	if len(e.RemovedMembers) > 0 {
		what += " (removed " + words.Hosts(e.RemovedMembers) + ")"
	}
	return fmt.Sprintf("config: %s, generation %d%s", what, e.Generation, changer(e))
}

func describeBan(e ibcm.Event, name string) string {
	line := fmt.Sprintf("%s: %s", e.Change, identityOf(e, name).After(ibcm.Banned{Hosts: e.Banned, Via: e.Via}))
	if IsHostLimit(e) {
		line += fmt.Sprintf(", class %s, %s", e.Class, ibcm.MADLimit{Limit: e.Limit}.Rate())
	}
	if e.BanOwner != "" {
		line += ", owner " + e.BanOwner
	}
	if e.Duration != 0 {
		line += fmt.Sprintf(", for %s", e.Duration.Truncate(time.Second))
	}
	if e.Note != "" {
		line += fmt.Sprintf(", because %q", e.Note)
	}
	return line + changer(e)
}

// describeOwn is for what a program or a module of this host has tried to connect.
func describeOwn(e ibcm.Event) string {
	who := strconv.Quote(ownerOf(e))
	if e.Cause == ibcm.CauseBanned {
		return fmt.Sprintf("%s may not connect: %s is banned", who, e.Banned)
	}
	if e.UID != nil {
		who += " of " + userOf(e)
	}
	switch {
	case e.Audit:
		return fmt.Sprintf("audit listen %s would %s the connection that %s makes", e.Listen, e.Verdict, who)
	case e.Verdict == ibcm.Accept:
		return fmt.Sprintf("%s may connect, listen %s", who, e.Listen)
	case e.Listen == "":
		return fmt.Sprintf("%s may not connect (%s)", who, e.Cause)
	}
	return fmt.Sprintf("%s may not connect, listen %s", who, e.Listen)
}

func describeRequest(e ibcm.Event) string {
	if e.Initiated {
		return describeOwn(e)
	}
	named := words.On(e.Named, e.NamedVia)
	if e.NamedVia != e.Via {
		named = ibcm.Banned{Hosts: e.Named.Source(nil), Via: e.NamedVia}.String()
	}
	verdict := e.Verdict.String()
	switch {
	case e.Target != nil:
		verdict += " to " + words.Subject(e.Class, *e.Target)
	case e.Reason != 0:
		verdict += fmt.Sprintf(" with reason %d", e.Reason)
	}
	if e.Cause == ibcm.CauseBanned && e.Named != (ibcm.Peer{}) {
		verdict += fmt.Sprintf(" (its path goes to %s, which is banned)", named)
	} else if e.Cause == ibcm.CausePath {
		verdict += fmt.Sprintf(" (its path goes to %s)", named)
	} else if e.Cause != ibcm.CauseNone {
		verdict += fmt.Sprintf(" (%s)", e.Cause)
	}
	if e.Audit {
		return fmt.Sprintf("audit listen %s would %s", e.Listen, verdict)
	}
	if e.Listen != "" {
		verdict += ", listen " + e.Listen
	} else if e.Cause != ibcm.CauseBanned {
		verdict += ", no listen"
	}
	if e.Repeat {
		verdict += ", repeat"
	}
	return verdict
}

func describeRefusal(e ibcm.Event) string {
	by := refuser(e)
	if !e.Ours {
		by = "the " + by
	}
	code, noListener := "reason", ibcm.ReasonNoListener
	if e.SIDR {
		code, noListener = "SIDR status", 1
	}
	parts := []string{fmt.Sprintf("refused by %s, %s %d (%s)", by, code, e.Reason, reasonName(e))}
	if status := nvmeStatus(e); status != "" {
		parts = append(parts, "NVMe: "+status)
	}
	if e.Target != nil {
		parts = append(parts, "after a steer to "+words.Subject(e.Class, *e.Target))
	}
	if e.Sent && !e.Ours && e.Reason == noListener {
		parts = append(parts, "nobody listens there")
	}
	return strings.Join(parts, ", ")
}

// Closer says how a connection came to close, as in "closed by the peer".
func Closer(closer ibcm.Closer) string { return cmp.Or(closers[closer], closer.String()) }

// Describe is an event's line for people, without its time.
func Describe(e ibcm.Event, name string) string {
	about := "an unknown service"
	if e.Service != nil {
		about = words.Subject(classOf(e), *e.Service)
	} else if e.Class == 0 {
		about = "a queue pair"
	}
	packet := fmt.Sprintf("%s %s %s: ", e.Device, words.On(identityOf(e, name).After(e.Peer), e.Via),
		about)
	switch e.Kind {
	case ibcm.EventRequest:
		return packet + describeRequest(e)
	case ibcm.EventRefusal:
		return packet + describeRefusal(e)
	case ibcm.EventDuplicate:
		return packet + fmt.Sprintf("duplicate suppressed, class %s, TID 0x%x", e.Class, e.TID)
	case ibcm.EventMADLimit:
		fate := "dropped"
		if e.Audit {
			fate = "would have been dropped"
		}
		return packet + fmt.Sprintf("over the %s of class %s: %s %s", e.Cause, e.Class,
			words.Counted(int(e.Count), "request"), fate)
	case ibcm.EventConfig:
		if IsHostLimit(e) {
			return describeBan(e, name)
		}
		return describeConfig(e)
	case ibcm.EventSA:
		if e.SAType == ibcm.SAUnknown && e.Fault == ibcm.FaultNone {
			return fmt.Sprintf("%s SA: unknown (refreshing)", e.Device)
		}
		if e.SAType == ibcm.SAUnknown {
			return fmt.Sprintf("%s SA: unknown (%s)", e.Device, e.Fault)
		}
		return fmt.Sprintf("%s SA: %s, CapMask 0x%04x, CapMask2 0x%08x", e.Device, e.SAType, e.CapMask, e.CapMask2)
	case ibcm.EventRename:
		return fmt.Sprintf("%s: renamed from %s; rules with the old name, which still apply: %d; with the new one: %d",
			e.Device, e.OldName, e.RulesKept, e.RulesGained)
	case ibcm.EventOpen:
		return packet + "connection " + words.Direction(e.Initiated) + " and opened"
	case ibcm.EventClose:
		return packet +
			fmt.Sprintf("connection closed %s, after %s", Closer(e.Closer), e.Duration)
	case ibcm.EventStranger:
		return packet + fmt.Sprintf("a stranger's %s was kept from a connection of %s", cmMessages[e.Message],
			words.On(e.Named, e.NamedVia))
	case ibcm.EventBan:
		return describeBan(e, name)
	case ibcm.EventDEVX:
		return fmt.Sprintf("%s: %q of %s was refused %s", e.Device.Name, ownerOf(e), userOf(e),
			strings.ToUpper(e.Bypass.String()))
	case ibcm.EventLost:
		return fmt.Sprintf("lost %d events", e.Lost)
	}
	return "event of kind " + e.Kind.String()
}
