// SPDX-License-Identifier: GPL-2.0

// Code generated from docs/netlink/ibcm.yaml. DO NOT EDIT.

package ibcm

import "ibcm/ctl/internal/uapi"

func (v *Status) decode(a decoder) {
	switch a.Type() {
	case uapi.AStatusVersion:
		v.Version = a.String()
	case uapi.AStatusGeneration:
		setNumber(&v.Generation, a.Uint32())
	case uapi.AStatusEpoch:
		setNumber(&v.epoch, a.Uint32())
	case uapi.AStatusListens:
		setNumber(&v.Listens, a.Uint32())
	case uapi.AStatusEntries:
		setNumber(&v.Entries, a.Uint32())
	case uapi.AStatusConsumerListens:
		setNumber(&v.ConsumerListens, a.Uint32())
	case uapi.AStatusClosed:
		v.Closed = a.Flag()
	case uapi.AStatusDedupEntries:
		setNumber(&v.DedupEntries, a.Uint32())
	case uapi.AStatusSections:
		setNumber(&v.sections, a.Uint32())
	case uapi.AStatusTracking:
		v.Tracking = a.Flag()
	case uapi.AStatusEstablished:
		setNumber(&v.Established, a.Uint32())
	case uapi.AStatusHalfOpen:
		setNumber(&v.HalfOpen, a.Uint32())
	case uapi.AStatusClosing:
		setNumber(&v.Closing, a.Uint32())
	case uapi.AStatusEnding:
		setNumber(&v.Ending, a.Uint32())
	case uapi.AStatusForgotten:
		setNumber(&v.Forgotten, a.Uint64())
	case uapi.AStatusBans:
		setNumber(&v.Bans, a.Uint32())
	case uapi.AStatusBanSerial:
		setNumber(&v.banSerial, a.Uint32())
	case uapi.AStatusGroups:
		setNumber(&v.Groups, a.Uint32())
	case uapi.AStatusMembers:
		setNumber(&v.Members, a.Uint32())
	case uapi.AStatusTableBytes:
		setNumber(&v.TableBytes, a.Uint64())
	case uapi.AStatusBlindness:
		setNumber(&v.Blindness, a.Uint8())
	case uapi.AStatusUnhooked:
		setNumber(&v.Unhooked, a.Uint32())
	case uapi.AStatusUnsurveyed:
		v.Unscanned = a.Flag()
	case uapi.AStatusEvictDue:
		v.EvictDue = a.Flag()
	case uapi.AStatusOutcome:
		setNumber(&v.Outcome, a.Uint8())
	case uapi.AStatusPaused:
		v.Paused = a.Flag()
	case uapi.AStatusDevx:
		setNumber(&v.DEVX, a.Uint8())
	case uapi.AStatusDevxRefused:
		v.DEVXRefused = a.Flag()
	case uapi.AStatusHostLimits:
		setNumber(&v.HostLimits, a.Uint32())
	case uapi.AStatusFloodAgeMs:
		v.FloodAge = a.milliseconds64()
	case uapi.AStatusConfirmMs:
		v.decodeRest(a)
	}
}

func (v *NetworkCount) decode(a decoder) {
	switch a.Type() {
	case uapi.ANetworkDevice:
		v.Device.Name = a.String()
	case uapi.ANetworkPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.ANetworkVia:
		setNumber(&v.Via, a.Uint16())
	case uapi.ANetworkConnections:
		setNumber(&v.Connections, a.Uint32())
	}
}

func (v ListenFilter) encode(e encoder) {
	if !isZero(v.Name) {
		e.String(uapi.AListenFilterName, v.Name)
	}
	if v.Service != nil {
		e.Uint64(uapi.AListenFilterService, uint64(*v.Service))
	}
	e.Flag(uapi.AListenFilterForAnyone, v.ForAnyone)
	if !isZero(v.Most) {
		e.Uint32(uapi.AListenFilterMost, uint32(v.Most))
	}
}

func (v *Unhooked) decode(a decoder) {
	switch a.Type() {
	case uapi.AUnhookedDevice:
		v.Device.Name = a.String()
	case uapi.AUnhookedErrno:
		setNumber(&v.Errno, a.Uint32())
	}
}

func (v *count) decode(a decoder) {
	switch a.Type() {
	case uapi.ACountID:
		setNumber(&v.ID, a.Uint32())
	case uapi.ACountValue:
		setNumber(&v.Value, a.Uint64())
	}
}

func (v *ClassCount) decode(a decoder) {
	switch a.Type() {
	case uapi.AClassID:
		setNumber(&v.Class, a.Uint8())
	case uapi.AClassRequests:
		setNumber(&v.Requests, a.Uint64())
	case uapi.AClassResponses:
		setNumber(&v.Responses, a.Uint64())
	case uapi.AClassNeither:
		setNumber(&v.Neither, a.Uint64())
	}
}

