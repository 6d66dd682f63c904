// SPDX-License-Identifier: GPL-2.0

// Code generated from docs/netlink/ibcm.yaml. DO NOT EDIT.

// Package uapi holds the numbers of the ibcm netlink family.
package uapi

const Family = "ibcm"

const NameMax = 63
const DeviceMax = 63
const DataLen = 92
const RejectDataMax = 148
const ValuesMax = 1024
const EntriesMax = 1000000
const MasksMax = 256
const SteerMax = 65536
const LIDMax = 16777215
const RateMax = 1000000
const PeriodMax = 3600
const HoldMaxMs = 60000
const PoliciesMax = 1024
const PathsMax = 127
const PathTimeoutMaxMs = 60000
const ConfirmMaxMs = 86400000
const ListMax = 64
const MemberLen = 33
const BansMax = 65536
const BanMaxDays = 3650
const ConnectionsMax = 1000000
const MembersMax = 1000000
const MembersAskedMax = 96
const GroupsMax = 65536
const NoteMax = 191
const VlanMax = 4094
const ViaUntagged = 4096
const ViaPkey = 32768
const NetworksMax = 1024
const BanLabelMax = 63

const (
	ActionAccept = 0
	ActionSteer  = 1
	ActionReject = 2
	ActionDrop   = 3
)

var ActionNames = []string{"accept", "steer", "reject", "drop"}

const (
	LinkIB   = 0
	LinkRoce = 1
	LinkOPA  = 2
)

var LinkNames = []string{"ib", "roce", "opa"}

const (
	CauseNone           = 0
	CauseLimit          = 1
	CauseMalformed      = 2
	CauseClosed         = 3
	CausePath           = 4
	CauseBanned         = 5
	CauseMaxConnections = 6
	CauseNoMemory       = 7
	CauseUnknownSource  = 8
	CauseTotal          = 9
	CauseUnknownVia     = 10
)

var CauseNames = []string{"none", "limit", "malformed", "closed", "path", "banned", "max-connections", "no-memory", "unknown-source", "total", "unknown-via"}

const (
	CounterCmUnmatched       = 0
	CounterCmAccepted        = 1
	CounterCmSteered         = 2
	CounterCmRejected        = 3
	CounterCmDropped         = 4
	CounterCmLimited         = 5
	CounterCmMalformed       = 6
	CounterCmClosed          = 7
	CounterCmAudited         = 8
	CounterCmConsumer        = 9
	CounterCmRepeats         = 10
	CounterRejectSent        = 11
	CounterRejectOverflow    = 12
	CounterRejectFailed      = 13
	CounterStackRejSent      = 14
	CounterRejReceived       = 15
	CounterDedupOpened       = 16
	CounterDedupSuppressed   = 17
	CounterDedupAnswered     = 18
	CounterDedupExpired      = 19
	CounterDedupFull         = 20
	CounterResponderOverflow = 21
	CounterSAFetched         = 22
	CounterSAFetchFailed     = 23
	CounterSAMasked          = 24
	CounterWrongClass        = 25
	CounterCmPathRefused     = 26
	CounterCmLapDropped      = 27
	CounterCmBanned          = 28
	CounterCmOverMax         = 29
	CounterCmNoMemory        = 30
	CounterCmStranger        = 31
	CounterConnOpened        = 32
	CounterConnClosed        = 33
	CounterConnEnded         = 34
	CounterConnUntracked     = 35
	CounterCmUnknownSource   = 36
	CounterSANodeQueries     = 37
	CounterSAForged          = 38
	CounterMadLimited        = 39
	CounterMadOverTotal      = 40
	CounterMadLimitAudited   = 41
	CounterConnAdopted       = 43
	CounterRejectWithheld    = 44
	CounterQpRefused         = 45
	CounterCmUnknownVia      = 46
	CounterCmOutRefused      = 47
	CounterCmOutUnseen       = 48
	CounterDevxRefused       = 49
)

