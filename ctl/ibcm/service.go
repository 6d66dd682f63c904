// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"ibcm/ctl/internal/scan"
)

// ServiceID is a 64-bit InfiniBand service ID. For rdma_cm it is a port space and a port.
type ServiceID uint64

// Service is a range of service IDs, both ends included.
type Service struct{ First, Last ServiceID }

// The service ID of an rdma_cm port is its port space, with the port in the low bits.
const (
	PortMask ServiceID = 0xffff
	SpaceTCP ServiceID = 0x0106 << 16
)

// IPoIB holds the services of its connected mode. Each interface has one, with the number of its queue pair.
var IPoIB = Service{0x10 << 56, 0x10<<56 | 0xffffff}

var (
	anyService = Service{0, math.MaxUint64}
	spaces     = map[string]ServiceID{"tcp": SpaceTCP, "udp": 0x0111 << 16, "ib": 0x013f << 16}
	wellKnown  = map[string]ServiceID{
		"nvme": SpaceTCP | 4420, "nfs": SpaceTCP | 20049, "iser": SpaceTCP | 3260,
		"lustre": SpaceTCP | 987, "smb": SpaceTCP | 445, "rds": SpaceTCP | 18634,
	}
	// Their names stand for both ports. SMB clients try the second one first, and RDS uses it over IPv6.
	secondPorts = map[string]ServiceID{"smb": SpaceTCP | 5445, "rds": SpaceTCP | 16385}
	// Other names under which tools and manuals know them.
	aliases = map[string]string{
		"nvmeof": "nvme", "nvme-of": "nvme", "nvme-rdma": "nvme", "nfsrdma": "nfs", "nfs-rdma": "nfs", "o2ib": "lustre",
		"smbdirect": "smb", "smb-direct": "smb", "ipoib": "0x1000000000000000/40", "*": "any",
	}
)

func keyOf[V comparable](m map[string]V, value V) string {
	for key, v := range m {
		if v == value {
			return key
		}
	}
	return ""
}

func parsePorts(space ServiceID, text string) (Service, error) {
	if text == "any" || text == "*" {
		return Service{space, space | PortMask}, nil
	}
	first, last, err := scan.Range(text, "a port", 0, uint64(PortMask))
	return Service{space | ServiceID(first), space | ServiceID(last)}, err
}

func parseRawService(text string) (Service, error) {
	ids, length, isPrefix := scan.Cut(text, "/")
	first, last, err := scan.Range(ids, "a service ID", 0, math.MaxUint64)
	if err != nil || !isPrefix {
		return Service{ServiceID(first), ServiceID(last)}, err
	}
	count, err := scan.Number(length, "a prefix length", 0, 64)
	if err != nil {
		return Service{}, err
	}
	free := uint64(math.MaxUint64) >> count
	if first != last || first&free != 0 {
		return Service{},
			fmt.Errorf("%q has bits set past its prefix; did you mean 0x%016x/%d?", text, first&^free, count)
	}
	return Service{ServiceID(first), ServiceID(first | free)}, nil
}

// ParseService reads tcp:4420, udp:5000-5999, ib:any, 0x1000000000000000/40, any, or a name such as nvme.
// A port without a port space is one of tcp. Of the two ports of smb and of rds it gives one; ParseServices gives both.
func ParseService(text string) (Service, error) { return parseServiceIn(SpaceTCP, text) }

