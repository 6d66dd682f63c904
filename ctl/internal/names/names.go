// SPDX-License-Identifier: GPL-2.0

// Package names has the names of hosts, from files in the form of /etc/hosts or of InfiniBand's node-name-map.
//
// DNS and /etc/hosts itself are not asked. There a node's name is usually its management address, and a ban of
// that would cut nothing.
package names

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/memo"
)

// DefaultDir has the file hosts and the folder hosts.d.
const DefaultDir = "/etc/ibcm"

// ErrUnknown is the error for a name that no line has.
var ErrUnknown = errors.New("no host has the name")

// address is an IP address, a GID or a GUID. It is much smaller than a Source.
type address struct {
	ip   netip.Addr
	guid ibcm.GUID
}

func (a address) source() ibcm.Source {
	if a.guid != 0 {
		return ibcm.Source{GUID: a.guid}
	}
	return ibcm.Source{Prefix: netip.PrefixFrom(a.ip, a.ip.BitLen())}
}

// Table is the names in one folder. It reads them when they are first needed. A nil Table has none.
type Table struct {
	// Warn, if it is set, is told when hosts have to be shown without names because the files cannot be read.
	Warn func(error)

	dir       string
	addresses map[string][]address // by the name in lower case
	names     map[address]string   // the first name of the first line
	fault     error
	stamp     string // changes with the files
	warned    bool
}

// In gives the Table of a folder.
func In(dir string) *Table { return &Table{dir: dir} }

// Patterns match the paths of its files.
func (t *Table) Patterns() []string {
	return []string{filepath.Join(memo.Escape(t.dir), "hosts"), filepath.Join(memo.Escape(t.dir), "hosts.d", "*")}
}

// isLeftover is true for the files that editors and package managers leave behind. They would bring old addresses back.
func isLeftover(name string) bool {
	suffix := filepath.Ext(name)
	return name[0] == '.' || name[0] == '#' || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{".bak", ".orig", ".old"}, suffix) ||
		strings.HasPrefix(suffix, ".dpkg-") || strings.HasPrefix(suffix, ".rpm")
}

// files lists the files that exist, or are links that should lead to one.
func (t *Table) files() (paths []string, stamp string, err error) {
	paths = []string{filepath.Join(t.dir, "hosts")}
	if _, err := os.Lstat(paths[0]); errors.Is(err, fs.ErrNotExist) {
		paths = nil
	}
	folder := filepath.Join(t.dir, "hosts.d")
	entries, err := os.ReadDir(folder)
	if _, absent := os.Lstat(folder); err != nil && !errors.Is(absent, fs.ErrNotExist) {
		return nil, "", err
	}
	for _, entry := range entries {
		if !isLeftover(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, "", err
		} else if !info.Mode().IsRegular() {
			return nil, "", fmt.Errorf("%s is not an ordinary file", path)
		}
		stamp += fmt.Sprintln(path, info.Size(), info.ModTime())
	}
	return paths, stamp, nil
}

func (t *Table) load() {
	var paths []string
	t.addresses, t.names = map[string][]address{}, map[address]string{}
	paths, t.stamp, t.fault = t.files()
	for i := 0; t.fault == nil && i < len(paths); i++ {
		t.fault = t.readFile(paths[i])
	}
}

// Check reads the files if that has not been done, and says what is wrong with them.
func (t *Table) Check() error {
	if t.addresses == nil {
		t.load()
	}
	return t.fault
}

// Refresh is for a command that runs for long. If the files have changed, they will be read again.
func (t *Table) Refresh() {
	if t == nil || t.addresses == nil {
		return
	}
	if _, stamp, _ := t.files(); stamp != t.stamp {
		t.addresses, t.warned = nil, false
	}
}

// Lookup gives all addresses of a name, whatever its letter case.
func (t *Table) Lookup(name string) ([]ibcm.Source, error) {
	if t == nil {
		return nil, fmt.Errorf("%w %q", ErrUnknown, name)
	} else if err := t.Check(); err != nil {
		return nil, fmt.Errorf("cannot look up %q: %w", name, err)
	}
	found := t.addresses[strings.ToLower(name)]
	if found == nil {
		return nil, fmt.Errorf(`%w %q; add it to %s, with the lines that "ibcmctl host self" prints on that host`,
			ErrUnknown, name, filepath.Join(t.dir, "hosts"))
	}
	return ibcm.SortSources(lists.Map(found, address.source)), nil
}

// Of gives the name of the first of these that is a single address or GUID with a name, or "".
func (t *Table) Of(hosts ...ibcm.Source) string {
	for _, host := range hosts {
		if t == nil || !host.IsSingle() {
			continue
		}
		if err := t.Check(); err != nil {
			if t.Warn != nil && !t.warned {
				t.Warn(fmt.Errorf("hosts are shown without their names: %w", err))
			}
			t.warned = true
			return ""
		}
		if name := t.names[address{host.Prefix.Addr(), host.GUID}]; name != "" {
			return name
		}
	}
	return ""
}

// Beside writes a host with its name, if it has one.
func (t *Table) Beside(host ibcm.Source) string {
	if name := t.Of(host); name != "" {
		return fmt.Sprintf("%s (%s)", host, name)
	}
	return host.String()
}
