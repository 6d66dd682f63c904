// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/scan"
)

// Names gives the addresses of a host's name. With nil, no name is known.
type Names func(name string) ([]ibcm.Source, error)

// namesMost bounds what one range of names can stand for.
const namesMost = 1 << 20

// IsName reports whether a text is meant as the name of a host, or as a range of names.
func IsName(text string) bool {
	folded := scan.Fold(text)
	if strings.ContainsAny(folded, `:@*=%()"' `) || !strings.ContainsFunc(folded, unicode.IsLetter) ||
		strings.HasPrefix(folded, "0x") || folded == ibcm.Same || folded == "any" || folded == "all" {
		return false
	}
	// A GUID or a GID can be written without its colons.
	return len(folded) != 16 && len(folded) != 32 || strings.Trim(folded, "0123456789abcdef") != ""
}

// numbersIn gives the numbers of a list such as 01-16,20 or 4-10/2. Each has at least the digits of its range's first.
func numbersIn(list string, most int) (numbers []string, err error) {
	for item := range strings.SplitSeq(list, ",") {
		span, stepText, hasStep := scan.Cut(item, "/")
		first, last, err := scan.Range(span, "a number", 0, math.MaxUint32)
		step := uint64(1)
		if err == nil && hasStep {
			step, err = scan.Number(stepText, "a step", 1, math.MaxUint32)
		}
		if err != nil {
			return nil, err
		} else if uint64(len(numbers))+(last-first)/step >= uint64(most) {
			return nil, errTooMany
		}
		low, _, _ := scan.Cut(span, "-")
		for n := first; n <= last; n += step {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(low), n))
		}
	}
	return numbers, nil
}

var errTooMany = fmt.Errorf("it stands for more than %d hosts", namesMost)

// expandNames gives the names of a range as Slurm writes it, such as node[01-16,20] or rack[1-2]n[1-4].
func expandNames(text string) ([]string, error) {
	start, rest, hasRange := strings.Cut(text, "[")
	list, end, closed := strings.Cut(rest, "]")
	if !hasRange {
		return []string{text}, nil
	} else if !closed {
		return nil, errors.New("a bracket is not closed")
	}
	ends, err := expandNames(end)
	if err != nil {
		return nil, err
	}
	numbers, err := numbersIn(list, namesMost/len(ends))
	var all []string
	for _, number := range numbers {
		for _, end := range ends {
			all = append(all, start+number+end)
		}
	}
	return all, err
}

// visitNames calls visit for each address of each name in a range.
func visitNames(text string, known Names, visit Visitor) error {
	const longest = 1024
	if len(text) > longest {
		return fmt.Errorf("a name or a range of names has at most %d bytes", longest)
	}
	all, err := expandNames(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("the range %q: %w", text, err)
	} else if known == nil {
		return fmt.Errorf("%q is not an address, and no names are known here", text)
	}
	for _, name := range all {
		addresses, err := known(name)
		for i := 0; err == nil && i < len(addresses); i++ {
			err = visit(addresses[i].String(), name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutGUIDs is for a key that is compared with an IP address or a GID.
func (known Names) withoutGUIDs() Names {
	if known == nil {
		return nil
	}
	return func(name string) ([]ibcm.Source, error) {
		all, err := known(name)
		if all = slices.DeleteFunc(all, func(s ibcm.Source) bool { return s.GUID != 0 }); err == nil && len(all) == 0 {
			err = fmt.Errorf("%q has only GUIDs, and this key takes addresses", name)
		}
		return all, err
	}
}
