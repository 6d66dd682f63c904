// SPDX-License-Identifier: GPL-2.0

package bans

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

// savedBan is a ban as it is kept.
type savedBan struct {
	Hosts ibcm.Source `toml:"host"`
	Until time.Time   `toml:"until,omitzero"` // zero if it has no end
}

type document struct {
	Version int        `toml:"version"`
	Bans    []savedBan `toml:"ban,omitempty"`
}

// filePath returns the name of the state file in dir.
func filePath(dir string) string { return filepath.Join(dir, "bans.toml") }

// readFile reads the bans that have not run out. With no file there are none.
func readFile(dir string) ([]savedBan, error) {
	text, err := os.ReadFile(filePath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var doc document
	var syntax *toml.DecodeError
	switch err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&doc); {
	case doc.Version > version:
		return nil, fmt.Errorf("%s: this ibcmctl reads format %d only; is it out of date?", filePath(dir), version)
	case errors.As(err, &syntax):
		line, _ := syntax.Position()
		return nil, fmt.Errorf("%s:%d: %w", filePath(dir), line, syntax)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", filePath(dir), err)
	case slices.ContainsFunc(doc.Bans, func(ban savedBan) bool { return ban.Hosts == ibcm.Source{} }):
		return nil, fmt.Errorf("%s: a ban has no host", filePath(dir))
	}
	return slices.DeleteFunc(doc.Bans, func(ban savedBan) bool { return !ban.Until.IsZero() && time.Until(ban.Until) <= 0 }), nil
}

// store is the folder of the state file, locked against other runs of ibcmctl.
type store struct{ dir *os.File }

// lock waits for the lock. Hold it while changing the module's bans too, so that both change in the same order.
func lock(dir string) (*store, error) {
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
	return &store{file}, nil
}

// unlock ends the use of s.
func (s *store) unlock() { s.dir.Close() }

// update replaces the file in one step. It drops the bans of the hosts in remove and in add, and then adds add.
// A file that cannot be read is left as it is.
func (s *store) update(remove []ibcm.Source, add []savedBan) error {
	bans, err := readFile(s.dir.Name())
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
	bans = append(slices.DeleteFunc(bans, func(ban savedBan) bool { return dropped[ban.Hosts] }), add...)
	text, err := toml.Marshal(document{version, bans})
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filePath(s.dir.Name()), append([]byte(heading), text...), 0o600, renameio.WithTempDir(s.dir.Name())); err != nil {
		return err
	}
	return s.dir.Sync()
}