func (v *Port) decode(a decoder) {
	switch a.Type() {
	case uapi.APortDevice:
		v.Device.Name = a.String()
	case uapi.APortPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.APortLink:
		setNumber(&v.Link, a.Uint8())
	case uapi.APortActive:
		v.Active = a.Flag()
	case uapi.APortForeignHook:
		v.ForeignHook = a.Flag()
	case uapi.APortLID:
		setNumber(&v.LID, a.Uint32())
	case uapi.APortClass:
		v.Classes = append(v.Classes, nested(a, (*ClassCount).decode))
	case uapi.APortGuid:
		setNumber(&v.GUID, a.Uint64())
	case uapi.APortGid:
		v.GID = a.gid()
	case uapi.APortLmc:
		setNumber(&v.LMC, a.Uint8())
	case uapi.APortGrhRequired:
		v.GRHRequired = a.Flag()
	case uapi.APortDriver:
		v.Driver = a.String()
	case uapi.APortFirmware:
		v.Firmware = a.String()
	case uapi.APortQp1Dead:
		v.QP1Dead = a.Flag()
	case uapi.APortDevxContexts:
		setNumber(&v.DEVXContexts, a.Uint32())
	case uapi.APortFormerName:
		v.FormerNames = append(v.FormerNames, a.String())
	case uapi.APortHidesVlans:
		v.HidesVLANs = a.Flag()
	case uapi.APortDevx:
		v.DEVX = a.Flag()
	case uapi.APortDevxSeen:
		v.DEVXSeen = a.Flag()
	case uapi.APortCount,
		uapi.APortNetworks:
		v.decodeRest(a)
	}
}

func (v Device) encode(e encoder) {
	if !isZero(v.Name) {
		e.String(uapi.AScopeDevice, v.Name)
	}
	if !isZero(v.Port) {
		e.Uint8(uapi.AScopePort, uint8(v.Port))
	}
}

func (v *Device) decode(a decoder) {
	switch a.Type() {
	case uapi.AScopeDevice:
		v.Name = a.String()
	case uapi.AScopePort:
		setNumber(&v.Port, a.Uint8())
	}
}

func (v Listen) encode(e encoder) {
	e.String(uapi.AListenName, v.Name)
	e.Uint64(uapi.AListenServiceFirst, uint64(v.Service.First))
	e.Uint64(uapi.AListenServiceLast, uint64(v.Service.Last))
	for _, item := range v.To {
		e.prefix(uapi.AListenTo, item)
	}
	for _, item := range v.ClaimedFrom {
		e.prefix(uapi.AListenClaimedFrom, item)
	}
	if !isZero(v.Device.Name) {
		e.String(uapi.AListenDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.AListenPort, uint8(v.Device.Port))
	}
	if !isZero(v.Priority) {
		e.Int32(uapi.AListenPriority, int32(v.Priority))
	}
	e.Uint8(uapi.AListenAction, uint8(v.Action.Verdict))
	if !isZero(v.Action.Reason) {
		e.Uint16(uapi.AListenRejectReason, uint16(v.Action.Reason))
	}
	if len(v.RejectData) > 0 {
		e.Bytes(uapi.AListenRejectData, v.RejectData)
	}
	if !isZero(v.Limit.Count) {
		e.Uint32(uapi.AListenLimit, uint32(v.Limit.Count))
	}
	if !isZero(v.Limit.Period) {
		e.seconds(uapi.AListenLimitPeriod, v.Limit.Period)
	}
	if !isZero(v.Burst) {
		e.Uint32(uapi.AListenBurst, uint32(v.Burst))
	}
	e.Flag(uapi.AListenAudit, v.Audit)
	for _, item := range v.MoreServices {
		e.service(uapi.AListenMoreService, item)
	}
	if !isZero(v.LimitPrefix4) {
		e.Uint8(uapi.AListenLimitPrefix4, uint8(v.LimitPrefix4))
	}
	if !isZero(v.LimitPrefix6) {
		e.Uint8(uapi.AListenLimitPrefix6, uint8(v.LimitPrefix6))
	}
	if !isZero(v.MaxConnections) {
		e.Uint32(uapi.AListenMaxConnections, uint32(v.MaxConnections))
	}
	e.Flag(uapi.AListenClaimedSame, v.ClaimedSame)
	e.Flag(uapi.AListenOutgoing, v.Outgoing)
	e.Flag(uapi.AListenVerbs, v.Verbs)
	v.encodeRest(e)
}

func (v *Listen) decode(a decoder) {
	switch a.Type() {
	case uapi.AListenName:
		v.Name = a.String()
	case uapi.AListenServiceFirst:
		setNumber(&v.Service.First, a.Uint64())
	case uapi.AListenServiceLast:
		setNumber(&v.Service.Last, a.Uint64())
	case uapi.AListenTo:
		v.To = append(v.To, a.prefix())
	case uapi.AListenClaimedFrom:
		v.ClaimedFrom = append(v.ClaimedFrom, a.prefix())
	case uapi.AListenDevice:
		v.Device.Name = a.String()
	case uapi.AListenPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.AListenPriority:
		setNumber(&v.Priority, a.Int32())
	case uapi.AListenAction:
		setNumber(&v.Action.Verdict, a.Uint8())
	case uapi.AListenRejectReason:
		setNumber(&v.Action.Reason, a.Uint16())
	case uapi.AListenRejectData:
		v.RejectData = a.Bytes()
	case uapi.AListenLimit:
		setNumber(&v.Limit.Count, a.Uint32())
	case uapi.AListenLimitPeriod:
		v.Limit.Period = a.seconds()
	case uapi.AListenBurst:
		setNumber(&v.Burst, a.Uint32())
	case uapi.AListenAudit:
		v.Audit = a.Flag()
	case uapi.AListenHits:
		setNumber(&v.Hits, a.Uint64())
	case uapi.AListenOwner:
		v.Owner = a.String()
	case uapi.AListenMoreService:
		v.MoreServices = append(v.MoreServices, a.service())
	case uapi.AListenLimitPrefix4:
		setNumber(&v.LimitPrefix4, a.Uint8())
	case uapi.AListenLimitPrefix6:
		setNumber(&v.LimitPrefix6, a.Uint8())
	case uapi.AListenMaxConnections:
		setNumber(&v.MaxConnections, a.Uint32())
	case uapi.AListenClaimedSame:
		v.ClaimedSame = a.Flag()
	case uapi.AListenHidden:
		v.Hidden = a.Flag()
	case uapi.AListenOutgoing:
		v.Outgoing = a.Flag()
	case uapi.AListenVerbs:
		v.Verbs = a.Flag()
	case uapi.AListenFrom,
		uapi.AListenFromLID,
		uapi.AListenData,
		uapi.AListenDataMask,
		uapi.AListenSteerFirst,
		uapi.AListenSteerLast,
		uapi.AListenMoreDevice,
		uapi.AListenFromGuid,
		uapi.AListenFromGroup,
		uapi.AListenVia,
		uapi.AListenUser:
		v.decodeRest(a)
	}
}

