// SPDX-License-Identifier: GPL-2.0

// Package lists has the two operations on slices that the standard library lacks.
package lists

// Map applies f to each item. Its result is never nil, so that JSON has [] and not null.
func Map[T, V any](list []T, f func(T) V) []V {
	result := make([]V, len(list))
	for i, item := range list {
		result[i] = f(item)
	}
	return result
}

// Set gives the keys of the items.
func Set[T any, K comparable](list []T, key func(T) K) map[K]bool {
	set := make(map[K]bool, len(list))
	for _, item := range list {
		set[key(item)] = true
	}
	return set
}
