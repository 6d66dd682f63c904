// SPDX-License-Identifier: GPL-2.0

package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ibcm/ctl/ibcm"
)

const listen = "[[listen]]\nname = 'a'\nservice = 'nvme'\naction = 'drop'\n"

func read(t testing.TB, text string) *File {
	t.Helper()
	file, err := Read("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func fixture(t testing.TB) string {
	text, err := os.ReadFile("testdata/format1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFormat1LoadsWhole(t *testing.T) {
	var got strings.Builder
	for _, d := range Diff(ibcm.Config{}, read(t, fixture(t)).Config) {
		fmt.Fprintf(&got, "%s: %s\n", d.Name, d.New)
	}
	want := `everything: service=tcp:5000-5015 from=192.0.2.0/24,2001:db8::9,lid:16-31 to=192.0.2.1,2001:db8::1 ` +
		`claimed-from=192.0.2.0/25 data=36:a0/f0,90:0102 device=mlx5_0:1 priority=-5 ` +
		`action=steer:7001-7004 limit=100/s burst=10 audit=true
nvme-others: service=tcp:4420 action=reject:8 reject-data=00000600
ipoib: service=0x1000000000000000/40 action=steer:0x0000000000001234
rest: service=any from=::/0 priority=-9 action=drop
sa: hold=500ms
0x09: hold=2s
sendonly-full-member: policy=deny
sendonly-full-member on mlx5_0:2: policy=auto
opa-path-record on hfi1_0: policy=assume
`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}

// Beside each sample lies what the released ibcmctl 0.2.0 makes of it.
func TestStoredFilesKeepTheirMeaning(t *testing.T) {
	for _, name := range []string{"testdata/format1", "testdata/format1-values", "testdata/format1-hosts"} {
		file, loadErr := Load(name + ".toml")
		text, readErr := os.ReadFile(name + ".json")
		var want, got Document
		if err := errors.Join(loadErr, readErr, json.Unmarshal(text, &want)); err != nil {
			t.Fatal(err)
		}
		text, _ = json.Marshal(Export(file.Config))
		if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s now means %s", name, text)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := fixture(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":           "\ufeff" + clean,
		"UTF-16":        utf16,
		"Latin-1":       "# caf\xe9\n" + clean,
		"no last break": strings.TrimSpace(clean),
		"letter case": strings.NewReplacer("[[listen", "[[Listen", "action", "ACTION", "tcp:", "TCP:", "deny",
			"Deny").Replace(clean),
		"spaces": strings.NewReplacer("\n", " \t\n ", `= "`, `=  " `, "/24", " / 24 ").Replace(clean),
	} {
		if diff := Diff(read(t, clean).Config, read(t, text).Config); diff != nil {
			t.Errorf("%s: %v", name, diff)
		}
	}
	if diff := Diff(read(t, listen).Config,
		read(t, "listen = [{name = 'a', service = 'nvme', action = 'drop'}]").Config); diff != nil {
		t.Errorf("inline tables: %v", diff)
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		listen + "form = []\n":                 "f:5: form: unknown key",
		listen + "from = []\n":                 "f:5: from: is an empty list",
		listen + "from = [\n'::1',\n'x',\n]\n": `f:7: from: no host has the name "x"`,
		listen + "Name = 'b'\n":                `f:5: "name" is set twice; the first is at line 2`,
		listen + "priority = 1.5\n":            "f:5: \"priority\" takes",
		listen + "priority = 010\n":            "f:5: not valid TOML",
		listen + "device = ''\n":               "f:5: device:",
		listen + "device = mlx5_0\n":           "f:5: not valid TOML",
		listen + "device = “mlx5_0”\n":         "f:5: not valid TOML: '“' (U+201C) is not ASCII",
		listen + "from = ['::1'\n":             "not valid TOML",
		listen + listen: "f:6: name: duplicate: a is also the name of the " +
			"listen at line 1",
		listen + strings.Replace(listen, "'a'", "'b'", 1):    "f:5: b conflicts with a at line 1",
		"\n[[listen]]\nname = 'a'\n":                         "f:2: service: is missing",
		"[listen]\n":                                         "f:1: write [[listen]]",
		"\n\n[[listens]]\n":                                  "f:3: unknown table",
		"\nname = 'a'\n":                                     "f:2: name: unknown key",
		"version = 2\n":                                      "f:1: version: this ibcmctl reads format 1",
		"[[dedup]]\nclass = 7\n":                             "f:2: class: CM messages are never",
		"[[dedup]]\nclass = 3\nhold = 500\n":                 "f:3: hold:",
		"[[dedup]]\nclass = 3\n[[dedup]]\nclass = 'sa'\n":    "f:3: duplicate",
		"[[sa-policy]]\nfeature = 'qos'\npolicy = 'never'\n": "f:3: policy:",
	} {
		if _, err := Read("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestIntegersKeepTheirDigits(t *testing.T) {
	const reject = "[[listen]]\nname = 'a'\nservice = 'nvme'\naction = 'reject'\n"
	for value, want := range map[string]string{
		"0xc0ffee": "c0ffee []",
		"0x00_06":  "0006 []",
		"1234":     "1234 []",
		"0xfee":    "0fee [f:5: reject-data: 0xfee has an odd number of digits, and is read as the bytes 0fee]",
	} {
		file := read(t, reject+"reject-data = "+value)
		if got := fmt.Sprintf("%x %v", file.Listens[0].RejectData, file.Warnings()); got != want {
			t.Errorf("%s: got %s", value, got)
		}
	}
}

// In format 1 these can be two devices, so the file is valid.
func TestTwoSpellingsOfOneDeviceStillLoad(t *testing.T) {
	file := read(t, listen+"device = 'x/1'\n"+strings.Replace(listen, "'a'", "'b'", 1)+"device = 'x:1'\n")
	if got := fmt.Sprint(file.Warnings()); len(file.Listens) != 2 ||
		!strings.Contains(got, "f:1: listen a has no effect") {
		t.Errorf("got %d listens and %s", len(file.Listens), got)
	}
}

// An earlier release read these pairs as different matches, so a stored file can hold both.
func TestListensThatHaveComeToMeanTheSameStillLoad(t *testing.T) {
	for _, pair := range [][2]string{
		{"service = 'RDS'", "service = 'rds,16385'"},
		{"service = 'nfs'\nfrom = 'guid:0x0002c90300000020'", "service = 'nfs'\nfrom = '00:02:c9:03:00:00:00:20'"},
	} {
		const table = "[[listen]]\nname = '%s'\naction = 'drop'\n%s\n"
		file := read(t, fmt.Sprintf(table+table, "a", pair[0], "b", pair[1]))
		if a, b := file.Listens[0].Text(), file.Listens[1].Text(); a.Service+a.Match() == b.Service+b.Match() ||
			len(file.ValueWarnings()) == 0 {
			t.Errorf("%q: got %s and %s, with the warnings %v", pair, a, b, file.ValueWarnings())
		}
	}
}

func TestDEVXIsSetOnceAndExported(t *testing.T) {
	var text strings.Builder
	if err := Write(&text, read(t, "DEVX = ' Refuse'\r\n"+listen).Config); err != nil ||
		read(t, text.String()).DEVX != ibcm.DEVXRefuse {
		t.Errorf("got %q, %v", text.String(), err)
	}
	for text, want := range map[string]string{"\ndevx = true": `f:2: devx: "true" is not`, listen +
		"devx = 'allow'": "f:5: devx: must stand at the top"} {
		if _, err := Read("f", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

// What Write has made must load, also as the last good configuration or in a swap.
func TestAnExportHasNoLimitOfSize(t *testing.T) {
	for _, exported := range []bool{false, true} {
		b := newBuilder("f", Options{Exported: exported})
		b.size = MaxSize
		if err := b.read("f", strings.NewReader(listen)); (err == nil) != exported {
			t.Errorf("exported is %v, and the error %v", exported, err)
		}
	}
}

func TestWarningsHaveTheirLine(t *testing.T) {
	file := read(t, listen+"data = [\n'36:01',\n'37:ff/0f',\n]\ndevice = 'ib0'\n")
	got := fmt.Sprint(file.Warnings(), file.WarningsOn(nil))
	if !strings.Contains(got, `f:7: listen a: data: "37:ff/0f"`) ||
		!strings.Contains(got, "f:1: listen a: device: ib0 matches nothing") {
		t.Errorf("got %s", got)
	}
}

func TestListensThatCanNeverWin(t *testing.T) {
	for _, test := range []struct {
		a, b  string
		never bool
	}{
		{"service='tcp:any', priority=1", "service='nvme', from='10.0.0.1'", true},
		{"service='tcp:any'", "service='nvme'", false},
		{"service='nvme', priority=1, audit=true", "service='nvme'", false},
		{"service='nvme', from='10.0.0.0/8', priority=1", "service='nvme', from=['10.1.0.0/16', '10.0.0.1']", true},
		{"service='nvme', from='10.0.0.0/8', priority=1", "service='nvme', from=['10.1.0.0/16', '11.0.0.1']", false},
		{"service='nvme', from='10.0.0.0/8', priority=1", "service='nvme'", false},
		{"service='nvme', from=['::3', '::2']", "service='nvme', from='::2'", true},
		{"service='nvme', from='lid:1-9', priority=1", "service='nvme', from='lid:9'", true},
		{"service='nvme', from='lid:1-9', priority=1", "service='nvme', from='::2'", false},
		{"service='nvme', data='36:a0/f0', device='x', priority=1", "service='nvme', data='36:a5', device='x:1'", true},
		{"service='nvme', from='@g', priority=1", "service='nvme', from='@g'", true},
		{"service='nvme', from='@g', priority=1", "service='nvme', from='@h'", false},
		{"service='nvme', priority=1", "service='nvme', from='guid:0x1'", true},
		{"service='nvme', from='guid:0x2', priority=1", "service='nvme', from='guid:0x1'", false},
		{"service='nvme', data='36:00'", "service='nvme', from='@g', data='36:00/01'", false},
		{"service='nvme', claimed-from='same', priority=1", "service='nvme'", false},
		{"service='nvme', data='36:a0/f0', priority=1", "service='nvme', data='36:b5'", false},
	} {
		text := fmt.Sprintf("listen = [{name='a', action='accept', %s},\n{name='b', action='accept', %s}]\n", test.a,
			test.b)
		text += groupText("g", "'::2'") + groupText("h", "'::3'")
		want := "[]"
		if test.never {
			want = "[f:2: b can never win: every request that it matches goes to a]"
		}
		if got := fmt.Sprint(read(t, text).Warnings()); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestShippedFilesAreClean(t *testing.T) {
	examples, _ := filepath.Glob("../../examples/*.toml")
	if len(examples) < 4 {
		t.Fatal("the examples are missing")
	}
	for _, path := range append(examples, "../../packaging/ibcm.toml") {
		if file, err := Load(path); err != nil || file.Warnings() != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// Whatever loads must export to a file that loads as the same.
func FuzzConfig(f *testing.F) {
	f.Add(fixture(f))
	f.Add(listen + "from = '@g'\n" + groupText("g", "'10.0.0.[1,3-9]', 'guid:0x1'"))
	f.Add(listen + `device = "a\"\\b'#"`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "include") {
			return // it would read this machine's files
		}
		file, err := Read("f", strings.NewReader(text))
		if err != nil {
			return
		}
		file.Warnings()
		var exported bytes.Buffer
		if err := Export(file.Config).WriteTOML(&exported); err != nil {
			t.Fatal(err)
		}
		if diff := Diff(file.Config, read(t, exported.String()).Config); diff != nil {
			t.Error(diff)
		}
	})
}