func (v listenName) encode(e encoder) {
	e.String(uapi.AListenName, v.Name)
}

func (v *Candidate) decode(a decoder) {
	switch a.Type() {
	case uapi.ACandidateName:
		v.Name = a.String()
	case uapi.ACandidateServiceFirst:
		setNumber(&v.Service.First, a.Uint64())
	case uapi.ACandidateServiceLast:
		setNumber(&v.Service.Last, a.Uint64())
	case uapi.ACandidatePriority:
		setNumber(&v.Priority, a.Int32())
	case uapi.ACandidateBits:
		setNumber(&v.Bits, a.Uint16())
	case uapi.ACandidateAudit:
		v.Audit = a.Flag()
	case uapi.ACandidateAction:
		setNumber(&v.Action.Verdict, a.Uint8())
	case uapi.ACandidateRejectReason:
		setNumber(&v.Action.Reason, a.Uint16())
	case uapi.ACandidateMember:
		v.Member = a.member()
	case uapi.ACandidateGroup:
		v.Group = a.String()
	case uapi.ACandidateTarget:
		v.decodeRest(a)
	}
}

func (v Request) encode(e encoder) {
	e.Uint64(uapi.AExplainService, uint64(v.Service))
	if !isZero(v.Source.Address) {
		e.address(uapi.AExplainAddress, v.Source.Address)
	}
	if !isZero(v.Source.LID) {
		e.Uint32(uapi.AExplainLID, uint32(v.Source.LID))
	}
	if len(v.Data[:]) > 0 {
		e.Bytes(uapi.AExplainData, v.Data[:])
	}
	if !isZero(v.Device.Name) {
		e.String(uapi.AExplainDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.AExplainPort, uint8(v.Device.Port))
	}
	if !isZero(v.GUID) {
		e.Uint64(uapi.AExplainGuid, uint64(v.GUID))
	}
	if !isZero(v.Via) {
		e.Uint16(uapi.AExplainVia, uint16(v.Via))
	}
	e.Flag(uapi.AExplainOutgoing, v.Outgoing)
	e.Flag(uapi.AExplainVerbs, v.Verbs)
	if !isZero(v.UID) {
		e.Uint32(uapi.AExplainUid, uint32(v.UID))
	}
}

func (v *Explanation) decode(a decoder) {
	switch a.Type() {
	case uapi.AExplainWinner:
		v.Winner = new(nested(a, (*Candidate).decode))
	case uapi.AExplainCandidate:
		v.Candidates = append(v.Candidates, nested(a, (*Candidate).decode))
	case uapi.AExplainConsumer:
		v.Consumer = a.String()
	case uapi.AExplainClosed:
		v.Closed = a.Flag()
	case uapi.AExplainBan:
		v.Ban = new(nested(a, (*Ban).decode))
	case uapi.AExplainGuid:
		setNumber(&v.GUID, a.Uint64())
	case uapi.AExplainUnknown:
		v.Unknown = a.Flag()
	case uapi.AExplainRival:
		v.Rival = a.String()
	case uapi.AExplainWinsBy:
		setNumber(&v.WinsBy, a.Uint8())
	case uapi.AExplainUnknownVia:
		v.UnknownVia = a.Flag()
	}
}

func (v Dedup) encode(e encoder) {
	e.Uint8(uapi.ADedupClass, uint8(v.Class))
	e.milliseconds32(uapi.ADedupHoldMs, v.Hold)
}

func (v *Dedup) decode(a decoder) {
	switch a.Type() {
	case uapi.ADedupClass:
		setNumber(&v.Class, a.Uint8())
	case uapi.ADedupHoldMs:
		v.Hold = a.milliseconds32()
	case uapi.ADedupSuppressed:
		setNumber(&v.Suppressed, a.Uint64())
	}
}

func (v PolicyRule) encode(e encoder) {
	if !isZero(v.Device.Name) {
		e.String(uapi.APolicyDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.APolicyPort, uint8(v.Device.Port))
	}
	e.Uint8(uapi.APolicyFeature, uint8(v.Feature))
	e.Uint8(uapi.APolicyPolicy, uint8(v.Policy))
}

