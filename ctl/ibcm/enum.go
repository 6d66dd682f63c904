// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"slices"
	"strconv"

	"ibcm/ctl/internal/uapi"
)

// Each of these types prints, marshals and unmarshals as its name in the netlink spec.
// A number that a newer module added is written and read as that number.
type (
	// Verdict is what becomes of a request.
	Verdict uint8
	// Link is a port's kind of fabric.
	Link uint8
	// Cause is what, other than a listen's action, refused a request.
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
	// Change is a kind of change to the configuration, or to the bans.
	Change uint8
	// ConnState is how far a connection has come.
	ConnState uint8
	// Closer is who or what ended a connection.
	Closer uint8
	// Precedence is a rule by which one listen comes before another.
	Precedence uint8
)

func name[T ~uint8 | ~uint32](names []string, value T) string {
	if int(value) < len(names) && names[value] != "" {
		return names[value]
	}
	return strconv.Itoa(int(value))
}

func unmarshalName[T ~uint8 | ~uint32](names []string, value *T, text []byte) error {
	if i := slices.Index(names, string(text)); i >= 0 && len(text) > 0 {
		*value = T(i)
		return nil
	}
	n, err := strconv.ParseUint(string(text), 10, 32)
	if err != nil || uint64(T(n)) != n {
		return fmt.Errorf("%q is not a value of %T", text, *value)
	}
	*value = T(n)
	return nil
}

// MonitorKinds returns the kinds of event that ParseEventKind reads.
func MonitorKinds() (kinds []EventKind) {
	for kind := range EventKind(len(uapi.EventNames)) {
		if kind != EventLost && kind != EventMAD && kind != EventUnload {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
