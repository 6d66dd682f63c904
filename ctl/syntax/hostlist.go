// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"cmp"
	"fmt"
	"iter"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/scan"
)

// patternMost bounds what one pattern with gaps can stand for.
const patternMost = 1 << 16

// cutOutsideBrackets leaves out an empty item at the very end.
func cutOutsideBrackets(text string, isSeparator func(rune) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, inside := 0, false
		for i, r := range text {
			if inside = r == '[' || inside && r != ']'; !inside && isSeparator(r) {
				if !yield(text[start:i]) {
					return
				}
				start = i + len(string(r))
			}
		}
		if start == 0 || strings.TrimSpace(text[start:]) != "" {
			yield(text[start:])
		}
	}
}

// SplitList cuts a list at its commas. One at the very end is passed over.
func SplitList(text string) iter.Seq[string] {
	return cutOutsideBrackets(text, func(r rune) bool { return r == ',' })
}

// choices gives what one part of an IPv4 pattern stands for: single numbers, or with whole, its ranges.
func choices(part string, whole bool) (texts []string, ok bool) {
	for item := range strings.SplitSeq(strings.Trim(strings.Replace(part, "*", "0-255", 1), "[]"), ",") {
		if strings.Contains(item, "/") && strings.HasSuffix(part, "]") {
			span, _, _ := scan.Cut(item, "/")
			_, _, spanErr := scan.Range(span, "", 0, 255)
			stepped, err := numbersIn(item, 256)
			if texts = append(texts, stepped...); err != nil || spanErr != nil {
				return nil, false
			}
			continue
		}
		low, high, err := scan.Range(item, "", 0, 255)
		// Other programs take a leading zero for octal.
		if err != nil || len(part) > 1 && part[0] == '0' && part[1] != '-' {
			return nil, false
		}
		for ; !whole && low < high; low++ {
			texts = append(texts, scan.FormatRange(low, low))
		}
		texts = append(texts, scan.FormatRange(low, high))
	}
	return texts, true
}

// expandPattern turns 10.0.[1,3].[1-254] into ranges without gaps. It leaves any other text as it is.
func expandPattern(text string) ([]string, error) {
	parts := strings.Split(strings.TrimSpace(text), ".")
	if _, _, ok, err := scan.IPv4Pattern(text); ok && err == nil || len(parts) > 4 ||
		!strings.ContainsAny(text, "[*-") {
		return []string{text}, nil
	}
	last := len(parts) - 1
	for last > 0 && parts[last] == "*" {
		last--
	}
	if len(parts) < 4 && last == len(parts)-1 {
		return []string{text}, nil
	}
	all := []string{""}
	for i, part := range parts[:last+1] {
		texts, ok := choices(part, i == last)
		if !ok {
			return []string{text}, nil
		} else if len(all)*len(texts) > patternMost {
			return nil, fmt.Errorf("%q stands for more than %d ranges", text, patternMost)
		}
		var longer []string
		for _, start := range all {
			for _, choice := range texts {
				longer = append(longer, start+"."+choice)
			}
		}
		all = longer
	}
	return lists.Map(all, func(start string) string { return start[1:] + strings.Repeat(".*", 3-last) }), nil
}

func isNetmask(text string) bool {
	mask, err := netip.ParseAddr(text)
	ones, _ := net.IPMask(mask.AsSlice()).Size()
	return err == nil && mask.Is4() && ones >= 8
}

// hasLabel is true for a text such as "Port GUID: 0x20" or "lid 12", and false for two names.
func hasLabel(text string) bool {
	parts := scan.Labelled.FindStringSubmatch(scan.Fold(text))
	return parts != nil && (strings.Contains(text, "=") || strings.Contains(text, ": ") ||
		strings.HasSuffix(parts[1], "guid") || strings.HasSuffix(parts[1], "lid"))
}

// splitWords cuts at spaces and semicolons, unless the text is one host with a label, for which there is better advice.
func splitWords(text string) ([]string, error) {
	isSeparator := func(r rune) bool { return r == ';' || unicode.IsSpace(r) }
	if !strings.ContainsFunc(text, isSeparator) || hasLabel(text) {
		return []string{text}, nil
	}
	words := slices.Collect(cutOutsideBrackets(innerSpaces.ReplaceAllString(text, "$1$2$3$4"), isSeparator))
	if words = slices.DeleteFunc(words, func(word string) bool { return word == "" }); len(words) == 0 {
		return []string{text}, nil
	}
	if i := slices.IndexFunc(words, isNetmask); i > 0 {
		return nil, fmt.Errorf("%s may be a netmask or a host; for the network, write %s/%[1]s", words[i], words[i-1])
	}
	return words, nil
}

// Within one host, spaces can stand around a dash or a slash, and after its kind.
var innerSpaces = regexp.MustCompile(`(?i)\s*([-/])\s*|\b((?:guid|lid|gid)\s*:)\s*|([@\[])\s+|\s+(\])`)

// expandGUIDs gives the GUIDs of a range whose ends are written with colons. It leaves any other text as it is.
func expandGUIDs(text string) (guids []string, err error) {
	low, high, _ := scan.Cut(text, "-")
	if !ibcm.IsColonGUID(low) || !ibcm.IsColonGUID(high) {
		return expandPattern(text)
	}
	first, firstErr := ibcm.ParseSource(low)
	last, lastErr := ibcm.ParseSource(high)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return nil, err
	} else if last.GUID-first.GUID >= patternMost {
		return nil, fmt.Errorf("the range %q runs backward, or has more than %d GUIDs", text, patternMost)
	}
	for offset := range last.GUID - first.GUID + 1 {
		guids = append(guids, (first.GUID + offset).String())
	}
	return guids, nil
}

// exportOptions follow a host in /etc/exports, as in 192.0.2.0/24(rw,sync).
var exportOptions = regexp.MustCompile(`(\S)\([^()]*\)`)

// Visitor is given one host, as ibcm.ParseSource reads it if it is valid. name is "" unless a name stood for it.
type Visitor func(text, name string) error

func visitWord(word string, known Names, visit Visitor) error {
	if IsName(word) {
		return visitNames(word, known, visit)
	} else if !strings.ContainsAny(word, "[*-") {
		return visit(word, "")
	}
	texts, err := expandGUIDs(word)
	for i := 0; err == nil && i < len(texts); i++ {
		err = visit(texts[i], "")
	}
	return err
}

// EachHost calls visit for each host of a list as people write it: with commas, spaces or semicolons between its hosts,
// with patterns such as 192.0.2.[1,5-7] and 198.51.[0-3].[1-254], and with names such as node[01-16].
func EachHost(list string, known Names, visit Visitor) error {
	if !strings.ContainsFunc(list, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(",;(", r) }) {
		return visitWord(list, known, visit)
	}
	for item := range SplitList(exportOptions.ReplaceAllString(list, "$1")) {
		words, err := splitWords(item)
		for i := 0; err == nil && i < len(words); i++ {
			err = visitWord(words[i], known, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