func (v *PolicyRule) decode(a decoder) {
	switch a.Type() {
	case uapi.APolicyDevice:
		v.Device.Name = a.String()
	case uapi.APolicyPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.APolicyFeature:
		setNumber(&v.Feature, a.Uint8())
	case uapi.APolicyPolicy:
		setNumber(&v.Policy, a.Uint8())
	}
}

func (v commit) encode(e encoder) {
	if !isZero(v.Generation) {
		e.Uint32(uapi.AConfigGeneration, uint32(v.Generation))
	}
	if !isZero(v.Confirm) {
		e.milliseconds32(uapi.AConfigConfirmMs, v.Confirm)
	}
	e.Flag(uapi.AConfigEvict, v.Evict)
}

func (v *configPart) decode(a decoder) {
	switch a.Type() {
	case uapi.AConfigGeneration:
		setNumber(&v.Generation, a.Uint32())
	case uapi.AConfigListen,
		uapi.AConfigDedup,
		uapi.AConfigPolicy,
		uapi.AConfigGroup,
		uapi.AConfigMadLimit,
		uapi.AConfigDevx:
		v.decodeRest(a)
	}
}

func (v bypassSettings) encode(e encoder) {
	if !isZero(v.DEVX) {
		e.Uint8(uapi.ABypassDevx, uint8(v.DEVX))
	}
}

func (v *bypassSettings) decode(a decoder) {
	switch a.Type() {
	case uapi.ABypassDevx:
		setNumber(&v.DEVX, a.Uint8())
	}
}

func (v *Capability) decode(a decoder) {
	switch a.Type() {
	case uapi.ACapabilityFeature:
		setNumber(&v.Feature, a.Uint8())
	case uapi.ACapabilityAdvertised:
		setNumber(&v.Advertised, a.Uint8())
	case uapi.ACapabilityPolicy:
		setNumber(&v.Policy, a.Uint8())
	case uapi.ACapabilityResult:
		setNumber(&v.Result, a.Uint8())
	}
}

func (v saRefresh) encode(e encoder) {
	if !isZero(v.Device.Name) {
		e.String(uapi.ASADevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.ASAPort, uint8(v.Device.Port))
	}
}

func (v *SA) decode(a decoder) {
	switch a.Type() {
	case uapi.ASADevice:
		v.Device.Name = a.String()
	case uapi.ASAPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.ASAType:
		setNumber(&v.Type, a.Uint8())
	case uapi.ASACapMask:
		setNumber(&v.CapMask, a.Uint16())
	case uapi.ASACapMask2:
		setNumber(&v.CapMask2, a.Uint32())
	case uapi.ASAAgeMs:
		v.Age = a.milliseconds64()
	case uapi.ASAFault:
		setNumber(&v.Failure.Fault, a.Uint8())
	case uapi.ASAMadStatus:
		setNumber(&v.Failure.MADStatus, a.Uint16())
	case uapi.ASACapability:
		v.Capabilities = append(v.Capabilities, nested(a, (*Capability).decode))
	case uapi.ASANodes:
		setNumber(&v.Nodes, a.Uint32())
	case uapi.ASANodesAgeMs:
		v.NodesAge = a.milliseconds64()
	case uapi.ASANodesFault:
		setNumber(&v.NodesFault, a.Uint8())
	case uapi.ASANodesPending:
		v.NodesPending = a.Flag()
	}
}

func (v *Path) decode(a decoder) {
	switch a.Type() {
	case uapi.ARecordDgid:
		v.DGID = a.gid()
	case uapi.ARecordSgid:
		v.SGID = a.gid()
	case uapi.ARecordDlid:
		setNumber(&v.DLID, a.Uint32())
	case uapi.ARecordSlid:
		setNumber(&v.SLID, a.Uint32())
	case uapi.ARecordFlowLabel:
		setNumber(&v.FlowLabel, a.Uint32())
	case uapi.ARecordPkey:
		setNumber(&v.PKey, a.Uint16())
	case uapi.ARecordHopLimit:
		setNumber(&v.HopLimit, a.Uint8())
	case uapi.ARecordTrafficClass:
		setNumber(&v.TrafficClass, a.Uint8())
	case uapi.ARecordSl:
		setNumber(&v.SL, a.Uint8())
	case uapi.ARecordMtu:
		setNumber(&v.MTU, a.Uint8())
	case uapi.ARecordRate:
		setNumber(&v.Rate, a.Uint8())
	case uapi.ARecordLifetime:
		setNumber(&v.Lifetime, a.Uint8())
	case uapi.ARecordPreference:
		setNumber(&v.Preference, a.Uint8())
	case uapi.ARecordReversible:
		v.Reversible = a.Flag()
	}
}

func (v PathQuery) encode(e encoder) {
	if !isZero(v.Device.Name) {
		e.String(uapi.APathDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.APathPort, uint8(v.Device.Port))
	}
	if !isZero(v.DGID) {
		e.gid(uapi.APathDgid, v.DGID)
	}
	if !isZero(v.PKey) {
		e.Uint16(uapi.APathPkey, uint16(v.PKey))
	}
	e.Flag(uapi.APathAll, v.All)
	if !isZero(v.Timeout) {
		e.milliseconds32(uapi.APathTimeoutMs, v.Timeout)
	}
}

