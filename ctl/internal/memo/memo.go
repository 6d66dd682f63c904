// SPDX-License-Identifier: GPL-2.0

// Package memo remembers the result of holding the module against some files, for as long as neither changes.
//
// With 100,000 listens or 65,000 bans such a comparison takes seconds, and status and metrics need one at each run.
// A memo that is missing or unreadable only makes them slower.
package memo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
)

// Worthwhile is the number of listens, members or bans from which a memo is kept.
const Worthwhile = 200

// Stamps maps a pattern of paths to a text that changes when a matching file is made, changed or removed.
type Stamps map[string]string

// Escape makes a pattern that matches only path.
var Escape = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace

func stamp(pattern string) string {
	var text strings.Builder
	paths, _ := filepath.Glob(pattern) // a bad pattern is an error for whoever reads the files
	for _, path := range paths {
		var info unix.Stat_t
		err := unix.Stat(path, &info)
		fmt.Fprintf(&text, "%q %d %d %v %v\n", path, info.Ino, info.Size, info.Ctim, err)
	}
	return text.String()
}

// Watch is to be called before the files that match are read.
func (s Stamps) Watch(patterns ...string) {
	for _, pattern := range patterns {
		s[pattern] = stamp(pattern)
	}
}

// Memo is one result.
type Memo[T any] struct {
	Result T
	Mark   ibcm.Mark // of the module, from before it was read
	Files  Stamps
}

// Place is the file of a memo. It must be in a folder that a reboot empties. With the empty Place, nothing is kept.
type Place string

// Recall gives the memo, unless one of its files has changed or it is about another load of the module.
func Recall[T any](place Place, now ibcm.Mark) (m Memo[T], valid bool) {
	text, err := os.ReadFile(string(place))
	if err != nil || json.Unmarshal(text, &m) != nil || m.Mark.Load != now.Load {
		return m, false
	}
	for pattern, then := range m.Files {
		if stamp(pattern) != then {
			return m, false
		}
	}
	return m, true
}

// Keep writes the memo, if it can.
func (m Memo[T]) Keep(place Place) {
	if text, err := json.Marshal(m); err == nil && place != "" &&
		os.MkdirAll(filepath.Dir(string(place)), 0o700) == nil {
		_ = os.WriteFile(string(place), text, 0o600)
	}
}
