# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
#
# This file is the contract. "make generate" writes the C header, the policies
# and the Go codec from it. Numbers come from position: only ever append.

name: ibcm
protocol: genetlink
uapi-header: rdma/ibcm_netlink.h
doc: |
  Admission of RDMA connections, suppression of duplicate MADs and SA policy.
  The family exists in the initial network namespace only. An address is 16
  bytes: a GID, an IPv6 address, or an IPv4 address in its mapped form. In a
  request, a device is its name, or "guid:0x" and its node GUID in 16 lower-case
  hexadecimal digits.

  A member is a range of hosts, in 33 bytes: its member-kind, then the first and
  the last host, each as a big-endian number of 16 bytes. For a GUID they are equal.

  A via is the network that a packet travels on: a VLAN ID from 1 to 4094, via-untagged,
  or a P_Key with the bit via-pkey set. Where it is absent, it is not known; in a request, any.

  A client that reads the configuration in order to write it back must stop at
  an attribute, a value or a section that it does not know. Leaving one out
  could make a rule wider.

definitions:
  - {type: const, name: name-max, value: 63}
  - {type: const, name: device-max, value: 63}
  - {type: const, name: data-len, value: 92}
  - {type: const, name: reject-data-max, value: 148}
  - {type: const, name: values-max, value: 1024}
  - {type: const, name: entries-max, value: 1000000}
  - {type: const, name: masks-max, value: 256}
  - {type: const, name: steer-max, value: 65536}
  - {type: const, name: lid-max, value: 16777215}
  - {type: const, name: rate-max, value: 1000000}
  - {type: const, name: period-max, value: 3600}
  - {type: const, name: hold-max-ms, value: 60000}
  - {type: const, name: policies-max, value: 1024}
  - {type: const, name: paths-max, value: 127}
  - {type: const, name: path-timeout-max-ms, value: 60000}
  - {type: const, name: confirm-max-ms, value: 86400000}
  - {type: const, name: list-max, value: 64}
  - {type: const, name: member-len, value: 33}
  - {type: const, name: bans-max, value: 65536}
  - {type: const, name: ban-max-days, value: 3650}
  - {type: const, name: connections-max, value: 1000000}
  - {type: const, name: members-max, value: 1000000}
  - {type: const, name: members-asked-max, value: 96}
  - {type: const, name: groups-max, value: 65536}
  - {type: const, name: note-max, value: 191}
  - {type: const, name: vlan-max, value: 4094}
  - {type: const, name: via-untagged, value: 4096}
  - {type: const, name: via-pkey, value: 32768}
  - {type: const, name: networks-max, value: 1024}
  - {type: const, name: ban-label-max, value: 63}
  - {type: enum, name: action, entries: [accept, steer, reject, drop]}
  - {type: enum, name: link, entries: [ib, roce, opa]}
  - type: enum
    name: cause
    doc: What, other than the listen that its source matches, refused a request.
    entries: [none, limit, malformed, closed, path, banned, max-connections, no-memory,
              unknown-source, total, unknown-via]
  - type: enum
    name: counter
    entries: [cm-unmatched, cm-accepted, cm-steered, cm-rejected, cm-dropped, cm-limited,
              cm-malformed, cm-closed, cm-audited, cm-consumer, cm-repeats,
              reject-sent, reject-overflow, reject-failed, stack-rej-sent, rej-received,
              dedup-opened, dedup-suppressed, dedup-answered, dedup-expired, dedup-full,
              responder-overflow, sa-fetched, sa-fetch-failed, sa-masked,
              wrong-class, cm-path-refused, cm-lap-dropped,
              cm-banned, cm-over-max, cm-no-memory, cm-stranger,
              conn-opened, conn-closed, conn-ended, conn-untracked,
              cm-unknown-source, sa-node-queries, sa-forged,
              mad-limited, mad-over-total, mad-limit-audited,
              {name: conn-adopted, value: 43}, reject-withheld, qp-refused,
              cm-unknown-via, cm-out-refused, cm-out-unseen, devx-refused]
  - {type: enum, name: sa-type, entries: [unknown, ib, opa, none]}
  - type: enum
    name: sa-fault
    entries: [none, no-sm, timeout, busy, redirect, status, short, no-path, local]
  - {type: enum, name: sa-policy, entries: [auto, deny, assume]}
  - {type: enum, name: support, entries: [unknown, unsupported, supported]}
  - type: enum
    name: feature
    entries: [traps, notices, cap-mask2, optional-records, ud-multicast, multipath, reinit,
              gid-scoped-multipath, portinfo-mask-match, speed-width-pairs, pa-services,
              unpath-repath, qos, reverse-path-pkey, multicast-top, hierarchy, alias-guids,
              full-portinfo, extended-speeds, multicast-service-records, cable-info,
              portinfo-mask2-match, portinfo-extended, sendonly-full-member, link-width-2x,
              link-speed-hdr, link-speed-ndr, dg-dt-records, switch-cost-records,
              opa-path-record]
  - type: enum
    name: event
    entries: [lost, request, refusal, duplicate, sa, config, mad, unload, rename,
              open, close, stranger, ban, mad-limit, devx]
  - type: enum
    name: change
    entries: [listen-added, listen-deleted, flushed, dedup-set, policy-set, applied,
              confirmed, rolled-back, ban-added, ban-deleted, ban-expired, group-changed,
              group-deleted, mad-limit-set, mad-limit-deleted]
  - {type: enum, name: section, entries: [listen, dedup, sa-policy, group, mad-limit, devx]}
  - type: enum
    name: devx
    doc: |
      When programs are refused new DEVX contexts and DC queue pairs. With "auto", that is
      while there is a ban, or an outgoing or verbs listen that refuses.
    entries: [auto, refuse, allow]
  - {type: enum, name: member-kind, entries: [address, lid, guid]}
  - type: enum
    name: conn-state
    doc: |
      "ending" is a connection whose ends are being told that it is over. It becomes
      "held" if its queue pair could not be stopped, "cut" if it carries no data but the
      application here does not let go, and else "closed". Only a selection with the
      flag "ended" lists the last two.
    entries: [requested, replied, established, closing, ending, held, closed, cut]
  - type: enum
    name: conn-kind
    doc: |
      How a connection was made: through the connection manager, by the verbs alone, or
      in a way that the module did not see and cannot find out. Only the first has a service.
      The last two come only from bypass-get.
    entries: [cm, verbs, unknown, devx, dc]
  - type: enum
    name: closer
    doc: Who or what ended a connection. "room" is a request for which max-connections left none.
    entries: [local, peer, administrator, restart, timeout, device, room]
  - type: enum
    name: blindness
    doc: |
      Why connections are not followed: ftrace refused a probe, or ib_cm did
      something that the probes did not see.
    entries: [none, {name: no-tap, value: 2}, missed]
  - type: enum
    name: selftest-state
    doc: How far one end of a selftest's connection has come.
    entries: [idle, waiting, established, rejected, disconnected, failed]
  - type: enum
    name: selftest-data
    doc: What became of the write that follows a selftest's connection.
    entries: [waiting, written, failed, unsupported]
  - type: enum
    name: precedence
    doc: The rules by which one listen comes before another, in their order.
    entries: [none, priority, service, bits, name]
  - type: enum
    name: outcome
    doc: What became of the last commit, if it had to be confirmed.
    entries: [none, confirmed, rolled-back]

