// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Class is a management class.
type Class uint8

// The classes that ibcm looks into.
const (
	ClassSA Class = 0x03
	ClassCM Class = 0x07
)

// DefaultHold is how long copies of an unanswered request are suppressed.
const DefaultHold = 500 * time.Millisecond

var classNames = map[string]Class{"smp": 0x01, "sa": ClassSA, "perf": 0x04, "cm": ClassCM, "smp-dr": 0x81}

// ParseClass reads sa, or a number.
func ParseClass(text string) (Class, error) {
	if class, ok := classNames[fold(text)]; ok {
		return class, nil
	}
	n, err := parseNumber(text, "sa or a class", 0, 255)
	return Class(n), err
}

func (c Class) String() string {
	if name := keyOf(classNames, c); name != "" {
		return name
	}
	return fmt.Sprintf("0x%02x", uint8(c))
}

// MarshalText writes the class as String does.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (c *Class) UnmarshalText(text []byte) error {
	class, err := ParseClass(string(text))
	if err == nil {
		*c = class
	}
	return err
}

// CheckDedup says why the module would refuse to suppress duplicates in c, or returns nil.
func (c Class) CheckDedup() error {
	switch name := c.String(); {
	case name == "smp" || name == "smp-dr":
		return fmt.Errorf("SMPs are never suppressed: a repeat is how a lost reply is recovered")
	case name == "perf":
		return fmt.Errorf("performance MADs are never suppressed: the driver answers them")
	case c == ClassCM:
		return fmt.Errorf("CM messages are never suppressed: the CM counts on seeing repeats")
	case c == 0 || c > 0x4f:
		return fmt.Errorf("no server can have class %s: classes run from 0x02 to 0x4f", c)
	}
	return nil
}

// Dedup enables the suppression of duplicate requests for one class.
type Dedup struct {
	Class      Class
	Hold       time.Duration // kept in whole milliseconds; anything shorter but 0 counts as 1 ms
	Suppressed uint64        // from the module: copies suppressed since it was loaded
}

// PolicyRule sets the policy for one feature on some ports. The narrowest rule holds.
type PolicyRule struct {
	Device  Device
	Feature Feature
	Policy  Policy
}

// ParseDuration reads a time such as 500ms or 60s, in whole milliseconds from 1 ms to most.
func ParseDuration(text string, most time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(fold(text))
	if err != nil || d < time.Millisecond || d > most || d%time.Millisecond != 0 {
		return 0, fmt.Errorf("%q is not a time from 1ms to %s; write it with a unit, as in 500ms or 60s", text, most)
	}
	return d, nil
}

func parseHold(text string) (time.Duration, error) {
	return ParseDuration(text, uapi.HoldMaxMs*time.Millisecond)
}

var dedupKeys = []key[Dedup]{
	{name: "class", required: true, set: into(ParseClass, func(d *Dedup) *Class { return &d.Class })},
	{name: "hold", set: into(parseHold, func(d *Dedup) *time.Duration { return &d.Hold })},
}

var policyKeys = []key[PolicyRule]{
	{name: "device", set: into(ParseDevice, func(r *PolicyRule) *Device { return &r.Device })},
	{name: "feature", required: true, set: into(ParseFeature, func(r *PolicyRule) *Feature { return &r.Feature })},
	{name: "policy", required: true, set: into(ParsePolicy, func(r *PolicyRule) *Policy { return &r.Policy })},
}

// ParseDedup reads the keys class and hold. Any error is a *KeyError.
func ParseDedup(values Values) (Dedup, error) {
	d, err := parseValues(dedupKeys, values)
	if d.Hold == 0 {
		d.Hold = DefaultHold
	}
	return d, err
}

// ParsePolicyRule reads the keys device, feature and policy. Any error is a *KeyError.
func ParsePolicyRule(values Values) (PolicyRule, error) { return parseValues(policyKeys, values) }

// ParsePolicyRules is ParsePolicyRule for any number of devices. It gives a rule for each.
func ParsePolicyRules(values Values) ([]PolicyRule, error) {
	devices := []Device{{}}
	if texts := values["device"]; len(texts) > 0 {
		var err error
		if devices, err = ParseDevices(strings.Join(texts, ",")); err != nil {
			return nil, &KeyError{Key: "device", Err: err}
		}
		values = maps.Clone(values)
		delete(values, "device")
	}
	rule, err := ParsePolicyRule(values)
	var rules []PolicyRule
	for _, rule.Device = range devices {
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, err
}

// SetDedup enables suppression for a class, or with a Hold of 0, disables it.
func (c *Client) SetDedup(d Dedup) error { return c.do(uapi.CmdDedupSet, d.encode) }

// Dedups lists the classes for which suppression is enabled.
func (c *Client) Dedups() ([]Dedup, error) {
	return ask(c, uapi.CmdDedupGet, netlink.Dump, nil, (*Dedup).decode)
}

// SetPolicy sets a feature's policy for the rule's ports, replacing narrower rules.
func (c *Client) SetPolicy(r PolicyRule) error { return c.do(uapi.CmdPolicySet, r.encode) }

// Policies lists the SA policy rules.
func (c *Client) Policies() ([]PolicyRule, error) {
	return ask(c, uapi.CmdPolicyGet, netlink.Dump, nil, (*PolicyRule).decode)
}
