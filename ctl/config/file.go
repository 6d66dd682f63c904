// SPDX-License-Identifier: GPL-2.0

package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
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
}

func newBuilder(path string) *builder {
	b := &builder{file: &File{Path: path}, names: map[string]int{}, matches: map[[sha256.Size]byte]int{}, scopes: map[string]int{}}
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
	line := t.line
	var bad *ibcm.KeyError
	if errors.As(err, &bad) {
		if lines := t.lines[bad.Key]; lines != nil {
			line = lines[min(bad.Index+1, len(lines)-1)]
		}
	}
	return &Error{b.file.Path, line, err}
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
	text := listen.Text()
	match := sha256.Sum256([]byte(text.Service + " " + text.Match()))
	if i, taken := b.matches[match]; taken {
		return fmt.Errorf("%s conflicts with %s at line %d, which has the same match and priority",
			listen.Name, f.Listens[i].Name, f.lines[i])
	}
	if b.entries += listen.Entries(); b.entries > ibcm.MaxEntries {
		return fmt.Errorf("with %s the listens have more than %d entries", listen.Name, ibcm.MaxEntries)
	}
	b.names[listen.Name], b.matches[match] = len(f.Listens), len(f.Listens)
	f.Listens, f.lines = append(f.Listens, listen), append(f.lines, t.line)
	return nil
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
	rule, err := ibcm.ParsePolicyRule(t.values)
	if err != nil {
		return err
	}
	if b.file.Policies = append(b.file.Policies, rule); len(b.file.Policies) > uapi.PoliciesMax {
		return fmt.Errorf("there are at most %d SA policies", uapi.PoliciesMax)
	}
	return b.claim("sa-policy "+policyName(rule), t)
}
