// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/names"
)

func members(t *testing.T, text string) (string, error) {
	dir := t.TempDir()
	os.WriteFile(dir+"/hosts",
		[]byte("192.0.2.1 alpha n01 r1n1\n192.0.2.2 beta n02 r1n2\n192.0.2.20 n20\nguid:0x20 n20"), 0o644)
	var group ibcm.Group
	err := ReadMembers(&group, "list", strings.NewReader(text), names.In(dir).Lookup)
	return fmt.Sprint(group.Members), err
}

func TestListsAsSitesKeepThem(t *testing.T) {
	for text, want := range map[string]string{
		"alpha BETA":                                      "[192.0.2.1 192.0.2.2]",
		"n[01-02,20]":                                     "[192.0.2.1 192.0.2.2 192.0.2.20 guid:0x0000000000000020]",
		"r[1]n[1-2], alpha":                               "[192.0.2.1 192.0.2.2]",
		"0x0002c90300000020\n0002C90300000021":            "[guid:0x0002c90300000020 guid:0x0002c90300000021]",
		"192.0.2.0/24(rw,sync) beta(ro)":                  "[192.0.2.0/24 192.0.2.2]",
		`"192.0.2.1","192.0.2.2"`:                         "[192.0.2.1 192.0.2.2]",
		`"alpha";"n[02]" # a 19" rack`:                    "[192.0.2.1 192.0.2.2]",
		"192.0.2.[4-9/2]":                                 "[192.0.2.4 192.0.2.6 192.0.2.8]",
		"02:00:00:00:00:00:00:01-02:00:00:00:00:00:00:02": "[guid:0x0200000000000001 guid:0x0200000000000002]",
	} {
		if got, err := members(t, text); err != nil || got != want {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestALineThatIsNoListSaysWhatItIs(t *testing.T) {
	for text, want := range map[string]string{
		"address,comment\n192.0.2.1": "list:1: no host has the name \"address\"; add it to",
		"Host\nalpha":                "if this line is a header, put # in front",
		`["192.0.2.1", "192.0.2.2"]`: "this is JSON",
		"[\n  \"alpha\"\n]":          "list:1: this is JSON",
		`{"hosts": ["alpha"]}`:       "this is JSON",
		"alpha\nn[1-2]":              `list:2: no host has the name "n1"`,
		"n[1-4000000000]":            "more than 1048576 hosts",
		"a[1-999]b[1-999]c[1-999]":   "more than 1048576 hosts",
		"n[01-02":                    "a bracket is not closed",
		"192.0.2.[250-260/2]":        "list:1: ",
		"02:00:00:00:00:00:00:01-03:00:00:00:00:00:00:02": "more than 65536 GUIDs",
	} {
		if _, err := members(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestAdviceWorksWhenItIsFollowed(t *testing.T) {
	advice := regexp.MustCompile(`write (?:only )?(?:the address,? )?([^ ]*[^ ,;])`)
	for _, text := range []string{"38", "0x2c90300000020", "192.0.2.8@o2ib", "192.0.2.8:4420", "[2001:db8::8]:4420",
		"fe80::8%ib0", "192.0.2.8/24", "192.0.2.0 255.255.255.0", "Port GUID: 0x0002c90300000020", "Base lid: 12",
		"addr=192.0.2.8", "0x0002c90300000020=full", "192.0.2.08", "guid:20",
		"80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:00:20"} {
		_, err := members(t, text)
		found := advice.FindStringSubmatch(fmt.Sprint(err))
		if found == nil {
			t.Errorf("%q has no advice: %v", text, err)
		} else if _, err := members(t, found[1]); err != nil {
			t.Errorf("for %q the advice is %q, which gives: %v", text, found[1], err)
		}
	}
}

func TestANameWorksInEveryKey(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(dir+"/hosts", []byte("192.0.2.7 n7\nguid:0x70 n7\n192.0.2.1 me\nguid:0x10 me"), 0o644)
	read := func(far, own string) ibcm.Config {
		file, err := Options{Names: names.In(dir)}.Read("file", strings.NewReader(fmt.Sprintf(`
			group = [{ name = "g", members = %[1]q }]
			mad-limit = [{ class = "sa", limit = "1/s", from = %[1]q }, { class = "sa", limit = "9/s", exempt = %[1]q }]
			listen = [{ name = "in", service = "nvme", from = %[1]q, to = %[2]q,
				claimed-from = %[2]q, action = "accept" },
				{ name = "out", direction = "out", service = "nvme", to = %[1]q, from = %[2]q, action = "accept" }]`,
			far, own)))
		if err != nil {
			t.Fatal(err)
		}
		return file.Config
	}
	if diff := Diff(read("N7", "me"), read("192.0.2.7,guid:0x70", "192.0.2.1")); diff != nil {
		t.Error(diff)
	}
}
