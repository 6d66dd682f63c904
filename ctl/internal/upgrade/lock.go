// SPDX-License-Identifier: GPL-2.0

package upgrade

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ibcm/ctl/internal/folder"
)

// ErrUnfinished is about a host whose swap was interrupted.
var ErrUnfinished = errors.New(`a swap has not finished, so new connections wait and nothing can be changed; ` +
	`run "ibcmctl swap"`)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s Swapper) inSwapDir(name string) string { return filepath.Join(s.SwapDir, name) }

// Unfinished reports whether a swap is under way or was interrupted.
func (s Swapper) Unfinished() bool {
	return s.Status.Paused || s.Host.Glob("sys/module/"+latchName) != nil || exists(s.inSwapDir(snapshotName))
}

// awaitLock locks the swap's folder. If that takes more than a moment, it says whom it waits for.
func (s Swapper) awaitLock(dir *os.File, how int) error {
	impatience := time.After(time.Second)
	for {
		if err := unix.Flock(int(dir.Fd()), how|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		select {
		case <-s.Ctx.Done():
			return s.Ctx.Err()
		case <-impatience:
			s.Note("note: waiting for another command to finish, which has locked %s: %s", s.SwapDir,
				strings.Join(s.Host.LockHolders(s.SwapDir), ", "))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Exclude keeps a swap from starting until the result is closed. It fails if one could lose a change that
// is made now. Unless wait is set, it does so at once. The result is nil for a user who can change nothing anyway.
func (s Swapper) Exclude(wait bool) (io.Closer, error) {
	dir, err := folder.Open(s.SwapDir)
	if err != nil {
		return nil, nil
	}
	if err = unix.Flock(int(dir.Fd()), unix.LOCK_SH|unix.LOCK_NB); err != nil && wait {
		err = s.awaitLock(dir, unix.LOCK_SH)
	}
	if err != nil {
		err = errors.New("nothing was changed: the module is being replaced; try again in a few seconds")
	} else if exists(s.inSwapDir(snapshotName)) {
		err = ErrUnfinished
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}
