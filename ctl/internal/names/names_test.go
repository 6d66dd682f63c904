// SPDX-License-Identifier: GPL-2.0

package names

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ibcm/ctl/ibcm"
)

const etcHosts = `127.0.0.1	localhost
127.0.1.1	node07.example.com	node07
::1     localhost ip6-localhost ip6-loopback
fe00::0 ip6-localnet
ff02::1 ip6-allnodes

# The storage network
192.0.2.7	Node07 node07.example.com # rack 3, "left"
2001:db8::7 node07
fe80::7%ens1f0   node07
192.0.2.8 "node08"
`

const nodeNameMap = `# GUID               Name
0x0002c90300000070 "node07 HCA-1"
0x2c90300000080    node08 HCA-1
0x0008f10400411a08 "SW1 (Rack #1) ISR9024"
guid:0x0002c90300000090 node09 nine
`

func write(t *testing.T, dir, name, text string) {
	if err := errors.Join(os.MkdirAll(dir+"/hosts.d", 0o755),
		os.WriteFile(dir+"/"+name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func describe(table *Table) (text string) {
	for _, name := range []string{"NODE07", "node08", "nine", "localhost", "hca-1", "old"} {
		addresses, _ := table.Lookup(name)
		text += fmt.Sprint(addresses)
	}
	return text + table.Of(ibcm.Source{GUID: 0x0008f10400411a08}) +
		table.Beside(ibcm.Source{Prefix: netip.MustParsePrefix("192.0.2.7/32")})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = "[192.0.2.7 2001:db8::7 fe80::7 guid:0x0002c90300000070][192.0.2.8 guid:0x0002c90300000080]" +
		"[guid:0x0002c90300000090][][][]SW1192.0.2.7 (Node07)"
	for how, save := range map[string]func(string) string{
		"plain":  strings.Clone,
		"CRLF":   func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"spaces": func(text string) string { return " " + strings.ReplaceAll(text, "\n", "\u00a0\t\n  ") },
		"UTF-16": func(text string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return saved
		},
	} {
		dir := t.TempDir()
		write(t, dir, "hosts", save(etcHosts))
		write(t, dir, "map", save(nodeNameMap))
		write(t, dir, "hosts.d/site.dpkg-old", "192.0.2.99 old")
		os.Symlink("../map", dir+"/hosts.d/ib")
		if table := In(dir); table.Check() != nil || describe(table) != want {
			t.Errorf("%s: got %s, %v", how, describe(table), table.Check())
		}
	}
}

func TestABadLineIsNamedAndNoNameResolves(t *testing.T) {
	for _, line := range []string{"192.0.2.300 a", "192.0.2.0/24 a", "192.0.2.9", "a 192.0.2.9", `192.0.2.9 "a`,
		"lid:7 a"} {
		dir := t.TempDir()
		write(t, dir, "hosts.d/site", "192.0.2.7 good\n"+line)
		if _, err := In(dir).Lookup("good"); err == nil || !strings.Contains(err.Error(), "hosts.d/site:2: ") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestALinkThatLeadsNowhereIsAFault(t *testing.T) {
	for _, link := range []string{"hosts", "hosts.d"} {
		dir := t.TempDir()
		if os.Symlink("unmounted", dir+"/"+link); In(dir).Check() == nil {
			t.Errorf("%s passes", link)
		}
	}
}

func TestARefreshFollowsTheFiles(t *testing.T) {
	dir, host := t.TempDir(), ibcm.Source{GUID: 0x20}
	table := In(dir)
	before := table.Of(host)
	write(t, dir, "hosts", "0x20 new")
	if table.Refresh(); before != "" || table.Of(host) != "new" {
		t.Errorf("got %q, and then %q", before, table.Of(host))
	}
}