var CounterNames = []string{"cm-unmatched", "cm-accepted", "cm-steered", "cm-rejected", "cm-dropped", "cm-limited", "cm-malformed", "cm-closed", "cm-audited", "cm-consumer", "cm-repeats", "reject-sent", "reject-overflow", "reject-failed", "stack-rej-sent", "rej-received", "dedup-opened", "dedup-suppressed", "dedup-answered", "dedup-expired", "dedup-full", "responder-overflow", "sa-fetched", "sa-fetch-failed", "sa-masked", "wrong-class", "cm-path-refused", "cm-lap-dropped", "cm-banned", "cm-over-max", "cm-no-memory", "cm-stranger", "conn-opened", "conn-closed", "conn-ended", "conn-untracked", "cm-unknown-source", "sa-node-queries", "sa-forged", "mad-limited", "mad-over-total", "mad-limit-audited", "", "conn-adopted", "reject-withheld", "qp-refused", "cm-unknown-via", "cm-out-refused", "cm-out-unseen", "devx-refused"}

const (
	SATypeUnknown = 0
	SATypeIB      = 1
	SATypeOPA     = 2
	SATypeNone    = 3
)

var SATypeNames = []string{"unknown", "ib", "opa", "none"}

const (
	SAFaultNone     = 0
	SAFaultNoSm     = 1
	SAFaultTimeout  = 2
	SAFaultBusy     = 3
	SAFaultRedirect = 4
	SAFaultStatus   = 5
	SAFaultShort    = 6
	SAFaultNoPath   = 7
	SAFaultLocal    = 8
)

var SAFaultNames = []string{"none", "no-sm", "timeout", "busy", "redirect", "status", "short", "no-path", "local"}

const (
	SAPolicyAuto   = 0
	SAPolicyDeny   = 1
	SAPolicyAssume = 2
)

var SAPolicyNames = []string{"auto", "deny", "assume"}

const (
	SupportUnknown     = 0
	SupportUnsupported = 1
	SupportSupported   = 2
)

var SupportNames = []string{"unknown", "unsupported", "supported"}

const (
	FeatureTraps                   = 0
	FeatureNotices                 = 1
	FeatureCapMask2                = 2
	FeatureOptionalRecords         = 3
	FeatureUdMulticast             = 4
	FeatureMultipath               = 5
	FeatureReinit                  = 6
	FeatureGidScopedMultipath      = 7
	FeaturePortinfoMaskMatch       = 8
	FeatureSpeedWidthPairs         = 9
	FeaturePaServices              = 10
	FeatureUnpathRepath            = 11
	FeatureQos                     = 12
	FeatureReversePathPkey         = 13
	FeatureMulticastTop            = 14
	FeatureHierarchy               = 15
	FeatureAliasGuids              = 16
	FeatureFullPortinfo            = 17
	FeatureExtendedSpeeds          = 18
	FeatureMulticastServiceRecords = 19
	FeatureCableInfo               = 20
	FeaturePortinfoMask2Match      = 21
	FeaturePortinfoExtended        = 22
	FeatureSendonlyFullMember      = 23
	FeatureLinkWidth2x             = 24
	FeatureLinkSpeedHdr            = 25
	FeatureLinkSpeedNdr            = 26
	FeatureDgDtRecords             = 27
	FeatureSwitchCostRecords       = 28
	FeatureOPAPathRecord           = 29
)

var FeatureNames = []string{"traps", "notices", "cap-mask2", "optional-records", "ud-multicast", "multipath", "reinit", "gid-scoped-multipath", "portinfo-mask-match", "speed-width-pairs", "pa-services", "unpath-repath", "qos", "reverse-path-pkey", "multicast-top", "hierarchy", "alias-guids", "full-portinfo", "extended-speeds", "multicast-service-records", "cable-info", "portinfo-mask2-match", "portinfo-extended", "sendonly-full-member", "link-width-2x", "link-speed-hdr", "link-speed-ndr", "dg-dt-records", "switch-cost-records", "opa-path-record"}

const (
	EventLost      = 0
	EventRequest   = 1
	EventRefusal   = 2
	EventDuplicate = 3
	EventSA        = 4
	EventConfig    = 5
	EventMad       = 6
	EventUnload    = 7
	EventRename    = 8
	EventOpen      = 9
	EventClose     = 10
	EventStranger  = 11
	EventBan       = 12
	EventMadLimit  = 13
	EventDevx      = 14
)

