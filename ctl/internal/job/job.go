// SPDX-License-Identifier: GPL-2.0

// Package job is what the packages that do a command's work have in common. None of them prints a result.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/rdmacm"
	"ibcm/ctl/internal/words"
)

// Paths says where ibcmctl's own files are.
type Paths struct {
	BootFile string // the configuration of the next boot
	StateDir string // the bans, and the last good configuration
	SwapDir  string // what a swap needs; a reboot empties it
}

// Job is one run of a command: the module, the machine, and a place for remarks.
type Job struct {
	Ctx    context.Context
	Client *ibcm.Client
	Host   host.Host
	Paths
	DialRDMA func() (rdmacm.Client, error)
	Stderr   io.Writer

	// Look fills these in.
	Status ibcm.Status
	Ports  []ibcm.Port

	Warnings []string // all so far, for the JSON
}

// WarningsShown keeps one mistake in a generated file from filling the screen.
const WarningsShown = 20

// ErrBlind is the error of a job that needs the table of connections, when there is none.
var ErrBlind = errors.New(`the module is blind: it does not see outgoing MADs or what ib_cm does, so it guards no connection and does not know the services of new ones; "ibcmctl doctor" says what to do`)

// Look reads the module's status and its ports.
func (j *Job) Look() (err error) {
	if j.Status, err = j.Client.Status(); err == nil {
		j.Ports, err = j.Client.Ports()
	}
	for i := range j.Ports {
		p := &j.Ports[i]
		if p.Link != ibcm.LinkRoCE {
			p.Networks = append(p.Networks, lists.Map(netdev.Addresses(p.GID), func(a netip.Addr) ibcm.Network { return ibcm.Network{Address: a} })...)
		}
	}
	return err
}

// Unhooked lists the devices that Status counts. There are hardly ever any.
func (j *Job) Unhooked() ([]ibcm.Unhooked, error) {
	if j.Status.Unhooked == 0 {
		return nil, nil
	}
	return j.Client.Unhooked()
}

// PortsOf gives the ports of a device. The zero Device has them all.
func (j *Job) PortsOf(device ibcm.Device) []ibcm.Port {
	return slices.DeleteFunc(slices.Clone(j.Ports), func(p ibcm.Port) bool { return !p.In(device) })
}

// Note prints one line beside the result.
func (j *Job) Note(format string, args ...any) {
	fmt.Fprintln(j.Stderr, words.Printable(fmt.Sprintf(format, args...)))
}

// Warn notes the first few warnings, and counts the rest.
func (j *Job) Warn(warnings ...error) {
	j.Warnings = append(j.Warnings, lists.Map(warnings, error.Error)...)
	for _, warning := range warnings[:min(len(warnings), WarningsShown)] {
		j.Note("warning: %v", warning)
	}
	if len(warnings) > WarningsShown {
		j.Note("warning: and %d more; check and doctor list them all", len(warnings)-WarningsShown)
	}
}

// Warnf is Warn for one warning.
func (j *Job) Warnf(format string, args ...any) { j.Warn(fmt.Errorf(format, args...)) }

// Blindness says why the module follows no connection, and what to do about it.
func Blindness(s ibcm.Status) (why, fix string) {
	if s.Blindness == ibcm.BlindMissed {
		return "ib_cm has done things that its probes did not see",
			`report this with the output of "ibcmctl selftest" and dmesg; "ibcmctl swap" makes it try again`
	}
	return "its probes could not be set", `see dmesg; set kernel.ftrace_enabled=1, then run "ibcmctl swap"`
}

// Where names a port in JSON.
type Where struct {
	Device string `json:"device"`
	Port   uint8  `json:"port"`
}

// At gives the Where of a port.
func At(d ibcm.Device) Where { return Where{d.Name, d.Port} }

// Name is the port as people write it.
func (w Where) Name() string { return ibcm.Device{Name: w.Device, Port: w.Port}.String() }
