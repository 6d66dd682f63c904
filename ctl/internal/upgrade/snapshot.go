// SPDX-License-Identifier: GPL-2.0

package upgrade

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/folder"
	"ibcm/ctl/internal/host"
)

const snapshotName = "snapshot.json"

// snapshot is all that the old module knew. While its file exists, it counts and the loaded module does not.
// Its times are since the boot.
type snapshot struct {
	Mark       ibcm.Mark
	Version    string
	Parameters []string
	// as TOML, and without what awaits confirmation; nil if the host is closed, or that is not read yet
	Config  *string
	Pending *pending
	Bans    []ibcm.Ban
	BansAt  time.Duration
	State   ibcm.SwapState `json:"Legacy"` // the name that the files of ibcmctl 0.3.0 have
}

// pending is a configuration that awaits confirmation.
type pending struct {
	Config     string
	Generation ibcm.Generation
	Deadline   time.Duration
	Evict      bool
}

func (s *swap) readSnapshot() error {
	text, err := os.ReadFile(s.inSwapDir(snapshotName))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(text, &s.old)
}

func (s *swap) writeSnapshot(old *snapshot) error {
	err := folder.Replace(s.inSwapDir(snapshotName), func(w io.Writer) error { return json.NewEncoder(w).Encode(old) })
	if err == nil {
		s.old = old
	}
	return err
}

// readOnce gives ibcm.ErrChanging if the module's status may not be that of the rest.
func (s *swap) readOnce() (*snapshot, ibcm.Status, error) {
	mark, status, err := s.Client.Mark()
	if err != nil {
		return nil, status, err
	}
	old := &snapshot{Mark: mark, Version: status.Version}
	old.Parameters = []string{"dedup_entries=" + s.Host.Read("sys/module/ibcm/parameters/dedup_entries")}
	running, generation, err := s.Client.ConfigContext(s.Ctx)
	if err != nil {
		return nil, status, err
	}
	var text strings.Builder
	err = config.Write(&text, running)
	if !status.Closed {
		old.Config = new(text.String())
	}
	if err == nil {
		old.State, err = s.Client.SwapState()
	}
	if old.BansAt = host.Uptime(); err == nil {
		old.Bans, err = s.Client.BansAndHostLimits()
	}
	if err == nil && generation != status.Generation {
		err = ibcm.ErrChanging
	}
	return old, status, err
}

// takeSnapshot reads the module, unless the snapshot is still true of it or is an earlier module's.
//
// No command gives the configuration that a rollback would bring. So this notes what awaits
// confirmation, and then rolls back, which no peer can notice behind the latch.
func (s *swap) takeSnapshot() error {
	const tries = 20
	for range tries {
		began := host.Uptime()
		mark, status, err := s.Client.Mark()
		if err != nil || s.old != nil && (s.old.Mark.Load != mark.Load || s.old.Mark == mark && !status.Unconfirmed) {
			return err
		}
		if err := s.Client.Pause(); err != nil {
			return err
		}
		old, read, err := s.readOnce()
		if errors.Is(err, ibcm.ErrChanging) || err == nil && old.Mark != mark {
			continue
		} else if err != nil {
			return err
		}
		if read.Unconfirmed {
			old.Config, old.Pending = nil,
				&pending{*old.Config, read.Generation, began + status.RollbackIn, read.EvictDue}
		} else if s.old != nil {
			old.Pending = s.old.Pending
		}
		// The configuration that the rollback has brought could not be looked at any earlier.
		if !read.Unconfirmed && old.Pending != nil {
			if err := s.rehearse(); err != nil {
				return err
			}
		}
		if err := s.writeSnapshot(old); err != nil {
			return err
		}
		if read.Unconfirmed {
			if err := s.Client.Rollback(); err != nil && !errors.Is(err, ibcm.ErrNothingToConfirm) {
				return err
			}
		}
	}
	return ibcm.ErrChanging
}

