// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"path/filepath"

	"ibcm/ctl/config"
	"ibcm/ctl/internal/apply"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/boot"
	"ibcm/ctl/internal/change"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/doctor"
	"ibcm/ctl/internal/journal"
	"ibcm/ctl/internal/memo"
	"ibcm/ctl/internal/metrics"
	"ibcm/ctl/internal/nodes"
	"ibcm/ctl/internal/upgrade"
)

// This file hands each package what it needs for one call.

func (c *call) changer() change.Changer {
	return change.Changer{Module: c.module, Log: c.log, Rules: c.module.Client,
		Record: func(changes []config.Difference) {
			status, _ := c.module.Client.Status() // only for the generation
			journal.Changes(c.env.Journal, c.module.Names, status.Generation, changes)
		}}
}

func (c *call) memo(name string) memo.Place { return memo.Place(filepath.Join(c.env.MemoDir, name)) }

func (c *call) conns() conns.Table {
	return conns.Table{Module: c.module, Host: c.env.Host, Log: c.log}
}

func (c *call) bans() bans.Keeper {
	return bans.Keeper{Module: c.module, Log: c.log, Conns: c.conns(), StateDir: c.env.StateDir,
		Memo: c.memo("bans.json")}
}

func (c *call) applier() apply.Applier {
	return apply.Applier{Module: c.module, Log: c.log, Conns: c.conns(), Bans: c.bans(), StateDir: c.env.StateDir}
}

func (c *call) boot() boot.Boot {
	return boot.Boot{Module: c.module, Log: c.log, Host: c.env.Host, Bans: c.bans(), Applier: c.applier(),
		BootFile: c.env.BootFile, Memo: c.memo("boot.json")}
}

func (c *call) swapper() upgrade.Swapper {
	return upgrade.Swapper{Module: c.module, Log: c.log, Host: c.env.Host, Conns: c.conns(), Bans: c.bans(),
		SwapDir: c.env.SwapDir}
}

func (c *call) doctor() doctor.Doctor {
	return doctor.Doctor{Module: c.module, Host: c.env.Host, Conns: c.conns(), Bans: c.bans(), Boot: c.boot(),
		Swapper: c.swapper()}
}

func (c *call) metrics() metrics.Reader {
	return metrics.Reader{Module: c.module, Conns: c.conns(), Bans: c.bans(), Boot: c.boot(), Swapper: c.swapper()}
}

func (c *call) fence() nodes.Fence {
	return nodes.Fence{Module: c.module, Host: c.env.Host, Conns: c.conns(), Bans: c.bans()}
}
