// SPDX-License-Identifier: GPL-2.0

package names

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/scan"
)

// sizeMost bounds one file. It is enough for a million names.
const sizeMost = 64 << 20

func parseAddress(text string) (address, error) {
	if ip, err := netip.ParseAddr(text); err == nil && (ip.Is4() || !ibcm.IsColonGUID(text)) {
		return address{ip: ip.WithZone("").Unmap()}, nil
	}
	// In a node-name-map, a GUID may lack its leading zeros.
	if digits, isHex := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(text), "guid:"), "0x"); isHex {
		if guid, err := strconv.ParseUint(digits, 16, 64); err == nil && guid != 0 {
			return address{guid: ibcm.GUID(guid)}, nil
		}
	}
	source, err := ibcm.ParseSource(text)
	if err != nil || !source.IsSingle() {
		return address{}, fmt.Errorf("%q is not one address or GUID; a line has one of those, and then names", text)
	}
	return address{source.Prefix.Addr(), source.GUID}, nil
}

// isNoPeer is true for the addresses that every /etc/hosts has, and from which no connection comes.
func (a address) isNoPeer() bool {
	return a.ip.IsLoopback() || a.ip.IsMulticast() || a.ip.IsUnspecified() || a.ip == localnet
}

var localnet = netip.MustParseAddr("fe00::")

// splitLine gives the words of a line before its comment. Of a text in quotes, such as "node07 HCA-1", only the
// first word counts.
func splitLine(line string) (words []string, err error) {
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 1 {
			if i == strings.Count(line, `"`) {
				return nil, errors.New("a quote is not closed")
			}
			quoted := strings.Fields(part)
			words = append(words, quoted[:min(len(quoted), 1)]...)
			continue
		}
		plain, _, hasComment := strings.Cut(part, "#")
		if words = append(words, strings.Fields(plain)...); hasComment {
			break
		}
	}
	return words, nil
}

func (t *Table) addLine(line string) error {
	words, err := splitLine(line)
	if len(words) == 0 {
		return err
	}
	host, err := parseAddress(words[0])
	switch {
	case err != nil:
		return err
	case len(words) == 1:
		return fmt.Errorf("%s has no name after it", words[0])
	case host.isNoPeer():
		return nil
	case host.guid != 0 && words[0][0] == '0':
		// This is a node-name-map, whose further words describe the adapter. Many hosts have an HCA-1.
		words = words[:2]
	}
	if _, named := t.names[host]; !named {
		t.names[host] = words[1]
	}
	for _, name := range words[1:] {
		name = strings.ToLower(name)
		t.addresses[name] = append(t.addresses[name], host)
	}
	return nil
}

func (t *Table) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > sizeMost {
		return fmt.Errorf("%s has more than %d MiB", path, sizeMost>>20)
	}
	if number, err := scan.Lines(file, t.addLine); err != nil {
		return fmt.Errorf("%s:%d: %w", path, number, err)
	}
	return nil
}
