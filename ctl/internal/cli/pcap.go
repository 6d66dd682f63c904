// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"ibcm/ctl/ibcm"
)

// This file writes MADs as InfiniBand packets that Wireshark decodes.
//
// The module sees a MAD and its peer, not the packet. The headers around it are
// made up from those, and this host's own address in them is zero.

const (
	// Wireshark 4.0 reads InfiniBand only inside ERF records, not under its own link type.
	linkERF                                  = layers.LinkType(197)
	erfInfiniBand, erfVariableLength, erfLen = 21, 0x04, 16

	snapLen = 4096
	madLen  = 256

	lrhLen, bthLen, dethLen, icrcLen, vcrcLen = 8, 12, 8, 4, 2

	nextIsBTH, nextIsGRH = 2, 3
	grhNextIsBTH         = 0x1b
	opcodeUDSendOnly     = 0x64
	qkeyGSI              = 0x80010000
)

// privateData is where it starts in each CM message, by attribute ID.
var privateData = map[uint16]int{
	0x10: 164, 0x11: 34, 0x12: 108, 0x13: 60, 0x14: 32, 0x15: 36, 0x16: 32, 0x17: 40, 0x18: 120, 0x19: 88, 0x1a: 108,
}

// pcapWriter writes a pcap stream.
type pcapWriter struct {
	out   *pcapgo.Writer
	blank bool
}

// newPcapWriter writes the file header. With blank, secrets are zeroed in every MAD.
func newPcapWriter(w io.Writer, blank bool) (*pcapWriter, error) {
	out := pcapgo.NewWriterNanos(w)
	return &pcapWriter{out, blank}, out.WriteFileHeader(snapLen, linkERF)
}

func isSMP(mad []byte) bool { return mad[1]&0x7f == 0x01 }

// blankSecrets zeroes CM private data, which may hold memory keys, and the subnet's own keys in headers.
func blankSecrets(mad []byte) {
	switch {
	case ibcm.Class(mad[1]) == ibcm.ClassCM:
		if start, ok := privateData[binary.BigEndian.Uint16(mad[16:])]; ok {
			clear(mad[start:])
		}
	case ibcm.Class(mad[1]) == ibcm.ClassSA:
		clear(mad[36:44])
	case isSMP(mad):
		clear(mad[24:32])
	}
}

// ordered returns the destination and the source, given the peer's address.
func ordered[T any](sent bool, peer T) (destination, source T) {
	if sent {
		return peer, source
	}
	return destination, peer
}

func frame(event ibcm.Event, mad []byte) []byte {
	be := binary.BigEndian
	transport := make([]byte, bthLen+dethLen)
	transport[0] = opcodeUDSendOnly
	be.PutUint16(transport[2:], 0xffff)
	lrh := make([]byte, lrhLen)
	if isSMP(mad) {
		lrh[0] = 0xf0 // virtual lane 15, QP0
	} else {
		be.PutUint32(transport[4:], 1)
		be.PutUint32(transport[bthLen:], qkeyGSI)
		be.PutUint32(transport[bthLen+4:], 1)
	}
	packet := slices.Concat(transport, mad, make([]byte, icrcLen))

	lrh[1] = nextIsBTH
	if event.Peer.Address.IsValid() {
		lrh[1] = nextIsGRH
		destination, source := ordered(event.Sent, event.Peer.Address.As16())
		grh := be.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(packet)))
		packet = slices.Concat(grh, []byte{grhNextIsBTH, 1}, source[:], destination[:], packet)
	}
	destination, source := ordered(event.Sent, uint16(event.Peer.LID))
	be.PutUint16(lrh[2:], destination)
	be.PutUint16(lrh[4:], uint16((lrhLen+len(packet))/4))
	be.PutUint16(lrh[6:], source)
	return slices.Concat(lrh, packet, make([]byte, vcrcLen))
}

// withERFHeader puts an ERF header before a packet. Its interface is 0 for received and 1 for sent.
func withERFHeader(event ibcm.Event, packet []byte) []byte {
	fraction := uint64(event.Time.Nanosecond()) << 32 / uint64(time.Second)
	header := binary.LittleEndian.AppendUint64(nil, uint64(event.Time.Unix())<<32|fraction)
	header = append(header, erfInfiniBand, erfVariableLength)
	if event.Sent {
		header[len(header)-1] |= 1
	}
	for _, field := range []int{erfLen + len(packet), 0, len(packet)} {
		header = binary.BigEndian.AppendUint16(header, uint16(field))
	}
	return append(header, packet...)
}

// Write adds the MAD of an ibcm.EventMAD. A short one is padded, so that it can be decoded.
func (w *pcapWriter) Write(event ibcm.Event) error {
	mad := make([]byte, max(madLen, (len(event.Data)+3)&^3))
	copy(mad, event.Data)
	if w.blank {
		blankSecrets(mad)
	}
	packet := withERFHeader(event, frame(event, mad))
	return w.out.WritePacket(gopacket.CaptureInfo{Timestamp: event.Time, CaptureLength: len(packet),
		Length: len(packet)}, packet)
}