var EventNames = []string{"lost", "request", "refusal", "duplicate", "sa", "config", "mad", "unload", "rename", "open", "close", "stranger", "ban", "mad-limit", "devx"}

const (
	ChangeListenAdded     = 0
	ChangeListenDeleted   = 1
	ChangeFlushed         = 2
	ChangeDedupSet        = 3
	ChangePolicySet       = 4
	ChangeApplied         = 5
	ChangeConfirmed       = 6
	ChangeRolledBack      = 7
	ChangeBanAdded        = 8
	ChangeBanDeleted      = 9
	ChangeBanExpired      = 10
	ChangeGroupChanged    = 11
	ChangeGroupDeleted    = 12
	ChangeMadLimitSet     = 13
	ChangeMadLimitDeleted = 14
)

var ChangeNames = []string{"listen-added", "listen-deleted", "flushed", "dedup-set", "policy-set", "applied", "confirmed", "rolled-back", "ban-added", "ban-deleted", "ban-expired", "group-changed", "group-deleted", "mad-limit-set", "mad-limit-deleted"}

const (
	SectionListen   = 0
	SectionDedup    = 1
	SectionSAPolicy = 2
	SectionGroup    = 3
	SectionMadLimit = 4
	SectionDevx     = 5
)

var SectionNames = []string{"listen", "dedup", "sa-policy", "group", "mad-limit", "devx"}

const (
	DevxAuto   = 0
	DevxRefuse = 1
	DevxAllow  = 2
)

var DevxNames = []string{"auto", "refuse", "allow"}

const (
	MemberKindAddress = 0
	MemberKindLID     = 1
	MemberKindGuid    = 2
)

var MemberKindNames = []string{"address", "lid", "guid"}

const (
	ConnStateRequested   = 0
	ConnStateReplied     = 1
	ConnStateEstablished = 2
	ConnStateClosing     = 3
	ConnStateEnding      = 4
	ConnStateHeld        = 5
	ConnStateClosed      = 6
	ConnStateCut         = 7
)

var ConnStateNames = []string{"requested", "replied", "established", "closing", "ending", "held", "closed", "cut"}

const (
	ConnKindCm      = 0
	ConnKindVerbs   = 1
	ConnKindUnknown = 2
	ConnKindDevx    = 3
	ConnKindDc      = 4
)

var ConnKindNames = []string{"cm", "verbs", "unknown", "devx", "dc"}

const (
	CloserLocal         = 0
	CloserPeer          = 1
	CloserAdministrator = 2
	CloserRestart       = 3
	CloserTimeout       = 4
	CloserDevice        = 5
	CloserRoom          = 6
)

var CloserNames = []string{"local", "peer", "administrator", "restart", "timeout", "device", "room"}

const (
	BlindnessNone   = 0
	BlindnessNoTap  = 2
	BlindnessMissed = 3
)

var BlindnessNames = []string{"none", "", "no-tap", "missed"}

const (
	SelftestStateIdle         = 0
	SelftestStateWaiting      = 1
	SelftestStateEstablished  = 2
	SelftestStateRejected     = 3
	SelftestStateDisconnected = 4
	SelftestStateFailed       = 5
)

var SelftestStateNames = []string{"idle", "waiting", "established", "rejected", "disconnected", "failed"}

const (
	SelftestDataWaiting     = 0
	SelftestDataWritten     = 1
	SelftestDataFailed      = 2
	SelftestDataUnsupported = 3
)

var SelftestDataNames = []string{"waiting", "written", "failed", "unsupported"}

const (
	PrecedenceNone     = 0
	PrecedencePriority = 1
	PrecedenceService  = 2
	PrecedenceBits     = 3
	PrecedenceName     = 4
)

var PrecedenceNames = []string{"none", "priority", "service", "bits", "name"}

const (
	OutcomeNone       = 0
	OutcomeConfirmed  = 1
	OutcomeRolledBack = 2
)

