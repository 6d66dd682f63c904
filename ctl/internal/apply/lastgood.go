// SPDX-License-Identifier: GPL-2.0

package apply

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
	"ibcm/ctl/internal/netdev"
)

// This file keeps the last configuration that was applied for good, in a file that shows whether it is whole.

// LastGoodPath names the file.
func (a Applier) LastGoodPath() string { return filepath.Join(a.StateDir, "last-good.toml") }

func trailer(sum []byte) []byte { return fmt.Appendf(nil, "\n# sha256 of the above: %x\n", sum) }

// keepLastGood makes running the last good configuration, unless the module has moved on from its generation.
// The change has been made by now, so a fault is only a warning.
func (a Applier) keepLastGood(running ibcm.Config, generation ibcm.Generation) (kept bool) {
	err := a.save(running, generation)
	if err != nil {
		a.Warnf("this is not kept as the last good configuration: %w", err)
	}
	return err == nil
}

func (a Applier) save(running ibcm.Config, generation ibcm.Generation) error {
	lock, err := folder.Lock(a.Ctx, a.StateDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	// A later apply may have got here first. A single change has no place in this file, so it does not count.
	if status, err := a.Client.Status(); err != nil {
		return err
	} else if status.Generation != generation {
		if now, _, err := a.Client.ConfigContext(a.Ctx); err != nil || a.isKept(now) {
			return err
		}
	}
	return folder.Replace(a.LastGoodPath(), func(w io.Writer) error {
		hash := sha256.New()
		if err := config.Write(io.MultiWriter(w, hash), running); err != nil {
			return err
		}
		_, err := w.Write(trailer(hash.Sum(nil)))
		return err
	})
}

func (a Applier) isKept(c ibcm.Config) bool {
	file, err := a.LastGood()
	return err == nil && config.Diff(file.Config, c) == nil
}

// LastGood reads the last good configuration. If there has been none, the error is an fs.ErrNotExist.
func (a Applier) LastGood() (*config.File, error) {
	text, err := os.ReadFile(a.LastGoodPath())
	if err != nil {
		return nil, err
	}
	body := text[:max(len(text)-len(trailer(make([]byte, sha256.Size))), 0)]
	if sum := sha256.Sum256(body); !bytes.HasSuffix(text, trailer(sum[:])) {
		return nil, fmt.Errorf("%s is cut off, or has been edited", a.LastGoodPath())
	}
	return config.Options{Exported: true}.Read(a.LastGoodPath(), bytes.NewReader(body))
}

func (a Applier) interfacesPath() string { return filepath.Join(a.StateDir, "interfaces.json") }

// Interfaces says where the interfaces were that applied files have named. A boot loads its file before it has any.
func (a Applier) Interfaces() (known netdev.Known) {
	// Without it, a file that names an absent interface is refused, and says so.
	if text, err := os.ReadFile(a.interfacesPath()); err != nil || json.Unmarshal(text, &known) != nil {
		return nil
	}
	return known
}

// keepInterfaces adds to those.
func (a Applier) keepInterfaces(found netdev.Known) {
	known := netdev.Known{}
	maps.Copy(known, a.Interfaces())
	before := maps.Clone(known)
	if maps.Copy(known, found); maps.EqualFunc(before, known, slices.Equal) {
		return
	}
	dir, err := folder.Open(a.StateDir)
	if err == nil {
		defer dir.Close()
		err = folder.Replace(a.interfacesPath(), func(w io.Writer) error { return json.NewEncoder(w).Encode(known) })
	}
	if err != nil {
		a.Warnf("the next boot may not know the interfaces in via: %w", err)
	}
}
