// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const top = "../../.."

func files(t *testing.T) map[string]string {
	s, err := load(top)
	if err != nil {
		t.Fatal(err)
	}
	return s.files()
}

func TestHeaderPoliciesAndConstantsFollowTheSpec(t *testing.T) {
	for path, want := range files(t) {
		if got, _ := os.ReadFile(filepath.Join(top, path)); string(got) != want {
			t.Errorf(`%s differs from the spec; run "make generate"`, path)
		}
	}
}

// facts lists what a program that speaks the family may rely on.
func (s spec) facts() (facts []string) {
	add := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	for line := range strings.Lines(s.uapiHeader()) {
		if strings.HasSuffix(line, ",\n") || strings.HasPrefix(line, "#define IBCM_") {
			add("%s", strings.TrimSpace(line))
		}
	}
	for _, set := range s.Sets {
		for _, a := range set.Attributes {
			add("%s.%s is %s, length %d, repeats %t", set.Name, a.Name, strings.TrimSpace(a.Type+" "+a.Enum+a.Nested), a.Checks.ExactLen, a.Multi)
		}
	}
	for _, op := range s.Operations.List {
		add("%s has the set %s and the flags %v", op.Name, op.Set, op.Flags)
		for name, mode := range map[string]*mode{"do": op.Do, "dump": op.Dump} {
			if mode == nil {
				continue
			}
			for _, a := range mode.Request.Attributes {
				add("%s %s takes %s", op.Name, name, a)
			}
			for _, a := range mode.Reply.Attributes {
				add("%s %s gives %s", op.Name, name, a)
			}
		}
	}
	return facts
}

var record = flag.Bool("release", false, "add what is true today to the record of what was released")

// Lines are only ever added to testdata/released.txt, with -release, when a release is made.
func TestWhatWasReleasedStillHolds(t *testing.T) {
	const path = "testdata/released.txt"
	s, loadErr := load(top)
	released, err := os.ReadFile(path)
	if err := errors.Join(loadErr, err); err != nil {
		t.Fatal(err)
	}
	now := s.facts()
	for line := range strings.Lines(string(released)) {
		if !slices.Contains(now, strings.TrimSpace(line)) {
			t.Errorf("no longer true: %s", line)
		}
	}
	if *record && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
