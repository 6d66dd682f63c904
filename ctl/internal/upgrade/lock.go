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
	"ibcm/ctl/internal/job"
)

// ErrUnfinished is about a host whose swap was interrupted.
var ErrUnfinished = errors.New(`a swap has not finished, so new connections wait and nothing can be changed; run "ibcmctl swap"`)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func inSwapDir(j *job.Job, name string) string { return filepath.Join(j.SwapDir, name) }

// Unfinished reports whether a swap is under way or was interrupted.
func Unfinished(j *job.Job) bool {
	return j.Status.Paused || j.Host.Glob("sys/module/"+latchName) != nil || exists(inSwapDir(j, snapshotName))
}

// awaitLock locks the swap's folder. If that takes more than a moment, it says whom it waits for.
func awaitLock(j *job.Job, dir *os.File, how int) error {
	impatience := time.After(time.Second)
	for {
		if err := unix.Flock(int(dir.Fd()), how|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		select {
		case <-j.Ctx.Done():
			return j.Ctx.Err()
		case <-impatience:
			j.Note("note: waiting for another command to finish, which has locked %s: %s", j.SwapDir, strings.Join(j.Host.LockHolders(j.SwapDir), ", "))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Exclude keeps a swap from starting until the result is closed. It fails if one could lose a change that
// is made now. Unless wait is set, it does so at once. The result is nil for a user who can change nothing anyway.
func Exclude(j *job.Job, wait bool) (io.Closer, error) {
	dir, err := folder.Open(j.SwapDir)
	if err != nil {
		return nil, nil
	}
	if err = unix.Flock(int(dir.Fd()), unix.LOCK_SH|unix.LOCK_NB); err != nil && wait {
		err = awaitLock(j, dir, unix.LOCK_SH)
	}
	if err != nil {
		err = errors.New("nothing was changed: the module is being replaced; try again in a few seconds")
	} else if exists(inSwapDir(j, snapshotName)) {
		err = ErrUnfinished
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}