func (v *PathResult) decode(a decoder) {
	switch a.Type() {
	case uapi.APathDevice:
		v.Device.Name = a.String()
	case uapi.APathPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.APathType:
		setNumber(&v.Type, a.Uint8())
	case uapi.APathFault:
		setNumber(&v.failure.Fault, a.Uint8())
	case uapi.APathMadStatus:
		setNumber(&v.failure.MADStatus, a.Uint16())
	case uapi.APathRecord:
		v.Paths = append(v.Paths, nested(a, (*Path).decode))
	}
}

func (v *Talker) decode(a decoder) {
	switch a.Type() {
	case uapi.ATalkerDevice:
		v.Device.Name = a.String()
	case uapi.ATalkerPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.ATalkerAddress:
		v.Source.Address = a.address()
	case uapi.ATalkerLID:
		setNumber(&v.Source.LID, a.Uint32())
	case uapi.ATalkerClass:
		setNumber(&v.Class, a.Uint8())
	case uapi.ATalkerService:
		setNumber(&v.Service, a.Uint64())
	case uapi.ATalkerRequests:
		setNumber(&v.Requests, a.Uint64())
	case uapi.ATalkerDuplicates:
		setNumber(&v.Duplicates, a.Uint64())
	case uapi.ATalkerPeak:
		setNumber(&v.Peak, a.Uint32())
	case uapi.ATalkerVia:
		setNumber(&v.Via, a.Uint16())
	}
}

func (v Filter) encode(e encoder) {
	if !isZero(v.Device.Name) {
		e.String(uapi.AFilterDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.AFilterPort, uint8(v.Device.Port))
	}
	if v.Service != nil {
		e.Uint64(uapi.AFilterServiceFirst, uint64(v.Service.First))
	}
	if v.Service != nil {
		e.Uint64(uapi.AFilterServiceLast, uint64(v.Service.Last))
	}
	if !isZero(v.Listen) {
		e.String(uapi.AFilterListen, v.Listen)
	}
	if v.Verdict != nil {
		e.Uint8(uapi.AFilterAction, uint8(*v.Verdict))
	}
	e.Flag(uapi.AFilterNotable, v.Notable)
	if v.Source != nil {
		e.member(uapi.AFilterMember, *v.Source)
	}
	e.Flag(uapi.AFilterConnections, v.Connections)
	v.encodeRest(e)
}

func (v *Event) decode(a decoder) {
	switch a.Type() {
	case uapi.AEventDevice:
		v.Device.Name = a.String()
	case uapi.AEventPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.AEventAddress:
		v.Peer.Address = a.address()
	case uapi.AEventLID:
		setNumber(&v.Peer.LID, a.Uint32())
	case uapi.AEventKind:
		setNumber(&v.Kind, a.Uint8())
	case uapi.AEventTimeNs:
		v.Time = a.time()
	case uapi.AEventLost:
		setNumber(&v.Lost, a.Uint64())
	case uapi.AEventService:
		setOptional(&v.Service, a.Uint64())
	case uapi.AEventTarget:
		setOptional(&v.Target, a.Uint64())
	case uapi.AEventListen:
		v.Listen = a.String()
	case uapi.AEventAction:
		setNumber(&v.Verdict, a.Uint8())
	case uapi.AEventCause:
		setNumber(&v.Cause, a.Uint8())
	case uapi.AEventReason:
		setNumber(&v.Reason, a.Uint16())
	case uapi.AEventAudit:
		v.Audit = a.Flag()
	case uapi.AEventSIDR:
		v.SIDR = a.Flag()
	case uapi.AEventRepeat:
		v.Repeat = a.Flag()
	case uapi.AEventSent:
		v.Sent = a.Flag()
	case uapi.AEventOurs:
		v.Ours = a.Flag()
	case uapi.AEventClass:
		setNumber(&v.Class, a.Uint8())
	case uapi.AEventTID:
		setNumber(&v.TID, a.Uint64())
	case uapi.AEventData:
		v.Data = a.Bytes()
	case uapi.AEventChange:
		setNumber(&v.Change, a.Uint8())
	case uapi.AEventGeneration:
		setNumber(&v.Generation, a.Uint32())
	case uapi.AEventSAType:
		setNumber(&v.SAType, a.Uint8())
	case uapi.AEventCapMask:
		setNumber(&v.CapMask, a.Uint16())
	case uapi.AEventCapMask2:
		setNumber(&v.CapMask2, a.Uint32())
	case uapi.AEventFault:
		setNumber(&v.Fault, a.Uint8())
	case uapi.AEventNamedAddress:
		v.Named.Address = a.address()
	case uapi.AEventNamedLID:
		setNumber(&v.Named.LID, a.Uint32())
	case uapi.AEventOldName:
		v.OldName = a.String()
	case uapi.AEventRulesGained:
		setNumber(&v.RulesGained, a.Uint32())
	case uapi.AEventInitiated:
		v.Initiated = a.Flag()
	case uapi.AEventDurationMs:
		v.Duration = a.milliseconds64()
	case uapi.AEventCloser:
		setNumber(&v.Closer, a.Uint8())
	case uapi.AEventMessage:
		setNumber(&v.Message, a.Uint16())
	case uapi.AEventMember:
		v.Banned = a.member()
	case uapi.AEventGuid:
		setNumber(&v.GUID, a.Uint64())
	case uapi.AEventDescription:
		v.Description = a.String()
	case uapi.AEventGroup:
		v.Group = a.String()
	case uapi.AEventCount:
		setNumber(&v.Count, a.Uint32())
	case uapi.AEventPid:
		setNumber(&v.PID, a.Uint32())
	case uapi.AEventOwner:
		v.Owner = a.String()
	case uapi.AEventUid:
		setOptional(&v.UID, a.Uint32())
	case uapi.AEventLoginUid:
		setOptional(&v.LoginUID, a.Uint32())
	case uapi.AEventAddedMembers:
		v.AddedMembers = a.members()
	case uapi.AEventRemovedMembers:
		v.RemovedMembers = a.members()
	case uapi.AEventNote:
		v.Note = a.String()
	case uapi.AEventRulesKept:
		setNumber(&v.RulesKept, a.Uint32())
	case uapi.AEventVia:
		setNumber(&v.Via, a.Uint16())
	case uapi.AEventNamedVia:
		setNumber(&v.NamedVia, a.Uint16())
	case uapi.AEventBypass:
		setNumber(&v.Bypass, a.Uint8())
	case uapi.AEventBanOwner:
		v.BanOwner = a.String()
	case uapi.AEventLimit:
		setNumber(&v.Limit.Count, a.Uint32())
	case uapi.AEventLimitPeriod:
		v.Limit.Period = a.seconds()
	}
}

