// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"math"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

// This file is conn top.

const (
	barWidth    = 20
	clearScreen = "\x1b[H\x1b[2J"
)

// terminalRows gives the height of the terminal that standard output is, or false if it is none.
func (c *call) terminalRows() (int, bool) {
	file, isFile := c.env.Stdout.(*os.File)
	if !isFile {
		return 0, false
	}
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return 0, false
	}
	return cmp.Or(int(size.Row), 24), true
}

// rateText is empty, which a table shows as a dash, for a rate that is not known.
func rateText(rate *float64, lowerBound bool) string {
	if rate == nil {
		return ""
	}
	text := strconv.FormatFloat(*rate, 'f', 0, 64)
	if *rate > 0 && *rate < 10 {
		text = strconv.FormatFloat(*rate, 'f', 1, 64)
	}
	if lowerBound {
		return ">=" + text
	}
	return text
}

// printTraffic prints the first rows. With bars, each has one for its share of all rows' packets.
func (c *call) printTraffic(rows []conns.Traffic, most int, bars bool) {
	var total float64
	for _, row := range rows {
		total += row.Load()
	}
	heading := "PEER\tSERVICE\tPACKETS/S\tBY PEER\tBY US\t"
	if c.Bool("each") {
		heading += "QPN\tID\tOWNER"
	} else {
		heading += "COUNT\tNEW/S\tOWNER"
	}
	if bars {
		heading += "\tSHARE"
	}
	table(c, heading, rows[:min(len(rows), most)], func(r conns.Traffic) []any {
		cells := []any{words.On(r.After(r.Peer), r.Via), r.About(), rateText(r.Packets, r.LowerBound),
			rateText(r.PeerPackets, r.LowerBound), rateText(r.LocalPackets, r.LowerBound)}
		if r.Single != nil {
			cells = append(cells, r.QPN, r.ID, r.Owner)
		} else {
			cells = append(cells, r.Count, rateText(&r.Opened, false), r.Owner)
		}
		if bars {
			cells = append(cells, strings.Repeat("#", int(math.Ceil(barWidth*r.Load()/max(total, 1)))))
		}
		return cells
	})
}

func connTop(c *call) error {
	interval := cmp.Or(c.duration("interval", time.Hour), time.Second)
	choice, err := c.choice()
	if err != nil {
		return err
	}
	if !c.module.Status.Tracking {
		c.log.Warn(module.ErrBlind)
	}
	meter, err := c.conns().Meter(choice, c.Bool("each"))
	if err != nil {
		return err
	}
	defer meter.Close()
	if _, isTerminal := c.terminalRows(); !isTerminal || c.Bool("json") {
		rows, err := meter.Measure(c.module.Ctx, interval)
		if err != nil {
			return err
		}
		return c.show(rows, func() { c.printTraffic(rows, len(rows), false) })
	}
	ctx, stop := signal.NotifyContext(c.module.Ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for {
		rows, err := meter.Measure(ctx, interval)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		height, _ := c.terminalRows()
		c.out.WriteString(clearScreen)
		c.say("%s: %s, every %s; stop with Ctrl-C", time.Now().Format(time.TimeOnly), words.Counted(len(rows), "row"),
			interval)
		c.printTraffic(rows, max(height-3, 1), true)
		if err := c.out.Flush(); err != nil {
			return err
		}
	}
}
