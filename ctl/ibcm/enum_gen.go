// SPDX-License-Identifier: GPL-2.0

// Code generated from docs/netlink/ibcm.yaml. DO NOT EDIT.

package ibcm

import "ibcm/ctl/internal/uapi"

// The values of Verdict.
const (
	Accept Verdict = uapi.ActionAccept
	Steer  Verdict = uapi.ActionSteer
	Reject Verdict = uapi.ActionReject
	Drop   Verdict = uapi.ActionDrop
)

func (v Verdict) String() string { return name(uapi.ActionNames, v) }

// MarshalText writes what String returns.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Verdict) UnmarshalText(text []byte) error { return unmarshalName(uapi.ActionNames, v, text) }

// The values of Link.
const (
	LinkIB   Link = uapi.LinkIB
	LinkRoCE Link = uapi.LinkRoce
	LinkOPA  Link = uapi.LinkOPA
)

func (v Link) String() string { return name(uapi.LinkNames, v) }

// MarshalText writes what String returns.
func (v Link) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Link) UnmarshalText(text []byte) error { return unmarshalName(uapi.LinkNames, v, text) }

// The values of Cause.
const (
	CauseNone           Cause = uapi.CauseNone
	CauseLimit          Cause = uapi.CauseLimit
	CauseMalformed      Cause = uapi.CauseMalformed
	CauseClosed         Cause = uapi.CauseClosed
	CausePath           Cause = uapi.CausePath
	CauseBanned         Cause = uapi.CauseBanned
	CauseMaxConnections Cause = uapi.CauseMaxConnections
	CauseNoMemory       Cause = uapi.CauseNoMemory
	CauseUnknownSource  Cause = uapi.CauseUnknownSource
	CauseTotal          Cause = uapi.CauseTotal
	CauseUnknownVia     Cause = uapi.CauseUnknownVia
)

func (v Cause) String() string { return name(uapi.CauseNames, v) }

// MarshalText writes what String returns.
func (v Cause) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Cause) UnmarshalText(text []byte) error { return unmarshalName(uapi.CauseNames, v, text) }

// The values of Counter.
const (
	CounterCMUnmatched       Counter = uapi.CounterCmUnmatched
	CounterCMAccepted        Counter = uapi.CounterCmAccepted
	CounterCMSteered         Counter = uapi.CounterCmSteered
	CounterCMRejected        Counter = uapi.CounterCmRejected
	CounterCMDropped         Counter = uapi.CounterCmDropped
	CounterCMLimited         Counter = uapi.CounterCmLimited
	CounterCMMalformed       Counter = uapi.CounterCmMalformed
	CounterCMClosed          Counter = uapi.CounterCmClosed
	CounterCMAudited         Counter = uapi.CounterCmAudited
	CounterCMConsumer        Counter = uapi.CounterCmConsumer
	CounterCMRepeats         Counter = uapi.CounterCmRepeats
	CounterRejectSent        Counter = uapi.CounterRejectSent
	CounterRejectOverflow    Counter = uapi.CounterRejectOverflow
	CounterRejectFailed      Counter = uapi.CounterRejectFailed
	CounterStackRejSent      Counter = uapi.CounterStackRejSent
	CounterRejReceived       Counter = uapi.CounterRejReceived
	CounterDedupOpened       Counter = uapi.CounterDedupOpened
	CounterDedupSuppressed   Counter = uapi.CounterDedupSuppressed
	CounterDedupAnswered     Counter = uapi.CounterDedupAnswered
	CounterDedupExpired      Counter = uapi.CounterDedupExpired
	CounterDedupFull         Counter = uapi.CounterDedupFull
	CounterResponderOverflow Counter = uapi.CounterResponderOverflow
	CounterSAFetched         Counter = uapi.CounterSAFetched
	CounterSAFetchFailed     Counter = uapi.CounterSAFetchFailed
	CounterSAMasked          Counter = uapi.CounterSAMasked
	CounterWrongClass        Counter = uapi.CounterWrongClass
	CounterCMPathRefused     Counter = uapi.CounterCmPathRefused
	CounterCMLapDropped      Counter = uapi.CounterCmLapDropped
	CounterCMBanned          Counter = uapi.CounterCmBanned
	CounterCMOverMax         Counter = uapi.CounterCmOverMax
	CounterCMNoMemory        Counter = uapi.CounterCmNoMemory
	CounterCMStranger        Counter = uapi.CounterCmStranger
	CounterConnOpened        Counter = uapi.CounterConnOpened
	CounterConnClosed        Counter = uapi.CounterConnClosed
	CounterConnEnded         Counter = uapi.CounterConnEnded
	CounterConnUntracked     Counter = uapi.CounterConnUntracked
	CounterCMUnknownSource   Counter = uapi.CounterCmUnknownSource
	CounterSANodeQueries     Counter = uapi.CounterSANodeQueries
	CounterSAForged          Counter = uapi.CounterSAForged
	CounterMADLimited        Counter = uapi.CounterMadLimited
	CounterMADOverTotal      Counter = uapi.CounterMadOverTotal
	CounterMADLimitAudited   Counter = uapi.CounterMadLimitAudited
	CounterConnAdopted       Counter = uapi.CounterConnAdopted
	CounterRejectWithheld    Counter = uapi.CounterRejectWithheld
	CounterQPRefused         Counter = uapi.CounterQpRefused
	CounterCMUnknownVia      Counter = uapi.CounterCmUnknownVia
	CounterCMOutRefused      Counter = uapi.CounterCmOutRefused
	CounterCMOutUnseen       Counter = uapi.CounterCmOutUnseen
	CounterDEVXRefused       Counter = uapi.CounterDevxRefused
)

