// SPDX-License-Identifier: GPL-2.0

// Package config reads, checks, compares and writes ibcm's config file.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ibcm/ctl/ibcm"
)

const (
	// Version is the newest format that this package reads, and the one that it writes.
	Version = 1
	// MaxSize is the largest file that is read, in bytes.
	MaxSize = 256 << 20
)

// Error is a fault at a line of a file.
type Error struct {
	Path string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Load reads and checks a file.
func Load(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, tooLarge(path)
	}
	return Read(path, file)
}

func tooLarge(path string) error {
	return fmt.Errorf("%s: too large: a config file has at most %d MiB", path, MaxSize>>20)
}

// Read is Load for a stream; path names it in messages. A fault in the text is an *Error.
func Read(path string, r io.Reader) (*File, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxSize {
		return nil, tooLarge(path)
	}
	p := reader{builder: newBuilder(path), text: text, line: 1}
	if err := p.read(); err != nil {
		return nil, err
	}
	p.file.Blank = len(bytes.TrimSpace(text)) == 0
	return p.file, nil
}

// table is one [[table]] of the file, as text.
type table struct {
	kind   string
	line   int
	values ibcm.Values
	lines  map[string][]int // for each key: its own line, then each value's
}

// reader walks the TOML library's syntax tree, which, unlike its decoder, knows where each value is.
type reader struct {
	*builder
	parser       unstable.Parser
	text         []byte
	offset, line int // the last place whose line was counted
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

func (r *reader) read() error {
	top := r.newTable("", 1)
	current := top
	r.parser.Reset(r.text)
	for r.parser.NextExpression() {
		node := r.parser.Expression()
		name, line := r.key(node)
		var err error
		switch {
		case node.Kind != unstable.KeyValue:
			if err = r.add(current); err == nil {
				current, err = r.open(node.Kind, name, line)
			}
		case current == top && r.knows(name):
			err = r.readInline(name, line, node.Value())
		default:
			err = r.readValue(current, name, line, node.Value())
		}
		if err != nil {
			return err
		}
	}
	var syntax *unstable.ParserError
	if errors.As(r.parser.Error(), &syntax) {
		// The highlight is a slice of the text, so their capacities differ by its offset.
		offset := min(max(cap(r.text)-cap(syntax.Highlight), 0), len(r.text))
		line := r.lineAt(uint32(offset))
		// Word processors put in such spaces and quotes. The library would name only their first byte.
		if char, _ := utf8.DecodeRune(r.text[offset:]); char >= utf8.RuneSelf && offset < len(r.text) {
			return r.errorf(line, "not valid TOML: %q (%U) is not ASCII; use plain spaces and quotes", char, char)
		}
		return r.errorf(line, "not valid TOML: %s", syntax.Message)
	}
	if err := r.parser.Error(); err != nil {
		return r.errorf(r.line, "not valid TOML: %v", err)
	}
	return r.add(current)
}

func (r *reader) newTable(kind string, line int) *table {
	return &table{kind, line, ibcm.Values{}, map[string][]int{}}
}

func (r *reader) open(kind unstable.Kind, name string, line int) (*table, error) {
	if !r.knows(name) {
		return nil, r.errorf(line, "unknown table %q; the tables are [[listen]], [[dedup]] and [[sa-policy]]", name)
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
	if value.Kind != unstable.Array {
		return r.readScalar(t, name, value)
	}
	for items := value.Children(); items.Next(); {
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
			r.warn(line, &ibcm.KeyError{Key: name, Err: warning})
		}
	default:
		return r.errorf(line, "%q takes text in quotes, a whole number or true or false, not a TOML %s", name, value.Kind)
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
