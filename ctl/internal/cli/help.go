// SPDX-License-Identifier: GPL-2.0

package cli

import (
	_ "embed"
	"strings"
)

// helpText has what --help and the man page say of a command beyond its one line. An indented line is an example.
//
//go:embed help.txt
var helpText string

// description gives the text under the heading "## PATH", such as "## ban add", or "".
func description(path string) string {
	_, text, _ := strings.Cut("\n"+helpText, "\n## "+path+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return strings.TrimRight(text, "\n")
}
