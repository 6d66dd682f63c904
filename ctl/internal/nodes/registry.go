// SPDX-License-Identifier: GPL-2.0

package nodes

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/folder"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
)

// Node is what a node of a cluster has said of itself.
type Node struct {
	Addresses []ibcm.Source `json:"addresses"`     // by which it can use RDMA; the fence bans these
	TCP       []netip.Addr  `json:"tcp,omitempty"` // all of its IP addresses; the fence looks for their TCP connections
}

// Registry has the nodes by their names, in lower case.
type Registry map[string]Node

// registryFile is how that is kept. It is no part of the configuration, and no listen reads it: a node must not be
// able to admit an address by registering it.
type registryFile struct {
	Version int      `json:"version"`
	Nodes   Registry `json:"nodes"`
}

const registryVersion = 1

func (f Fence) path() string { return filepath.Join(f.Bans.StateDir, "nodes.json") }

// Registered reads the registry.
func (f Fence) Registered() (Registry, error) {
	text, err := os.ReadFile(f.path())
	if errors.Is(err, fs.ErrNotExist) {
		return Registry{}, nil
	} else if err != nil {
		return nil, err
	}
	file := registryFile{Nodes: Registry{}}
	if err := json.Unmarshal(text, &file); err != nil || file.Version != registryVersion || file.Nodes == nil {
		return nil, fmt.Errorf("%s is damaged, or from a newer ibcmctl; put it back, or delete it and unfence each "+
			"node", f.path())
	}
	return file.Nodes, nil
}

// change lets edit change the registry, and writes that if it has.
func (f Fence) change(edit func(Registry) error) (changed bool, err error) {
	lock, err := folder.Lock(f.Ctx, f.Bans.StateDir)
	if err != nil {
		return false, err
	}
	defer lock.Close()
	registry, err := f.Registered()
	if err != nil {
		return false, err
	}
	before := maps.Clone(registry)
	if err := edit(registry); err != nil || reflect.DeepEqual(before, registry) {
		return false, err
	}
	return true, folder.Replace(f.path(), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(registryFile{registryVersion, registry})
	})
}

// shared gives an address that is in both lists.
func shared(some, others []ibcm.Source) (ibcm.Source, bool) {
	for _, address := range some {
		if slices.ContainsFunc(others, address.Overlaps) {
			return address, true
		}
	}
	return ibcm.Source{}, false
}

// checkClaim refuses a registration that would take another node's name or address.
func (f Fence) checkClaim(registry Registry, name string, node Node) error {
	const advice = `if that has changed, run "ibcmctl fence forget %s" on this target`
	if old, known := registry[name]; known {
		if _, isSame := shared(node.Addresses, old.Addresses); !isSame {
			return fmt.Errorf("the name %s belongs to the machine with %s; "+advice, name, words.Hosts(old.Addresses),
				name)
		}
	}
	for _, other := range slices.Sorted(maps.Keys(registry)) {
		if address, taken := shared(node.Addresses, registry[other].Addresses); taken && other != name {
			return fmt.Errorf("%s cannot have %s, which belongs to the node %s; "+advice, name, address, other, other)
		}
		named, _ := f.Names.Lookup(other) // it need not have a line
		if address, taken := shared(node.Addresses, named); taken && other != name {
			return fmt.Errorf("%s cannot have %s, which the files of names give to the node %s", name, address, other)
		}
	}
	return nil
}

// Register adds to what is known of a node. An address stays even if the node lacks it now, as when a link is down.
func (f Fence) Register(name string, node Node) (changed bool, err error) {
	if !warn.CanMatch(node.Addresses, f.Ports) {
		return false, fmt.Errorf("no address of %s can match on this target's ports, so it could not be fenced: %s",
			name, words.Hosts(node.Addresses))
	}
	return f.change(func(registry Registry) error {
		if err := f.checkClaim(registry, name, node); err != nil {
			return err
		}
		tcp := slices.Concat(registry[name].TCP, node.TCP)
		slices.SortFunc(tcp, netip.Addr.Compare)
		registry[name] = Node{ibcm.SortSources(slices.Concat(registry[name].Addresses, node.Addresses)),
			slices.Compact(tcp)}
		return nil
	})
}

// Forget drops a node's registration. Its bans stay.
func (f Fence) Forget(name string) (changed bool, err error) {
	return f.change(func(registry Registry) error {
		delete(registry, name)
		return nil
	})
}
