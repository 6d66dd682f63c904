// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/saved"
)

// The Go calls that docs/api.md shows.
var _ = []any{ibcm.Open, (*ibcm.Client).Close, ibcm.ParseService, (*ibcm.Client).AddListen, config.Load,
	ibcm.Listen{Name: "", Service: ibcm.Service{}, Action: ibcm.Action{Verdict: ibcm.Reject}},
	(*ibcm.Client).StageContext, (*ibcm.Client).ConfigContext, (*ibcm.Client).ListensContext, (*ibcm.Subscription).Next,
	(*ibcm.Client).End, (*ibcm.Client).Ban, (*ibcm.Client).AwaitEnd, ibcm.Stage{},
	ibcm.ErrNotLoaded, ibcm.ErrUnconfirmed, ibcm.ErrStale, ibcm.ErrTooMany, ibcm.ErrConflict, ibcm.ErrConsumerOwned,
	ibcm.ErrPaused, saved.Bans.Ban, saved.Bans.Unban, saved.ErrUnsaved}

var record = flag.Bool("release", false, "add today's names to testdata/names.txt")

// nameSet has the names of each subject, such as the flags of a command.
type nameSet map[string][]string

func (n nameSet) addJSON(subject, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			n.addJSON(subject, path+"."+key, field)
		}
	case []any:
		for _, item := range value {
			n.addJSON(subject, path, item)
		}
	default:
		n[subject] = append(n[subject], path)
	}
}

func (n nameSet) addMatches(subject, pattern, text string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		n[subject] = append(n[subject], strings.Join(match[1:], "="))
	}
}

func todaysNames(t *testing.T) nameSet {
	n := nameSet{}
	for _, node := range allCommands() {
		n[node.path] = node.words
	}
	for _, line := range []string{
		"status", "stats", "top", "metrics", "listen list", "export", "monitor", "dedup show", "limit show", "sa show",
		"doctor", "learn",
		"ban list", "group list", "conn list", "conn list: --each", "conn kill: --from ::1", "ban add: ::1",
		"apply: testdata/one.toml --evict",
		"check: ../../config/testdata/format1.toml", "sa path: --dgid ::1", "explain: --service nvme --from ::1",
	} {
		name, args, _ := strings.Cut(line, ":")
		_, out := newFullModule(t).run(t, name+args+" --json")
		for values := json.NewDecoder(strings.NewReader(out)); values.More(); {
			var value any
			if err := values.Decode(&value); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			n.addJSON("JSON of "+name, "", value)
		}
	}
	_, metrics := newFullModule(t).run(t, "metrics")
	n.addMatches("metrics", `# TYPE (\w+)`, metrics)
	sources, _ := filepath.Glob("../../../kmod/*/*.c")
	for _, path := range append(sources, "../../../kmod/include/uapi/rdma/ibcm_netlink.h") {
		text, _ := os.ReadFile(path)
		n.addMatches("symbols", `EXPORT_SYMBOL_GPL\((\w+)\)`, string(text))
		n.addMatches("netlink", `(?m)^\tIBCM_(\w+) = (\d+),$`, string(text))
	}
	return n
}

// The keys of the config file are held by its samples, in the package config.
func TestTheNamesInTheManualStay(t *testing.T) {
	const path = "testdata/names.txt"
	today := todaysNames(t)
	promised, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(promised)) {
		subject, list, _ := strings.Cut(line, ":")
		for name := range strings.FieldsSeq(list) {
			if !slices.Contains(today[subject], name) {
				t.Errorf("%s: %s is gone", subject, name)
			}
		}
	}
	if *record && !t.Failed() {
		var text string
		for _, subject := range slices.Sorted(maps.Keys(today)) {
			for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(today[subject]))), 8) {
				text += subject + ": " + strings.Join(some, " ") + "\n"
			}
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
