// SPDX-License-Identifier: GPL-2.0

// Package config reads, checks, compares and writes ibcm's config file.
package config

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/syntax"
)

const (
	// Version is the newest format that this package reads, and the one that it writes.
	Version = 1
	// MaxSize is the most that is read, in bytes, of a file and all that it includes.
	MaxSize = 256 << 20
)

// Error is a fault at a line of a file.
type Error struct {
	Path string
	Line int
	Err  error
}

// Error leaves out the middle of a text that quotes a huge value.
func (e *Error) Error() string {
	const kept = 400
	text := e.Err.Error()
	if len(text) > 3*kept {
		text = text[:kept] + " ... " + text[len(text)-kept:]
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, text)
}

func (e *Error) Unwrap() error { return e.Err }

// Load reads and checks a file, with the files that it includes.
func Load(path string) (*File, error) { return Options{}.Load(path) }

// Read is Load for a stream; path names it in messages, and includes are relative to it. A fault in the text is an
// *Error.
func Read(path string, r io.Reader) (*File, error) { return Options{}.Read(path, r) }

// Options changes how a file is read.
type Options struct {
	// Unless this is 0, a File with more listens than this does not hold them. They are checked and
	// counted as they are read, which takes far less memory. Such a File cannot be staged.
	ListensKept int
	// The ports of this host. The warnings about listens that are not kept are made with them.
	Ports []ibcm.Port
	// Where the interfaces of an earlier File were. This stands in for one that is absent now.
	Interfaces netdev.Known
	// The names of hosts. Without this, they are those of /etc/ibcm.
	Names *names.Table
	// The folder in which the file will be installed. Without this, its relative paths start from its own folder.
	Dir string
	// The text is from Write, and so can be larger than MaxSize.
	Exported bool
}

// Load is the function of that name, with these options.
func (o Options) Load(path string) (*File, error) {
	b := newBuilder(path, o)
	return b.finish(b.load(path))
}

// Read is the function of that name, with these options.
func (o Options) Read(path string, r io.Reader) (*File, error) {
	b := newBuilder(path, o)
	return b.finish(b.read(path, r))
}

// table is one [[table]] of the file, as text.
type table struct {
	kind   string
	path   string
	line   int
	count  int // of its values
	values syntax.Values
	lines  map[string][]int // for each key: its own line, then each value's
}

// reader walks the TOML library's syntax tree, which, unlike its decoder, knows where each value is.
type reader struct {
	*builder
	path         string
	parser       unstable.Parser
	text         []byte // the piece that is being read
	offset, line int    // the last place in it whose line was counted
	top, current *table
	list         string // the key of the last statement
}

const (
	// More than this cannot be a valid table, and is refused before it takes much memory.
	keysMost   = 64
	valuesMost = 2 * ibcm.MaxMembers
)

func (r *reader) errorf(line int, format string, args ...any) error {
	return &Error{r.path, line, fmt.Errorf(format, args...)}
}

// lineAt must be given offsets in order.
func (r *reader) lineAt(offset uint32) int {
	if end := min(int(offset), len(r.text)); end > r.offset {
		r.line += bytes.Count(r.text[r.offset:end], []byte("\n"))
		r.offset = end
	}
	return r.line
}

// key returns a node's key, without regard to letter case, and its line.
func (r *reader) key(node *unstable.Node) (string, int) {
	var parts []string
	for it := node.Key(); it.Next(); {
		parts = append(parts, string(it.Node().Data))
		r.lineAt(it.Node().Raw.Offset)
	}
	return strings.ToLower(strings.TrimSpace(strings.Join(parts, "."))), r.line
}

func (b *builder) read(path string, source io.Reader) error {
	r := reader{builder: b, path: path, line: 1}
	r.top = r.newTable("", 1)
	r.current = r.top
	var cut cutter
	pieces := bufio.NewScanner(scan.AsText(source))
	pieces.Buffer(make([]byte, 2*pieceSize), pieceMost)
	pieces.Split(cut.split)
	for goesOn := false; pieces.Scan(); goesOn = cut.inList {
		if b.size += len(pieces.Bytes()); b.size > MaxSize && !b.Exported {
			return b.tooLarge()
		}
		b.file.Blank = b.file.Blank && len(bytes.TrimSpace(pieces.Bytes())) == 0
		// The parts of a list that was cut are each given their own brackets.
		r.text, r.offset = r.text[:0], 0
		if goesOn {
			r.text = append(r.text, "more=["...)
		}
		if r.text = append(r.text, pieces.Bytes()...); cut.inList {
			r.text = append(r.text, ']')
		}
		if err := r.readPiece(goesOn); err != nil {
			return err
		}
		r.lineAt(uint32(len(r.text)))
	}
	if errors.Is(pieces.Err(), errTooLong) {
		return &Error{path, r.line, errTooLong}
	}
	if pieces.Err() != nil {
		return pieces.Err()
	}
	return r.add(r.current)
}

