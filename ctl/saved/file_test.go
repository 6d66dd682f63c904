// SPDX-License-Identifier: GPL-2.0

package saved

import (
	"bytes"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ibcm/ctl/ibcm"
)

func at(t *testing.T, m moment) {
	real := now
	now = func() moment { return m }
	t.Cleanup(func() { now = real })
}

func describe(bans map[ibcm.Banned]ibcm.Ban) (text string) {
	for _, hosts := range slices.SortedFunc(maps.Keys(bans), ibcm.Banned.Compare) {
		text += fmt.Sprintf("%s %s%s; ", hosts, bans[hosts].Left, bans[hosts].Reason)
	}
	return text
}

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func TestStoredBanFiles(t *testing.T) {
	at(t, moment{Time: time.Date(2999, 1, 1, 3, 4, 5, 678e6, time.UTC), Synchronized: true})
	if bans, err := (Bans{Dir: "testdata/format1"}).List(); err != nil ||
		describe(bans) != "192.0.2.8/30 0s; lid:7-9 24h0m0s; " {
		t.Errorf("format 1: got %s, %v", describe(bans), err)
	}
	at(t, moment{Boot: "one", UptimeMs: 61_000})
	if bans, err := (Bans{Dir: "testdata/format2"}).List(); err != nil ||
		describe(bans) != `192.0.2.8/30 0s"why"; lid:7-9 59m0s; ` {
		t.Errorf("format 2: got %s, %v", describe(bans), err)
	}
	if bans, err := (Bans{Dir: "testdata/format3"}).List(); err != nil ||
		describe(bans) != `192.0.2.8/30 0s"why"; lid:7-9 59m0s; ` {
		t.Errorf("format 3: got %s, %v", describe(bans), err)
	}
}

func TestAWrongClockNeitherRevivesNorDropsABan(t *testing.T) {
	for name, test := range map[string]struct {
		then, now moment
		want      time.Duration
	}{
		"one boot, years ahead": {moment{"a", 1000, noon, true},
			moment{"a", 61_000, noon.AddDate(9, 0, 0), true}, time.Minute},
		"one boot, years behind": {moment{"a", 1000, noon, true},
			moment{"a", 61_000, noon.AddDate(-9, 0, 0), false}, time.Minute},
		"a boot, years ahead": {moment{"a", 1000, noon, true}, moment{"b", 5000, noon.AddDate(9, 0, 0), false},
			5 * time.Second},
		"a boot, years behind": {moment{"a", 1000, noon, true}, moment{"b", 5000, time.Unix(0, 0), false},
			5 * time.Second},
		"saved years behind": {moment{"a", 1000, time.Unix(0, 0), false}, moment{"b", 5000, noon, true},
			5 * time.Second},
		"a boot, ahead by a time zone": {moment{"a", 1000, noon, true},
			moment{"b", 5000, noon.Add(14 * time.Hour), false}, 5 * time.Second},
		"a week later": {moment{"a", 1000, noon, false}, moment{"b", 5000, noon.Add(7 * day), false},
			6 * day},
		"both synchronized": {moment{"a", 1000, noon, true}, moment{"b", 5000, noon.Add(time.Hour), true},
			time.Hour},
	} {
		if got := test.now.since(test.then); got != test.want {
			t.Errorf("%s: %s have passed, want %s", name, got, test.want)
		}
	}
	for _, years := range []int{-9, 9} {
		if got := (moment{Time: noon.AddDate(years, 0, 0)}).left(noon.Add(2*time.Second), noon); got != 2*time.Second {
			t.Errorf("format 1, off by %d years: %s are left", years, got)
		}
	}
}

func TestNoDamageLosesABan(t *testing.T) {
	at(t, moment{Boot: "one", UptimeMs: 1000, Time: noon})
	whole, _ := os.ReadFile("testdata/format3/bans.toml")
	b := Bans{Dir: t.TempDir()}
	write := func(path string, text []byte) { os.WriteFile(path, text, 0o600) }
	write(b.Path(), whole)
	bans, _ := b.List()
	want := describe(bans)
	if again, err := encode([]ibcm.Ban{bans[slices.SortedFunc(maps.Keys(bans), ibcm.Banned.Compare)[0]],
		bans[slices.SortedFunc(maps.Keys(bans), ibcm.Banned.Compare)[1]]}); !bytes.Equal(again, whole) {
		t.Fatalf("wrote %s, %v", again, err)
	}

	damaged := [][]byte{bytes.Replace(whole, []byte("2.8/30"), []byte("2.4/30"), 1), make([]byte, len(whole))}
	for size := range len(whole) - 1 {
		damaged = append(damaged, whole[:size])
	}
	for _, text := range damaged {
		write(b.Path(), text)
		os.Remove(b.copyPath())
		if bans, err := b.List(); err == nil {
			t.Errorf("%q passes for %s", text, describe(bans))
		}
		write(b.copyPath(), whole)
		if bans, err := b.List(); err != nil || describe(bans) != want {
			t.Errorf("%q with a copy: got %s, %v", text, describe(bans), err)
		}
	}

	os.Remove(b.copyPath())
	write(b.Path(), append([]byte("\ufeff"), bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))...))
	if bans, err := b.List(); err != nil || describe(bans) != want {
		t.Errorf("with CRLF: got %s, %v", describe(bans), err)
	}
}

func TestAFaultyFileIsNamedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		"version = 4\nnew = 1":        "out of date",
		"[[ban]]\nhost = node1":       "bans.toml is damaged at line 2",
		"[[ban]]\nhost = 'node1'":     "node1",
		"[[ban]]\nhosts = '10.0.0.1'": "bans.toml is damaged",
		"[[ban]]":                     "bans.toml is damaged",
	} {
		b := Bans{Dir: t.TempDir()}
		os.WriteFile(b.Path(), []byte(text), 0o600)
		_, err := b.Save(t.Context())
		if after, _ := os.ReadFile(b.Path()); err == nil || !strings.Contains(err.Error(), want) ||
			string(after) != text {
			t.Errorf("%q: got %v, and the file is %q", text, err, after)
		}
	}
}

// Through netlink, a program can ban a range whose ends are of two IP versions.
func TestNoFileIsWrittenThatCannotBeRead(t *testing.T) {
	mixed := ibcm.Source{FirstAddress: netip.MustParseAddr("::5"), LastAddress: netip.MustParseAddr("192.0.2.9")}
	if text, err := encode([]ibcm.Ban{{Hosts: mixed}}); err == nil {
		t.Errorf("got %s", text)
	}
}
