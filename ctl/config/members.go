// SPDX-License-Identifier: GPL-2.0

package config

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/syntax"
)

// lineMost is the longest line of a file of members.
const lineMost = 1 << 20

// anyLines ends a line at LF, CRLF or CR, so that a comment hides no host.
func anyLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 || data[end] == '\n' || end == len(data)-1 || data[end+1] == '\n' {
		return bufio.ScanLines(data, atEOF)
	}
	return end + 1, data[:end], nil
}

// ReadMembers adds the hosts of a plain file to group: any number on a line, with comments from # on. path names
// it in messages. A fault in the text is an *Error.
func ReadMembers(group *ibcm.Group, path string, source io.Reader) error {
	limited := &io.LimitedReader{R: source, N: MaxSize + 1}
	lines, number, blank := bufio.NewScanner(asText(limited)), 1, true
	lines.Buffer(nil, lineMost)
	lines.Split(anyLines)
	for ; lines.Scan(); number++ {
		blank = blank && strings.TrimSpace(lines.Text()) == ""
		hosts, _, _ := strings.Cut(lines.Text(), "#")
		if hosts = strings.Trim(strings.TrimSpace(hosts), ",; \t"); hosts == "" {
			continue
		}
		if err := syntax.EachHost(hosts, func(text string) error { return syntax.AddMember(group, text) }); err != nil {
			return &Error{path, number, err}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return &Error{path, number, fmt.Errorf("a line has at most %d MiB", lineMost>>20)}
	case limited.N == 0:
		return fmt.Errorf("%s has more than %d MiB", path, MaxSize>>20)
	case blank && lines.Err() == nil:
		return fmt.Errorf("%s is empty, as after a failed export; if it is meant to name no host, "+
			"write a comment into it", path)
	}
	group.Members = ibcm.SortSources(group.Members)
	group.Count = len(group.Members)
	return lines.Err()
}

func (b *builder) addMemberFile(group *ibcm.Group, path string) error {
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
	return ReadMembers(group, path, file)
}

func (b *builder) addMemberFiles(t *table, group *ibcm.Group) error {
	for i, path := range t.values["members-file"] {
		if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(t.path), path)
		}
		if err := b.addMemberFile(group, path); errors.As(err, new(*Error)) {
			return err
		} else if err != nil {
			return &syntax.KeyError{Key: "members-file", Index: i, Err: err}
		}
	}
	return nil
}
