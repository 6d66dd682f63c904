// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/internal/words"
)

func topCommand() command {
	return command{name: "top", usage: "show who sends the most requests; for data traffic, see conn top", run: top,
		flags: []cli.Flag{
			deviceFlag(),
			textFlag("interval", "count for `TIME`, such as 5s, and not since the port was hooked"),
			textFlag("count", "the `NUMBER` of rows in each list (default 10)"),
			jsonFlag(),
		}}
}

func top(c *call) error {
	interval, most := c.duration("interval", time.Hour), c.count("count", 10)
	ports, err := c.selectedPorts()
	if err != nil {
		return err
	}
	busiest, err := findTalkers(c.module, ports, interval, most)
	if err != nil {
		return err
	}
	return c.show(busiest, func() {
		cells := func(r talkerRow) []any {
			return []any{r.Class, words.On(r.After(r.Name), r.Via), r.Requests,
				fmt.Sprintf("%d (%.0f%%)", r.Duplicates, 100*r.DuplicateShare), r.Peak}
		}
		table(c, "CLASS\tSOURCE\tREQUESTS\tDUPLICATES\tPEAK/S", busiest.Sources, cells)
		c.say("")
		table(c, "CLASS\tSERVICE\tREQUESTS\tDUPLICATES\tPEAK/S", busiest.Services, cells)
		c.say("")
		c.say(`These are requests to connect, and to the SA. For the traffic of connections, run "ibcmctl conn top".`)
	})
}