// parseServiceIn takes a port without a port space for one of space.
func parseServiceIn(space ServiceID, text string) (Service, error) {
	folded := cmp.Or(aliases[scan.Fold(text)], scan.Fold(text))
	prefix, ports, hasSpace := scan.Cut(folded, ":")
	if !hasSpace {
		// As in /etc/services.
		ports, prefix, hasSpace = scan.Cut(folded, "/")
	}
	if prefix == "rdma" {
		prefix = "tcp"
	}
	if space, ok := spaces[prefix]; ok && hasSpace {
		return parsePorts(space, ports)
	}
	if id, ok := wellKnown[folded]; ok {
		return Service{id, id}, nil
	}
	switch label := scan.Labelled.FindStringSubmatch; {
	case folded == "any":
		return anyService, nil
	case strings.HasPrefix(folded, "0x"):
		return parseRawService(folded)
	case scan.IsBarePort(folded):
		return parsePorts(space, folded)
	case folded == "srp":
		return Service{}, errors.New(`"srp" is not one service: native SRP uses the target's GUID as its ID, ` +
			`so write that as 0xGUID; ` +
			"over rdma_cm it uses a port of the site's choice, so write tcp:PORT")
	case folded == "iscsi":
		return Service{}, errors.New(`"iscsi" runs over TCP, which ibcm does not see; for iSCSI over RDMA, write iser`)
	case label(folded) != nil && scan.IsBarePort(label(folded)[2]):
		return Service{}, fmt.Errorf("%q is not a service; write only the port, %s", text, label(folded)[2])
	}
	return Service{}, fmt.Errorf("%q is not a service; write tcp:4420, udp:5000-5999, ib:any, 0xID[/BITS], any, "+
		"nvme, nfs, iser, lustre, smb, rds or ipoib", text)
}

// ParseServices reads what ParseService does, or several of those with commas between them.
// A port without a port space is in that of the service before it, as in udp:5000,5001.
func ParseServices(text string) (services []Service, err error) {
	space := SpaceTCP
	for part := range strings.SplitSeq(text, ",") {
		service, err := parseServiceIn(space, part)
		if err != nil {
			return nil, err
		}
		space = cmp.Or(spaces[service.Space()], SpaceTCP)
		named := []Service{service}
		if second, has := secondPorts[cmp.Or(aliases[scan.Fold(part)], scan.Fold(part))]; has {
			named = append(named, Service{second, second})
		}
		services = append(services,
			slices.DeleteFunc(named, func(s Service) bool { return slices.Contains(services, s) })...)
		if err := scan.CheckListLength(len(services) / 2); err != nil {
			return nil, err
		}
	}
	return services, nil
}

// ParseServicesOrVerbs is ParseServices for a list that may hold the word verbs.
func ParseServicesOrVerbs(text string) (services []Service, verbs bool, err error) {
	all := strings.Split(text, ",")
	named := slices.DeleteFunc(slices.Clone(all),
		func(word string) bool { return scan.Fold(word) == KindVerbs.String() })
	if len(named) > 0 {
		services, err = ParseServices(strings.Join(named, ","))
	}
	return services, len(named) < len(all), err
}

func compareServices(a, b Service) int {
	return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
}

// Space returns the rdma_cm port space that holds all of s, or "".
func (s Service) Space() string {
	if s.First&^PortMask != s.Last&^PortMask {
		return ""
	}
	return keyOf(spaces, s.First&^PortMask)
}

func (s Service) ports() string {
	if s.Last-s.First == PortMask {
		return "any"
	}
	return scan.FormatRange(uint64(s.First&PortMask), uint64(s.Last&PortMask))
}

func (s Service) String() string {
	first, width := uint64(s.First), uint64(s.Last-s.First)
	switch space := s.Space(); {
	case s == anyService:
		return "any"
	case space != "":
		return space + ":" + s.ports()
	case width == 0:
		return fmt.Sprintf("0x%016x", first)
	case width&(width+1) == 0 && first&width == 0:
		return fmt.Sprintf("0x%016x/%d", first, bits.LeadingZeros64(width))
	}
	return fmt.Sprintf("0x%016x-0x%016x", first, uint64(s.Last))
}

// Contains reports whether all of other is in s.
func (s Service) Contains(other Service) bool { return s.First <= other.First && other.Last <= s.Last }

func (id ServiceID) String() string { return Service{id, id}.String() }

// Name returns the protocol that is known to use id, or "".
func (id ServiceID) Name() string {
	return cmp.Or(keyOf(wellKnown, id), keyOf(secondPorts, id))
}

// IsPort reports whether id is a port in one of rdma_cm's port spaces.
func (id ServiceID) IsPort() bool { return Service{id, id}.Space() != "" }

// Has reports whether id is one of the IDs of s.
func (s Service) Has(id ServiceID) bool { return s.First <= id && id <= s.Last }
