// SPDX-License-Identifier: GPL-2.0

package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ibcm/ctl/ibcm"
)

// loadTree writes files, given as name and text in turn, and loads the first. Messages lack the folder.
func loadTree(t *testing.T, files ...string) (*File, string) {
	dir := filepath.Join(t.TempDir(), "a[1]*")
	for i := 0; i < len(files); i += 2 {
		os.MkdirAll(filepath.Dir(filepath.Join(dir, files[i])), 0o700)
		os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600)
	}
	file, err := Load(filepath.Join(dir, files[0]))
	if err != nil {
		return nil, strings.ReplaceAll(err.Error(), dir+"/", "")
	}
	return file, strings.ReplaceAll(fmt.Sprint(file.Warnings()), dir+"/", "")
}

func groupText(name, members string) string {
	return fmt.Sprintf("[[group]]\nname = '%s'\nmembers = [%s]\n", name, members)
}

func TestIncludesAsPeopleSaveThem(t *testing.T) {
	var clean *File
	for name, save := range map[string]func(string) string{
		"clean": strings.Clone, "CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM": func(s string) string { return "\ufeff" + s },
		"letter case": strings.NewReplacer("include", "Include", "[group", "[GROUP", "members", "Members", "@b", "@B",
			"guid:0xa", "GUID:0XA").Replace,
	} {
		file, said := loadTree(t, "main", save("include = ['d/*.toml']\n"+listen+"from = ['@b', '@a']\n"),
			"d/2.toml", save(groupText("b", "'guid:0xa', '10.0.0.[1-3]'")), "d/1.toml",
			save("include = '../more'\n"+groupText("a", "'lid:3'")),
			"more", save(groupText("c", "")), "d/.#1.toml", "an editor's", "d/1.toml~", "an editor's")
		if file == nil || said != "[]" ||
			fmt.Sprint(file.Groups) != "[{c [] 0} {a [lid:3] 1} {b [10.0.0.1-10.0.0.3 guid:0x000000000000000a] 2}]" {
			t.Fatalf("%s: got %v, %s", name, file, said)
		}
		if clean != nil && Diff(clean.Config, file.Config) != nil {
			t.Errorf("%s: %v", name, Diff(clean.Config, file.Config))
		}
		clean = file
	}
}

const listed = "[[group]]\nname = 'g'\nmembers-file = 'b'\n"

func TestAFileOfMembersAsPeopleSaveIt(t *testing.T) {
	const clean = "# rack 1\n192.0.2.1 192.0.2.2, guid:0xab # spare\n\nlid:7\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ToUpper(clean), strings.ReplaceAll(clean, " ", " \t"), strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", ",\n")} {
		file, said := loadTree(t, "main", listed, "b", text)
		if file == nil ||
			fmt.Sprint(file.Config.Groups[0].Members) != "[192.0.2.1 192.0.2.2 lid:7 guid:0x00000000000000ab]" {
			t.Errorf("%q: got %v, %s", text, file, said)
		}
	}
}

func TestFaultsOfIncludesAndGroupsHaveTheirFile(t *testing.T) {
	const limit = "[[mad-limit]]\nclass = 'sa'\nlimit = '9/s'\n"
	for want, files := range map[string][]string{
		"main:2: include: stat b: no such file": {"main", "\ninclude = 'b'"},
		"b:1: include: a circle: main includes b includes main": {"main", "include = 'b'", "b",
			"include = 'main'"},
		"main:1: include: d is a folder":                     {"main", "include = 'd'", "d/b", ""},
		"main:1: include: /dev/zero is not an ordinary file": {"main", "include = '/dev/zero'"},
		`[main:1: include: "e/*" matches nothing`:            {"main", "include = 'e/*'"},
		"main:5: include: must stand at the top":             {"main", listen + "include = 'b'"},
		"b:4: members: no host has the name \"x\"": {"main", "include = 'b'", "b",
			groupText("g", "'::1',\n'x'")},
		"main:3: name: duplicate: a is also the name of the listen at b:1": {"main", "include = 'b'\n" + listen, "b",
			listen},
		"main:5: name: duplicate: G is also the name of the group at line 1": {"main", groupText("g", "") +
			groupText("G", "")},
		"main:5: from: there is no [[group]] with the name g": {"main", listen + "from = '@g'"},
		"[main:5: from: the group g is empty": {"main", listen + "from = '@g'\n" +
			groupText("g", "")},
		"main:3: members: \"@h\" is a group":                    {"main", groupText("g", "'@h'")},
		"main:4: exempt: there is no [[group]] with the name g": {"main", limit + "exempt = '@g'"},
		"main:4: duplicate: mad-limit sa is also set at line 1": {"main", limit + limit},
		"main:2: class: smp cannot be limited": {"main",
			strings.Replace(limit, "sa", "SMP", 1)},
		"[main:1: mad-limit sa: no source can reach the limit of 9/s": {"main", limit + "total = '9/m'"},
		"main:3: members-file: b is empty":                            {"main", listed, "b", "\n"},
		"main:3: members-file: stat b: no such file":                  {"main", listed},
		"b:3: no host has the name \"node7\"": {"main", listed, "b",
			"# all\r\n::1\r\n::2 node7\r\n"},
		"main:5: via: eth99: there is no such interface": {"main", listen + "via = 'eth99'"},
		"main:7: via: \"vlan:0\" is no VLAN": {"main", listen +
			"via = [\n'vlan:1',\n'vlan:0']"},
		"[main:1: group g: 0.0.0.0 is one address": {"main", groupText("g", "'0.0.0.0'")},
	} {
		if _, said := loadTree(t, files...); !strings.HasPrefix(said, want) {
			t.Errorf("got %s; want %s", said, want)
		}
	}
}

