// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

var (
	// ErrNotLoaded means that the netlink family is not there.
	ErrNotLoaded = errors.New("the ibcm module is not loaded, or this is not the host's network namespace; " +
		`load it with "modprobe ibcm" or "insmod ibcm.ko"`)
	// ErrChanging means that no consistent view could be had.
	ErrChanging = errors.New("the configuration kept changing while it was read; try again")
	// ErrNewerModule means that the configuration cannot be read or written without losing a part of it.
	ErrNewerModule = errors.New("the module's configuration has settings that this program does not know; upgrade it")
	// ErrHidden means the same of a listen whose data or reject-data the module has not given. It is an
	// fs.ErrPermission.
	ErrHidden = fmt.Errorf("%w: only the administrator can read a listen's data and reject-data", fs.ErrPermission)
)

// The kinds of refusal that a program may want to handle. Test for them with errors.Is.
var (
	// ErrUnconfirmed refuses a single change while a commit awaits Confirm.
	ErrUnconfirmed = errors.New("a commit awaits confirmation")
	// ErrNothingToConfirm means that no commit awaits Confirm. It may have been rolled back.
	ErrNothingToConfirm = errors.New("no commit awaits confirmation")
	// ErrStale means that another generation is running than Commit expected.
	ErrStale = errors.New("the configuration changed meanwhile")
	// ErrTooMany means that too many stages, subscriptions, path queries or loops are open. Try again later.
	ErrTooMany = errors.New("too many are open at once")
	// ErrNameTaken means that a listen of that name exists.
	ErrNameTaken = errors.New("the name is taken")
	// ErrConflict means that another listen has the same match and priority.
	ErrConflict = errors.New("another listen has the same match and priority")
	// ErrNoSuchListen means that there is no listen of that name to delete.
	ErrNoSuchListen = errors.New("there is no such listen")
	// ErrNoSuchGroup means that there is no group of that name.
	ErrNoSuchGroup = errors.New("there is no such group")
	// ErrNoSuchMember means that the group does not have a member that was to be removed.
	ErrNoSuchMember = errors.New("the group has no such member")
	// ErrGroupInUse means that a listen uses the group that was to be deleted.
	ErrGroupInUse = errors.New("a listen uses the group")
	// ErrNoSuchBan means that there is no ban of exactly these hosts to lift.
	ErrNoSuchBan = errors.New("there is no such ban")
	// ErrPaused refuses a change while the module is being replaced. Try again later.
	ErrPaused = errors.New("the module is being replaced")
	// ErrConsumerOwned means that the listen belongs to a kernel module, which alone can delete it.
	ErrConsumerOwned = errors.New("a kernel module owns the listen")
)

// Error is a refusal by the module. It unwraps to its errno, and matches its kind above, if it has one.
type Error struct {
	Errno   syscall.Errno
	Message string // the module's own words; may be empty
	offset  int    // of the attribute at fault in the request, or 0
	cmd     uint8  // that was refused
}

func (e *Error) Error() string {
	switch {
	case e.Errno == syscall.EPERM:
		return "permission denied: this needs CAP_NET_ADMIN in the initial user namespace; run it as root or with sudo"
	case e.Errno == syscall.EADDRINUSE:
		return e.Message + ", which has the same match and priority; change one of them"
	case e.Message != "":
		return e.Message
	case e.Errno == syscall.EOPNOTSUPP:
		return "the loaded module is older than this program, and lacks this command; load the new one"
	}
	return e.Errno.Error()
}

func (e *Error) Unwrap() error { return e.Errno }

// Is reports whether target is the kind of this refusal.
func (e *Error) Is(target error) bool { return target != nil && target == e.kind() }

// kind goes by the errno, the command and the attribute at fault, and never by the text.
func (e *Error) kind() error {
	switch e.Errno {
	case syscall.ESTALE:
		return ErrStale
	case syscall.EAGAIN:
		return ErrPaused
	case syscall.EEXIST:
		return ErrNameTaken
	case syscall.EADDRINUSE:
		return ErrConflict
	case syscall.ENOENT:
		switch e.cmd {
		case uapi.CmdConfigConfirm, uapi.CmdConfigRollback:
			return ErrNothingToConfirm
		case uapi.CmdMadLimitDel:
			return ErrNoSuchLimit
		case uapi.CmdBanDel:
			return ErrNoSuchBan
		case uapi.CmdGroupHas:
			return ErrNoSuchGroup
		case uapi.CmdGroupDel:
			if e.offset != 0 {
				return ErrNoSuchGroup
			}
			return ErrNoSuchMember
		}
		return ErrNoSuchListen
	case syscall.EBUSY:
		switch e.cmd {
		case uapi.CmdConfigBegin, uapi.CmdConfigCommit, uapi.CmdSubscribe, uapi.CmdPathQuery, uapi.CmdSelftestStart:
			return ErrTooMany
		}
		if e.offset != 0 && e.cmd == uapi.CmdGroupDel {
			return ErrGroupInUse
		} else if e.offset != 0 {
			return ErrConsumerOwned
		}
		return ErrUnconfirmed
	}
	return nil
}

// explainError turns the kernel's answer to cmd into an *Error.
func explainError(cmd uint8, err error) error {
	var op *netlink.OpError
	if errors.As(err, &op) {
		// The package wraps a failed system call, but gives the kernel's answer bare.
		if errno, ok := op.Err.(syscall.Errno); ok {
			// The module explains its own ENOENT. A bare one is netlink's, for an unknown family.
			if errno == syscall.ENOENT && op.Message == "" {
				return ErrNotLoaded
			}
			return &Error{Errno: errno, Message: op.Message, offset: op.Offset, cmd: cmd}
		}
	}
	return err
}
