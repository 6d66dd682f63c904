// SPDX-License-Identifier: GPL-2.0

// Package hostset finds the items that share a host with a source, among many of which most are for a single host.
package hostset

import "ibcm/ctl/ibcm"

// Set holds items by their hosts.
type Set[T any] struct {
	hostsOf   func(T) ibcm.Source
	all, wide []T
	single    map[ibcm.Source][]T
}

// By makes a set of items that each have some hosts.
func By[T any](items []T, hostsOf func(T) ibcm.Source) Set[T] {
	set := Set[T]{hostsOf: hostsOf, all: items, single: map[ibcm.Source][]T{}}
	for _, item := range items {
		if hosts := hostsOf(item); hosts.IsSingle() {
			set.single[hosts] = append(set.single[hosts], item)
		} else {
			set.wide = append(set.wide, item)
		}
	}
	return set
}

// Of makes a set of the hosts themselves.
func Of(hosts []ibcm.Source) Set[ibcm.Source] {
	return By(hosts, func(host ibcm.Source) ibcm.Source { return host })
}

// Find gives the items that have some host of source.
func (set Set[T]) Find(source ibcm.Source) (found []T) {
	others := set.all
	if source.IsSingle() {
		found, others = append(found, set.single[source]...), set.wide
	}
	for _, item := range others {
		if set.hostsOf(item).Overlaps(source) {
			found = append(found, item)
		}
	}
	return found
}

// Overlaps reports whether there is such an item.
func (set Set[T]) Overlaps(source ibcm.Source) bool { return set.Find(source) != nil }