var OutcomeNames = []string{"none", "confirmed", "rolled-back"}

const (
	AStatusVersion         = 1
	AStatusGeneration      = 2
	AStatusEpoch           = 3
	AStatusListens         = 4
	AStatusEntries         = 5
	AStatusConsumerListens = 6
	AStatusClosed          = 7
	AStatusConfirmMs       = 9
	AStatusDedupEntries    = 10
	AStatusSections        = 12
	AStatusTracking        = 13
	AStatusEstablished     = 14
	AStatusHalfOpen        = 15
	AStatusClosing         = 16
	AStatusEnding          = 17
	AStatusForgotten       = 19
	AStatusBans            = 20
	AStatusBanSerial       = 21
	AStatusGroups          = 22
	AStatusMembers         = 23
	AStatusTableBytes      = 24
	AStatusBlindness       = 27
	AStatusUnhooked        = 28
	AStatusUnsurveyed      = 29
	AStatusEvictDue        = 30
	AStatusOutcome         = 31
	AStatusPaused          = 32
	AStatusDevx            = 33
	AStatusDevxRefused     = 34
	AStatusHostLimits      = 35
	AStatusFloodAgeMs      = 36
	AStatusMax             = 36
)

const (
	ACountID    = 1
	ACountValue = 2
	ACountMax   = 2
)

const (
	AClassID        = 1
	AClassRequests  = 2
	AClassResponses = 3
	AClassNeither   = 4
	AClassMax       = 4
)

const (
	APortDevice       = 1
	APortPort         = 2
	APortLink         = 3
	APortActive       = 4
	APortForeignHook  = 5
	APortLID          = 6
	APortCount        = 7
	APortClass        = 8
	APortGuid         = 9
	APortGid          = 10
	APortLmc          = 11
	APortGrhRequired  = 12
	APortDriver       = 13
	APortFirmware     = 14
	APortQp1Dead      = 15
	APortDevxContexts = 16
	APortFormerName   = 17
	APortNetworks     = 18
	APortHidesVlans   = 19
	APortDevx         = 20
	APortDevxSeen     = 21
	APortMax          = 21
)

const (
	AScopeDevice = 1
	AScopePort   = 2
	AScopeMax    = 2
)

const (
	AListenName           = 1
	AListenServiceFirst   = 2
	AListenServiceLast    = 3
	AListenFrom           = 4
	AListenFromLID        = 5
	AListenTo             = 6
	AListenClaimedFrom    = 7
	AListenData           = 8
	AListenDataMask       = 9
	AListenDevice         = 10
	AListenPort           = 11
	AListenPriority       = 12
	AListenAction         = 13
	AListenRejectReason   = 14
	AListenRejectData     = 15
	AListenSteerFirst     = 16
	AListenSteerLast      = 17
	AListenLimit          = 18
	AListenLimitPeriod    = 19
	AListenBurst          = 20
	AListenAudit          = 21
	AListenHits           = 22
	AListenOwner          = 23
	AListenGeneration     = 24
	AListenMoreService    = 25
	AListenMoreDevice     = 26
	AListenLimitPrefix4   = 27
	AListenLimitPrefix6   = 28
	AListenExtendedAction = 29
	AListenMaxConnections = 30
	AListenClaimedSame    = 31
	AListenFromGuid       = 32
	AListenFromGroup      = 33
	AListenHidden         = 34
	AListenVia            = 35
	AListenUser           = 36
	AListenOutgoing       = 37
	AListenVerbs          = 38
	AListenMax            = 38
)

const (
	ACandidateName         = 1
	ACandidateServiceFirst = 2
	ACandidateServiceLast  = 3
	ACandidatePriority     = 4
	ACandidateBits         = 5
	ACandidateAudit        = 6
	ACandidateAction       = 7
	ACandidateRejectReason = 8
	ACandidateTarget       = 9
	ACandidateMember       = 10
	ACandidateGroup        = 11
	ACandidateMax          = 11
)

