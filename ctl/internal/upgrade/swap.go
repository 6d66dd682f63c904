// SPDX-License-Identifier: GPL-2.0

// Package upgrade replaces the running module.
//
// The latch, a module of its own, holds connections back from the first step to the last. Each step
// can be repeated. So a swap that is killed leaves the host shut, and the next one starts over.
package upgrade

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/folder"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

// A program that is reading from the module holds it for a moment.
const unloadPatience = 5 * time.Second

var loadHeld = []string{"start_closed=1", "paused=1"}

// Swapper replaces the module of one host. It keeps what an interrupted swap needs in SwapDir.
type Swapper struct {
	*module.Module
	*words.Log
	Host    host.Host
	Conns   conns.Table
	Bans    bans.Keeper
	SwapDir string
}

// swap is one run of Swap.
type swap struct {
	Swapper
	open func() (*ibcm.Client, error)
	lock *os.File
	old  *snapshot
}

// Swapped is the result of Swap.
type Swapped struct {
	Old    string `json:"old_version"`
	New    string `json:"new_version"`
	HeldMs int64  `json:"held_ms"` // for which new connections waited
}

// prepare changes nothing. There may be no module, if an earlier swap was interrupted.
func (s *swap) prepare(path string) (err error) {
	if err := s.readSnapshot(); err != nil {
		return err
	}
	if s.Client, err = s.open(); err == nil {
		err = s.Look()
	} else if errors.Is(err, ibcm.ErrNotLoaded) && !isLoaded(moduleName) && s.Unfinished() {
		s.old, err = cmp.Or(s.old, &snapshot{}), nil
	}
	if err != nil {
		return err
	}
	if err := s.gather(path); err != nil || s.Unfinished() {
		return err
	}
	if isOlder(s.Status.Version, firstWithPause) {
		return fmt.Errorf("the loaded module is %s, and only %s and later can hand over; reboot to load the new one",
			s.Status.Version, firstWithPause)
	}
	if users := s.Host.Glob("sys/module/ibcm/holders/*"); users != nil {
		return fmt.Errorf("the module %s uses ibcm; unload it first", users[0][len("sys/module/ibcm/holders/"):])
	}
	if slices.ContainsFunc(s.Ports, func(p ibcm.Port) bool { return p.ForeignHook }) {
		return errors.New("another module has hooked a device in front of ibcm; unload it first")
	}
	// The next module would not be told of such a device.
	if err := s.Conns.Leaving(); err != nil {
		return err
	}
	if err := s.rehearse(); err != nil {
		return err
	}
	if err := s.awaitDrivers(); err != nil {
		return err
	}
	deadline := time.Now().Add(unloadPatience)
	for ; s.Host.Read("sys/module/ibcm/refcnt") != "0"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return s.inUse()
		}
	}
	return nil
}

