// SPDX-License-Identifier: GPL-2.0

package fake

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/words"
)

// Machine is a host with a fake module, an empty /proc and /sys, and folders of its own.
type Machine struct {
	*Module
	Root   fstest.MapFS
	Stderr strings.Builder
	Dir    string // for the state

	// The packages under test are handed these.
	Seen *module.Module
	Log  *words.Log
	Host host.Host
}

// NewMachine makes one whose module has just been loaded.
func NewMachine(t *testing.T) *Machine {
	m := &Machine{Root: fstest.MapFS{}, Dir: t.TempDir()}
	m.Log = &words.Log{Stderr: &m.Stderr}
	m.Host = host.Host{Root: m.Root, ModuleField: func(string, string) string { return "" }}
	m.Seen = &module.Module{Ctx: t.Context(), Names: names.In(m.Dir)}
	m.Load(t, false)
	return m
}

// Load replaces the module with a new one, as a reboot does.
func (m *Machine) Load(t *testing.T, closed bool) {
	m.Module = &Module{Generation: 1, Closed: closed, Refusals: map[uint8]syscall.Errno{}, id: loads.Add(1)}
	client, err := m.Open()
	if err != nil {
		t.Fatal(err)
	}
	m.Seen.Client = client
	m.Look(t)
}

// Look reads the module's status again, as each command does at its start.
func (m *Machine) Look(t *testing.T) {
	if err := m.Seen.Look(); err != nil {
		t.Fatal(err)
	}
}

// Write makes a file among the state, and returns its path.
func (m *Machine) Write(t *testing.T, name, text string) string {
	path := filepath.Join(m.Dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Hosts parses hosts that are known to be valid.
func Hosts(texts ...string) []ibcm.Source {
	return lists.Map(texts, func(text string) ibcm.Source {
		source, err := ibcm.ParseSource(text)
		if err != nil {
			panic(err)
		}
		return source
	})
}

// Expect fails the test unless err has the words in want. With "", it must be nil.
func Expect(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v; want %q", err, want)
	}
}

// Is fails the test unless got prints as want.
func Is(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Fatalf("got %s; want %s", text, want)
	}
}