// stage has the loaded module build a configuration aside, from the text in a snapshot.
func (s *swap) stage(text string) (*ibcm.Stage, error) {
	file, err := config.Options{Exported: true}.Read("the running configuration", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return s.Client.StageContext(s.Ctx, file.Config)
}

const firstWithPause, firstWithDEVX, firstWithOwners = "0.3.0", "0.4.0", "0.4.0"

func isOlder(version, than string) bool { return semver.Compare("v"+version, "v"+than) < 0 }

// oldestModule is the first version that can hold c. Each version takes all that the earlier ones took.
func oldestModule(c ibcm.Config) string {
	if c.DEVX != ibcm.DEVXAuto {
		return firstWithDEVX
	}
	return firstWithPause
}

// rehearse finds out, while the old module is loaded, whether the new one would refuse the running configuration.
func (s *swap) rehearse() error {
	running, _, err := s.Client.ConfigContext(s.Ctx)
	if err != nil {
		return err
	}
	next := s.Host.ModuleField(s.inSwapDir(nextCopy), "version")
	if isOlder(next, oldestModule(running)) {
		return fmt.Errorf("the running configuration needs ibcm %s or later, and the new module is %s",
			oldestModule(running), next)
	}
	bans, err := s.Client.BansAndHostLimits()
	if err != nil {
		return err
	}
	hasLabel := func(ban ibcm.Ban) bool { return ban.Owner+ban.Name != "" || ban.Class != 0 }
	if slices.ContainsFunc(bans, hasLabel) && isOlder(next, firstWithOwners) {
		return fmt.Errorf("host limits, and bans with an owner or a name, need ibcm %s or later, "+
			"and the new module is %s",
			firstWithOwners, next)
	}
	var text strings.Builder
	if err := config.Write(&text, running); err != nil {
		return err
	}
	stage, err := s.stage(text.String())
	if err != nil {
		return fmt.Errorf("the new module would refuse the running configuration: %w", err)
	}
	return stage.Close()
}

func (s *swap) commit(text string, p *pending) (committed bool, err error) {
	stage, err := s.stage(text)
	if err != nil {
		return false, err
	}
	defer stage.Close()
	var within time.Duration
	if p != nil {
		if stage.EvictOnConfirm, within = p.Evict, p.Deadline-host.Uptime(); within <= 0 {
			return false, nil
		}
	}
	return true, stage.Commit(0, within)
}

// bansLeft gives the bans that have not run out.
func (old *snapshot) bansLeft() (bans []ibcm.Ban) {
	passed := host.Uptime() - old.BansAt
	for _, ban := range old.Bans {
		if ban.Left == 0 {
			bans = append(bans, ban)
		} else if ban.Left -= passed; ban.Left > 0 {
			bans = append(bans, ban)
		}
	}
	return bans
}

// fill gives the snapshot to the loaded module.
func (s *swap) fill() (err error) {
	if s.Client == nil {
		if s.Client, err = s.open(); err != nil {
			return err
		}
	}
	if err := s.Client.Pause(); err != nil {
		return err
	}
	state := s.old.State
	status, err := s.Client.Status()
	if err != nil {
		return err
	}
	// An older module would take the records of refusals for connections.
	if isOlder(status.Version, firstWithOwners) && !isOlder(s.old.Version, firstWithOwners) {
		state.Visits = nil
	}
	if s.old.Config != nil {
		if _, err := s.commit(*s.old.Config, nil); err != nil {
			return err
		}
	}
	if p := s.old.Pending; p != nil {
		armed, err := s.commit(p.Config, p)
		if err != nil {
			return err
		} else if armed {
			state.Generation, state.Outcome = p.Generation, ibcm.OutcomeNone
		}
	}
	if err := s.Client.Inherit(state); err != nil {
		return err
	}
	_, err = s.Client.Ban(s.old.bansLeft()...)
	return err
}
