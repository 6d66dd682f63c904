// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"

	"ibcm/ctl/internal/metrics"

	"github.com/urfave/cli/v2"
)

func metricsCommand() command {
	return command{name: "metrics", usage: "print the counters for Prometheus", run: printMetrics, flags: []cli.Flag{
		textFlag("textfile", "replace `FILE` atomically, for node_exporter, and print nothing"),
		boolFlag("no-listens", "leave out the series for each listen"),
		jsonFlag(),
	}}
}

func printMetrics(c *call) error {
	if err := c.look(); err != nil {
		return err
	}
	switch m, err := metrics.Read(c.job, !c.Bool("no-listens")); {
	case err != nil:
		return err
	case c.IsSet("textfile"):
		return m.WriteFile(c.String("textfile"))
	case c.Bool("json"):
		series, err := m.Series()
		return cmp.Or(err, c.show(series, nil))
	default:
		return m.Write(c.out)
	}
}
