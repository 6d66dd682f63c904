// SPDX-License-Identifier: GPL-2.0

package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ibcm/ctl/internal/memo"
	"ibcm/ctl/syntax"
)

const (
	filesMost = 100_000
	depthMost = 16
)

// opened is a file that is being read.
type opened struct {
	path string
	info fs.FileInfo
}

func (b *builder) tooLarge() error {
	return fmt.Errorf("%s: too large: a config file has at most %d MiB, with all that it includes", b.file.Path,
		MaxSize>>20)
}

func (b *builder) load(path string) error {
	b.file.Sources.Watch(memo.Escape(path))
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > int64(MaxSize-b.size) {
		return b.tooLarge()
	}
	b.reading = append(b.reading, opened{path, info})
	defer func() { b.reading = b.reading[:len(b.reading)-1] }()
	return b.read(path, file)
}

func (b *builder) includeFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	circle := slices.IndexFunc(b.reading, func(o opened) bool { return os.SameFile(o.info, info) })
	switch b.files++; {
	case info.IsDir():
		return fmt.Errorf("%s is a folder; for its files, add /*.toml", path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not an ordinary file", path)
	case circle >= 0:
		var chain []string
		for _, o := range b.reading[circle:] {
			chain = append(chain, o.path)
		}
		return fmt.Errorf("a circle: %s includes %s", strings.Join(chain, " includes "), path)
	case b.files > filesMost || len(b.reading) >= depthMost:
		return fmt.Errorf("at most %d files can be included, %d deep", filesMost, depthMost)
	}
	return b.load(path)
}

// dirOf gives the folder from which the relative paths in a table start.
func (b *builder) dirOf(t *table) string {
	if b.Dir != "" && t.path == b.file.Path {
		return b.Dir
	}
	return filepath.Dir(t.path)
}

// expand returns the files that a value of include names. As in a shell, * leaves hidden files out.
func (b *builder) expand(dir, value string) (paths []string, err error) {
	if filepath.IsAbs(value) {
		dir = ""
	}
	if !strings.ContainsAny(value, "*?[") {
		return []string{filepath.Join(dir, value)}, nil
	}
	pattern := filepath.Join(memo.Escape(dir), value)
	b.file.Sources.Watch(pattern)
	// Glob passes over a folder that it cannot read, whose files would then be missing unnoticed.
	if folder := filepath.Dir(value); !strings.ContainsAny(folder, "*?[") {
		if _, err := os.ReadDir(filepath.Join(dir, folder)); err != nil {
			return nil, err
		}
	}
	paths, err = filepath.Glob(pattern)
	slices.Sort(paths)
	return slices.DeleteFunc(paths,
		func(path string) bool { return filepath.Base(path)[0] == '.' && filepath.Base(value)[0] != '.' }), err
}

func (b *builder) include(t *table) error {
	for i, value := range t.values["include"] {
		paths, err := b.expand(b.dirOf(t), strings.TrimSpace(value))
		if errors.Is(err, fs.ErrNotExist) {
			at, warning := t.placeOf(&syntax.KeyError{Key: "include", Index: i}),
				fmt.Errorf("include: %q matches nothing: %w", value, err)
			b.warn(at, warning)
			b.file.NoFolder = at.errorOf(warning)
			continue
		}
		for j := 0; err == nil && j < len(paths); j++ {
			err = b.includeFile(paths[j])
		}
		if errors.As(err, new(*Error)) {
			return err
		} else if err != nil {
			return &syntax.KeyError{Key: "include", Index: i, Err: err}
		}
	}
	return nil
}
