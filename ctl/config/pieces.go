// SPDX-License-Identifier: GPL-2.0

package config

import (
	"bytes"
	"errors"
)

// The TOML library builds the whole syntax tree of a statement, at over 50 bytes for each value.
// One list can be most of a file. So a file is cut into pieces that are each valid TOML: between
// statements, and between the items of a list. Only strings, comments and brackets are known here.
//
// The budgets in test/bench/files.sh need this. Given the whole file at once, the library takes 6.3 GB
// to refuse 60 MB of junk, against a budget of 1 GB, and 730 MB to check a million listens, against 500.

const (
	pieceSize = 64 << 10 // from here on, a piece ends at the next chance
	pieceMost = 32 << 20 // a line with a million hosts fits
	marksMost = 1 << 20  // commas, dots and the like in one piece
)

var errTooLong = errors.New("a line or a table here is too long; is this a config file?")

// cutter is the state of a bufio.SplitFunc.
type cutter struct {
	inList  bool // the piece that was cut last ends within a statement's list
	marks   int
	scanned int    // of the piece that is being sought
	resume  int    // a string that goes on is scanned again when the text is this long, and not after each read
	nesting []byte // the brackets that are open there
}

// endOfString returns the length of the string or comment that text starts with, or -1 if it goes on.
func endOfString(text []byte) int {
	quote, i := text[:1], 1
	if text[0] == '#' {
		return bytes.IndexByte(text, '\n')
	}
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		quote, i = text[:3], 3
	}
	for ; i < len(text); i++ {
		switch {
		case text[i] == '\n' && len(quote) == 1:
			return i
		case text[i] == '\\' && text[0] == '"':
			i++
		case text[i] == text[0] && bytes.HasPrefix(text[i:], quote):
			// Up to two more quotes belong to a string of several lines.
			end := i + len(quote)
			for len(quote) > 1 && end < len(text) && end < i+5 && text[end] == text[0] {
				end++
			}
			if end < len(text) {
				return end
			}
			return -1
		}
	}
	return -1
}

func (c *cutter) split(text []byte, atEOF bool) (int, []byte, error) {
	if len(text) < c.resume && !atEOF {
		return 0, nil, nil
	}
	c.resume = 0
	for c.scanned < len(text) && c.marks <= marksMost {
		char, length := text[c.scanned], 1
		switch char {
		case '"', '\'', '#':
			length = endOfString(text[c.scanned:])
		case '[', '{':
			c.nesting = append(c.nesting, char)
			c.marks++
		case ']', '}':
			c.nesting = c.nesting[:max(len(c.nesting)-1, 0)]
		case ',', '.', '=':
			c.marks++
		}
		if length < 0 {
			c.resume = min(2*len(text)-c.scanned, pieceMost)
			break
		}
		c.scanned += length
		if c.scanned >= pieceSize && (char == '\n' && len(c.nesting) == 0 || char == ',' && string(c.nesting) == "[") {
			piece := text[:c.scanned]
			c.inList, c.scanned, c.marks = char == ',', 0, 0
			return len(piece), piece, nil
		}
	}
	if c.marks > marksMost || len(text) >= pieceMost {
		return 0, nil, errTooLong
	}
	if !atEOF || len(text) == 0 && !c.inList {
		return 0, nil, nil
	}
	// A list that the end of the file cuts off still needs a piece, for its error.
	c.inList, c.scanned = false, 0
	return len(text), text[:len(text):len(text)], nil
}
