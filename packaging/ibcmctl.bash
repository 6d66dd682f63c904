# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for ibcmctl. It never runs the command.
_ibcmctl() {
	local -A next=(
		# From "make generate":
		["ibcmctl"]="status stats top metrics listen explain group apply confirm rollback restore export check conn learn ban host fence monitor capture journal dedup limit sa doctor swap selftest --help"
		["ibcmctl status"]="--json --help"
		["ibcmctl stats"]="--device --json --help"
		["ibcmctl top"]="--device --interval --count --json --help"
		["ibcmctl metrics"]="--textfile --no-listens --json --help"
		["ibcmctl listen"]="add del list show flush --help"
		["ibcmctl listen add"]="--direction --service --from --to --claimed-from --data --via --user --device --priority --action --reject-data --limit --burst --limit-prefix4 --limit-prefix6 --max-connections --audit --evict --dry-run --json --help"
		["ibcmctl listen del"]="--evict --dry-run --json --help"
		["ibcmctl listen list"]="--json --help"
		["ibcmctl listen show"]="--json --help"
		["ibcmctl listen flush"]="--dry-run --json --help"
		["ibcmctl explain"]="--direction --service --from --to --claimed-from --data --via --user --device --grh --json --help"
		["ibcmctl group"]="add del list --help"
		["ibcmctl group add"]="--members-file --evict --dry-run --json --help"
		["ibcmctl group del"]="--evict --dry-run --json --help"
		["ibcmctl group list"]="--json --help"
		["ibcmctl apply"]="--dry-run --confirm-within --dir --first --evict --force --if-generation --json --help"
		["ibcmctl confirm"]="--json --help"
		["ibcmctl rollback"]="--json --help"
		["ibcmctl restore"]="--first --json --help"
		["ibcmctl export"]="--json --help"
		["ibcmctl check"]="--dir --strict --json --help"
		["ibcmctl conn"]="list top history kill --help"
		["ibcmctl conn list"]="--from --to --via --service --listen --user --id --refused --each --json --help"
		["ibcmctl conn top"]="--from --to --via --service --listen --user --id --refused --each --interval --json --help"
		["ibcmctl conn history"]="--from --to --via --service --refused --listen --json --help"
		["ibcmctl conn kill"]="--from --to --via --service --listen --user --id --refused --dry-run --json --help"
		["ibcmctl learn"]="--outgoing --verbs --json --help"
		["ibcmctl ban"]="add del list restore save --help"
		["ibcmctl ban add"]="--via --for --reason --owner --force --dry-run --json --help"
		["ibcmctl ban del"]="--via --owner --dry-run --json --help"
		["ibcmctl ban list"]="--json --help"
		["ibcmctl ban restore"]="--json --help"
		["ibcmctl ban save"]="--force --json --help"
		["ibcmctl host"]="self show --help"
		["ibcmctl host self"]="--json --help"
		["ibcmctl host show"]="--json --help"
		["ibcmctl fence"]="off on status list forget --help"
		["ibcmctl fence off"]="--dry-run --json --help"
		["ibcmctl fence on"]="--register --tcp --json --help"
		["ibcmctl fence status"]="--json --help"
		["ibcmctl fence list"]="--json --help"
		["ibcmctl fence forget"]="--json --help"
		["ibcmctl monitor"]="--kind --device --service --from --listen --action --count --json --help"
		["ibcmctl capture"]="--write -w --device --from --blank-private-data --count --help"
		["ibcmctl journal"]="--connections --help"
		["ibcmctl dedup"]="enable disable show --help"
		["ibcmctl dedup enable"]="--hold --json --help"
		["ibcmctl dedup disable"]="--json --help"
		["ibcmctl dedup show"]="--json --help"
		["ibcmctl limit"]="set del show --help"
		["ibcmctl limit set"]="--from --for --burst --total --exempt --audit --json --help"
		["ibcmctl limit del"]="--from --json --help"
		["ibcmctl limit show"]="--json --help"
		["ibcmctl sa"]="show refresh path policy --help"
		["ibcmctl sa show"]="--device --json --help"
		["ibcmctl sa refresh"]="--device --help"
		["ibcmctl sa path"]="--dgid --all --pkey --timeout --device --json --help"
		["ibcmctl sa policy"]="set --help"
		["ibcmctl sa policy set"]="--device --json --help"
		["ibcmctl doctor"]="--module --json --help"
		["ibcmctl swap"]="--json --help"
		["ibcmctl selftest"]="--device --json --help"
		# End.
	)
	local node=ibcmctl word
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ ${next["$node $word"]-} ]] && node+=" $word"
	done
	# With no match bash falls back to file names.
	[[ $2 == -* || ${next[$node]} != -* ]] && mapfile -t COMPREPLY < <(compgen -W "${next[$node]}" -- "$2")
}
complete -o default -F _ibcmctl ibcmctl