attribute-sets:
  - name: status
    attributes:
      - {name: version, type: string}
      - {name: generation, type: u32, doc: "Grows with every change; starts at 1."}
      - {name: epoch, type: u32, doc: Grows when all listens are replaced at once.}
      - {name: listens, type: u32}
      - {name: entries, type: u32}
      - {name: consumer-listens, type: u32}
      - {name: closed, type: flag, doc: Requests are dropped until the first commit.}
      - {name: send-tap, type: unused}
      - {name: confirm-ms, type: u32, doc: Time left before a rollback; absent if none is due.}
      - {name: dedup-entries, type: u32}
      - {name: cm-gate, type: unused}
      - {name: sections, type: u32, doc: A bit for each section of the configuration in use.}
      - {name: tracking, type: flag, doc: Connections are followed and guarded.}
      - {name: established, type: u32}
      - {name: half-open, type: u32}
      - {name: closing, type: u32}
      - {name: ending, type: u32, doc: Connections whose ends are still being told.}
      - {name: table-size, type: unused}
      - {name: forgotten, type: u64, doc: Records that were pushed out of the history.}
      - {name: bans, type: u32}
      - {name: ban-serial, type: u32, doc: Grows with every change to the bans.}
      - {name: groups, type: u32}
      - {name: members, type: u32}
      - {name: table-bytes, type: u64, doc: The memory that the table of connections has.}
      - {name: table-bytes-max, type: unused}
      - {name: table-fill, type: unused}
      - {name: blindness, type: u8, enum: blindness}
      - {name: unhooked, type: u32, doc: Devices that could not be hooked.}
      - {name: unsurveyed, type: flag, doc: Some device's older queue pairs could not be looked for yet.}
      - {name: evict-due, type: flag, doc: Confirming will end the connections that are refused.}
      - {name: outcome, type: u8, enum: outcome}
      - {name: paused, type: flag, doc: See swap-pause.}
      - {name: devx, type: u8, enum: devx}
      - {name: devx-refused, type: flag, doc: "New DEVX contexts and DC queue pairs are refused now, even to root."}
      - {name: host-limits, type: u32, doc: See ban-add.}
      - {name: flood-age-ms, type: u64, doc: Since a limit last dropped a management request; absent if none has.}
  - name: count
    attributes:
      - {name: id, type: u32, enum: counter}
      - {name: value, type: u64}
  - name: class
    attributes:
      - {name: id, type: u8}
      - {name: requests, type: u64}
      - {name: responses, type: u64}
      - {name: neither, type: u64}
  - name: port
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: link, type: u8, enum: link}
      - {name: active, type: flag}
      - {name: foreign-hook, type: flag, doc: Another module has chained itself in front.}
      - {name: lid, type: u32}
      - {name: count, type: nest, nested-attributes: count, multi-attr: true}
      - {name: class, type: nest, nested-attributes: class, multi-attr: true}
      - {name: guid, type: u64, doc: The device's node GUID.}
      - {name: gid, type: binary, doc: The port's first GID; absent on RoCE.}
      - {name: lmc, type: u8}
      - {name: grh-required, type: flag, doc: "Every packet has a GRH, also within the subnet."}
      - {name: driver, type: string}
      - {name: firmware, type: string}
      - {name: qp1-dead, type: flag, doc: It can send and receive no CM message.}
      - {name: devx-contexts, type: u32, doc: How many of the device's contexts and queue pairs are out of reach. See bypass-get.}
      - {name: former-name, type: string, multi-attr: true, doc: The rules that have it still apply to the device.}
      - {name: networks, type: binary,
         doc: "18 bytes each: an address of the port on RoCE, or else zeros, and then its via as a u16."}
      - {name: hides-vlans, type: flag, doc: Its driver is not known to say on which VLAN a packet has come.}
      - {name: devx, type: flag, doc: Its driver lets programs make queue pairs past the kernel's verbs.}
      - {name: devx-seen, type: flag, doc: "The module sees which contexts have DEVX, and can refuse them."}
  - name: scope
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
  - name: listen
    attributes:
      - {name: name, type: string}
      - {name: service-first, type: u64}
      - {name: service-last, type: u64}
      - {name: from, type: binary, multi-attr: true, checks: {exact-len: 17},
         doc: "An address, then a prefix length of 0 to 128."}
      - {name: from-lid, type: binary, multi-attr: true, checks: {exact-len: 8},
         doc: "The first and the last LID, each a u32."}
      - {name: to, type: binary, multi-attr: true, checks: {exact-len: 17}}
      - {name: claimed-from, type: binary, multi-attr: true, checks: {exact-len: 17}}
      - {name: data, type: binary, checks: {exact-len: 92}}
      - {name: data-mask, type: binary, checks: {exact-len: 92}}
      - {name: device, type: string}
      - {name: port, type: u8, doc: Absent or 0 means every port.}
      - {name: priority, type: s32}
      - {name: action, type: u8, enum: action}
      - {name: reject-reason, type: u16}
      - {name: reject-data, type: binary}
      - {name: steer-first, type: u64}
      - {name: steer-last, type: u64}
      - {name: limit, type: u32}
      - {name: limit-period, type: u16, doc: Seconds.}
      - {name: burst, type: u32}
      - {name: audit, type: flag}
      - {name: hits, type: u64}
      - {name: owner, type: string, doc: "The consumer's module; absent for the administrator's."}
      - {name: generation, type: u32}
      - {name: more-service, type: binary, multi-attr: true, checks: {exact-len: 16},
         doc: "A further range above service-last: its first and last ID, each a u64."}
      - {name: more-device, type: nest, nested-attributes: scope, multi-attr: true}
      - {name: limit-prefix4, type: u8, doc: "Sources that share this many bits share a limit."}
      - {name: limit-prefix6, type: u8}
      - {name: extended-action, type: u8, doc: Never sent. Its number stays taken.}
      - {name: max-connections, type: u32, doc: For each source.}
      - {name: claimed-same, type: flag, doc: "A further value of claimed-from: the packet's source."}
      - {name: from-guid, type: u64, multi-attr: true, doc: The GUID of a port.}
      - {name: from-group, type: string, multi-attr: true}
      - {name: hidden, type: flag, doc: "It has data or reject-data, which only the administrator is given."}
      - {name: via, type: u16, multi-attr: true}
      - {name: user, type: binary, multi-attr: true, checks: {exact-len: 8},
         doc: "The first and the last user ID, each a u32. Only with outgoing or verbs."}
      - {name: outgoing, type: flag,
         doc: "It judges what this host asks for. The kinds of from still name the far host, and to this one."}
      - {name: verbs, type: flag, doc: "It judges queue pairs that use no connection manager. Its service is 0."}
  - name: candidate
    attributes:
      - {name: name, type: string}
      - {name: service-first, type: u64}
      - {name: service-last, type: u64}
      - {name: priority, type: s32}
      - {name: bits, type: u16}
      - {name: audit, type: flag}
      - {name: action, type: u8, enum: action}
      - {name: reject-reason, type: u16}
      - {name: target, type: u64}
      - {name: member, type: binary, doc: The member of a group by which it matches.}
      - {name: group, type: string}
  - name: explain
    attributes:
      - {name: service, type: u64}
      - {name: address, type: binary, checks: {exact-len: 16}}
      - {name: lid, type: u32}
      - {name: data, type: binary, checks: {exact-len: 92}}
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: winner, type: nest, nested-attributes: candidate}
      - {name: candidate, type: nest, nested-attributes: candidate, multi-attr: true,
         doc: "The best listens that match, in order of precedence."}
      - {name: consumer, type: string}
      - {name: closed, type: flag}
      - {name: ban, type: nest, nested-attributes: ban, doc: It outranks the winner.}
      - {name: guid, type: u64, doc: "The source's; if the request has none, as the SA gave it."}
      - {name: unknown, type: flag, doc: "The source's GUID is needed, and is not known."}
      - {name: rival, type: string, doc: The next listen after the winner that could decide.}
      - {name: wins-by, type: u8, enum: precedence, doc: The rule that puts the winner before it.}
      - {name: via, type: u16}
      - {name: outgoing, type: flag, doc: "As in a listen. Of the data, only the destination in its IP CM header counts."}
      - {name: verbs, type: flag}
      - {name: uid, type: u32}
      - {name: unknown-via, type: flag, doc: "The via is needed, and is not known."}
  - name: dedup
    attributes:
      - {name: class, type: u8}
      - {name: hold-ms, type: u32, doc: 0 disables the class.}
      - {name: suppressed, type: u64}
  - name: policy
    attributes:
      - {name: device, type: string, doc: Absent means every device.}
      - {name: port, type: u8}
      - {name: feature, type: u8, enum: feature}
      - {name: policy, type: u8, enum: sa-policy}
  - name: bypass
    attributes:
      - {name: devx, type: u8, enum: devx}
  - name: config
    attributes:
      - {name: listen, type: nest, nested-attributes: listen, multi-attr: true}
      - {name: dedup, type: nest, nested-attributes: dedup, multi-attr: true}
      - {name: policy, type: nest, nested-attributes: policy, multi-attr: true}
      - {name: generation, type: u32, doc: Fail with ESTALE unless this one is running.}
      - {name: confirm-ms, type: u32}
      - {name: group, type: nest, nested-attributes: group, multi-attr: true,
         doc: "As in group-add, and before any listen that uses it."}
      - {name: mad-limit, type: nest, nested-attributes: mad-limit, multi-attr: true}
      - {name: evict, type: flag, doc: "With confirm-ms: confirming ends the connections that it refuses. A further commit with confirm-ms keeps that."}
      - {name: devx, type: nest, nested-attributes: bypass, doc: Absent means auto.}
  - name: capability
    attributes:
      - {name: feature, type: u8, enum: feature}
      - {name: advertised, type: u8, enum: support}
      - {name: policy, type: u8, enum: sa-policy}
      - {name: result, type: u8, enum: support}
  - name: sa
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: type, type: u8, enum: sa-type}
      - {name: cap-mask, type: u16}
      - {name: cap-mask2, type: u32}
      - {name: age-ms, type: u64}
      - {name: fault, type: u8, enum: sa-fault, doc: Why the last query failed.}
      - {name: mad-status, type: u16}
      - {name: capability, type: nest, nested-attributes: capability, multi-attr: true}
      - {name: nodes, type: u32, doc: The ports of the subnet whose GUIDs are known.}
      - {name: nodes-age-ms, type: u64, doc: Since the SA last answered about one.}
      - {name: nodes-fault, type: u8, enum: sa-fault}
      - {name: nodes-pending, type: flag, doc: The SA is being asked about the ports that rules or commands name.}
  - name: record
    attributes:
      - {name: dgid, type: binary}
      - {name: sgid, type: binary}
      - {name: dlid, type: u32}
      - {name: slid, type: u32}
      - {name: flow-label, type: u32}
      - {name: pkey, type: u16}
      - {name: hop-limit, type: u8}
      - {name: traffic-class, type: u8}
      - {name: sl, type: u8}
      - {name: mtu, type: u8}
      - {name: rate, type: u8}
      - {name: lifetime, type: u8}
      - {name: preference, type: u8}
      - {name: reversible, type: flag}
  - name: path
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: dgid, type: binary, checks: {exact-len: 16}}
      - {name: pkey, type: u16}
      - {name: all, type: flag}
      - {name: timeout-ms, type: u32}
      - {name: type, type: u8, enum: sa-type}
      - {name: fault, type: u8, enum: sa-fault}
      - {name: mad-status, type: u16}
      - {name: record, type: nest, nested-attributes: record, multi-attr: true}
  - name: talker
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: address, type: binary}
      - {name: lid, type: u32}
      - {name: class, type: u8}
      - {name: service, type: u64, doc: A service ID for the CM; else an attribute ID.}
      - {name: requests, type: u64}
      - {name: duplicates, type: u64}
      - {name: peak, type: u32, doc: The most requests in one second.}
      - {name: via, type: u16}
  - name: filter
    attributes:
      - {name: events, type: u32, doc: A bit for each kind of event wanted.}
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: service-first, type: u64}
      - {name: service-last, type: u64}
      - {name: from, type: unused}
      - {name: from-lid, type: unused}
      - {name: listen, type: string}
      - {name: action, type: u8, enum: action}
      - {name: notable, type: flag, doc: "Leave out admitted requests, and what opens and closes by itself."}
      - {name: member, type: binary, checks: {exact-len: 33}, doc: It has the peer.}
      - {name: connections, type: flag, doc: "With notable: keep what opens and closes by itself."}
  - name: event
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: address, type: binary, doc: The peer's.}
      - {name: lid, type: u32}
      - {name: kind, type: u8, enum: event}
      - {name: time-ns, type: u64}
      - {name: lost, type: u64, doc: How many events were lost since the last such report.}
      - {name: service, type: u64}
      - {name: target, type: u64, doc: The service that the request was steered to.}
      - {name: listen, type: string}
      - {name: action, type: u8, enum: action}
      - {name: cause, type: u8, enum: cause}
      - {name: reason, type: u16, doc: "A REJ's reason, or a SIDR REP's status."}
      - {name: audit, type: flag}
      - {name: sidr, type: flag}
      - {name: repeat, type: flag}
      - {name: sent, type: flag}
      - {name: ours, type: flag}
      - {name: class, type: u8}
      - {name: tid, type: u64}
      - {name: data, type: binary, doc: "A whole MAD, or a refusal's private data."}
      - {name: change, type: u8, enum: change}
      - {name: generation, type: u32}
      - {name: sa-type, type: u8, enum: sa-type}
      - {name: cap-mask, type: u16}
      - {name: cap-mask2, type: u32}
      - {name: fault, type: u8, enum: sa-fault}
      - {name: named-address, type: binary, doc: "With the cause path, the end that is refused."}
      - {name: named-lid, type: u32}
      - {name: old-name, type: string, doc: The device's name before a rename.}
      - {name: rules-lost, type: unused}
      - {name: rules-gained, type: u32, doc: Listens and SA policies that have the new name.}
      - {name: initiated, type: flag, doc: This host asked for the connection.}
      - {name: duration-ms, type: u64, doc: Of a connection that closed; or of a ban that has an end.}
      - {name: closer, type: u8, enum: closer}
      - {name: message, type: u16, doc: The attribute ID of a stranger's CM message.}
      - {name: member, type: binary}
      - {name: guid, type: u64, doc: "Of the peer's port, if the SA has given it."}
      - {name: description, type: string, doc: "Of the peer's node. The peer chooses these bytes."}
      - {name: group, type: string}
      - {name: count, type: u32, doc: The requests of this source that were over a limit since its last event.}
      - {name: pid, type: u32, doc: "Of the process here that was judged, or made the change; absent for the kernel."}
      - {name: owner, type: string, doc: "Its name, or the module's. A process chooses these bytes."}
      - {name: uid, type: u32, doc: Of that process.}
      - {name: login-uid, type: u32, doc: "Of the user who logged in to run it, if anyone did."}
      - {name: added-members, type: binary, doc: "Of the group, as in group-add."}
      - {name: removed-members, type: binary}
      - {name: note, type: string, doc: The reason for a ban.}
      - {name: rules-kept, type: u32, doc: "Listens and SA policies that have the old name, and still apply."}
      - {name: via, type: u16, doc: Of the peer; or of a ban that was changed.}
      - {name: named-via, type: u16}
      - {name: bypass, type: u8, enum: conn-kind, doc: "What a program was refused: devx or dc."}
      - {name: ban-owner, type: string}
      - {name: limit, type: u32, doc: "With member and class: the rate of a host limit that was set."}
      - {name: limit-period, type: u16}
  - name: end
    attributes:
      - {name: address, type: binary, checks: {exact-len: 16}}
      - {name: lid, type: u32}
      - {name: port, type: u8, doc: "Ours, through which it takes part; 0 is any."}
      - {name: via, type: u16}
  - name: conn
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: address, type: binary, checks: {exact-len: 16}, doc: The peer's.}
      - {name: lid, type: u32}
      - {name: service, type: u64, doc: The one that was asked for.}
      - {name: target, type: u64, doc: "The one that was reached, which differs after a steer."}
      - {name: listen, type: string}
      - {name: initiated, type: flag}
      - {name: state, type: u8, enum: conn-state}
      - {name: since-ns, type: u64}
      - {name: id, type: u32, doc: Our communication ID.}
      - {name: qpn, type: u32}
      - {name: peer-id, type: u32}
      - {name: peer-qpn, type: u32}
      - {name: peer-silent, type: flag, doc: "It was told of the end, and did not answer."}
      - {name: guid, type: u64, doc: "In the history, the port that had the LID, if that was known."}
      - {name: handle, type: u64, doc: Names it in a selection. It equals the communication ID if there is one.}
      - {name: kind, type: u8, enum: conn-kind}
      - {name: local-address, type: binary, checks: {exact-len: 16}}
      - {name: local-lid, type: u32, doc: "Absent if it is the port's own, or not known."}
      - {name: owner, type: string, doc: "The module or the process that has its queue pair. Absent if it has none."}
      - {name: pid, type: u32, doc: Absent for the kernel.}
      - {name: uid, type: u32, doc: Only with pid and owner.}
      - {name: older, type: flag, doc: It was there before the module saw it. since-ns is when it was found.}
      - {name: end, type: nest, nested-attributes: end, multi-attr: true,
         doc: "A further host that its paths lead to. Only a paused module gives this and the next four."}
      - {name: sl, type: u8}
      - {name: gid-type, type: u8}
      - {name: peer-guid, type: u64, doc: "As ib_cm has it. Absent, like data, if the request was not seen."}
      - {name: data, type: binary, checks: {exact-len: 92}}
      - {name: via, type: u16}
      - {name: alias-key, type: binary, checks: {exact-len: 16},
         doc: "The key of the GUIDs that are made up where two hosts give one. Only from a paused module that has used it."}
      - {name: last-ns, type: u64, doc: "This and the rest are only in the history, where since-ns is the first time."}
      - {name: count, type: u32}
      - {name: closer, type: u8, enum: closer, doc: Of the last connection that has closed.}
      - {name: action, type: u8, enum: action, doc: "Only for a refusal, or for a hit of an audit listen."}
      - {name: cause, type: u8, enum: cause}
      - {name: audit, type: flag}
  - name: selection
    attributes:
      - {name: from, type: binary, checks: {exact-len: 33}, doc: "A member with the peer, or another end."}
      - {name: service-first, type: u64, doc: Asked for or steered to.}
      - {name: service-last, type: u64}
      - {name: refused, type: flag, doc: The running configuration would refuse it.}
      - {name: staged, type: flag, doc: This socket's configuration would refuse it.}
      - {name: banned, type: flag}
      - {name: ended, type: flag, doc: "It is being ended, or an end did not answer."}
      - {name: count, type: u32}
      - {name: to, type: binary, checks: {exact-len: 33}, doc: A member with our own address.}
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: handle, type: u64}
      - {name: verbs, type: flag, doc: It was made without the connection manager.}
      - {name: unsure, type: flag, doc: "List those instead of which too little is known to say. They are never ended."}
      - {name: via, type: u16}
      - {name: own, type: flag, doc: "Also what this host has asked for, and what used no connection manager."}
      - {name: verdicts, type: flag, doc: "In place of connections: refusals, and the hits of audit listens."}
      - {name: listen, type: string, doc: This listen has admitted it.}
      - {name: uid-first, type: u32, doc: Of its owner. The kernel counts as root.}
      - {name: uid-last, type: u32}
  - name: ban
    attributes:
      - {name: member, type: binary, checks: {exact-len: 33}}
      - {name: left-ms, type: u64, doc: Absent if the ban has no end.}
      - {name: note, type: string, doc: Its reason. A ban that exists keeps its own if this is absent.}
      - {name: author, type: u32, doc: "A user ID. The default is that of the sender's login, or else the sender's."}
      - {name: hits, type: u64, doc: "How often it has refused. In a request, where a new ban's count starts."}
      - {name: force, type: flag, doc: A ban that exists may be shortened.}
      - {name: via, type: u16, doc: It holds only there. Bans with different vias are different bans.}
      - {name: owner, type: string, doc: "Bans with different owners are different bans too. Absent for the administrator's."}
      - {name: name, type: string, doc: "Under which the host was banned. A ban that exists keeps its own if this is absent."}
      - {name: class, type: u8, doc: "This and the rest are only in a host limit, and are as in mad-limit."}
      - {name: limit, type: u32}
      - {name: limit-period, type: u16}
      - {name: burst, type: u32}
      - {name: audit, type: flag}
  - name: bans
    attributes:
      - {name: ban, type: nest, nested-attributes: ban, multi-attr: true}
      - {name: count, type: u32, doc: The connections that are now being ended.}
  - name: group
    attributes:
      - {name: name, type: string, doc: Letter case is kept but makes no difference.}
      - {name: members, type: binary, multi-attr: true, doc: "Any number of them, one after another."}
      - {name: count, type: u32}
      - {name: with-members, type: flag}
  - name: node
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: lid, type: u32, doc: The first of its LIDs.}
      - {name: guid, type: u64}
      - {name: node-guid, type: u64}
      - {name: description, type: string}
      - {name: wanted, type: u32, multi-attr: true, doc: A LID to ask about.}
  - name: mad-limit
    attributes:
      - {name: class, type: u8}
      - {name: limit, type: u32, doc: For each source.}
      - {name: limit-period, type: u16, doc: Seconds.}
      - {name: burst, type: u32}
      - {name: total, type: u32, doc: For all sources together.}
      - {name: total-period, type: u16}
      - {name: audit, type: flag}
      - {name: exempt, type: binary, multi-attr: true, checks: {exact-len: 33}, doc: A member.}
      - {name: exempt-group, type: string, multi-attr: true}
      - {name: limited, type: u64, doc: Requests of the class that were over it.}
      - {name: auto, type: flag, doc: In place of the numbers.}
      - {name: from, type: binary, multi-attr: true, checks: {exact-len: 33}, doc: "A member. The limit is only for these, and may be 0."}
      - {name: from-group, type: string, multi-attr: true}
  - name: server
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: class, type: u8}
      - {name: answers, type: u32, doc: A second. This and the delays are of the last five to ten seconds.}
      - {name: median-us, type: u32}
      - {name: p99-us, type: u32}
      - {name: queue, type: u32}
      - {name: unheard, type: flag, doc: "No answer is seen, so an automatic limit drops nothing."}
  - name: unhooked
    attributes:
      - {name: device, type: string}
      - {name: errno, type: u32}
  - name: selftest
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: action, type: u8, enum: action, doc: What the test's own listen is to do with the request.}
      - {name: service, type: u64, doc: The one that is asked for.}
      - {name: target, type: u64, doc: The one on which the test listens.}
      - {name: arrived, type: flag, doc: The request has come back to the hook.}
      - {name: client, type: u8, enum: selftest-state}
      - {name: server, type: u8, enum: selftest-state}
      - {name: reason, type: u16, doc: Of the REJ that the client got.}
      - {name: data, type: u8, enum: selftest-data}
      - {name: stopped, type: flag, doc: "Both queue pairs are in the error state, where the test never puts them."}
  - name: former
    attributes:
      - {name: device, type: string}
      - {name: name, type: string}
  - name: swap
    attributes:
      - {name: conn, type: nest, nested-attributes: conn, multi-attr: true, doc: From conn-get.}
      - {name: visit, type: nest, nested-attributes: conn, multi-attr: true, doc: From history-get.}
      - {name: former, type: nest, nested-attributes: former, multi-attr: true, doc: A name that a device has had.}
      - {name: generation, type: u32}
      - {name: outcome, type: u8, enum: outcome}
      - {name: forgotten, type: u64}
      - {name: context, type: nest, nested-attributes: conn, multi-attr: true, doc: From bypass-get.}
  - name: listen-filter
    attributes:
      - {name: name, type: string}
      - {name: service, type: u64, doc: "It is for this service, or steers to it."}
      - {name: for-anyone, type: flag, doc: It names no source.}
      - {name: most, type: u32, doc: Stop after so many listens.}
  - name: network
    attributes:
      - {name: device, type: string}
      - {name: port, type: u8}
      - {name: via, type: u16}
      - {name: connections, type: u32}

