# A folder on the control node with ibcm.toml, hosts, and what those include. Its files are copied into /etc/ibcm.
ibcm_files: ""
# Whether to end the connections that the new rules refuse.
ibcm_evict: false
# A command that must succeed on the target under the new rules. If it fails, they are rolled back.
ibcm_verify: ""
# If the play stops before it has confirmed the new rules, the module rolls them back after this long.
ibcm_confirm_within: 120s

# Hosts to ban, and hosts to free, as "ibcmctl ban" takes them: for example "node07,node[10-12]".
ibcm_ban: ""
ibcm_ban_reason: ""
ibcm_free: ""
