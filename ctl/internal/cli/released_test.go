// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mdlayher/netlink"
)

var record = flag.Bool("release", false, "add what is true today to the record of what was released")

// surface is a set of facts about ibcmctl that somebody's program may rely on.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

func (s surface) addCommands(path string, cmd command) {
	if cmd.run != nil {
		s.add("command %s takes %d arguments", path, len(cmd.args))
	}
	for _, flag := range cmd.flags {
		for _, name := range flag.Names() {
			s.add("flag %s --%s is a %T", path, name, flag)
		}
	}
	for _, sub := range cmd.sub {
		s.addCommands(path+" "+sub.name, sub)
	}
}

func (s surface) addJSON(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			s.addJSON(path+"."+key, field)
		}
	case []any:
		for _, item := range value {
			s.addJSON(path+"[]", item)
		}
	default:
		s.add("json %s is a %T", path, value)
	}
}

func (s surface) addOutputs(t *testing.T) {
	// Each is a command, and after a colon its arguments.
	for _, line := range []string{
		"status", "stats", "top", "metrics", "listen list", "export", "monitor", "dedup show", "sa show", "doctor",
		"apply: testdata/one.toml", "check: testdata/one.toml", "check: ../../config/testdata/format1.toml",
		"sa path: --dgid ::1", "listen add: a --service nvme --action drop", "explain: --service nvme --from ::1",
	} {
		name, args, _ := strings.Cut(line, ":")
		_, out := newFullModule(t).run(t, name+args+" --json")
		for values := json.NewDecoder(strings.NewReader(out)); values.More(); {
			var value any
			if err := values.Decode(&value); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			s.addJSON(name+" ", value)
		}
	}
	_, out := newFullModule(t).run(t, "metrics")
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "# HELP") && !strings.HasPrefix(line, "ibcm_info") {
			s.add("metric %s", strings.TrimSpace(line))
		}
	}
}

// addMeanings records, byte for byte, what each file makes the module do.
func (s surface) addMeanings(t *testing.T) {
	files, _ := filepath.Glob("../../config/testdata/format*.toml")
	for _, file := range files {
		module := newFullModule(t)
		if status, _ := module.run(t, "apply "+file); status != 0 {
			t.Errorf("%s no longer loads", file)
		}
		s.add("file %s has %d objects", filepath.Base(file), len(module.staged))
		for _, object := range module.staged {
			attributes, _ := netlink.UnmarshalAttributes(object.Data)
			s.add("file %s sends %d%s", filepath.Base(file), object.Type&^netlink.Nested, convert(attributes, func(a netlink.Attribute) string {
				return fmt.Sprintf("%d=%x", a.Type, a.Data)
			}))
		}
	}
}

// Lines are only ever added to testdata/released.txt, with -release, when a release is made.
func TestWhatWasReleasedStillHolds(t *testing.T) {
	const path = "testdata/released.txt"
	now := surface{}
	now.addCommands("ibcmctl", command{sub: commands()})
	now.addOutputs(t)
	now.addMeanings(t)
	released, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if !now[strings.TrimSpace(line)] {
			t.Errorf("no longer true: %s", line)
		}
	}
	if *record && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(now)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