operations:
  list:
    - name: status-get
      doc: Describe the module.
      attribute-set: status
      do:
        reply:
          attributes: [version, generation, epoch, listens, entries, consumer-listens, closed,
                       confirm-ms, dedup-entries, sections, tracking,
                       established, half-open, closing, ending, forgotten, bans,
                       ban-serial, groups, members, table-bytes,
                       blindness, unhooked, unsurveyed, evict-due, outcome, paused, devx, devx-refused,
                       host-limits, flood-age-ms]
    - name: port-get
      doc: List the hooked ports with their counters.
      attribute-set: port
      dump:
        pre: ibcm_nl_port_get_start
        reply:
          attributes: [device, port, link, active, foreign-hook, lid, count, class, guid, gid, lmc,
                       grh-required, driver, firmware, qp1-dead, devx-contexts, former-name,
                       networks, hides-vlans, devx, devx-seen]
    - name: listen-add
      doc: Add a listen, and answer with it.
      attribute-set: listen
      flags: [admin-perm]
      do:
        request:
          attributes: [name, service-first, service-last, from, from-lid, to, claimed-from, data,
                       data-mask, device, port, priority, action, reject-reason, reject-data,
                       steer-first, steer-last, limit, limit-period, burst, audit, more-service,
                       more-device, limit-prefix4, limit-prefix6, max-connections, claimed-same,
                       from-guid, from-group, via, user, outgoing, verbs]
        reply: &listen-reply
          attributes: [name, service-first, service-last, from, from-lid, to, claimed-from, data,
                       data-mask, device, port, priority, action, reject-reason, reject-data,
                       steer-first, steer-last, limit, limit-period, burst, audit, hits, owner,
                       generation, more-service, more-device, limit-prefix4, limit-prefix6,
                       max-connections, claimed-same, from-guid, from-group, hidden, via, user,
                       outgoing, verbs]
    - name: listen-del
      doc: |
        Delete a listen. EBUSY that points at the name means that a consumer owns
        it. Any other means that a commit awaits confirmation.
      attribute-set: listen
      flags: [admin-perm]
      do:
        request:
          attributes: [name]
    - name: listen-get
      doc: |
        List the administrator's listens by name, then the consumers'. One that
        stays in place during the dump appears exactly once.
      attribute-set: listen
      dump:
        pre: ibcm_nl_listen_get_start
        post: ibcm_nl_listen_get_done
        reply: *listen-reply
    - name: listen-flush
      doc: Delete all of the administrator's listens.
      attribute-set: listen
      flags: [admin-perm]
      do: {}
    - name: explain
      doc: |
        Match an imagined request. No counter moves. Only the administrator may try
        the application's private data on listens that look at it.
      attribute-set: explain
      do:
        request:
          attributes: [service, address, lid, data, device, port, guid, via, outgoing, verbs, uid]
        reply:
          attributes: [winner, candidate, consumer, closed, ban, guid, unknown, rival, wins-by, unknown-via]
    - name: dedup-set
      doc: Enable or disable duplicate suppression for a class.
      attribute-set: dedup
      flags: [admin-perm]
      do:
        request:
          attributes: [class, hold-ms]
    - name: dedup-get
      doc: List the classes for which suppression is enabled.
      attribute-set: dedup
      dump:
        reply:
          attributes: [class, hold-ms, suppressed]
    - name: policy-set
      doc: Set a feature's policy, replacing those of narrower scope.
      attribute-set: policy
      flags: [admin-perm]
      do:
        request: &policy-all
          attributes: [device, port, feature, policy]
    - name: policy-get
      doc: List the SA policies.
      attribute-set: policy
      dump:
        reply: *policy-all
    - name: config-begin
      doc: Start an empty configuration aside. It is discarded when the socket closes.
      attribute-set: config
      flags: [admin-perm]
      do: {}
    - name: config-add
      doc: Add to this socket's configuration. Any failure past the policy discards all of it.
      attribute-set: config
      flags: [admin-perm]
      do:
        request:
          attributes: [listen, dedup, policy, group, mad-limit, devx]
    - name: config-commit
      doc: Swap this socket's configuration in.
      attribute-set: config
      flags: [admin-perm]
      do:
        request:
          attributes: [generation, confirm-ms, evict]
    - name: config-confirm
      doc: Keep a configuration that was committed with confirm-ms.
      attribute-set: config
      flags: [admin-perm]
      do: {}
    - name: sa-get
      doc: List what is known of each port's SA.
      attribute-set: sa
      dump:
        reply:
          attributes: [device, port, type, cap-mask, cap-mask2, age-ms, fault, mad-status,
                       capability, nodes, nodes-age-ms, nodes-fault, nodes-pending]
    - name: sa-refresh
      doc: Forget the cached ClassPortInfo and start asking again.
      attribute-set: sa
      flags: [admin-perm]
      do:
        request:
          attributes: [device, port]
    - name: path-query
      doc: Start a path query; path-ntf brings the result. Closing the socket cancels it.
      attribute-set: path
      flags: [admin-perm]
      do:
        request:
          attributes: [device, port, dgid, pkey, all, timeout-ms]
    - name: path-ntf
      doc: The result of path-query, sent to the socket that asked.
      attribute-set: path
      event:
        attributes: [device, port, type, fault, mad-status, record]
    - name: talker-get
      doc: List the busiest pairs of source and service.
      attribute-set: talker
      flags: [admin-perm]
      dump:
        reply:
          attributes: [device, port, address, lid, class, service, requests, duplicates, peak, via]
    - name: subscribe
      doc: Send event-ntf to this socket until it closes.
      attribute-set: filter
      flags: [admin-perm]
      do:
        request:
          attributes: [events, device, port, service-first, service-last, listen, action, notable,
                       member, connections]
    - name: event-ntf
      doc: One event, sent to each subscriber whose filter it passes.
      attribute-set: event
      event:
        attributes: [device, port, address, lid, kind, time-ns, lost, service, target, listen,
                     action, cause, reason, audit, sidr, repeat, sent, ours, class, tid, data,
                     change, generation, sa-type, cap-mask, cap-mask2, fault, named-address,
                     named-lid, old-name, rules-gained, initiated, duration-ms, closer,
                     message, member, guid, description, group, count, pid, owner, uid, login-uid,
                     added-members, removed-members, note, rules-kept, via, named-via, bypass,
                     ban-owner, limit, limit-period]
    - name: config-rollback
      doc: Return now to the configuration that a commit with confirm-ms replaced.
      attribute-set: config
      flags: [admin-perm]
      do: {}
    - name: conn-get
      doc: |
        List the connections that meet every attribute of a selection. The answers
        have the attributes of the set "conn". A connection that lasts through the
        dump appears once.
      attribute-set: selection
      flags: [admin-perm]
      dump:
        request:
          attributes: [from, service-first, service-last, refused, staged, banned, ended, to, device,
                       port, handle, verbs, unsure, via, listen, uid-first, uid-last]
    - name: conn-end
      doc: |
        Stop the queue pairs of the selected connections, and start to tell both ends. One
        that could not be stopped is then listed as "held".
      attribute-set: selection
      flags: [admin-perm]
      do:
        request:
          attributes: [from, service-first, service-last, refused, banned, to, device, port, handle, verbs, via,
                       listen, uid-first, uid-last]
        reply:
          attributes: [count]
    - name: history-get
      doc: |
        List the hosts that have had a connection to this one, by service. The answers have
        the attributes of the set "conn". A paused module gives all of its history.
      attribute-set: selection
      flags: [admin-perm]
      dump:
        request:
          attributes: [from, own, verdicts]
    - name: ban-add
      doc: |
        Ban hosts, or make their bans last longer, and end their connections as conn-end does.
        A ban with a class is a host limit. It leaves connections alone, and limits the host's
        management requests of that class. One request has only bans, or only host limits.
      attribute-set: bans
      flags: [admin-perm]
      do:
        request:
          attributes: [ban]
        reply:
          attributes: [count]
    - name: ban-del
      doc: Lift bans. If one of them does not exist, none is lifted.
      attribute-set: bans
      flags: [admin-perm]
      do:
        request:
          attributes: [ban]
    - name: ban-get
      doc: List the bans, or those with exactly this member and via. With the attribute class, whatever its value, list the host limits.
      attribute-set: ban
      dump:
        request:
          attributes: [member, via, class]
        reply:
          attributes: [member, left-ms, note, author, hits, via, owner, name, class, limit, limit-period, burst, audit]
    - name: group-add
      doc: Add all of the members to a group, or none. The group is made if there is none of this name.
      attribute-set: group
      flags: [admin-perm]
      do:
        request:
          attributes: [name, members]
    - name: group-del
      doc: |
        Remove members, all of which must be there. Without the attribute, delete the
        group. EBUSY that points at the name means that a listen or a limit uses it.
      attribute-set: group
      flags: [admin-perm]
      do:
        request:
          attributes: [name, members]
    - name: group-get
      doc: |
        List the groups, or one, each with its count. With with-members, further
        messages follow that each have a name and some members.
      attribute-set: group
      dump:
        request:
          attributes: [name, with-members]
        reply:
          attributes: [name, members, count]
    - name: node-get
      doc: List the ports of each subnet, as the SA has given them.
      attribute-set: node
      flags: [admin-perm]
      dump:
        reply:
          attributes: [device, port, lid, guid, node-guid, description]
    - name: node-refresh
      doc: |
        Have ports ask their SAs who has the wanted LIDs, where that is not known or is old.
        With none, they ask for all ports of the subnet, unless they have just done so.
      attribute-set: node
      flags: [admin-perm]
      do:
        request:
          attributes: [device, port, wanted]
    - name: mad-limit-set
      doc: Limit the requests of a management class, in place of any limit with the same class and the same from, in the same order.
      attribute-set: mad-limit
      flags: [admin-perm]
      do:
        request:
          attributes: [class, limit, limit-period, burst, total, total-period, audit, exempt,
                       exempt-group, auto, from, from-group]
    - name: mad-limit-del
      doc: Remove such a limit.
      attribute-set: mad-limit
      flags: [admin-perm]
      do:
        request:
          attributes: [class, from, from-group]
    - name: mad-limit-get
      doc: List those limits.
      attribute-set: mad-limit
      dump:
        pre: ibcm_nl_mad_limit_get_start
        reply:
          attributes: [class, limit, limit-period, burst, total, total-period, audit, exempt,
                       exempt-group, limited, auto, from, from-group]
    - name: config-get
      doc: |
        Give the configuration as it was at one moment, however busy its writers are. The
        module first copies all of it. A group comes in several nests, as in group-get.
      attribute-set: config
      flags: [admin-perm]
      dump:
        pre: ibcm_nl_config_get_start
        post: ibcm_nl_config_get_done
        reply:
          attributes: [listen, dedup, policy, generation, group, mad-limit, devx]
    - name: selftest-start
      doc: |
        Have a port connect to itself, on a new service ID that only a listen of the
        test's own applies to. The connection replaces this socket's last one on the
        port, and goes when the socket closes. EHOSTUNREACH means that the port cannot
        reach itself, and EBUSY that another socket is testing it.
      attribute-set: selftest
      flags: [admin-perm]
      do:
        request:
          attributes: [device, port, action]
    - name: selftest-get
      doc: Say how far this socket's connection on a port has come.
      attribute-set: selftest
      flags: [admin-perm]
      do:
        request:
          attributes: [device, port]
        reply:
          attributes: [service, target, arrived, client, server, reason, data, stopped]
    - name: unhooked-get
      doc: List the devices that could not be hooked. Under any rule, their requests are dropped.
      attribute-set: unhooked
      dump:
        reply:
          attributes: [device, errno]
    - name: swap-pause
      doc: |
        Drop every CM message until swap-resume. Refuse other processes, with EAGAIN, each
        command that needs privilege, except dumps, subscribe and this one.
      attribute-set: swap
      flags: [admin-perm]
      do: {}
    - name: swap-inherit
      doc: Tell a paused module what an earlier one knew. What is no longer so is passed over.
      attribute-set: swap
      flags: [admin-perm]
      do:
        request:
          attributes: [conn, visit, former, generation, outcome, forgotten, context]
    - name: swap-resume
      doc: End the pause.
      attribute-set: swap
      flags: [admin-perm]
      do: {}
    - name: server-get
      doc: Describe each port's server for each class that has a limit, if it has had a request.
      attribute-set: server
      dump:
        reply:
          attributes: [device, port, class, answers, median-us, p99-us, queue, unheard]
    - name: group-has
      doc: Say which of up to members-asked-max members a group has, just as they are given. ENOENT means that there is no such group.
      attribute-set: group
      do:
        request:
          attributes: [name, members]
        reply:
          attributes: [members]
    - name: bypass-get
      doc: |
        List the contexts that have DEVX, and the queue pairs of a driver's own type, under their
        device's first port. The module can neither judge nor stop what these connect. "id" is the
        context's number, and "older" means that DEVX is only assumed. A paused module also gives
        the contexts that have neither, with the kind "verbs".
      attribute-set: conn
      flags: [admin-perm]
      dump:
        reply:
          attributes: [device, port, kind, state, since-ns, id, owner, pid, uid, older]
    - name: listen-find
      doc: As listen-get, but only the listens that meet every attribute. The answers have the attributes of the set "listen".
      attribute-set: listen-filter
      dump:
        pre: ibcm_nl_listen_find_start
        post: ibcm_nl_listen_get_done
        request:
          attributes: [name, service, for-anyone, most]
    - name: network-get
      doc: Count the connections by port and via.
      attribute-set: network
      flags: [admin-perm]
      dump:
        reply:
          attributes: [device, port, via, connections]
