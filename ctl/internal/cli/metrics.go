// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/metrics"
)

func metricsCommand() command {
	return command{name: "metrics", usage: "print the counters for Prometheus", run: printMetrics, flags: []cli.Flag{
		textFlag("textfile", "replace `FILE` atomically, for node_exporter, and print nothing"),
		boolFlag("no-listens", "leave out the series for each listen"),
		jsonFlag(),
	}}
}

func (c *call) writeMetrics(m metrics.Metrics) error {
	switch {
	case c.IsSet("textfile"):
		return m.WriteFile(c.String("textfile"))
	case c.Bool("json"):
		series, err := m.Series()
		return cmp.Or(err, c.show(series, nil))
	}
	return m.Write(c.out)
}

// printMetrics always writes something, so that old values never stand for a module that has gone.
func printMetrics(c *call) error {
	var m metrics.Metrics
	err := c.look()
	if err == nil {
		m, err = c.metrics().Read(!c.Bool("no-listens"))
	}
	if err != nil {
		m = c.metrics().Down()
	}
	if errors.Is(err, ibcm.ErrNotLoaded) {
		c.log.Warn(err)
		err = nil
	}
	return errors.Join(err, c.writeMetrics(m))
}
