// SPDX-License-Identifier: GPL-2.0

package words

import (
	"fmt"
	"io"

	"ibcm/ctl/internal/lists"
)

// Log takes the remarks that a command prints beside its result.
type Log struct {
	Stderr   io.Writer
	Warnings []string // all so far, for the JSON
}

// WarningsShown keeps one mistake in a generated file from filling the screen.
const WarningsShown = 20

// Note prints one line beside the result.
func (l *Log) Note(format string, args ...any) {
	fmt.Fprintln(l.Stderr, Printable(fmt.Sprintf(format, args...)))
}

// Warn notes the first few warnings, and counts the rest.
func (l *Log) Warn(warnings ...error) {
	l.Warnings = append(l.Warnings, lists.Map(warnings, error.Error)...)
	for _, warning := range warnings[:min(len(warnings), WarningsShown)] {
		l.Note("warning: %v", warning)
	}
	if len(warnings) > WarningsShown {
		l.Note("warning: and %d more; check and doctor list them all", len(warnings)-WarningsShown)
	}
}

// Warnf is Warn for one warning.
func (l *Log) Warnf(format string, args ...any) { l.Warn(fmt.Errorf(format, args...)) }