func (r *reader) readPiece(goesOn bool) error {
	r.parser.Reset(r.text)
	for ; r.parser.NextExpression(); goesOn = false {
		node := r.parser.Expression()
		name, line := r.key(node)
		if goesOn {
			name = r.list
		}
		var err error
		switch r.list = name; {
		case node.Kind != unstable.KeyValue:
			if err = r.add(r.current); err == nil {
				r.current, err = r.open(node.Kind, name, line)
			}
		case r.current == r.top && r.knows(name):
			err = r.readInline(name, line, node.Value())
		case goesOn:
			err = r.readItems(r.current, name, node.Value())
		default:
			err = r.readValue(r.current, name, line, node.Value())
		}
		if err != nil {
			return err
		}
	}
	var fault *unstable.ParserError
	if errors.As(r.parser.Error(), &fault) {
		// The highlight is a slice of the text, so their capacities differ by its offset.
		offset := min(max(cap(r.text)-cap(fault.Highlight), 0), len(r.text))
		line := r.lineAt(uint32(offset))
		// Word processors put in such spaces and quotes. The library would name only their first byte.
		if char, _ := utf8.DecodeRune(r.text[offset:]); char >= utf8.RuneSelf && offset < len(r.text) {
			return r.errorf(line, "not valid TOML: %q (%U) is not ASCII; use plain spaces and quotes", char, char)
		}
		return r.errorf(line, "not valid TOML: %s", fault.Message)
	}
	if err := r.parser.Error(); err != nil {
		return r.errorf(r.line, "not valid TOML: %v", err)
	}
	return nil
}

func (r *reader) newTable(kind string, line int) *table {
	return &table{kind: kind, path: r.path, line: line, values: syntax.Values{}, lines: map[string][]int{}}
}

func (r *reader) open(kind unstable.Kind, name string, line int) (*table, error) {
	if !r.knows(name) {
		return nil, r.errorf(line,
			"unknown table %q; the tables are [[listen]], [[group]], [[dedup]], [[mad-limit]] and [[sa-policy]]", name)
	}
	if kind != unstable.ArrayTable {
		return nil, r.errorf(line, "write [[%s]], with two brackets on each side", name)
	}
	return r.newTable(name, line), nil
}

// readInline reads TOML's other way to write tables: listen = [{name = "a", ...}, ...].
func (r *reader) readInline(kind string, line int, array *unstable.Node) error {
	if array.Kind != unstable.Array {
		return r.errorf(line, "write each %s as a [[%[1]s]] table", kind)
	}
	for items := array.Children(); items.Next(); {
		if items.Node().Kind != unstable.InlineTable {
			return r.errorf(line, "write each %s as a [[%[1]s]] table", kind)
		}
		t := r.newTable(kind, r.lineAt(items.Node().Raw.Offset))
		for pairs := items.Node().Children(); pairs.Next(); {
			name, line := r.key(pairs.Node())
			if err := r.readValue(t, name, line, pairs.Node().Value()); err != nil {
				return err
			}
		}
		if err := r.add(t); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readValue(t *table, name string, line int, value *unstable.Node) error {
	if lines, seen := t.lines[name]; seen {
		return r.errorf(line, "%q is set twice; the first is at line %d", name, lines[0])
	}
	t.values[name], t.lines[name] = nil, []int{line}
	if len(t.values) > keysMost {
		return r.add(t) // which names a key that is not known
	}
	if value.Kind != unstable.Array {
		return r.readScalar(t, name, value)
	}
	return r.readItems(t, name, value)
}

func (r *reader) readItems(t *table, name string, array *unstable.Node) error {
	for items := array.Children(); items.Next(); {
		if err := r.readScalar(t, name, items.Node()); err != nil {
			return err
		}
	}
	return nil
}

// readScalar keeps a value as the text that a flag would give.
func (r *reader) readScalar(t *table, name string, value *unstable.Node) error {
	line, text := r.lineAt(value.Raw.Offset), string(value.Data)
	switch value.Kind {
	case unstable.String, unstable.Bool:
	case unstable.Integer:
		var warning error
		if text, warning = integerText(name, text); warning != nil {
			r.warn(place{r.path, line}, &syntax.KeyError{Key: name, Err: warning})
		}
	default:
		return r.errorf(line, "%q takes text in quotes, a whole number or true or false, not a TOML %s", name,
			value.Kind)
	}
	if t.count++; t.count > valuesMost {
		return r.errorf(line, "%q has too many values", name)
	}
	t.values[name] = append(t.values[name], text)
	t.lines[name] = append(t.lines[name], line)
	return nil
}

// integerText turns a TOML integer into the text of a flag. That is decimal, except
// for the keys in which hexadecimal digits are bytes or an ID, and not a quantity.
func integerText(key, raw string) (text string, warning error) {
	digits, isHex := strings.CutPrefix(strings.ReplaceAll(raw, "_", ""), "0x")
	if isHex && key == "reject-data" && len(digits)%2 == 1 {
		return "0" + digits, fmt.Errorf("%s has an odd number of digits, and is read as the bytes 0%s", raw, digits)
	}
	if isHex && (key == "reject-data" || key == "service" || key == "device" && len(digits) == 16) {
		return "0x" + digits, nil
	}
	n, err := strconv.ParseInt(raw, 0, 64)
	if err != nil {
		return raw, nil
	}
	if text = strconv.FormatInt(n, 10); key == "reject-data" && text != digits {
		warning = fmt.Errorf("%s is read as the bytes %s; write hexadecimal bytes in quotes", raw, text)
	}
	return text, warning
}
