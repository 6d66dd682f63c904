// SPDX-License-Identifier: GPL-2.0

package saved

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"ibcm/ctl/ibcm"
)

const (
	version      = 3
	firstWithSum = 2
	heading      = "# Written by \"ibcmctl ban\". Use that command to change it: after an edit, " +
		"this file counts as damaged.\n"
)

var errDamaged = errors.New("is damaged")

// entry is a ban as it is kept.
type entry struct {
	Host   string    `toml:"host"`
	Via    string    `toml:"via,omitempty"`
	Until  time.Time `toml:"until,omitzero"`    // in format 1; zero if it has no end
	LeftMs int64     `toml:"left-ms,omitempty"` // when it was saved; 0 if it has no end
	Reason string    `toml:"reason,omitempty"`
	Author *ibcm.UID `toml:"author,omitempty"`
	Hits   uint64    `toml:"hits,omitempty"`
	Owner  string    `toml:"owner,omitempty"` // this and the rest are from format 3 on
	Name   string    `toml:"name,omitempty"`

	// These make it a host limit.
	Class   ibcm.Class `toml:"class,omitempty"`
	Limit   uint32     `toml:"limit,omitempty"`
	PeriodS int64      `toml:"period-s,omitempty"`
	Burst   uint32     `toml:"burst,omitempty"`
	Audit   bool       `toml:"audit,omitempty"`
}

type document struct {
	Version int     `toml:"version"`
	Saved   moment  `toml:"saved"`
	Bans    []entry `toml:"ban,omitempty"`
	End     struct {
		Sum string `toml:"sha256"`
	} `toml:"end"`
}

// sum covers what decides who is banned, and not how the text is laid out.
func (doc document) sum() string {
	hash := sha256.New()
	fmt.Fprintln(hash, doc.Saved.Boot, doc.Saved.UptimeMs, doc.Saved.Time.UnixMilli(), doc.Saved.Synchronized)
	for _, e := range doc.Bans {
		fmt.Fprintln(hash, e.Host+e.Via+e.Owner, e.LeftMs)
		if e.Class != 0 {
			fmt.Fprintln(hash, e.Class, e.Limit, e.PeriodS, e.Burst, e.Audit)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func decode(path string, text []byte) (doc document, err error) {
	err = toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text,
		[]byte("\ufeff")))).DisallowUnknownFields().Decode(&doc)
	switch syntax, inSyntax := errors.AsType[*toml.DecodeError](err); {
	case doc.Version > version:
		return doc, fmt.Errorf("%s: this ibcmctl reads the formats up to %d; is it out of date?", path, version)
	case inSyntax:
		line, _ := syntax.Position()
		return doc, fmt.Errorf("%s %w at line %d: %w", path, errDamaged, line, syntax)
	case err != nil:
		return doc, fmt.Errorf("%s %w: %w", path, errDamaged, err)
	case doc.Version == 0 && doc.Bans == nil:
		return doc, fmt.Errorf("%s %w: it is empty", path, errDamaged)
	// A file that is cut off just after its version would otherwise pass for format 1.
	case (doc.Version >= firstWithSum || doc.Saved != moment{} || bytes.HasPrefix(text, []byte(heading))) &&
		doc.End.Sum != doc.sum():
		return doc, fmt.Errorf("%s %w: it is cut off, or has been edited", path, errDamaged)
	}
	return doc, nil
}

// contents is what a file holds now.
type contents struct {
	bans  map[ibcm.Banned]ibcm.Ban // that have not run out
	stale bool                     // it should be written again, even with the same bans
	text  []byte
}

func readFile(path string) (c contents, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return c, err
	}
	doc, err := decode(path, text)
	if err != nil {
		return c, err
	}
	c, today := contents{map[ibcm.Banned]ibcm.Ban{}, doc.Version != version, text}, now()
	for _, e := range doc.Bans {
		ban := ibcm.Ban{Reason: e.Reason, Author: e.Author, Hits: e.Hits, Owner: e.Owner, Name: e.Name, Class: e.Class,
			Limit: ibcm.Rate{Count: e.Limit, Period: time.Duration(e.PeriodS) * time.Second}, Burst: e.Burst,
			Audit: e.Audit}
		if err := errors.Join(ban.Hosts.UnmarshalText([]byte(e.Host)),
			ban.Via.UnmarshalText([]byte(e.Via))); err != nil {
			return contents{}, fmt.Errorf("%s %w: %w", path, errDamaged, err)
		}
		ends := e.LeftMs != 0 || !e.Until.IsZero()
		if e.LeftMs != 0 {
			ban.Left = time.Duration(e.LeftMs)*time.Millisecond - today.since(doc.Saved)
		} else if ends {
			ban.Left = today.left(e.Until, info.ModTime())
		}
		// After a crash, a ban has what was left when it was last written. So that should be recent.
		if c.stale = c.stale || ends; !ends || ban.Left > 0 {
			ban.Left = min(ban.Left, ibcm.MaxBan)
			c.bans[ban.Whom()] = ban
		}
	}
	return c, nil
}

func isLost(err error) bool { return errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist) }

func encode(bans []ibcm.Ban) ([]byte, error) {
	doc := document{Version: version, Saved: now()}
	for _, ban := range bans {
		// A program can give the module a range that has no spelling. It must not take the other bans with it.
		if host, err := ibcm.ParseSource(ban.Hosts.String()); host != ban.Hosts {
			return nil, fmt.Errorf("the ban of %s could not be read back: %w", ban.Hosts,
				cmp.Or(err, errors.ErrUnsupported))
		}
		doc.Bans = append(doc.Bans, entry{Host: ban.Hosts.String(), Via: ban.Via.String(),
			LeftMs: int64((ban.Left + time.Millisecond - 1) / time.Millisecond),
			Reason: strings.ToValidUTF8(ban.Reason, "?"), Author: ban.Author, Hits: ban.Hits,
			Owner: ban.Owner, Name: strings.ToValidUTF8(ban.Name, "?"),
			Class: ban.Class, Limit: ban.Limit.Count, PeriodS: int64(ban.Limit.Period / time.Second), Burst: ban.Burst,
			Audit: ban.Audit})
	}
	doc.End.Sum = doc.sum()
	text, err := toml.Marshal(doc)
	return append([]byte(heading), text...), err
}
