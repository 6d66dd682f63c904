// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/internal/selftest"
)

func selftestCommands() []command {
	return []command{{name: "selftest",
		usage: "check that the module works with this kernel and these adapters",
		run:   runSelftest, flags: []cli.Flag{deviceFlag(), jsonFlag()}}}
}

func (c *call) printSelftest(r *selftest.Report) {
	c.say("ibcm %s, kernel %s, OFED %s", r.Version, r.Kernel, r.OFED)
	for _, port := range r.Ports {
		c.say("%s: link %s, driver %s, firmware %s", port.Name(), port.Link, port.Driver, port.Firmware)
		for _, step := range port.Steps {
			c.say("%-4s %s %s: %s", strings.ToUpper(string(step.Result)), port.Name(), step.Step, step.Detail)
		}
	}
	c.say("steps: %d ok, %d bad, %d not taken", r.Passed, r.Failed, r.Skipped)
}

func runSelftest(c *call) error {
	device := c.device()
	if err := c.look(); err != nil {
		return err
	}
	report, err := selftest.Ports(c.module, c.env.Host, c.log, device)
	if report == nil {
		return err
	}
	return errors.Join(c.show(report, func() { c.printSelftest(report) }), err)
}
