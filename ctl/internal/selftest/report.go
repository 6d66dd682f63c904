// SPDX-License-Identifier: GPL-2.0

package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

const usualPatience = 10 * time.Second

// StepReport is a Result in JSON.
type StepReport struct {
	Step   string  `json:"step"`
	Result Outcome `json:"result"`
	Detail string  `json:"detail"`
}

// PortReport has the steps of one port.
type PortReport struct {
	module.Where
	Link     string       `json:"link"`
	Driver   string       `json:"driver"`
	Firmware string       `json:"firmware"`
	Steps    []StepReport `json:"steps"`
}

// Report is the outcome on a whole host.
type Report struct {
	Version string         `json:"version"`
	Kernel  string         `json:"kernel"`
	OFED    string         `json:"ofed"`
	Blind   ibcm.Blindness `json:"blind"`
	Ports   []PortReport   `json:"ports"`
	Passed  int            `json:"passed"`
	Failed  int            `json:"failed"`
	Skipped int            `json:"skipped"`
}

func (r *Report) add(port PortReport, results []Result) {
	counts := map[Outcome]*int{OK: &r.Passed, Fail: &r.Failed, Skip: &r.Skipped}
	for _, result := range results {
		port.Steps = append(port.Steps, StepReport{result.Step, result.Outcome, result.Detail})
		*counts[result.Outcome]++
	}
	r.Ports = append(r.Ports, port)
}

// Ports tests each port of a device, or with the zero Device all. With a report, an error is the verdict.
func Ports(m *module.Module, h host.Host, log *words.Log, device ibcm.Device) (*Report, error) {
	unhooked, err := m.Unhooked()
	if err != nil {
		return nil, err
	}
	report := &Report{Version: m.Status.Version, Kernel: h.Kernel(), OFED: h.OFED()}
	for _, port := range m.PortsOf(device) {
		test := Test{Module: m.Client, Port: port.Device, Patience: usualPatience}
		outcome, detail := testDEVX(m, h, port)
		report.add(PortReport{Where: module.At(port.Device), Link: port.Link.String(),
			Driver: cmp.Or(port.Driver, "built-in"), Firmware: cmp.Or(port.Firmware, "unknown")},
			append(test.Run(m.Ctx), Result{devxStep, outcome, detail}))
	}
	for _, u := range slices.DeleteFunc(unhooked,
		func(u ibcm.Unhooked) bool { return device.Name != "" && device.Name != u.Device.Name }) {
		report.add(PortReport{Where: module.At(u.Device), Link: "unknown", Driver: "unknown", Firmware: "unknown"},
			All(Fail, fmt.Sprintf("the device could not be hooked: %v", u.Errno)))
	}
	if report.Ports == nil {
		return nil, fmt.Errorf(`there is no port %s; "ibcmctl doctor" says which the module has hooked`,
			cmp.Or(device.String(), "to test"))
	}

	status, err := m.Client.Status()
	if err != nil {
		return nil, err
	}
	report.Blind = status.Blindness
	switch why, _ := module.Blindness(status); {
	case !status.Tracking:
		return report, fmt.Errorf("the module is blind, because %s", why)
	case report.Failed > 0:
		return report, fmt.Errorf("%s failed", words.Counted(report.Failed, "step"))
	case report.Passed == 0:
		log.Warn(errors.New("no port can reach itself, so nothing was tested"))
	}
	return report, nil
}
