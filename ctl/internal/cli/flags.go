// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/syntax"
)

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }
func listFlag(name, usage string) cli.Flag { return &cli.StringSliceFlag{Name: name, Usage: usage} }

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag() cli.Flag { return boolFlag("json", "print JSON") }
func viaFlag(what string) cli.Flag {
	return textFlag("via", what+" this `NETWORK`: vlan:100, untagged, pkey:0x8001 or an interface")
}
func deviceFlag() cli.Flag { return textFlag("device", "only this `DEVICE` or DEVICE:PORT") }

// flagsFirst moves a command's flags, wherever they stand, between its name and
// its arguments. The library would take a flag after an argument for one more argument.
func flagsFirst(tree []command, args []string) ([]string, error) {
	var path, flags, rest []string
	cmd := command{sub: tree}
	seen := map[string]bool{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch sub := slices.IndexFunc(cmd.sub, func(c command) bool { return c.name == arg }); {
		case arg == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case len(arg) > 1 && arg[0] == '-':
			flags = append(flags, arg)
			name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			flag := findFlag(cmd, name)
			if _, single := flag.(*cli.StringFlag); single && seen[name] {
				return nil, usagef("--%s is given twice; where it takes several values, put commas between them", name)
			}
			seen[name] = true
			if _, bare := flag.(*cli.BoolFlag); flag != nil && !bare && !hasValue {
				if i++; i == len(args) {
					return nil, usagef("%s needs a value", arg)
				}
				flags = append(flags, args[i])
			}
		case sub >= 0 && rest == nil:
			path, cmd = append(path, arg), cmd.sub[sub]
		default:
			rest = append(rest, arg)
		}
	}
	if cmd.run == nil && rest != nil {
		return slices.Concat(path, rest), nil // an unknown command is the fault to report
	}
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		rest = nil // the library would look for help on the first argument
	}
	return slices.Concat(path, flags, []string{"--"}, rest), nil
}

// findFlag looks in cmd and, as the command may not be named in full yet, below it.
func findFlag(cmd command, name string) cli.Flag {
	for _, flag := range cmd.flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	for _, sub := range cmd.sub {
		if flag := findFlag(sub, name); flag != nil {
			return flag
		}
	}
	return nil
}

func (c *call) fail(format string, args ...any) {
	if c.bad == nil {
		c.bad = usagef(format, args...)
	}
}

// optional parses a flag, and gives nil if it is absent. A fault is kept for connect.
func optional[T any](c *call, name string, parse func(string) (T, error)) *T {
	if !c.IsSet(name) {
		return nil
	}
	value, err := parse(c.String(name))
	if err != nil {
		c.fail("--%s: %v", name, err)
	}
	return &value
}

// orElse is optional with a default.
func orElse[T any](c *call, name string, parse func(string) (T, error), fallback T) T {
	if value := optional(c, name, parse); value != nil {
		return *value
	}
	return fallback
}

func required[T any](c *call, name string, parse func(string) (T, error)) (zero T) {
	if !c.IsSet(name) {
		c.fail("--%s is missing", name)
	}
	return orElse(c, name, parse, zero)
}

func (c *call) device() ibcm.Device { return orElse(c, "device", ibcm.ParseDevice, ibcm.Device{}) }

// places reads --via. An interface can be on several ports.
func (c *call) places() []netdev.Place {
	return orElse(c, "via", (&netdev.Resolver{Host: c.env.Host}).Places, nil)
}

// warnOfVia is for what places has given.
func (c *call) warnOfVia(places []netdev.Place) {
	for _, place := range places {
		if err := warn.Via(place.Via, c.module.PortsOf(place.Device)); err != nil {
			c.log.Warnf("--via: %v", err)
		}
	}
}

func (c *call) duration(name string, most time.Duration) time.Duration {
	return orElse(c, name, func(text string) (time.Duration, error) { return syntax.ParseDuration(text, most) }, 0)
}

func (c *call) count(name string, fallback int) int {
	return orElse(c, name, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return 0, usagef("%q is not a number above 0", text)
		}
		return n, nil
	}, fallback)
}

// list returns the values of a flag that can be repeated, each of which may have several with commas.
func (c *call) list(name string) (values []string) {
	for _, text := range c.StringSlice(name) {
		values = slices.AppendSeq(values, syntax.SplitList(text))
	}
	return values
}

// values adds the flags that are set to base, by the names that they share with the config file's keys.
func (c *call) values(base syntax.Values) syntax.Values {
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if _, list := flag.(*cli.StringSliceFlag); list && c.IsSet(name) {
			base[name] = c.StringSlice(name)
		} else if c.IsSet(name) && !slices.Contains([]string{"json", "evict", "dry-run", "for"}, name) {
			base[name] = []string{c.String(name)}
		}
	}
	return base
}

// parsed keeps a fault from one of the client's parsers for connect.
func (c *call) parsed(err error) {
	if err != nil {
		c.fail("%v", err)
	}
}

// warnIfAbsent is for a --device that selects events or describes a request.
func (c *call) warnIfAbsent(device ibcm.Device) {
	if err := warn.Device(device, c.module.Ports); err != nil {
		c.log.Warnf("--device: %v", err)
	}
}
