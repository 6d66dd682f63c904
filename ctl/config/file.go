// SPDX-License-Identifier: GPL-2.0

package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/uapi"
)

// File is a checked configuration that knows where it came from.
type File struct {
	ibcm.Config
	Path  string
	Blank bool  // it has no text at all, as after a failed export
	lines []int // of each listen

	policyLines   []int
	valueWarnings []error
}

// Locate adds the file and line to an error from staging f, if it is about one listen.
func (f *File) Locate(err error) error {
	var about *ibcm.ListenError
	if errors.As(err, &about) && about.Index < len(f.lines) {
		return &Error{f.Path, f.lines[about.Index], err}
	}
	return err
}

// builder turns tables into a File, and refuses what the module would.
type builder struct {
	file    *File
	adders  map[string]func(*table) error
	names   map[string]int // the index of each listen, by name and by match
	matches map[[sha256.Size]byte]int
	scopes  map[string]int // the line of each dedup class and each policy's scope
	entries int
	// The device of each listen in which that is more than a plain name, read as a plain name.
	literal map[int]ibcm.Device
}

func newBuilder(path string) *builder {
	b := &builder{file: &File{Path: path}, names: map[string]int{}, matches: map[[sha256.Size]byte]int{}, scopes: map[string]int{},
		literal: map[int]ibcm.Device{}}
	b.adders = map[string]func(*table) error{"": b.addTop, "listen": b.addListen, "dedup": b.addDedup, "sa-policy": b.addPolicy}
	return b
}

func (b *builder) knows(kind string) bool { return kind != "" && b.adders[kind] != nil }

func (b *builder) errorf(line int, format string, args ...any) error {
	return &Error{b.file.Path, line, fmt.Errorf(format, args...)}
}

func (b *builder) add(t *table) error {
	err := b.adders[t.kind](t)
	if err == nil {
		return nil
	}
	return &Error{b.file.Path, t.lineOf(err), err}
}

// lineOf returns the line of the value that err is about, or else the table's own.
func (t *table) lineOf(err error) int {
	var bad *ibcm.KeyError
	if errors.As(err, &bad) {
		if lines := t.lines[bad.Key]; lines != nil {
			return lines[min(bad.Index+1, len(lines)-1)]
		}
	}
	return t.line
}

func (b *builder) warn(line int, warning error) {
	b.file.valueWarnings = append(b.file.valueWarnings, &Error{b.file.Path, line, warning})
}

func (b *builder) addTop(t *table) error {
	first := ""
	for name := range t.values {
		if name != "version" && (first == "" || t.lines[name][0] < t.lines[first][0]) {
			first = name
		}
	}
	if version, ok := t.values["version"]; ok && (len(version) != 1 || version[0] != strconv.Itoa(Version)) {
		return &ibcm.KeyError{Key: "version", Err: fmt.Errorf("this ibcmctl reads format %d only; is it out of date?", Version)}
	}
	if first != "" {
		return &ibcm.KeyError{Key: first, Err: errors.New("unknown key; only version stands before the first [[table]]")}
	}
	return nil
}

func (b *builder) addListen(t *table) error {
	listen, err := ibcm.ParseListen(t.values)
	if err != nil {
		return err
	}
	f := b.file
	if i, taken := b.names[listen.Name]; taken {
		return &ibcm.KeyError{Key: "name", Err: fmt.Errorf("duplicate: %s is also the name of the listen at line %d", listen.Name, f.lines[i])}
	}
	index := len(f.Listens)
	b.names[listen.Name] = index
	f.Listens, f.lines = append(f.Listens, listen), append(f.lines, t.line)
	if plain, ok := plainDevice(t); ok && (plain != listen.Device || listen.MoreDevices != nil) {
		b.literal[index] = plain
	}
	if err := b.claimMatch(index); err != nil {
		return err
	}
	if b.entries += listen.Entries(); b.entries > ibcm.MaxEntries {
		return fmt.Errorf("with %s the listens have more than %d entries", listen.Name, ibcm.MaxEntries)
	}
	for _, warning := range append(ibcm.TextWarnings(t.values), listen.Warnings()...) {
		b.warn(t.lineOf(warning), aboutListen(listen, warning))
	}
	return nil
}

