// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/selftest"
)

const selftestPatience = 10 * time.Second

func selftestCommands() []command {
	return []command{{name: "selftest", usage: "connect each port to itself, and see that listed, refused, steered and ended",
		run: runSelftest, flags: []cli.Flag{deviceFlag(), jsonFlag()}}}
}

type stepJSON struct {
	Step   string           `json:"step"`
	Result selftest.Outcome `json:"result"`
	Detail string           `json:"detail"`
}

type testedPortJSON struct {
	whereJSON
	Link     string     `json:"link"`
	Driver   string     `json:"driver"`
	Firmware string     `json:"firmware"`
	Steps    []stepJSON `json:"steps"`
}

type selftestJSON struct {
	Version string           `json:"version"`
	Kernel  string           `json:"kernel"`
	OFED    string           `json:"ofed"`
	Blind   ibcm.Blindness   `json:"blind"`
	Ports   []testedPortJSON `json:"ports"`
	Passed  int              `json:"passed"`
	Failed  int              `json:"failed"`
	Skipped int              `json:"skipped"`
}

func (r *selftestJSON) add(port testedPortJSON, results []selftest.Result) {
	counts := map[selftest.Outcome]*int{selftest.OK: &r.Passed, selftest.Fail: &r.Failed, selftest.Skip: &r.Skipped}
	for _, result := range results {
		port.Steps = append(port.Steps, stepJSON{result.Step, result.Outcome, result.Detail})
		*counts[result.Outcome]++
	}
	r.Ports = append(r.Ports, port)
}

func (c *call) printSelftest(r selftestJSON) {
	c.say("ibcm %s, kernel %s, OFED %s", r.Version, r.Kernel, r.OFED)
	for _, port := range r.Ports {
		c.say("%s: link %s, driver %s, firmware %s", port.name(), port.Link, port.Driver, port.Firmware)
		for _, step := range port.Steps {
			c.say("%-4s %s %s: %s", strings.ToUpper(string(step.Result)), port.name(), step.Step, step.Detail)
		}
	}
	c.say("steps: %d ok, %d bad, %d not taken", r.Passed, r.Failed, r.Skipped)
}

func runSelftest(c *call) error {
	device := c.device()
	status, ports, err := c.connectForConns()
	if err != nil {
		return err
	}
	unhooked, err := c.unhooked(status)
	if err != nil {
		return err
	}
	host := c.env.Host
	report := selftestJSON{Version: status.Version, Kernel: host.read("proc/sys/kernel/osrelease"), OFED: host.ofed()}
	for _, port := range portsIn(ports, device) {
		test := selftest.Test{Module: c.client, Port: port.Device, Patience: selftestPatience}
		report.add(testedPortJSON{whereJSON: where(port.Device), Link: port.Link.String(),
			Driver: cmp.Or(port.Driver, "built-in"), Firmware: cmp.Or(port.Firmware, "unknown")}, test.Run(c.Context.Context))
	}
	for _, u := range slices.DeleteFunc(unhooked, func(u ibcm.Unhooked) bool { return device.Name != "" && device.Name != u.Device.Name }) {
		report.add(testedPortJSON{whereJSON: where(u.Device), Link: "unknown", Driver: "unknown", Firmware: "unknown"},
			selftest.All(selftest.Fail, fmt.Sprintf("the device could not be hooked: %v", u.Errno)))
	}
	if report.Ports == nil {
		return fmt.Errorf(`there is no port %s; "ibcmctl doctor" says which the module has hooked`, cmp.Or(device.String(), "to test"))
	}

	if status, err = c.client.Status(); err != nil {
		return err
	}
	report.Blind = status.Blindness
	if err := c.show(report, func() { c.printSelftest(report) }); err != nil {
		return err
	}
	switch why, _ := blindness(status); {
	case !status.Tracking:
		return fmt.Errorf("the module is blind, because %s", why)
	case report.Failed > 0:
		return fmt.Errorf("%s failed", counted(report.Failed, "step"))
	case report.Passed == 0:
		c.warn(errors.New("no port can reach itself, so nothing was tested"))
	}
	return nil
}
