// SPDX-License-Identifier: GPL-2.0

// Package doctor looks for faults in an installation, and says how to mend them.
package doctor

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/internal/job"
)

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
func NotLoaded(j *job.Job, files ...string) (f Findings) {
	if !f.checkSwap(j) {
		f.whyNotLoaded(j.Host, files)
	}
	f.checkKernels(j.Host)
	return f
}

// Loaded examines a host that has the module.
func Loaded(j *job.Job) (f Findings, err error) {
	if err := j.Look(); err != nil {
		return nil, err
	}
	listens, listensErr := j.Client.ListensContext(j.Ctx)
	policies, policiesErr := j.Client.Policies()
	unhooked, unhookedErr := j.Unhooked()
	f.checkSwap(j)
	f.checkStatus(j.Status)
	f.checkPorts(j.Host, j.Ports, unhooked)
	f.checkReach(j)
	f.checkKernels(j.Host)
	f.checkBoot(j, listens)
	f.checkRules(listens, policies, j.Ports)
	f.checkExposure(j, listens)
	f.checkOwn(j, listens)
	hostsErr := f.checkHosts(j, listens)
	return f, errors.Join(listensErr, policiesErr, unhookedErr, hostsErr)
}