// awaitDrivers waits for the programs that hang inside a driver, below one of the module's wrappers. The unload
// would wait for them too, but then with the latch shut.
func (s *swap) awaitDrivers() error {
	const samplesBeforeNote = 5
	inside := func() []string { return s.Host.Calling("hook_modify_qp", "hook_destroy_qp", "hook_alloc_ucontext") }
	for hung, samples := inside(), 1; len(hung) > 0; samples++ {
		if samples == samplesBeforeNote {
			s.Note("note: waiting for %s, which is inside an RDMA driver", strings.Join(hung, ", "))
		}
		select {
		case <-s.Ctx.Done():
			return s.Ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
		still := inside()
		hung = slices.DeleteFunc(hung, func(name string) bool { return !slices.Contains(still, name) })
	}
	return nil
}

// inUse is the error for a module that something holds. Each netlink dump does, until it has been read to its end.
func (s *swap) inUse() error {
	if readers := s.Host.DumpReaders(); readers != nil {
		return fmt.Errorf("the module is in use, by a netlink dump that has not been read to its end; stop %s",
			strings.Join(readers, ", "))
	}
	return errors.New("the module is in use, and cannot be unloaded")
}

func (s *swap) unload() error {
	if isLoaded(moduleName) && s.Client != nil {
		if err := s.takeSnapshot(); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(unloadPatience); isLoaded(moduleName); time.Sleep(50 * time.Millisecond) {
		if err := unix.DeleteModule(moduleName, unix.O_NONBLOCK); err == nil {
			break
		} else if time.Now().After(deadline) {
			return fmt.Errorf("%w: %w", s.inUse(), err)
		}
	}
	return nil
}

// replace loads the first of the new module, the old one and the installed one that takes the snapshot.
// Unless that is the new one, fault says why not. If a module is ready, it needs only to be released.
func (s *swap) replace() (ready bool, fault error) {
	next, running := s.inSwapDir(nextCopy), s.inSwapDir(runningCopy)
	for _, file := range []string{next, running, s.installed(moduleName)} {
		if !exists(file) {
			continue
		}
		if err := s.unload(); err != nil {
			return s.old == nil || s.fill() == nil, cmp.Or(fault, err)
		}
		err := s.insmod(file, slices.Concat(s.old.Parameters, loadHeld)...)
		if err == nil {
			err = s.fill()
		}
		if err == nil {
			// Now this one is the way back: see KeepRunning.
			if file == next {
				_, _ = os.Remove(running), os.Link(next, running)
			}
			return true, fault
		}
		if file == next {
			os.Remove(next)
			fault = fmt.Errorf("the new module failed: %w", err)
		}
	}
	return false, fault
}

// release lets connections in again. The snapshot goes first: once they are in, it is no longer true.
func (s *swap) release() error {
	if err := os.Remove(s.inSwapDir(snapshotName)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := unix.DeleteModule(latchName, unix.O_NONBLOCK); err != nil {
		return fmt.Errorf("cannot unload %s: %w", latchName, err)
	}
	if err := s.Client.Resume(); err != nil {
		return err
	}
	os.Remove(s.inSwapDir(nextCopy))
	return nil
}

// Swap loads the module in path, or with "" the installed one, in place of the running one. open connects to a module.
func (swapper Swapper) Swap(open func() (*ibcm.Client, error), path string) (_ Swapped, err error) {
	s := &swap{Swapper: swapper, open: open}
	if s.lock, err = folder.Open(s.SwapDir); err != nil {
		return Swapped{}, fmt.Errorf("this needs root: %w", err)
	}
	defer s.lock.Close()
	if err = s.awaitLock(s.lock, unix.LOCK_EX); err == nil {
		err = s.prepare(path)
	}
	if err != nil {
		return Swapped{}, fmt.Errorf("nothing was changed: %w", err)
	}

	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE, unix.SIGTSTP)
	began := time.Now()
	if !isLoaded(latchName) {
		if err := s.insmod(s.inSwapDir(latchCopy)); err != nil {
			return Swapped{},
				fmt.Errorf("nothing was changed: %s, which needs ftrace, does not load: %w", latchName, err)
		}
	}
	ready, fault := s.replace()
	if !ready {
		return Swapped{},
			fmt.Errorf(`%w; no other module could take over, so connections go on, but NO NEW ONE IS MADE; `+
				`run "ibcmctl swap FILE" with a module that works, such as the old one`, fault)
	}
	if err := s.release(); err != nil {
		return Swapped{}, errors.Join(fault, err, ErrUnfinished)
	}
	held := time.Since(began)
	if err := s.Look(); err != nil {
		return Swapped{}, errors.Join(fault, err)
	}
	if fault != nil {
		return Swapped{}, fmt.Errorf("%w; ibcm %s protects this host as before", fault, s.Status.Version)
	}
	s.Bans.CatchUp()
	return Swapped{s.old.Version, s.Status.Version, held.Milliseconds()}, nil
}
