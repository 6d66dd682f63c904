// SPDX-License-Identifier: GPL-2.0

package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/job"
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
	job.Where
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
func Ports(j *job.Job, device ibcm.Device) (*Report, error) {
	unhooked, err := j.Unhooked()
	if err != nil {
		return nil, err
	}
	report := &Report{Version: j.Status.Version, Kernel: j.Host.Kernel(), OFED: j.Host.OFED()}
	for _, port := range j.PortsOf(device) {
		test := Test{Module: j.Client, Port: port.Device, Patience: usualPatience}
		outcome, detail := testDEVX(j, port)
		report.add(PortReport{Where: job.At(port.Device), Link: port.Link.String(),
			Driver: cmp.Or(port.Driver, "built-in"), Firmware: cmp.Or(port.Firmware, "unknown")}, append(test.Run(j.Ctx), Result{devxStep, outcome, detail}))
	}
	for _, u := range slices.DeleteFunc(unhooked, func(u ibcm.Unhooked) bool { return device.Name != "" && device.Name != u.Device.Name }) {
		report.add(PortReport{Where: job.At(u.Device), Link: "unknown", Driver: "unknown", Firmware: "unknown"},
			All(Fail, fmt.Sprintf("the device could not be hooked: %v", u.Errno)))
	}
	if report.Ports == nil {
		return nil, fmt.Errorf(`there is no port %s; "ibcmctl doctor" says which the module has hooked`, cmp.Or(device.String(), "to test"))
	}

	status, err := j.Client.Status()
	if err != nil {
		return nil, err
	}
	report.Blind = status.Blindness
	switch why, _ := job.Blindness(status); {
	case !status.Tracking:
		return report, fmt.Errorf("the module is blind, because %s", why)
	case report.Failed > 0:
		return report, fmt.Errorf("%s failed", words.Counted(report.Failed, "step"))
	case report.Passed == 0:
		j.Warn(errors.New("no port can reach itself, so nothing was tested"))
	}
	return report, nil
}