func aboutListen(l ibcm.Listen, err error) error { return fmt.Errorf("listen %s: %w", l.Name, err) }

// plainDevice reads a table's device as the first release did: as one name, whatever it looks like.
func plainDevice(t *table) (ibcm.Device, bool) {
	if texts := t.values["device"]; len(texts) == 1 {
		device, err := ibcm.ParseDeviceName(texts[0])
		return device, err == nil
	}
	return ibcm.Device{}, false
}

// claimMatch refuses a listen that has the match and priority of another.
//
// To the first release, "mlx5_2/1" and "mlx5_2:1" were different devices, so a file that
// it accepted can hold both. That file must load. One of the two then keeps its old
// meaning, as a name that no device has.
func (b *builder) claimMatch(index int) error {
	f := b.file
	text := f.Listens[index].Text()
	match := sha256.Sum256([]byte(text.Service + " " + text.Match()))
	other, taken := b.matches[match]
	if !taken {
		b.matches[match] = index
		return nil
	}
	for _, pair := range [][2]int{{index, other}, {other, index}} {
		yields, stays := pair[0], pair[1]
		if plain, ok := b.literal[yields]; ok {
			delete(b.literal, yields)
			f.Listens[yields].Device, f.Listens[yields].MoreDevices = plain, nil
			b.matches[match] = stays
			b.warn(f.lines[yields], fmt.Errorf("listen %s has no effect: it has the same match and priority as %s at line %d",
				f.Listens[yields].Name, f.Listens[stays].Name, f.lines[stays]))
			return b.claimMatch(yields)
		}
	}
	return fmt.Errorf("%s conflicts with %s at line %d, which has the same match and priority",
		text.Name, f.Listens[other].Name, f.lines[other])
}

func (b *builder) claim(scope string, t *table) error {
	if line, taken := b.scopes[scope]; taken {
		return fmt.Errorf("duplicate: %s is also set at line %d", scope, line)
	}
	b.scopes[scope] = t.line
	return nil
}

func (b *builder) addDedup(t *table) error {
	dedup, err := ibcm.ParseDedup(t.values)
	if err != nil {
		return err
	}
	if err := dedup.Class.CheckDedup(); err != nil {
		return &ibcm.KeyError{Key: "class", Err: err}
	}
	b.file.Dedups = append(b.file.Dedups, dedup)
	return b.claim("dedup "+dedup.Class.String(), t)
}

func (b *builder) addPolicy(t *table) error {
	rules, err := ibcm.ParsePolicyRules(t.values)
	if err != nil {
		return err
	}
	// A duplicate is an error only if it is spelled the same way: see claimMatch.
	if plain, ok := plainDevice(t); ok || t.values["device"] == nil {
		if err := b.claim("sa-policy "+policyName(ibcm.PolicyRule{Device: plain, Feature: rules[0].Feature}), t); err != nil {
			return err
		}
	}
	f := b.file
	for _, rule := range rules {
		i := slices.IndexFunc(f.Policies, func(r ibcm.PolicyRule) bool { return r.Device == rule.Device && r.Feature == rule.Feature })
		if i < 0 {
			f.Policies, f.policyLines = append(f.Policies, rule), append(f.policyLines, t.line)
			continue
		}
		// The rule that names just this device is the one that has always applied.
		if plain, _ := plainDevice(t); plain == rule.Device {
			f.Policies[i] = rule
		}
		b.warn(t.line, fmt.Errorf("sa-policy %s is also set at line %d; it is %s", policyName(rule), f.policyLines[i], f.Policies[i].Policy))
	}
	if len(f.Policies) > uapi.PoliciesMax {
		return fmt.Errorf("there are at most %d SA policies", uapi.PoliciesMax)
	}
	return nil
}