func (v Counter) String() string { return name(uapi.CounterNames, v) }

// MarshalText writes what String returns.
func (v Counter) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Counter) UnmarshalText(text []byte) error { return unmarshalName(uapi.CounterNames, v, text) }

// The values of SAType.
const (
	SAUnknown SAType = uapi.SATypeUnknown
	SAIB      SAType = uapi.SATypeIB
	SAOPA     SAType = uapi.SATypeOPA
	SANone    SAType = uapi.SATypeNone
)

func (v SAType) String() string { return name(uapi.SATypeNames, v) }

// MarshalText writes what String returns.
func (v SAType) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *SAType) UnmarshalText(text []byte) error { return unmarshalName(uapi.SATypeNames, v, text) }

// The values of Fault.
const (
	FaultNone     Fault = uapi.SAFaultNone
	FaultNoSM     Fault = uapi.SAFaultNoSm
	FaultTimeout  Fault = uapi.SAFaultTimeout
	FaultBusy     Fault = uapi.SAFaultBusy
	FaultRedirect Fault = uapi.SAFaultRedirect
	FaultStatus   Fault = uapi.SAFaultStatus
	FaultShort    Fault = uapi.SAFaultShort
	FaultNoPath   Fault = uapi.SAFaultNoPath
	FaultLocal    Fault = uapi.SAFaultLocal
)

func (v Fault) String() string { return name(uapi.SAFaultNames, v) }

// MarshalText writes what String returns.
func (v Fault) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Fault) UnmarshalText(text []byte) error { return unmarshalName(uapi.SAFaultNames, v, text) }

// The values of Policy.
const (
	Auto   Policy = uapi.SAPolicyAuto
	Deny   Policy = uapi.SAPolicyDeny
	Assume Policy = uapi.SAPolicyAssume
)

func (v Policy) String() string { return name(uapi.SAPolicyNames, v) }

// MarshalText writes what String returns.
func (v Policy) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Policy) UnmarshalText(text []byte) error { return unmarshalName(uapi.SAPolicyNames, v, text) }

// The values of Support.
const (
	Unknown     Support = uapi.SupportUnknown
	Unsupported Support = uapi.SupportUnsupported
	Supported   Support = uapi.SupportSupported
)

func (v Support) String() string { return name(uapi.SupportNames, v) }

// MarshalText writes what String returns.
func (v Support) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Support) UnmarshalText(text []byte) error { return unmarshalName(uapi.SupportNames, v, text) }

// The values of Feature.
const (
	FeatureTraps                   Feature = uapi.FeatureTraps
	FeatureNotices                 Feature = uapi.FeatureNotices
	FeatureCapMask2                Feature = uapi.FeatureCapMask2
	FeatureOptionalRecords         Feature = uapi.FeatureOptionalRecords
	FeatureUDMulticast             Feature = uapi.FeatureUdMulticast
	FeatureMultipath               Feature = uapi.FeatureMultipath
	FeatureReinit                  Feature = uapi.FeatureReinit
	FeatureGIDScopedMultipath      Feature = uapi.FeatureGidScopedMultipath
	FeaturePortInfoMaskMatch       Feature = uapi.FeaturePortinfoMaskMatch
	FeatureSpeedWidthPairs         Feature = uapi.FeatureSpeedWidthPairs
	FeaturePAServices              Feature = uapi.FeaturePaServices
	FeatureUnpathRepath            Feature = uapi.FeatureUnpathRepath
	FeatureQoS                     Feature = uapi.FeatureQos
	FeatureReversePathPKey         Feature = uapi.FeatureReversePathPkey
	FeatureMulticastTop            Feature = uapi.FeatureMulticastTop
	FeatureHierarchy               Feature = uapi.FeatureHierarchy
	FeatureAliasGUIDs              Feature = uapi.FeatureAliasGuids
	FeatureFullPortInfo            Feature = uapi.FeatureFullPortinfo
	FeatureExtendedSpeeds          Feature = uapi.FeatureExtendedSpeeds
	FeatureMulticastServiceRecords Feature = uapi.FeatureMulticastServiceRecords
	FeatureCableInfo               Feature = uapi.FeatureCableInfo
	FeaturePortInfoMask2Match      Feature = uapi.FeaturePortinfoMask2Match
	FeaturePortInfoExtended        Feature = uapi.FeaturePortinfoExtended
	FeatureSendonlyFullMember      Feature = uapi.FeatureSendonlyFullMember
	FeatureLinkWidth2x             Feature = uapi.FeatureLinkWidth2x
	FeatureLinkSpeedHDR            Feature = uapi.FeatureLinkSpeedHdr
	FeatureLinkSpeedNDR            Feature = uapi.FeatureLinkSpeedNdr
	FeatureDGDTRecords             Feature = uapi.FeatureDgDtRecords
	FeatureSwitchCostRecords       Feature = uapi.FeatureSwitchCostRecords
	FeatureOPAPathRecord           Feature = uapi.FeatureOPAPathRecord
)