func (v *Conn) decode(a decoder) {
	switch a.Type() {
	case uapi.AConnDevice:
		v.Device.Name = a.String()
	case uapi.AConnPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.AConnAddress:
		v.Peer.Address = a.address()
	case uapi.AConnLID:
		setNumber(&v.Peer.LID, a.Uint32())
	case uapi.AConnService:
		setNumber(&v.Service, a.Uint64())
	case uapi.AConnTarget:
		setNumber(&v.Target, a.Uint64())
	case uapi.AConnListen:
		v.Listen = a.String()
	case uapi.AConnInitiated:
		v.Initiated = a.Flag()
	case uapi.AConnState:
		setNumber(&v.State, a.Uint8())
	case uapi.AConnSinceNs:
		v.Since = a.time()
	case uapi.AConnID:
		setNumber(&v.ID, a.Uint32())
	case uapi.AConnQpn:
		setNumber(&v.QPN, a.Uint32())
	case uapi.AConnPeerID:
		setNumber(&v.PeerID, a.Uint32())
	case uapi.AConnPeerQpn:
		setNumber(&v.PeerQPN, a.Uint32())
	case uapi.AConnPeerSilent:
		v.PeerSilent = a.Flag()
	case uapi.AConnGuid:
		setNumber(&v.GUID, a.Uint64())
	case uapi.AConnHandle:
		setNumber(&v.Handle, a.Uint64())
	case uapi.AConnKind:
		setNumber(&v.Kind, a.Uint8())
	case uapi.AConnLocalAddress:
		v.Local.Address = a.address()
	case uapi.AConnLocalLID:
		setNumber(&v.Local.LID, a.Uint32())
	case uapi.AConnOwner:
		v.Owner = a.String()
	case uapi.AConnPid:
		setNumber(&v.PID, a.Uint32())
	case uapi.AConnUid:
		setNumber(&v.UID, a.Uint32())
	case uapi.AConnOlder:
		v.Older = a.Flag()
	case uapi.AConnVia:
		setNumber(&v.Via, a.Uint16())
	case uapi.AConnLastNs:
		v.Last = a.time()
	case uapi.AConnCount:
		setNumber(&v.Count, a.Uint32())
	case uapi.AConnCloser:
		setOptional(&v.Closer, a.Uint8())
	case uapi.AConnAction:
		setOptional(&v.Verdict, a.Uint8())
	case uapi.AConnCause:
		setNumber(&v.Cause, a.Uint8())
	case uapi.AConnAudit:
		v.Audit = a.Flag()
	}
}

func (v Selection) encode(e encoder) {
	if v.From != nil {
		e.member(uapi.ASelectionFrom, *v.From)
	}
	if v.Service != nil {
		e.Uint64(uapi.ASelectionServiceFirst, uint64(v.Service.First))
	}
	if v.Service != nil {
		e.Uint64(uapi.ASelectionServiceLast, uint64(v.Service.Last))
	}
	e.Flag(uapi.ASelectionRefused, v.Refused)
	e.Flag(uapi.ASelectionStaged, v.staged)
	e.Flag(uapi.ASelectionBanned, v.Banned)
	e.Flag(uapi.ASelectionEnded, v.ended)
	if v.To != nil {
		e.member(uapi.ASelectionTo, *v.To)
	}
	if !isZero(v.Device.Name) {
		e.String(uapi.ASelectionDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.ASelectionPort, uint8(v.Device.Port))
	}
	if v.Handle != nil {
		e.Uint64(uapi.ASelectionHandle, uint64(*v.Handle))
	}
	e.Flag(uapi.ASelectionVerbs, v.Verbs)
	e.Flag(uapi.ASelectionUnsure, v.Unsure)
	if !isZero(v.Via) {
		e.Uint16(uapi.ASelectionVia, uint16(v.Via))
	}
	if !isZero(v.Listen) {
		e.String(uapi.ASelectionListen, v.Listen)
	}
	if v.Users != nil {
		e.Uint32(uapi.ASelectionUidFirst, uint32(v.Users.First))
	}
	if v.Users != nil {
		e.Uint32(uapi.ASelectionUidLast, uint32(v.Users.Last))
	}
}

