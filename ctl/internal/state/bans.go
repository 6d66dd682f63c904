// SPDX-License-Identifier: GPL-2.0

// Package state keeps the bans across a reboot, which the module cannot.
package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
)

// DefaultDir holds the state file, unless IBCM_STATE_DIR names another folder.
const DefaultDir = "/var/lib/ibcm"

const (
	version = 1
	heading = "# Written by \"ibcmctl ban\". Use that command to change it.\n"
)

// Ban is a ban as it is kept.
type Ban struct {
	Hosts ibcm.Source `toml:"host"`
	Until time.Time   `toml:"until,omitzero"` // zero if it has no end
}

type document struct {
	Version int   `toml:"version"`
	Bans    []Ban `toml:"ban,omitempty"`
}

// Path returns the name of the state file in dir.
func Path(dir string) string { return filepath.Join(dir, "bans.toml") }

// Bans reads the bans that have not run out. With no file there are none.
func Bans(dir string) ([]Ban, error) {
	text, err := os.ReadFile(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var doc document
	var syntax *toml.DecodeError
	switch err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc); {
	case doc.Version > version:
		return nil, fmt.Errorf("%s: this ibcmctl reads format %d only; is it out of date?", Path(dir), version)
	case errors.As(err, &syntax):
		line, _ := syntax.Position()
		return nil, fmt.Errorf("%s:%d: %w", Path(dir), line, syntax)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	case slices.ContainsFunc(doc.Bans, func(ban Ban) bool { return ban.Hosts == ibcm.Source{} }):
		return nil, fmt.Errorf("%s: a ban has no host", Path(dir))
	}
	return slices.DeleteFunc(doc.Bans, func(ban Ban) bool { return !ban.Until.IsZero() && time.Until(ban.Until) <= 0 }), nil
}

// Store is the folder of the state file, locked against other runs of ibcmctl.
type Store struct{ dir *os.File }

// Lock waits for the lock. Hold it while changing the module's bans too, so that both change in the same order.
func Lock(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		file.Close()
		return nil, &fs.PathError{Op: "lock", Path: dir, Err: err}
	}
	return &Store{file}, nil
}

// Unlock ends the use of s.
func (s *Store) Unlock() { s.dir.Close() }

// Update replaces the file in one step. It drops the bans of the hosts in remove and in add, and then adds add.
// A file that cannot be read is left as it is.
func (s *Store) Update(remove []ibcm.Source, add []Ban) error {
	bans, err := Bans(s.dir.Name())
	if err != nil {
		return err
	}
	dropped := map[ibcm.Source]bool{}
	for _, hosts := range remove {
		dropped[hosts] = true
	}
	for _, ban := range add {
		dropped[ban.Hosts] = true
	}
	bans = append(slices.DeleteFunc(bans, func(ban Ban) bool { return dropped[ban.Hosts] }), add...)
	text, err := toml.Marshal(document{version, bans})
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(Path(s.dir.Name()), append([]byte(heading), text...), 0o600, renameio.WithTempDir(s.dir.Name())); err != nil {
		return err
	}
	return s.dir.Sync()
}
