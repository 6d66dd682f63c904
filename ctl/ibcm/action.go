// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"ibcm/ctl/internal/uapi"
)

// Reason is the code in a REJ.
type Reason uint16

// The reasons that stock Linux gives for no listener and for a listener's refusal.
const (
	ReasonNoListener Reason = 8
	ReasonConsumer   Reason = 28
	reasonTimeout    Reason = 4
)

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

func parseTargets(text string, service Service) (targets Service, err error) {
	if targets, err = ParseService(text); err != nil || isBarePort(text) {
		space, ok := spaces[service.space()]
		if _, _, bad := parseRange(text, "", 0, math.MaxUint64); bad != nil {
			return targets, fmt.Errorf("%q is not a target; write steer:7001, steer:7001-7004 or steer:0xID", text)
		} else if !ok {
			return targets, fmt.Errorf("the service %s is not in one port space, so name the target's: steer:tcp:%s",
				service, text)
		}
		targets, err = parsePorts(space, text)
	}
	if err == nil && targets.Last-targets.First >= uapi.SteerMax {
		err = fmt.Errorf("steer takes at most %d targets", uapi.SteerMax)
	}
	return targets, err
}

// ParseAction reads accept, drop, reject[:REASON] or steer:TARGETS. A bare port is in service's port space.
func ParseAction(text string, service Service) (Action, error) {
	word, argument, hasArgument := cut(fold(text), ":")
	verdict, err := ParseVerdict(word)
	action := Action{Verdict: verdict}
	switch {
	case err != nil:
	case verdict == Steer:
		action.Targets, err = parseTargets(argument, service)
	case verdict == Reject && !hasArgument:
		action.Reason = ReasonConsumer
	case verdict == Reject:
		var reason uint64
		reason, err = parseNumber(argument, "a reject reason", 1, math.MaxUint16)
		if action.Reason = Reason(reason); action.Reason == reasonTimeout {
			err = fmt.Errorf("clients ignore reject reason 4; use 28 or 8")
		}
	case hasArgument:
		err = fmt.Errorf("%s takes no argument", verdict)
	}
	return action, err
}

// Format writes a as ParseAction reads it for service.
func (a Action) Format(service Service) string {
	switch {
	case a.Verdict == Reject && a.Reason != 0 && a.Reason != ReasonConsumer:
		return "reject:" + strconv.Itoa(int(a.Reason))
	case a.Verdict != Steer:
		return a.Verdict.String()
	case service.space() != "" && service.space() == a.Targets.space():
		return "steer:" + formatRange(uint64(a.Targets.First&portMask), uint64(a.Targets.Last&portMask))
	}
	return "steer:" + a.Targets.String()
}

// Rate is a number of attempts in a period of whole seconds. The zero Rate is no limit.
type Rate struct {
	Count  uint32
	Period time.Duration
}

var periods = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}

// ParseRate reads 100/s, 10/m, 1/h or 5/10s.
func ParseRate(text string) (Rate, error) {
	number, unit, _ := cut(fold(text), "/")
	period, ok := periods[unit]
	if !ok {
		period, _ = time.ParseDuration(unit)
	}
	if period <= 0 || period%time.Second != 0 || period > uapi.PeriodMax*time.Second {
		return Rate{}, fmt.Errorf("%q is not a rate; write 100/s, 10/m or 1/h", text)
	}
	count, err := parseNumber(number, "a number of attempts", 1, uapi.RateMax)
	return Rate{uint32(count), period}, err
}

func (r Rate) String() string {
	if r.Count == 0 {
		return ""
	}
	if unit := keyOf(periods, r.Period); unit != "" {
		return fmt.Sprintf("%d/%s", r.Count, unit)
	}
	return fmt.Sprintf("%d/%s", r.Count, r.Period)
}
