// SPDX-License-Identifier: GPL-2.0

// Package folder locks a folder of ibcmctl's own files, and replaces them.
package folder

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	// Moment is longer than anyone needs the lock for a small file.
	Moment   = 2 * time.Second
	patience = 10 * time.Second
)

// Open makes dir, for its owner alone, unless it exists.
func Open(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.Open(dir)
}

// Lock keeps other runs out of dir until the result is closed. It waits for ten seconds at most.
func Lock(ctx context.Context, dir string) (*os.File, error) {
	file, err := Open(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for err = unix.EWOULDBLOCK; errors.Is(err, unix.EWOULDBLOCK) &&
		ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return file, nil
		}
	}
	file.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = errors.New("another process keeps it locked")
	}
	return nil, fmt.Errorf("%s: %w", dir, err)
}

// Replace writes a file that only its owner can read. After a crash it is whole, or as it was.
func Replace(path string, write func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	out := bufio.NewWriter(file)
	if err := cmp.Or(write(out), out.Flush()); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
