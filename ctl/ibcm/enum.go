// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/internal/uapi"
)

// Each of these types prints, and marshals, as its name in the netlink spec.
// A number that a newer module added prints as that number.
type (
	// Verdict is what becomes of a request.
	Verdict uint8
	// Link is a port's kind of fabric.
	Link uint8
	// Cause is what, other than a listen's action, dropped a request.
	Cause uint8
	// Counter names one of a port's counters.
	Counter uint32
	// SAType is the layout of an SA's records.
	SAType uint8
	// Fault is why a query to the SA failed.
	Fault uint8
	// Policy overrides what an SA advertises.
	Policy uint8
	// Support is the answer to whether an SA has a feature.
	Support uint8
	// Feature is one of an SA's capabilities.
	Feature uint8
	// EventKind is a kind of Event.
	EventKind uint8
	// Change is a kind of change to the configuration.
	Change uint8
)

// The values that programs test for.
const (
	Accept Verdict = uapi.ActionAccept
	Steer  Verdict = uapi.ActionSteer
	Reject Verdict = uapi.ActionReject
	Drop   Verdict = uapi.ActionDrop

	LinkIB   Link = uapi.LinkIB
	LinkRoCE Link = uapi.LinkRoce
	LinkOPA  Link = uapi.LinkOPA

	CauseNone Cause = uapi.CauseNone
	CausePath Cause = uapi.CausePath

	SAUnknown SAType = uapi.SATypeUnknown
	SAIB      SAType = uapi.SATypeIB
	SAOPA     SAType = uapi.SATypeOPA
	SANone    SAType = uapi.SATypeNone

	FaultNone     Fault = uapi.SAFaultNone
	FaultNoSM     Fault = uapi.SAFaultNoSm
	FaultTimeout  Fault = uapi.SAFaultTimeout
	FaultBusy     Fault = uapi.SAFaultBusy
	FaultRedirect Fault = uapi.SAFaultRedirect
	FaultStatus   Fault = uapi.SAFaultStatus
	FaultShort    Fault = uapi.SAFaultShort
	FaultNoPath   Fault = uapi.SAFaultNoPath

	Auto   Policy = uapi.SAPolicyAuto
	Deny   Policy = uapi.SAPolicyDeny
	Assume Policy = uapi.SAPolicyAssume

	Unknown     Support = uapi.SupportUnknown
	Unsupported Support = uapi.SupportUnsupported
	Supported   Support = uapi.SupportSupported

	OPAPathRecord Feature = uapi.FeatureOPAPathRecord

	EventLost      EventKind = uapi.EventLost
	EventRequest   EventKind = uapi.EventRequest
	EventRefusal   EventKind = uapi.EventRefusal
	EventDuplicate EventKind = uapi.EventDuplicate
	EventSA        EventKind = uapi.EventSA
	EventConfig    EventKind = uapi.EventConfig
	EventMAD       EventKind = uapi.EventMad
	EventRename    EventKind = uapi.EventRename
)

func name[T ~uint8 | ~uint32](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return strconv.Itoa(int(value))
}

func parseName[T ~uint8](names []string, what, text string) (T, error) {
	if i := slices.Index(names, fold(text)); i >= 0 {
		return T(i), nil
	}
	return 0, fmt.Errorf("%q is not %s; use one of %s", text, what, strings.Join(names, ", "))
}

// ParseVerdict reads accept, steer, reject or drop.
func ParseVerdict(text string) (Verdict, error) {
	return parseName[Verdict](uapi.ActionNames[:uapi.ActionExtended], "an action", text)
}

// ParsePolicy reads auto, deny or assume.
func ParsePolicy(text string) (Policy, error) {
	return parseName[Policy](uapi.SAPolicyNames, "a policy", text)
}

// ParseFeature reads a feature's name.
func ParseFeature(text string) (Feature, error) {
	return parseName[Feature](uapi.FeatureNames, "a feature", text)
}

// ParseEventKind reads the name of a kind of event, other than "mad" and those that always come.
func ParseEventKind(text string) (EventKind, error) {
	kinds := MonitorKinds()
	i, err := parseName[uint8](formatAll(kinds, EventKind.String), "a kind of event", text)
	return kinds[i], err
}

// MonitorKinds returns the kinds of event that ParseEventKind reads.
func MonitorKinds() (kinds []EventKind) {
	for kind := range EventKind(len(uapi.EventNames)) {
		if kind != EventLost && kind != EventMAD && kind != uapi.EventUnload {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (v Verdict) String() string   { return name(uapi.ActionNames, v) }
func (v Link) String() string      { return name(uapi.LinkNames, v) }
func (v Cause) String() string     { return name(uapi.CauseNames, v) }
func (v Counter) String() string   { return name(uapi.CounterNames, v) }
func (v SAType) String() string    { return name(uapi.SATypeNames, v) }
func (v Fault) String() string     { return name(uapi.SAFaultNames, v) }
func (v Policy) String() string    { return name(uapi.SAPolicyNames, v) }
func (v Support) String() string   { return name(uapi.SupportNames, v) }
func (v Feature) String() string   { return name(uapi.FeatureNames, v) }
func (v EventKind) String() string { return name(uapi.EventNames, v) }
func (v Change) String() string    { return name(uapi.ChangeNames, v) }

func (v Verdict) MarshalText() ([]byte, error)   { return []byte(v.String()), nil }
func (v Link) MarshalText() ([]byte, error)      { return []byte(v.String()), nil }
func (v Cause) MarshalText() ([]byte, error)     { return []byte(v.String()), nil }
func (v Counter) MarshalText() ([]byte, error)   { return []byte(v.String()), nil }
func (v SAType) MarshalText() ([]byte, error)    { return []byte(v.String()), nil }
func (v Fault) MarshalText() ([]byte, error)     { return []byte(v.String()), nil }
func (v Policy) MarshalText() ([]byte, error)    { return []byte(v.String()), nil }
func (v Support) MarshalText() ([]byte, error)   { return []byte(v.String()), nil }
func (v Feature) MarshalText() ([]byte, error)   { return []byte(v.String()), nil }
func (v EventKind) MarshalText() ([]byte, error) { return []byte(v.String()), nil }
func (v Change) MarshalText() ([]byte, error)    { return []byte(v.String()), nil }
