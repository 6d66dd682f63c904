// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// say prints one line of the result. Write errors surface when the output is flushed.
func (c *call) say(format string, args ...any) {
	fmt.Fprintln(c.out, words.Printable(fmt.Sprintf(format, args...)))
}

// show prints value with --json, and otherwise calls forPeople.
func (c *call) show(value any, forPeople func()) error {
	if !c.Bool("json") {
		forPeople()
		return nil
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// table prints aligned columns under a heading whose titles are separated by tabs.
func table[T any](c *call, heading string, rows []T, cells func(T) []any) {
	w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, heading)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(lists.Map(cells(row), func(cell any) string {
			if text := fmt.Sprint(cell); text != "" {
				return words.Printable(text)
			}
			return "-"
		}), "\t"))
	}
	w.Flush()
}