func (v Feature) String() string { return name(uapi.FeatureNames, v) }

// MarshalText writes what String returns.
func (v Feature) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Feature) UnmarshalText(text []byte) error { return unmarshalName(uapi.FeatureNames, v, text) }

// The values of EventKind.
const (
	EventLost      EventKind = uapi.EventLost
	EventRequest   EventKind = uapi.EventRequest
	EventRefusal   EventKind = uapi.EventRefusal
	EventDuplicate EventKind = uapi.EventDuplicate
	EventSA        EventKind = uapi.EventSA
	EventConfig    EventKind = uapi.EventConfig
	EventMAD       EventKind = uapi.EventMad
	EventUnload    EventKind = uapi.EventUnload
	EventRename    EventKind = uapi.EventRename
	EventOpen      EventKind = uapi.EventOpen
	EventClose     EventKind = uapi.EventClose
	EventStranger  EventKind = uapi.EventStranger
	EventBan       EventKind = uapi.EventBan
	EventMADLimit  EventKind = uapi.EventMadLimit
	EventDEVX      EventKind = uapi.EventDevx
)

func (v EventKind) String() string { return name(uapi.EventNames, v) }

// MarshalText writes what String returns.
func (v EventKind) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *EventKind) UnmarshalText(text []byte) error { return unmarshalName(uapi.EventNames, v, text) }

// The values of Change.
const (
	ChangeListenAdded     Change = uapi.ChangeListenAdded
	ChangeListenDeleted   Change = uapi.ChangeListenDeleted
	ChangeFlushed         Change = uapi.ChangeFlushed
	ChangeDedupSet        Change = uapi.ChangeDedupSet
	ChangePolicySet       Change = uapi.ChangePolicySet
	ChangeApplied         Change = uapi.ChangeApplied
	ChangeConfirmed       Change = uapi.ChangeConfirmed
	ChangeRolledBack      Change = uapi.ChangeRolledBack
	ChangeBanAdded        Change = uapi.ChangeBanAdded
	ChangeBanDeleted      Change = uapi.ChangeBanDeleted
	ChangeBanExpired      Change = uapi.ChangeBanExpired
	ChangeGroupChanged    Change = uapi.ChangeGroupChanged
	ChangeGroupDeleted    Change = uapi.ChangeGroupDeleted
	ChangeMADLimitSet     Change = uapi.ChangeMadLimitSet
	ChangeMADLimitDeleted Change = uapi.ChangeMadLimitDeleted
)

func (v Change) String() string { return name(uapi.ChangeNames, v) }

// MarshalText writes what String returns.
func (v Change) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Change) UnmarshalText(text []byte) error { return unmarshalName(uapi.ChangeNames, v, text) }

// The values of ConnState.
const (
	ConnRequested   ConnState = uapi.ConnStateRequested
	ConnReplied     ConnState = uapi.ConnStateReplied
	ConnEstablished ConnState = uapi.ConnStateEstablished
	ConnClosing     ConnState = uapi.ConnStateClosing
	ConnEnding      ConnState = uapi.ConnStateEnding
	ConnHeld        ConnState = uapi.ConnStateHeld
	ConnClosed      ConnState = uapi.ConnStateClosed
	ConnCut         ConnState = uapi.ConnStateCut
)

func (v ConnState) String() string { return name(uapi.ConnStateNames, v) }

// MarshalText writes what String returns.
func (v ConnState) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *ConnState) UnmarshalText(text []byte) error {
	return unmarshalName(uapi.ConnStateNames, v, text)
}

