// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// printable escapes whatever a terminal would act on. Device names and file contents come from others.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// say prints one line of the result. Write errors surface when the output is flushed.
func (c *call) say(format string, args ...any) {
	fmt.Fprintln(c.out, printable(fmt.Sprintf(format, args...)))
}

// note prints one line beside the result.
func (c *call) note(format string, args ...any) {
	fmt.Fprintln(c.env.Stderr, printable(fmt.Sprintf(format, args...)))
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
		fmt.Fprintln(w, strings.Join(convert(cells(row), func(cell any) string {
			if text := fmt.Sprint(cell); text != "" {
				return printable(text)
			}
			return "-"
		}), "\t"))
	}
	w.Flush()
}

// convert maps a list. Its result is never nil, so that JSON has [] and not null.
func convert[T, V any](list []T, f func(T) V) []V {
	result := make([]V, len(list))
	for i, item := range list {
		result[i] = f(item)
	}
	return result
}

// shortened keeps the first few of a long list, and counts the rest.
func shortened(list []string) []string {
	const shown = 3
	if len(list) <= shown+1 {
		return list
	}
	return append(list[:shown:shown], fmt.Sprintf("+%d more", len(list)-shown))
}