func (v *endCount) decode(a decoder) {
	switch a.Type() {
	case uapi.ASelectionCount:
		setNumber(&v.Count, a.Uint32())
	}
}

func (v HistoryFilter) encode(e encoder) {
	if v.From != nil {
		e.member(uapi.ASelectionFrom, *v.From)
	}
	e.Flag(uapi.ASelectionOwn, v.Own)
	e.Flag(uapi.ASelectionVerdicts, v.Verdicts)
}

func (v Ban) encode(e encoder) {
	e.member(uapi.ABanMember, v.Hosts)
	if !isZero(v.Left) {
		e.milliseconds64(uapi.ABanLeftMs, v.Left)
	}
	if !isZero(v.Reason) {
		e.String(uapi.ABanNote, v.Reason)
	}
	if v.Author != nil {
		e.Uint32(uapi.ABanAuthor, uint32(*v.Author))
	}
	if !isZero(v.Hits) {
		e.Uint64(uapi.ABanHits, uint64(v.Hits))
	}
	e.Flag(uapi.ABanForce, v.Force)
	if !isZero(v.Via) {
		e.Uint16(uapi.ABanVia, uint16(v.Via))
	}
	if !isZero(v.Owner) {
		e.String(uapi.ABanOwner, v.Owner)
	}
	if !isZero(v.Name) {
		e.String(uapi.ABanName, v.Name)
	}
	if !isZero(v.Class) {
		e.Uint8(uapi.ABanClass, uint8(v.Class))
	}
	if !isZero(v.Limit.Count) {
		e.Uint32(uapi.ABanLimit, uint32(v.Limit.Count))
	}
	if !isZero(v.Limit.Period) {
		e.seconds(uapi.ABanLimitPeriod, v.Limit.Period)
	}
	if !isZero(v.Burst) {
		e.Uint32(uapi.ABanBurst, uint32(v.Burst))
	}
	e.Flag(uapi.ABanAudit, v.Audit)
}

func (v *Ban) decode(a decoder) {
	switch a.Type() {
	case uapi.ABanMember:
		v.Hosts = a.member()
	case uapi.ABanLeftMs:
		v.Left = a.milliseconds64()
	case uapi.ABanNote:
		v.Reason = a.String()
	case uapi.ABanAuthor:
		setOptional(&v.Author, a.Uint32())
	case uapi.ABanHits:
		setNumber(&v.Hits, a.Uint64())
	case uapi.ABanForce:
		v.Force = a.Flag()
	case uapi.ABanVia:
		setNumber(&v.Via, a.Uint16())
	case uapi.ABanOwner:
		v.Owner = a.String()
	case uapi.ABanName:
		v.Name = a.String()
	case uapi.ABanClass:
		setNumber(&v.Class, a.Uint8())
	case uapi.ABanLimit:
		setNumber(&v.Limit.Count, a.Uint32())
	case uapi.ABanLimitPeriod:
		v.Limit.Period = a.seconds()
	case uapi.ABanBurst:
		setNumber(&v.Burst, a.Uint32())
	case uapi.ABanAudit:
		v.Audit = a.Flag()
	}
}

func (v banFilter) encode(e encoder) {
	if v.Hosts != nil {
		e.member(uapi.ABanMember, *v.Hosts)
	}
	if !isZero(v.Via) {
		e.Uint16(uapi.ABanVia, uint16(v.Via))
	}
	if !isZero(v.Class) {
		e.Uint8(uapi.ABanClass, uint8(v.Class))
	}
}

func (v banList) encode(e encoder) {
	for _, item := range v.Bans {
		e.nest(uapi.ABansBan, item.encode)
	}
}

func (v *banList) decode(a decoder) {
	switch a.Type() {
	case uapi.ABansBan:
		v.Bans = append(v.Bans, nested(a, (*Ban).decode))
	case uapi.ABansCount:
		setNumber(&v.Count, a.Uint32())
	}
}

func (v groupPart) encode(e encoder) {
	if !isZero(v.Name) {
		e.String(uapi.AGroupName, v.Name)
	}
	if len(v.Members) > 0 {
		e.members(uapi.AGroupMembers, v.Members)
	}
	if !isZero(v.Count) {
		e.Uint32(uapi.AGroupCount, uint32(v.Count))
	}
	e.Flag(uapi.AGroupWithMembers, v.WithMembers)
}

func (v *groupPart) decode(a decoder) {
	switch a.Type() {
	case uapi.AGroupName:
		v.Name = a.String()
	case uapi.AGroupMembers:
		v.Members = append(v.Members, a.members()...)
	case uapi.AGroupCount:
		setNumber(&v.Count, a.Uint32())
	case uapi.AGroupWithMembers:
		v.WithMembers = a.Flag()
	}
}

func (v formerName) encode(e encoder) {
	if !isZero(v.Device) {
		e.String(uapi.AFormerDevice, v.Device)
	}
	if !isZero(v.Name) {
		e.String(uapi.AFormerName, v.Name)
	}
}

