// SPDX-License-Identifier: GPL-2.0

package scan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineMost is the longest line of a plain file.
const lineMost = 1 << 20

// anyLines ends a line at LF, CRLF or CR, so that a comment hides no host.
func anyLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 || data[end] == '\n' || end == len(data)-1 || data[end+1] == '\n' {
		return bufio.ScanLines(data, atEOF)
	}
	return end + 1, data[:end], nil
}

// AsText turns a file with or without a BOM, in UTF-8 or UTF-16, into UTF-8.
func AsText(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Lines calls visit for each line of a file as people save it. With an error, number is the line at fault, or 0.
func Lines(source io.Reader, visit func(line string) error) (number int, err error) {
	lines := bufio.NewScanner(AsText(source))
	lines.Buffer(nil, lineMost)
	lines.Split(anyLines)
	for number = 1; lines.Scan(); number++ {
		if err := visit(lines.Text()); err != nil {
			return number, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return number, fmt.Errorf("a line has at most %d MiB", lineMost>>20)
	}
	return 0, lines.Err()
}