// Strings and comments hold what would otherwise be a place to cut.
func TestALongFileIsCutOnlyBetweenValues(t *testing.T) {
	var listens, members strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&listens, "{name = \"\"\"\nl%d\"\"\", service = 'tcp:%d', action = 'drop', device = \"],\\\"#\", "+
			"from = ['::2', '::3']}, # ],'\n", i, i+1)
		fmt.Fprintf(&members, "'10.0.%d.%d, 10.1.%[1]d.%[2]d', # it's [\n", i/256, i%256)
	}
	text := "listen = [\n" + listens.String() + "]\n" + groupText("g", members.String())
	if file := read(t, text); len(file.Listens) != 6000 || file.Groups[0].Count != 12000 {
		t.Errorf("got %d listens and %d members", len(file.Listens), file.Groups[0].Count)
	}
	for fault, want := range map[string]string{"'x']": "f:18005: members:", "x]": "f:18005: not valid TOML",
		"": "not valid TOML"} {
		if _, err := Read("f", strings.NewReader(strings.TrimSuffix(text, "]\n")+fault)); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %s", fault, err, want)
		}
	}
	file, err := Options{ListensKept: 10, Ports: []ibcm.Port{}}.Read("f", strings.NewReader(text))
	if err != nil || file.Listens != nil || file.ListenCount != 6000 || len(file.Warnings()) < 6000 {
		t.Errorf("without keeping them: %v", err)
	}
}

type endless string

func (e endless) Read(into []byte) (int, error) {
	return copy(into, strings.Repeat(string(e), max(len(into)/len(e), 1))), nil
}

func TestWhatIsNoConfigIsRefusedInLittleMemory(t *testing.T) {
	for _, junk := range [][2]string{{"a = [", "1,"}, {"a = {", "b=1,"}, {"", "a."}, {"a = ", "["}, {"a = '", "x"},
		{"", "\x00"}, {"a = [[", "1,"}} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read("f", io.MultiReader(strings.NewReader(junk[0]), endless(junk[1])))
		if runtime.ReadMemStats(&after); err == nil || len(err.Error()) > 1000 ||
			after.TotalAlloc-before.TotalAlloc > 600<<20 {
			t.Errorf("%q: %d MB for %.200v", junk, (after.TotalAlloc-before.TotalAlloc)>>20, err)
		}
	}
}

// Ansible validates a copy of the file, in a folder of its own.
func TestPathsStartFromTheFolderThatTheFileWillBeIn(t *testing.T) {
	dir := t.TempDir()
	os.Mkdir(filepath.Join(dir, "d"), 0o700)
	os.WriteFile(filepath.Join(dir, "d/groups"), []byte(listed), 0o600)
	os.WriteFile(filepath.Join(dir, "d/b"), []byte("192.0.2.9\n"), 0o600)
	file, err := Options{Dir: dir}.Read(filepath.Join(t.TempDir(), "copy"), strings.NewReader("include = 'd/groups'\n"))
	if err != nil || len(file.Groups) != 1 || fmt.Sprint(file.Groups[0].Members) != "[192.0.2.9]" {
		t.Errorf("got %v, %v", file, err)
	}
}
