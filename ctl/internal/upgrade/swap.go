// SPDX-License-Identifier: GPL-2.0

// Package upgrade replaces the running module.
package upgrade

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/job"
)

const (
	loadLock = "/run/ibcm.lock"
	swapCopy = "/run/ibcm-swap.toml"
)

// Lock keeps "apply --first" and a swap apart, until the result is closed.
func Lock() (*os.File, error) {
	file, err := os.OpenFile(loadLock, os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
}

func kmod(program string, args ...string) error {
	if out, err := exec.Command("/sbin/"+program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, bytes.TrimSpace(out))
	}
	return nil
}

// prepareSwap reads what a swap must keep, or says why it would fail.
func prepareSwap(j *job.Job) (running ibcm.Config, bans []ibcm.Ban, status ibcm.Status, err error) {
	h := j.Host
	release := h.Kernel()
	if status, err = j.Client.Status(); err != nil {
		return
	}
	if status.Unconfirmed {
		err = errors.New("an apply awaits confirmation; confirm it or roll it back first")
		return
	}
	if h.ModuleField("ibcm", "vermagic") == "" {
		err = fmt.Errorf(`no module is installed for %s; "ibcmctl doctor" says more`, release)
		return
	}
	if bans, err = j.Client.Bans(); err != nil {
		return
	}
	if running, _, err = j.Client.ConfigContext(j.Ctx); err != nil {
		return
	}
	var text bytes.Buffer
	err = errors.Join(config.Export(running).WriteTOML(&text), os.WriteFile(swapCopy, text.Bytes(), 0o600))
	return
}

// keptParameters gives the module's parameters that may have been set since it was loaded.
func keptParameters(h host.Host) (settings []string) {
	for _, name := range []string{"dedup_entries", "send_tap", "table_size", "table_source_size"} {
		if value := h.Read("sys/module/ibcm/parameters/" + name); value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}

// restore fills a module that has just been loaded closed.
func restore(j *job.Job, running ibcm.Config, bans []ibcm.Ban, closed bool) error {
	if _, err := j.Client.Ban(bans...); err != nil || closed {
		return err
	}
	stage, err := j.Client.StageContext(j.Ctx, running)
	if err != nil {
		return err
	}
	defer stage.Close()
	return stage.Commit(0, 0)
}

// Swapped is the result of Swap.
type Swapped struct {
	Old, New string        // versions
	Open     time.Duration // the most for which the host was unfiltered
}

// Swap loads the installed module in place of the running one, and keeps the configuration and the bans.
func Swap(j *job.Job) (Swapped, error) {
	lock, err := Lock()
	if err != nil {
		return Swapped{}, fmt.Errorf("this needs root: %w", err)
	}
	defer lock.Close()
	running, bans, old, err := prepareSwap(j)
	parameters, began := keptParameters(j.Host), time.Now()
	if err == nil {
		err = kmod("rmmod", "ibcm")
	}
	if err != nil {
		os.Remove(swapCopy)
		return Swapped{}, fmt.Errorf("nothing was changed: %w", err)
	}
	if err := kmod("modprobe", slices.Concat([]string{"ibcm", "start_closed=1"}, parameters)...); err != nil {
		return Swapped{}, fmt.Errorf("THIS HOST IS UNFILTERED: the new module does not load: %w; the configuration is in %s", err, swapCopy)
	}
	open := time.Since(began)
	if err := restore(j, running, bans, old.Closed); err != nil {
		return Swapped{}, fmt.Errorf("every request is dropped until an apply succeeds: %w; the configuration is in %s", err, swapCopy)
	}
	os.Remove(swapCopy)
	status, err := j.Client.Status()
	return Swapped{old.Version, status.Version, open}, err
}
