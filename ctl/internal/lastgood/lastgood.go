// SPDX-License-Identifier: GPL-2.0

// Package lastgood keeps the last configuration that was applied for good, as one file that shows whether it is whole.
package lastgood

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/folder"
	"ibcm/ctl/internal/job"
	"ibcm/ctl/internal/netdev"
)

// Path names the file.
func Path(j *job.Job) string { return filepath.Join(j.StateDir, "last-good.toml") }

func trailer(sum []byte) []byte { return fmt.Appendf(nil, "\n# sha256 of the above: %x\n", sum) }

// Keep makes running the last good configuration, unless the module has moved on from its generation.
// The change has been made by now, so a fault is only a warning.
func Keep(j *job.Job, running ibcm.Config, generation ibcm.Generation) {
	if err := save(j, running, generation); err != nil {
		j.Warnf("this is not kept as the last good configuration: %w", err)
	}
}

func save(j *job.Job, running ibcm.Config, generation ibcm.Generation) error {
	lock, err := folder.Lock(j.Ctx, j.StateDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	// A later apply may have got here first. A single change has no place in this file, so it does not count.
	if status, err := j.Client.Status(); err != nil {
		return err
	} else if status.Generation != generation {
		if now, _, err := j.Client.ConfigContext(j.Ctx); err != nil || isKept(j, now) {
			return err
		}
	}
	return folder.Replace(Path(j), func(w io.Writer) error {
		hash := sha256.New()
		if err := config.Write(io.MultiWriter(w, hash), running); err != nil {
			return err
		}
		_, err := w.Write(trailer(hash.Sum(nil)))
		return err
	})
}

func isKept(j *job.Job, c ibcm.Config) bool {
	file, err := Load(j)
	return err == nil && config.Diff(file.Config, c) == nil
}

// Load reads it. If there has been none, the error is an fs.ErrNotExist.
func Load(j *job.Job) (*config.File, error) {
	text, err := os.ReadFile(Path(j))
	if err != nil {
		return nil, err
	}
	body := text[:max(len(text)-len(trailer(make([]byte, sha256.Size))), 0)]
	if sum := sha256.Sum256(body); !bytes.HasSuffix(text, trailer(sum[:])) {
		return nil, fmt.Errorf("%s is cut off, or has been edited", Path(j))
	}
	return config.Options{Exported: true}.Read(Path(j), bytes.NewReader(body))
}

func interfacesPath(j *job.Job) string { return filepath.Join(j.StateDir, "interfaces.json") }

// Interfaces says where the interfaces were that applied files have named. A boot loads its file before it has any.
func Interfaces(j *job.Job) (known netdev.Known) {
	// Without it, a file that names an absent interface is refused, and says so.
	if text, err := os.ReadFile(interfacesPath(j)); err != nil || json.Unmarshal(text, &known) != nil {
		return nil
	}
	return known
}

// KeepInterfaces adds to those.
func KeepInterfaces(j *job.Job, found netdev.Known) {
	known := netdev.Known{}
	maps.Copy(known, Interfaces(j))
	before := maps.Clone(known)
	if maps.Copy(known, found); maps.EqualFunc(before, known, slices.Equal) {
		return
	}
	dir, err := folder.Open(j.StateDir)
	if err == nil {
		defer dir.Close()
		err = folder.Replace(interfacesPath(j), func(w io.Writer) error { return json.NewEncoder(w).Encode(known) })
	}
	if err != nil {
		j.Warnf("the next boot may not know the interfaces in via: %w", err)
	}
}
