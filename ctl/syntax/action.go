// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

func parseTargets(text string, service ibcm.Service) (targets ibcm.Service, err error) {
	if targets, err = ibcm.ParseService(text); err != nil || scan.IsBarePort(text) {
		if _, _, bad := scan.Range(text, "", 0, math.MaxUint64); bad != nil {
			return targets, fmt.Errorf("%q is not a target; write steer:7001, steer:7001-7004 or steer:0xID", text)
		} else if service.Space() == "" {
			return targets, fmt.Errorf("the service %s is not in one port space, so name the target's: steer:tcp:%s",
				service, text)
		}
		targets, err = ibcm.ParseService(service.Space() + ":" + text)
	}
	if err == nil && targets.Last-targets.First >= uapi.SteerMax {
		err = fmt.Errorf("steer takes at most %d targets", uapi.SteerMax)
	}
	return targets, err
}

// ParseAction reads accept, drop, reject[:REASON] or steer:TARGETS. A bare port is in service's port space.
func ParseAction(text string, service ibcm.Service) (ibcm.Action, error) {
	word, argument, hasArgument := scan.Cut(scan.Fold(text), ":")
	verdict, err := ParseVerdict(word)
	action := ibcm.Action{Verdict: verdict}
	switch {
	case err != nil:
	case verdict == ibcm.Steer:
		action.Targets, err = parseTargets(argument, service)
	case verdict == ibcm.Reject && !hasArgument:
		action.Reason = ibcm.ReasonConsumer
	case verdict == ibcm.Reject:
		var reason uint64
		reason, err = scan.Number(argument, "a reject reason", 1, math.MaxUint16)
		if action.Reason = ibcm.Reason(reason); action.Reason == ibcm.ReasonTimeout {
			err = fmt.Errorf("clients ignore reject reason 4; use 28 or 8")
		}
	case hasArgument:
		err = fmt.Errorf("%s takes no argument", verdict)
	}
	return action, err
}

// ParseRate reads 100/s, 10/m, 1/h or 5/10s.
func ParseRate(text string) (ibcm.Rate, error) {
	number, unit, _ := scan.Cut(scan.Fold(text), "/")
	period, ok := ibcm.RateUnits[unit]
	if !ok {
		period, _ = time.ParseDuration(unit)
	}
	if period <= 0 || period%time.Second != 0 || period > uapi.PeriodMax*time.Second {
		return ibcm.Rate{}, fmt.Errorf("%q is not a rate; write 100/s, 10/m or 1/h", text)
	}
	count, err := scan.Number(number, "a number of attempts", 1, uapi.RateMax)
	return ibcm.Rate{Count: uint32(count), Period: period}, err
}

func parseName[T ~uint8](names []string, what, text string) (T, error) {
	if i := slices.Index(names, scan.Fold(text)); i >= 0 {
		return T(i), nil
	}
	return 0, fmt.Errorf("%q is not %s; use one of %s", text, what, strings.Join(names, ", "))
}

// ParseVerdict reads accept, steer, reject or drop.
func ParseVerdict(text string) (ibcm.Verdict, error) {
	return parseName[ibcm.Verdict](uapi.ActionNames, "an action", text)
}

// ParsePolicy reads auto, deny or assume.
func ParsePolicy(text string) (ibcm.Policy, error) {
	return parseName[ibcm.Policy](uapi.SAPolicyNames, "a policy", text)
}

// ParseFeature reads a feature's name.
func ParseFeature(text string) (ibcm.Feature, error) {
	return parseName[ibcm.Feature](uapi.FeatureNames, "a feature", text)
}

// ParseEventKind reads the name of a kind of event, other than "mad" and those that always come.
func ParseEventKind(text string) (ibcm.EventKind, error) {
	kinds := ibcm.MonitorKinds()
	i, err := parseName[uint8](lists.Map(kinds, ibcm.EventKind.String), "a kind of event", text)
	return kinds[i], err
}
