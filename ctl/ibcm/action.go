// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"strconv"
	"time"

	"ibcm/ctl/internal/scan"
)

// Reason is the code in a REJ.
type Reason uint16

// The reasons that stock Linux gives for no listener and for a listener's refusal.
const (
	ReasonNoListener Reason = 8
	ReasonConsumer   Reason = 28
)

// ReasonTimeout is for a client that withdraws its request. No listen can give it.
const ReasonTimeout Reason = 4

var reasonNames = []string{
	"reserved", "no QP available", "no EE context available", "no resources", "timeout", "unsupported request",
	"invalid communication ID", "invalid communication instance", "invalid service ID", "invalid transport type",
	"stale connection", "RDC does not exist", "primary GID rejected", "primary LID rejected", "invalid primary SL",
	"invalid primary traffic class", "invalid primary hop limit", "invalid primary packet rate",
	"alternate GID rejected", "alternate LID rejected", "invalid alternate SL", "invalid alternate traffic class",
	"invalid alternate hop limit", "invalid alternate packet rate", "port and CM redirection", "port redirection",
	"invalid path MTU", "insufficient responder resources", "consumer defined", "RNR retry count rejected",
	"duplicate local communication ID", "unsupported class version", "invalid primary flow label",
	"invalid alternate flow label", "unknown", "vendor option not supported",
}

// Name says what the reason means.
func (r Reason) Name() string {
	if int(r) < len(reasonNames) {
		return reasonNames[r]
	}
	return "unknown"
}

// Action is what a listen does.
type Action struct {
	Verdict Verdict
	Reason  Reason  // for Reject; 0 means ReasonConsumer
	Targets Service // for Steer
}

// Format writes a as syntax.ParseAction reads it for service.
func (a Action) Format(service Service) string {
	switch {
	case a.Verdict == Reject && a.Reason != 0 && a.Reason != ReasonConsumer:
		return "reject:" + strconv.Itoa(int(a.Reason))
	case a.Verdict != Steer:
		return a.Verdict.String()
	case service.Space() != "" && service.Space() == a.Targets.Space():
		return "steer:" + scan.FormatRange(uint64(a.Targets.First&PortMask), uint64(a.Targets.Last&PortMask))
	}
	return "steer:" + a.Targets.String()
}

// Rate is a number of attempts in a period of whole seconds. The zero Rate is no limit.
type Rate struct {
	Count  uint32
	Period time.Duration
}

// RateUnits are the periods that have a letter of their own.
var RateUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}

func (r Rate) String() string {
	if r.Count == 0 {
		return ""
	}
	if unit := keyOf(RateUnits, r.Period); unit != "" {
		return fmt.Sprintf("%d/%s", r.Count, unit)
	}
	return fmt.Sprintf("%d/%s", r.Count, r.Period)
}
