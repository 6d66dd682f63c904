// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// ParseDuration reads a time such as 500ms or 60s, in whole milliseconds from 1 ms to most.
func ParseDuration(text string, most time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(scan.Fold(text))
	if err != nil || d < time.Millisecond || d > most || d%time.Millisecond != 0 {
		return 0, fmt.Errorf("%q is not a time from 1ms to %s; write it with a unit, as in 500ms or 60s", text, most)
	}
	return d, nil
}

func parseHold(text string) (time.Duration, error) {
	return ParseDuration(text, uapi.HoldMaxMs*time.Millisecond)
}

var dedupKeys = []key[ibcm.Dedup]{
	{name: "class", required: true, set: into(ibcm.ParseClass, func(d *ibcm.Dedup) *ibcm.Class { return &d.Class })},
	{name: "hold", set: into(parseHold, func(d *ibcm.Dedup) *time.Duration { return &d.Hold })},
}

var policyKeys = []key[ibcm.PolicyRule]{
	{name: "device", set: into(ibcm.ParseDevice, func(r *ibcm.PolicyRule) *ibcm.Device { return &r.Device })},
	{name: "feature", required: true,
		set: into(ParseFeature, func(r *ibcm.PolicyRule) *ibcm.Feature { return &r.Feature })},
	{name: "policy", required: true,
		set: into(ParsePolicy, func(r *ibcm.PolicyRule) *ibcm.Policy { return &r.Policy })},
}

// ParseDedup reads the keys class and hold. Any error is a *KeyError.
func ParseDedup(values Values) (ibcm.Dedup, error) {
	d, err := parseValues(dedupKeys, values, nil)
	if d.Hold == 0 {
		d.Hold = ibcm.DefaultHold
	}
	return d, err
}

// ParsePolicyRule reads the keys device, feature and policy. Any error is a *KeyError.
func ParsePolicyRule(values Values) (ibcm.PolicyRule, error) {
	return parseValues(policyKeys, values, nil)
}

// ParsePolicyRules is ParsePolicyRule for any number of devices. It gives a rule for each.
func ParsePolicyRules(values Values) ([]ibcm.PolicyRule, error) {
	devices := []ibcm.Device{{}}
	if texts := values["device"]; len(texts) > 0 {
		var err error
		if devices, err = ibcm.ParseDevices(strings.Join(texts, ",")); err != nil {
			return nil, &KeyError{Key: "device", Err: err}
		}
		values = maps.Clone(values)
		delete(values, "device")
	}
	rule, err := ParsePolicyRule(values)
	var rules []ibcm.PolicyRule
	for _, rule.Device = range devices {
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, err
}

// ParseDEVX reads auto, refuse or allow.
func ParseDEVX(text string) (ibcm.DEVX, error) {
	i := slices.Index(uapi.DevxNames, scan.Fold(text))
	if i < 0 {
		return 0, fmt.Errorf(`%q is not "auto", "refuse" or "allow"`, text)
	}
	return ibcm.DEVX(i), nil
}