func (v inheritance) encode(e encoder) {
	for _, item := range v.Names {
		e.nest(uapi.ASwapFormer, item.encode)
	}
	if !isZero(v.Generation) {
		e.Uint32(uapi.ASwapGeneration, uint32(v.Generation))
	}
	if !isZero(v.Outcome) {
		e.Uint8(uapi.ASwapOutcome, uint8(v.Outcome))
	}
	if !isZero(v.Forgotten) {
		e.Uint64(uapi.ASwapForgotten, uint64(v.Forgotten))
	}
	v.encodeRest(e)
}

func (v *Node) decode(a decoder) {
	switch a.Type() {
	case uapi.ANodeDevice:
		v.Device.Name = a.String()
	case uapi.ANodePort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.ANodeLID:
		setNumber(&v.LID, a.Uint32())
	case uapi.ANodeGuid:
		setNumber(&v.GUID, a.Uint64())
	case uapi.ANodeNodeGuid:
		setNumber(&v.NodeGUID, a.Uint64())
	case uapi.ANodeDescription:
		v.Description = a.String()
	}
}

func (v nodeRequest) encode(e encoder) {
	if !isZero(v.Device.Name) {
		e.String(uapi.ANodeDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.ANodePort, uint8(v.Device.Port))
	}
	for _, item := range v.Wanted {
		e.Uint32(uapi.ANodeWanted, uint32(item))
	}
}

func (v MADLimit) encode(e encoder) {
	e.Uint8(uapi.AMadLimitClass, uint8(v.Class))
	if !isZero(v.Limit.Count) {
		e.Uint32(uapi.AMadLimitLimit, uint32(v.Limit.Count))
	}
	if !isZero(v.Limit.Period) {
		e.seconds(uapi.AMadLimitLimitPeriod, v.Limit.Period)
	}
	if !isZero(v.Burst) {
		e.Uint32(uapi.AMadLimitBurst, uint32(v.Burst))
	}
	if !isZero(v.Total.Count) {
		e.Uint32(uapi.AMadLimitTotal, uint32(v.Total.Count))
	}
	if !isZero(v.Total.Period) {
		e.seconds(uapi.AMadLimitTotalPeriod, v.Total.Period)
	}
	e.Flag(uapi.AMadLimitAudit, v.Audit)
	e.Flag(uapi.AMadLimitAuto, v.Auto)
	v.encodeRest(e)
}

func (v *MADLimit) decode(a decoder) {
	switch a.Type() {
	case uapi.AMadLimitClass:
		setNumber(&v.Class, a.Uint8())
	case uapi.AMadLimitLimit:
		setNumber(&v.Limit.Count, a.Uint32())
	case uapi.AMadLimitLimitPeriod:
		v.Limit.Period = a.seconds()
	case uapi.AMadLimitBurst:
		setNumber(&v.Burst, a.Uint32())
	case uapi.AMadLimitTotal:
		setNumber(&v.Total.Count, a.Uint32())
	case uapi.AMadLimitTotalPeriod:
		v.Total.Period = a.seconds()
	case uapi.AMadLimitAudit:
		v.Audit = a.Flag()
	case uapi.AMadLimitLimited:
		setNumber(&v.Limited, a.Uint64())
	case uapi.AMadLimitAuto:
		v.Auto = a.Flag()
	case uapi.AMadLimitExempt,
		uapi.AMadLimitExemptGroup,
		uapi.AMadLimitFrom,
		uapi.AMadLimitFromGroup:
		v.decodeRest(a)
	}
}

func (v limitName) encode(e encoder) {
	e.Uint8(uapi.AMadLimitClass, uint8(v.Class))
	v.encodeRest(e)
}

func (v *Server) decode(a decoder) {
	switch a.Type() {
	case uapi.AServerDevice:
		v.Device.Name = a.String()
	case uapi.AServerPort:
		setNumber(&v.Device.Port, a.Uint8())
	case uapi.AServerClass:
		setNumber(&v.Class, a.Uint8())
	case uapi.AServerAnswers:
		setNumber(&v.Answers, a.Uint32())
	case uapi.AServerQueue:
		setNumber(&v.Queue, a.Uint32())
	case uapi.AServerUnheard:
		v.Unheard = a.Flag()
	case uapi.AServerMedianUs,
		uapi.AServerP99Us:
		v.decodeRest(a)
	}
}

func (v loopRequest) encode(e encoder) {
	if !isZero(v.Device.Name) {
		e.String(uapi.ASelftestDevice, v.Device.Name)
	}
	if !isZero(v.Device.Port) {
		e.Uint8(uapi.ASelftestPort, uint8(v.Device.Port))
	}
	if v.Verdict != nil {
		e.Uint8(uapi.ASelftestAction, uint8(*v.Verdict))
	}
}

func (v *Loop) decode(a decoder) {
	switch a.Type() {
	case uapi.ASelftestService:
		setNumber(&v.Service, a.Uint64())
	case uapi.ASelftestTarget:
		setNumber(&v.Target, a.Uint64())
	case uapi.ASelftestArrived:
		v.Arrived = a.Flag()
	case uapi.ASelftestClient:
		setNumber(&v.Client, a.Uint8())
	case uapi.ASelftestServer:
		setNumber(&v.Server, a.Uint8())
	case uapi.ASelftestReason:
		setNumber(&v.Reason, a.Uint16())
	case uapi.ASelftestData:
		setNumber(&v.Data, a.Uint8())
	case uapi.ASelftestStopped:
		v.Stopped = a.Flag()
	}
}