// The values of ConnKind.
const (
	KindCM      ConnKind = uapi.ConnKindCm
	KindVerbs   ConnKind = uapi.ConnKindVerbs
	KindUnknown ConnKind = uapi.ConnKindUnknown
	KindDEVX    ConnKind = uapi.ConnKindDevx
	KindDC      ConnKind = uapi.ConnKindDc
)

func (v ConnKind) String() string { return name(uapi.ConnKindNames, v) }

// MarshalText writes what String returns.
func (v ConnKind) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *ConnKind) UnmarshalText(text []byte) error {
	return unmarshalName(uapi.ConnKindNames, v, text)
}

// The values of Closer.
const (
	ClosedByLocal         Closer = uapi.CloserLocal
	ClosedByPeer          Closer = uapi.CloserPeer
	ClosedByAdministrator Closer = uapi.CloserAdministrator
	ClosedByRestart       Closer = uapi.CloserRestart
	ClosedByTimeout       Closer = uapi.CloserTimeout
	ClosedByDevice        Closer = uapi.CloserDevice
	ClosedByRoom          Closer = uapi.CloserRoom
)

func (v Closer) String() string { return name(uapi.CloserNames, v) }

// MarshalText writes what String returns.
func (v Closer) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Closer) UnmarshalText(text []byte) error { return unmarshalName(uapi.CloserNames, v, text) }

// The values of Blindness.
const (
	BlindNone   Blindness = uapi.BlindnessNone
	BlindNoTap  Blindness = uapi.BlindnessNoTap
	BlindMissed Blindness = uapi.BlindnessMissed
)

func (v Blindness) String() string { return name(uapi.BlindnessNames, v) }

// MarshalText writes what String returns.
func (v Blindness) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Blindness) UnmarshalText(text []byte) error {
	return unmarshalName(uapi.BlindnessNames, v, text)
}

// The values of LoopState.
const (
	LoopIdle         LoopState = uapi.SelftestStateIdle
	LoopWaiting      LoopState = uapi.SelftestStateWaiting
	LoopEstablished  LoopState = uapi.SelftestStateEstablished
	LoopRejected     LoopState = uapi.SelftestStateRejected
	LoopDisconnected LoopState = uapi.SelftestStateDisconnected
	LoopFailed       LoopState = uapi.SelftestStateFailed
)

func (v LoopState) String() string { return name(uapi.SelftestStateNames, v) }

// MarshalText writes what String returns.
func (v LoopState) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *LoopState) UnmarshalText(text []byte) error {
	return unmarshalName(uapi.SelftestStateNames, v, text)
}

// The values of LoopData.
const (
	LoopDataWaiting     LoopData = uapi.SelftestDataWaiting
	LoopDataWritten     LoopData = uapi.SelftestDataWritten
	LoopDataFailed      LoopData = uapi.SelftestDataFailed
	LoopDataUnsupported LoopData = uapi.SelftestDataUnsupported
)

func (v LoopData) String() string { return name(uapi.SelftestDataNames, v) }

// MarshalText writes what String returns.
func (v LoopData) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *LoopData) UnmarshalText(text []byte) error {
	return unmarshalName(uapi.SelftestDataNames, v, text)
}

// The values of Precedence.
const (
	ByNone     Precedence = uapi.PrecedenceNone
	ByPriority Precedence = uapi.PrecedencePriority
	ByService  Precedence = uapi.PrecedenceService
	ByBits     Precedence = uapi.PrecedenceBits
	ByName     Precedence = uapi.PrecedenceName
)

func (v Precedence) String() string { return name(uapi.PrecedenceNames, v) }

// MarshalText writes what String returns.
func (v Precedence) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Precedence) UnmarshalText(text []byte) error {
	return unmarshalName(uapi.PrecedenceNames, v, text)
}

// The values of Outcome.
const (
	OutcomeNone       Outcome = uapi.OutcomeNone
	OutcomeConfirmed  Outcome = uapi.OutcomeConfirmed
	OutcomeRolledBack Outcome = uapi.OutcomeRolledBack
)

func (v Outcome) String() string { return name(uapi.OutcomeNames, v) }

// MarshalText writes what String returns.
func (v Outcome) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Outcome) UnmarshalText(text []byte) error { return unmarshalName(uapi.OutcomeNames, v, text) }

// The values of DEVX.
const (
	DEVXAuto   DEVX = uapi.DevxAuto
	DEVXRefuse DEVX = uapi.DevxRefuse
	DEVXAllow  DEVX = uapi.DevxAllow
)

func (v DEVX) String() string { return name(uapi.DevxNames, v) }

// MarshalText writes what String returns.
func (v DEVX) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *DEVX) UnmarshalText(text []byte) error { return unmarshalName(uapi.DevxNames, v, text) }
