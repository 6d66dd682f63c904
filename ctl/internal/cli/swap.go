// SPDX-License-Identifier: GPL-2.0

package cli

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
)

const (
	loadLock = "/run/ibcm.lock"
	swapCopy = "/run/ibcm-swap.toml"
)

// lockLoading keeps "apply --first" and a swap apart, until the result is closed.
func lockLoading() (*os.File, error) {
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
func (c *call) prepareSwap() (running ibcm.Config, bans []ibcm.Ban, status ibcm.Status, err error) {
	h := c.env.Host
	release := h.read("proc/sys/kernel/osrelease")
	if status, err = c.client.Status(); err != nil {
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
	// The first release has no bans.
	if bans, err = c.client.Bans(); err != nil && !errors.Is(err, syscall.EOPNOTSUPP) {
		return
	}
	if running, _, err = c.client.Config(); err != nil {
		return
	}
	var text bytes.Buffer
	err = errors.Join(config.Export(running).WriteTOML(&text), os.WriteFile(swapCopy, text.Bytes(), 0o600))
	return
}

// keptParameters gives the module's parameters that may have been set since it was loaded.
func keptParameters(h Host) (settings []string) {
	for _, name := range []string{"dedup_entries", "send_tap", "table_size", "table_source_size"} {
		if value := h.read("sys/module/ibcm/parameters/" + name); value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}

// restore fills a module that has just been loaded closed.
func (c *call) restore(running ibcm.Config, bans []ibcm.Ban, closed bool) error {
	if _, err := c.client.Ban(bans...); err != nil || closed {
		return err
	}
	stage, err := c.client.Stage(running)
	if err != nil {
		return err
	}
	defer stage.Close()
	return stage.Commit(0, 0)
}

func swap(c *call) error {
	lock, err := lockLoading()
	if err != nil {
		return fmt.Errorf("this needs root: %w", err)
	}
	defer lock.Close()
	running, bans, old, err := c.prepareSwap()
	parameters, began := keptParameters(c.env.Host), time.Now()
	if err == nil {
		err = kmod("rmmod", "ibcm")
	}
	if err != nil {
		os.Remove(swapCopy)
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if err := kmod("modprobe", slices.Concat([]string{"ibcm", "start_closed=1"}, parameters)...); err != nil {
		return fmt.Errorf("THIS HOST IS UNFILTERED: the new module does not load: %w; the configuration is in %s", err, swapCopy)
	}
	open := time.Since(began)
	if err := c.restore(running, bans, old.Closed); err != nil {
		return fmt.Errorf("every request is dropped until an apply succeeds: %w; the configuration is in %s", err, swapCopy)
	}
	os.Remove(swapCopy)
	status, err := c.client.Status()
	c.say("replaced ibcm %s with %s; the host was open for %s at most", old.Version, status.Version, open.Round(10*time.Millisecond))
	c.note("note: connections that were made before now are not known to the new module, so it cannot list, guard or end them")
	return err
}
