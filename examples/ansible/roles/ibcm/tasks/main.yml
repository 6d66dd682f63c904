- name: Install and apply the configuration
  ansible.builtin.import_tasks: config.yml
  when: ibcm_files | length > 0

# In check mode these are dry runs, whose "changed" says what the real run would do.
- name: Ban hosts
  ansible.builtin.command:
    argv: "{{ ['ibcmctl', 'ban', 'add', '--json', '--dry-run=' ~ ansible_check_mode]
      + (['--reason', ibcm_ban_reason] if ibcm_ban_reason else []) + ['--', ibcm_ban] }}"
  environment: &names
    IBCM_NAMES_DIR: "{{ '/run/ibcm-ansible' if ibcm_files else '/etc/ibcm' }}"
  when: ibcm_ban | length > 0
  check_mode: false
  register: ibcm_banned
  changed_when: ibcm_banned.stdout != "" and (ibcm_banned.stdout | from_json).changed

- name: Free hosts
  ansible.builtin.command:
    argv: [ibcmctl, ban, del, --json, "--dry-run={{ ansible_check_mode }}", --, "{{ ibcm_free }}"]
  environment: *names
  when: ibcm_free | length > 0
  check_mode: false
  register: ibcm_freed
  changed_when: ibcm_freed.stdout != "" and (ibcm_freed.stdout | from_json).changed