const (
	AExplainService    = 1
	AExplainAddress    = 2
	AExplainLID        = 3
	AExplainData       = 4
	AExplainDevice     = 5
	AExplainPort       = 6
	AExplainWinner     = 7
	AExplainCandidate  = 8
	AExplainConsumer   = 9
	AExplainClosed     = 10
	AExplainBan        = 11
	AExplainGuid       = 12
	AExplainUnknown    = 13
	AExplainRival      = 14
	AExplainWinsBy     = 15
	AExplainVia        = 16
	AExplainOutgoing   = 17
	AExplainVerbs      = 18
	AExplainUid        = 19
	AExplainUnknownVia = 20
	AExplainMax        = 20
)

const (
	ADedupClass      = 1
	ADedupHoldMs     = 2
	ADedupSuppressed = 3
	ADedupMax        = 3
)

const (
	APolicyDevice  = 1
	APolicyPort    = 2
	APolicyFeature = 3
	APolicyPolicy  = 4
	APolicyMax     = 4
)

const (
	ABypassDevx = 1
	ABypassMax  = 1
)

const (
	AConfigListen     = 1
	AConfigDedup      = 2
	AConfigPolicy     = 3
	AConfigGeneration = 4
	AConfigConfirmMs  = 5
	AConfigGroup      = 6
	AConfigMadLimit   = 7
	AConfigEvict      = 8
	AConfigDevx       = 9
	AConfigMax        = 9
)

const (
	ACapabilityFeature    = 1
	ACapabilityAdvertised = 2
	ACapabilityPolicy     = 3
	ACapabilityResult     = 4
	ACapabilityMax        = 4
)

const (
	ASADevice       = 1
	ASAPort         = 2
	ASAType         = 3
	ASACapMask      = 4
	ASACapMask2     = 5
	ASAAgeMs        = 6
	ASAFault        = 7
	ASAMadStatus    = 8
	ASACapability   = 9
	ASANodes        = 10
	ASANodesAgeMs   = 11
	ASANodesFault   = 12
	ASANodesPending = 13
	ASAMax          = 13
)

const (
	ARecordDgid         = 1
	ARecordSgid         = 2
	ARecordDlid         = 3
	ARecordSlid         = 4
	ARecordFlowLabel    = 5
	ARecordPkey         = 6
	ARecordHopLimit     = 7
	ARecordTrafficClass = 8
	ARecordSl           = 9
	ARecordMtu          = 10
	ARecordRate         = 11
	ARecordLifetime     = 12
	ARecordPreference   = 13
	ARecordReversible   = 14
	ARecordMax          = 14
)

const (
	APathDevice    = 1
	APathPort      = 2
	APathDgid      = 3
	APathPkey      = 4
	APathAll       = 5
	APathTimeoutMs = 6
	APathType      = 7
	APathFault     = 8
	APathMadStatus = 9
	APathRecord    = 10
	APathMax       = 10
)

const (
	ATalkerDevice     = 1
	ATalkerPort       = 2
	ATalkerAddress    = 3
	ATalkerLID        = 4
	ATalkerClass      = 5
	ATalkerService    = 6
	ATalkerRequests   = 7
	ATalkerDuplicates = 8
	ATalkerPeak       = 9
	ATalkerVia        = 10
	ATalkerMax        = 10
)

const (
	AFilterEvents       = 1
	AFilterDevice       = 2
	AFilterPort         = 3
	AFilterServiceFirst = 4
	AFilterServiceLast  = 5
	AFilterListen       = 8
	AFilterAction       = 9
	AFilterNotable      = 10
	AFilterMember       = 11
	AFilterConnections  = 12
	AFilterMax          = 12
)

