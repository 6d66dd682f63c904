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

// Each row is a text that is refused, and the hosts that its writer gets by doing what the message says.
func TestAdviceWorksWhenItIsFollowed(t *testing.T) {
	const guid = "guid:0x0002c90300000020"
	advice := regexp.MustCompile(`write (?:only )?(?:the address,? )?([^ ]*[^ ,;])`)
	for text, want := range map[string]string{
		"38": "lid:38", "Base lid: 12": "lid:12", "0x2c90300000020": guid, "Port GUID: 0x0002c90300000020": guid,
		"0x0002c90300000020=full": guid, "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:00:20": guid,
		"192.0.2.8@o2ib": "192.0.2.8", "192.0.2.8:4420": "192.0.2.8", "addr=192.0.2.8": "192.0.2.8",
		"[2001:db8::8]:4420": "2001:db8::8", "fe80::8%ib0": "fe80::8", "192.0.2.8/24": "192.0.2.0/24",
		"192.0.2.0 255.255.255.0": "192.0.2.0/24", "192.0.2.[2-3]@o2ib1": "192.0.2.2/31",
		// For these the message gives only an example.
		"192.0.2.08": "192.0.2.9", "guid:20": guid,
	} {
		_, err := members(t, text)
		found := advice.FindStringSubmatch(fmt.Sprint(err))
		if found == nil {
			t.Errorf("%q has no advice: %v", text, err)
		} else if got, err := members(t, found[1]); err != nil || got != "["+want+"]" {
			t.Errorf("for %q the advice is %q, which gives %s, %v", text, found[1], got, err)
		}
	}
}

// These messages say in words what to do. Each row has the refused text, those words, and the text after that is done.
func TestAdviceInWordsWorksToo(t *testing.T) {
	for _, row := range [][3]string{
		{"Host\nalpha", "put # in front", "#Host\nalpha"},
		{`["192.0.2.1", "192.0.2.2"]`, "jq -r '.[]'", "192.0.2.1\n192.0.2.2\n"},
		{"'192.0.2.1'", "without quotes", "192.0.2.1"},
		{"0c:42:a1:00:00:01", "the host's IP address", "192.0.2.1"},
		{"\n", "write a comment", "# none\n"},
	} {
		if _, err := members(t, row[0]); err == nil || !strings.Contains(err.Error(), row[1]) {
			t.Errorf("%q: got %v; want %q", row[0], err, row[1])
		} else if _, err := members(t, row[2]); err != nil {
			t.Errorf("%q: %v", row[2], err)
		}
	}
}

func TestAdviceForOtherKeysWorks(t *testing.T) {
	check := func(keys string) error {
		_, err := Read("file", strings.NewReader("[[listen]]\nname = 'n'\naction = 'reject'\n"+keys))
		return err
	}
	const nvme = "service = 'nvme'\n"
	for _, row := range [][3]string{
		{nvme + "via = '100'", "write vlan:100", nvme + "via = 'vlan:100'"},
		{nvme + "via = 'vlan:0'", "write untagged", nvme + "via = 'untagged'"},
		{nvme + "via = 'pkey:8001'", "in hexadecimal", nvme + "via = 'pkey:0x8001'"},
		{nvme + "from = 'any'", "leave from out", nvme},
		{nvme + "user = '0'", `direction = "out"`, nvme + "user = '0'\ndirection = 'out'"},
		{nvme + "to = 'guid:0x20'", `direction = "out"`, nvme + "to = 'guid:0x20'\ndirection = 'out'"},
		{"service = 'verbs,nvme'", "a listen of its own", "service = 'verbs'"},
		{"service = 'trsvcid=4420'", "only the port, 4420", "service = '4420'"},
	} {
		if err := check(row[0]); err == nil || !strings.Contains(err.Error(), row[1]) {
			t.Errorf("%q: got %v; want %q", row[0], err, row[1])
		} else if err := check(row[2]); err != nil {
			t.Errorf("%q: %v", row[2], err)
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
