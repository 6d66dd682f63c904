// SPDX-License-Identifier: GPL-2.0

// Package syntax reads listens, groups and limits from text, by the keys that flags and the config file share.
package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Values holds settings as text, by the key that flags and the config file share.
type Values map[string][]string

// KeyError is a bad or missing value. Index is its place in the key's list.
type KeyError struct {
	Key   string
	Index int
	Err   error
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }
func (e *KeyError) Unwrap() error { return e.Err }

// key says how one key's values go into a T.
type key[T any] struct {
	name           string
	required, list bool
	hosts          bool          // a list that EachHost cuts up
	own            func(*T) bool // if this says so, those hosts are addresses of the IP CM header, and no ports
	mayBeEmpty     bool
	joined         bool // a list whose values reach set as one text, with commas between them
	set            func(into *T, text string) error
}

// setAll takes each value of a list as a list of its own, with commas.
func (k key[T]) setAll(into *T, text string, known Names) error {
	if k.own != nil && k.own(into) {
		known = known.withoutGUIDs()
	}
	if k.hosts {
		return EachHost(text, known, func(host, _ string) error { return k.set(into, host) })
	}
	if !k.list || !strings.Contains(text, ",") {
		return k.set(into, text)
	}
	for item := range SplitList(text) {
		if err := k.set(into, item); err != nil {
			return err
		}
	}
	return nil
}

// parseValues is parseInto for a new T.
func parseValues[T any](keys []key[T], values Values, known Names) (T, error) {
	return parseInto(*new(T), keys, values, known)
}

// parseInto sets keys in their own order, so that one may depend on an earlier one.
func parseInto[T any](result T, keys []key[T], values Values, known Names) (T, error) {
	valid := 0
	for _, k := range keys {
		if _, ok := values[k.name]; ok {
			valid++
		}
	}
	if valid < len(values) {
		return result, unknownKey(keys, values)
	}
	for _, k := range keys {
		texts, present := values[k.name]
		switch {
		case !present && k.required:
			return result, &KeyError{Key: k.name, Err: errors.New("is missing")}
		case present && len(texts) == 0 && !k.mayBeEmpty:
			return result,
				&KeyError{Key: k.name, Err: errors.New("is an empty list; leave the key out to match everything")}
		case len(texts) > 1 && k.joined:
			texts = []string{strings.Join(texts, ",")}
		case len(texts) > 1 && !k.list:
			return result, &KeyError{k.name, 1, errors.New("takes one value")}
		}
		for i, text := range texts {
			if err := k.setAll(&result, text, known); err != nil {
				return result, &KeyError{k.name, i, err}
			}
		}
	}
	return result, nil
}

func unknownKey[T any](keys []key[T], values Values) error {
	var known, unknown []string
	for _, k := range keys {
		known = append(known, k.name)
	}
	for name := range values {
		if !slices.Contains(known, name) {
			unknown = append(unknown, name)
		}
	}
	return &KeyError{Key: slices.Min(unknown),
		Err: fmt.Errorf("unknown key; the keys are %s", strings.Join(known, ", "))}
}

// into makes a key's setter from a parser and the field that takes its result.
func into[T, V any](parse func(string) (V, error), field func(*T) *V) func(*T, string) error {
	return func(t *T, text string) (err error) {
		*field(t), err = parse(text)
		return err
	}
}
