// SPDX-License-Identifier: GPL-2.0

// Package scan reads the small pieces of which values are made: numbers, ranges and bytes.
package scan

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"ibcm/ctl/internal/uapi"
)

// Fold removes what never matters in a value: letter case and the spaces around it.
func Fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Cut is strings.Cut without the spaces around the separator.
func Cut(text, separator string) (before, after string, found bool) {
	before, after, found = strings.Cut(text, separator)
	return strings.TrimSpace(before), strings.TrimSpace(after), found
}

// Number reads decimal, or hexadecimal after 0x. A leading zero is not octal.
func Number(text, what string, least, most uint64) (uint64, error) {
	digits, base := Fold(text), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not %s from %d to %d", text, what, least, most)
	}
	return n, nil
}

// Range reads N or N-M.
func Range(text, what string, least, most uint64) (first, last uint64, err error) {
	low, high, isRange := Cut(text, "-")
	if first, err = Number(low, what, least, most); err != nil || !isRange {
		return first, first, err
	}
	if last, err = Number(high, what, least, most); err == nil && last < first {
		err = fmt.Errorf("the range %q runs backward", text)
	}
	return first, last, err
}

// IsBarePort reports whether a text is only a number, or a range of numbers.
func IsBarePort(folded string) bool {
	return folded != "" && strings.Trim(folded, "0123456789- ") == ""
}

// IPv4Pattern reads an IPv4 address whose parts may be *, [10-50] or 10-50. ok is false for any other text.
func IPv4Pattern(text string) (first, last [4]byte, ok bool, err error) {
	parts := strings.Split(text, ".")
	for len(parts) > 1 && len(parts) < len(first) && parts[len(parts)-1] == "*" {
		parts = append(parts, "*")
	}
	for i := 0; len(parts) == len(first) && i < len(first); i++ {
		low, high, bad := Range(strings.Trim(strings.Replace(parts[i], "*", "0-255", 1), "[]"), "", 0, 255)
		// Other programs take a leading zero for octal.
		if bad != nil || len(parts[i]) > 1 && parts[i][0] == '0' && parts[i][1] != '-' {
			break
		}
		if first != last && high-low != 255 {
			err = ErrGaps
		}
		first[i], last[i], ok = byte(low), byte(high), i == len(first)-1
	}
	return first, last, ok, err
}

// ErrGaps is about an IPv4Pattern that is no single range.
var ErrGaps = errors.New("has gaps, so it is several ranges, and this takes one")

// Hex reads bytes in hexadecimal.
func Hex(text string) ([]byte, error) {
	bytes, err := hex.DecodeString(strings.TrimPrefix(Fold(text), "0x"))
	if err != nil || len(bytes) == 0 {
		return nil, fmt.Errorf("%q is not bytes in hexadecimal, two digits each", text)
	}
	return bytes, nil
}

// CheckListLength refuses a list that is longer than the module takes.
func CheckListLength(length int) error {
	if length > uapi.ListMax {
		return fmt.Errorf("has at most %d values", uapi.ListMax)
	}
	return nil
}

// Labelled matches a value with a word in front, as in "Port GUID: 0x1" or "addr=192.0.2.1". It gives the two parts.
var Labelled = regexp.MustCompile(`^([a-z_ ]+?)\s*(?:=|:\s|\s)\s*(\S+)$`)

// FormatRange writes what Range reads.
func FormatRange(first, last uint64) string {
	if first == last {
		return strconv.FormatUint(first, 10)
	}
	return fmt.Sprintf("%d-%d", first, last)
}
