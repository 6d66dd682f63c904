// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

// say prints one line of the result. Write errors surface when the output is flushed.
func (c *call) say(format string, args ...any) {
	fmt.Fprintln(c.out, words.Printable(fmt.Sprintf(format, args...)))
}

// withField adds a field to the end of a JSON object.
func withField(object json.RawMessage, name string, value any) json.RawMessage {
	field, _ := json.Marshal(map[string]any{name: value}) // of texts and flags, which cannot fail
	if string(object) == "{}" {
		return field
	}
	return slices.Concat(object[:len(object)-1], []byte(","), field[1:])
}

// withWarnings adds the command's warnings to an object. A list has no place for them, so there each row gets any that
// there are.
func (c *call) withWarnings(text json.RawMessage) (json.RawMessage, error) {
	warnings := append([]string{}, c.log.Warnings...)
	if text[0] == '{' {
		return withField(text, "warnings", warnings), nil
	}
	var rows []json.RawMessage
	if len(warnings) == 0 || json.Unmarshal(text, &rows) != nil || len(rows) == 0 {
		return text, nil
	}
	warnings = warnings[:min(len(warnings), words.WarningsShown)]
	return json.Marshal(lists.Map(rows,
		func(row json.RawMessage) json.RawMessage { return withField(row, "warnings", warnings) }))
}

// show prints value with --json, and otherwise calls forPeople.
func (c *call) show(value any, forPeople func()) error {
	if !c.Bool("json") {
		forPeople()
		return nil
	}
	text, err := json.Marshal(value)
	if err == nil {
		text, err = c.withWarnings(text)
	}
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err = json.Indent(&indented, text, "", "  "); err == nil {
		c.printJSON(indented.Bytes())
	}
	return err
}

// printJSON also escapes what JSON allows in a string, but a terminal would act on, such as U+009B and U+202E.
func (c *call) printJSON(text []byte) {
	for _, char := range string(text) {
		if char == '\n' || unicode.IsPrint(char) {
			c.out.WriteRune(char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			fmt.Fprintf(c.out, `\u%04x`, unit)
		}
	}
	c.out.WriteByte('\n')
}

// showChanged is show for a command that can change something.
func (c *call) showChanged(changed bool, value any, forPeople func()) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.show(withField(text, "changed", changed), func() {
		switch forPeople(); {
		case changed && c.Bool("dry-run"):
			c.say("this would make a change (dry run: nothing was changed)")
		case c.Bool("dry-run"):
			c.say("this would change nothing")
		case !changed:
			c.say("nothing changed")
		}
	})
}

// done ends a command that has no more to show than that.
func (c *call) done(changed bool, err error) error {
	if err != nil {
		return err
	}
	return c.showChanged(changed, struct{}{}, func() {})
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