const (
	AEventDevice         = 1
	AEventPort           = 2
	AEventAddress        = 3
	AEventLID            = 4
	AEventKind           = 5
	AEventTimeNs         = 6
	AEventLost           = 7
	AEventService        = 8
	AEventTarget         = 9
	AEventListen         = 10
	AEventAction         = 11
	AEventCause          = 12
	AEventReason         = 13
	AEventAudit          = 14
	AEventSIDR           = 15
	AEventRepeat         = 16
	AEventSent           = 17
	AEventOurs           = 18
	AEventClass          = 19
	AEventTID            = 20
	AEventData           = 21
	AEventChange         = 22
	AEventGeneration     = 23
	AEventSAType         = 24
	AEventCapMask        = 25
	AEventCapMask2       = 26
	AEventFault          = 27
	AEventNamedAddress   = 28
	AEventNamedLID       = 29
	AEventOldName        = 30
	AEventRulesGained    = 32
	AEventInitiated      = 33
	AEventDurationMs     = 34
	AEventCloser         = 35
	AEventMessage        = 36
	AEventMember         = 37
	AEventGuid           = 38
	AEventDescription    = 39
	AEventGroup          = 40
	AEventCount          = 41
	AEventPid            = 42
	AEventOwner          = 43
	AEventUid            = 44
	AEventLoginUid       = 45
	AEventAddedMembers   = 46
	AEventRemovedMembers = 47
	AEventNote           = 48
	AEventRulesKept      = 49
	AEventVia            = 50
	AEventNamedVia       = 51
	AEventBypass         = 52
	AEventBanOwner       = 53
	AEventLimit          = 54
	AEventLimitPeriod    = 55
	AEventMax            = 55
)

const (
	AEndAddress = 1
	AEndLID     = 2
	AEndPort    = 3
	AEndVia     = 4
	AEndMax     = 4
)

const (
	AConnDevice       = 1
	AConnPort         = 2
	AConnAddress      = 3
	AConnLID          = 4
	AConnService      = 5
	AConnTarget       = 6
	AConnListen       = 7
	AConnInitiated    = 8
	AConnState        = 9
	AConnSinceNs      = 10
	AConnID           = 11
	AConnQpn          = 12
	AConnPeerID       = 13
	AConnPeerQpn      = 14
	AConnPeerSilent   = 15
	AConnGuid         = 16
	AConnHandle       = 17
	AConnKind         = 18
	AConnLocalAddress = 19
	AConnLocalLID     = 20
	AConnOwner        = 21
	AConnPid          = 22
	AConnUid          = 23
	AConnOlder        = 24
	AConnEnd          = 25
	AConnSl           = 26
	AConnGidType      = 27
	AConnPeerGuid     = 28
	AConnData         = 29
	AConnVia          = 30
	AConnAliasKey     = 31
	AConnLastNs       = 32
	AConnCount        = 33
	AConnCloser       = 34
	AConnAction       = 35
	AConnCause        = 36
	AConnAudit        = 37
	AConnMax          = 37
)

const (
	ASelectionFrom         = 1
	ASelectionServiceFirst = 2
	ASelectionServiceLast  = 3
	ASelectionRefused      = 4
	ASelectionStaged       = 5
	ASelectionBanned       = 6
	ASelectionEnded        = 7
	ASelectionCount        = 8
	ASelectionTo           = 9
	ASelectionDevice       = 10
	ASelectionPort         = 11
	ASelectionHandle       = 12
	ASelectionVerbs        = 13
	ASelectionUnsure       = 14
	ASelectionVia          = 15
	ASelectionOwn          = 16
	ASelectionVerdicts     = 17
	ASelectionListen       = 18
	ASelectionUidFirst     = 19
	ASelectionUidLast      = 20
	ASelectionMax          = 20
)

const (
	ABanMember      = 1
	ABanLeftMs      = 2
	ABanNote        = 3
	ABanAuthor      = 4
	ABanHits        = 5
	ABanForce       = 6
	ABanVia         = 7
	ABanOwner       = 8
	ABanName        = 9
	ABanClass       = 10
	ABanLimit       = 11
	ABanLimitPeriod = 12
	ABanBurst       = 13
	ABanAudit       = 14
	ABanMax         = 14
)

const (
	ABansBan   = 1
	ABansCount = 2
	ABansMax   = 2
)

const (
	AGroupName        = 1
	AGroupMembers     = 2
	AGroupCount       = 3
	AGroupWithMembers = 4
	AGroupMax         = 4
)

