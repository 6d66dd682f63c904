// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/scan"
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
	if class, ok := classNames[scan.Fold(text)]; ok {
		return class, nil
	}
	n, err := scan.Number(text, "sa or a class", 0, 255)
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
