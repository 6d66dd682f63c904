// SPDX-License-Identifier: GPL-2.0

package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/memo"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/syntax"
)

var looksLikeJSON = regexp.MustCompile(`^\s*(\{|\[\s*("|\{|$))`)

// addMembers reads one line. No host has a quote, so those of a CSV file mean nothing.
func addMembers(group *ibcm.Group, line string, known syntax.Names) error {
	hosts, _, _ := strings.Cut(line, "#")
	list := strings.Trim(strings.TrimSpace(strings.ReplaceAll(hosts, `"`, "")), ",; \t")
	if list == "" {
		return nil
	}
	err := syntax.EachHost(list, known, func(text, _ string) error { return syntax.AddMember(group, text) })
	switch {
	case err != nil && looksLikeJSON.MatchString(hosts):
		return errors.New(`this is JSON; a file of members is a plain list, such as "jq -r '.[]'" makes of an array`)
	case errors.Is(err, names.ErrUnknown) && len(group.Members) == 0:
		return fmt.Errorf("%w; if this line is a header, put # in front of it", err)
	}
	return err
}

// ReadMembers adds the hosts of a plain file to group: any number on a line, with comments from # on. path names
// it in messages. A fault in the text is an *Error.
func ReadMembers(group *ibcm.Group, path string, source io.Reader, known syntax.Names) error {
	limited, blank := &io.LimitedReader{R: source, N: MaxSize + 1}, true
	number, err := scan.Lines(limited, func(line string) error {
		blank = blank && strings.TrimSpace(line) == ""
		return addMembers(group, line, known)
	})
	switch {
	case number != 0:
		return &Error{path, number, err}
	case limited.N == 0:
		return fmt.Errorf("%s has more than %d MiB", path, MaxSize>>20)
	case blank && err == nil:
		return fmt.Errorf("%s is empty, as after a failed export; if it is meant to name no host, "+
			"write a comment into it", path)
	}
	group.Members = ibcm.SortSources(group.Members)
	group.Count = len(group.Members)
	return err
}

func (b *builder) addMemberFile(group *ibcm.Group, path string) error {
	b.file.Sources.Watch(memo.Escape(path))
	info, err := os.Stat(path)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not an ordinary file", path)
	} else if info.Size() > int64(MaxSize-b.size) {
		return b.tooLarge()
	}
	b.size += int(info.Size())
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return ReadMembers(group, path, file, b.Names.Lookup)
}

func (b *builder) addMemberFiles(t *table, group *ibcm.Group) error {
	for i, path := range t.values["members-file"] {
		if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
			path = filepath.Join(b.dirOf(t), path)
		}
		if err := b.addMemberFile(group, path); errors.As(err, new(*Error)) {
			return err
		} else if err != nil {
			return &syntax.KeyError{Key: "members-file", Index: i, Err: err}
		}
	}
	return nil
}