const (
	ANodeDevice      = 1
	ANodePort        = 2
	ANodeLID         = 3
	ANodeGuid        = 4
	ANodeNodeGuid    = 5
	ANodeDescription = 6
	ANodeWanted      = 7
	ANodeMax         = 7
)

const (
	AMadLimitClass       = 1
	AMadLimitLimit       = 2
	AMadLimitLimitPeriod = 3
	AMadLimitBurst       = 4
	AMadLimitTotal       = 5
	AMadLimitTotalPeriod = 6
	AMadLimitAudit       = 7
	AMadLimitExempt      = 8
	AMadLimitExemptGroup = 9
	AMadLimitLimited     = 10
	AMadLimitAuto        = 11
	AMadLimitFrom        = 12
	AMadLimitFromGroup   = 13
	AMadLimitMax         = 13
)

const (
	AServerDevice   = 1
	AServerPort     = 2
	AServerClass    = 3
	AServerAnswers  = 4
	AServerMedianUs = 5
	AServerP99Us    = 6
	AServerQueue    = 7
	AServerUnheard  = 8
	AServerMax      = 8
)

const (
	AUnhookedDevice = 1
	AUnhookedErrno  = 2
	AUnhookedMax    = 2
)

const (
	ASelftestDevice  = 1
	ASelftestPort    = 2
	ASelftestAction  = 3
	ASelftestService = 4
	ASelftestTarget  = 5
	ASelftestArrived = 6
	ASelftestClient  = 7
	ASelftestServer  = 8
	ASelftestReason  = 9
	ASelftestData    = 10
	ASelftestStopped = 11
	ASelftestMax     = 11
)

const (
	AFormerDevice = 1
	AFormerName   = 2
	AFormerMax    = 2
)

const (
	ASwapConn       = 1
	ASwapVisit      = 2
	ASwapFormer     = 3
	ASwapGeneration = 4
	ASwapOutcome    = 5
	ASwapForgotten  = 6
	ASwapContext    = 7
	ASwapMax        = 7
)

const (
	AListenFilterName      = 1
	AListenFilterService   = 2
	AListenFilterForAnyone = 3
	AListenFilterMost      = 4
	AListenFilterMax       = 4
)

const (
	ANetworkDevice      = 1
	ANetworkPort        = 2
	ANetworkVia         = 3
	ANetworkConnections = 4
	ANetworkMax         = 4
)

const (
	CmdStatusGet      = 1
	CmdPortGet        = 2
	CmdListenAdd      = 3
	CmdListenDel      = 4
	CmdListenGet      = 5
	CmdListenFlush    = 6
	CmdExplain        = 7
	CmdDedupSet       = 8
	CmdDedupGet       = 9
	CmdPolicySet      = 10
	CmdPolicyGet      = 11
	CmdConfigBegin    = 12
	CmdConfigAdd      = 13
	CmdConfigCommit   = 14
	CmdConfigConfirm  = 15
	CmdSAGet          = 16
	CmdSARefresh      = 17
	CmdPathQuery      = 18
	CmdPathNtf        = 19
	CmdTalkerGet      = 20
	CmdSubscribe      = 21
	CmdEventNtf       = 22
	CmdConfigRollback = 23
	CmdConnGet        = 24
	CmdConnEnd        = 25
	CmdHistoryGet     = 26
	CmdBanAdd         = 27
	CmdBanDel         = 28
	CmdBanGet         = 29
	CmdGroupAdd       = 30
	CmdGroupDel       = 31
	CmdGroupGet       = 32
	CmdNodeGet        = 33
	CmdNodeRefresh    = 34
	CmdMadLimitSet    = 35
	CmdMadLimitDel    = 36
	CmdMadLimitGet    = 37
	CmdConfigGet      = 38
	CmdSelftestStart  = 39
	CmdSelftestGet    = 40
	CmdUnhookedGet    = 41
	CmdSwapPause      = 42
	CmdSwapInherit    = 43
	CmdSwapResume     = 44
	CmdServerGet      = 45
	CmdGroupHas       = 46
	CmdBypassGet      = 47
	CmdListenFind     = 48
	CmdNetworkGet     = 49
)
