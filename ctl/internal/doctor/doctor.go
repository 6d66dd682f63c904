// SPDX-License-Identifier: GPL-2.0

// Package doctor looks for faults in an installation, and says how to mend them.
package doctor

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/boot"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/upgrade"
)

// Doctor examines one host.
type Doctor struct {
	*module.Module
	Host    host.Host
	Conns   conns.Table
	Bans    bans.Keeper
	Boot    boot.Boot
	Swapper upgrade.Swapper
}

// Level says how grave a Finding is.
type Level string

const (
	levelOK      Level = "ok"
	levelWarning Level = "warning"
	levelError   Level = "error"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Findings are in the order of the checks.
type Findings []Finding

func (f *Findings) add(check string, l Level, fix, format string, args ...any) {
	*f = append(*f, Finding{check, l, fmt.Sprintf(format, args...), fix})
}

// Err is nil unless some finding is an error.
func (f Findings) Err() error {
	if slices.ContainsFunc(f, func(f Finding) bool { return f.Level == levelError }) {
		return errors.New("this host is not working as it should")
	}
	return nil
}

// NotLoaded examines a host without the module. With no files given, it looks at those that are installed.
func (d Doctor) NotLoaded(files ...string) (f Findings) {
	if !f.checkSwap(d) {
		f.whyNotLoaded(d.Host, files)
	}
	f.checkKernels(d.Host)
	return f
}

// Loaded examines a host that has the module.
func (d Doctor) Loaded() (f Findings, err error) {
	if err := d.Look(); err != nil {
		return nil, err
	}
	listens, listensErr := d.Client.ListensContext(d.Ctx)
	policies, policiesErr := d.Client.Policies()
	unhooked, unhookedErr := d.Unhooked()
	f.checkSwap(d)
	f.checkStatus(d.Status)
	f.checkPorts(d.Host, d.Ports, unhooked)
	f.checkReach(d)
	f.checkKernels(d.Host)
	f.checkBoot(d, listens)
	f.checkRules(listens, policies, d.Ports)
	f.checkExposure(d, listens)
	f.checkOwn(d, listens)
	f.checkSA(d)
	hostsErr := f.checkHosts(d, listens)
	return f, errors.Join(listensErr, policiesErr, unhookedErr, hostsErr)
}
