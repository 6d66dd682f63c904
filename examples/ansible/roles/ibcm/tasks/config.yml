# The new files are tried in a copy of /etc/ibcm, and are installed only when their rules are in force and confirmed.
# So a bad file changes nothing, neither now nor at the next boot.
- name: Try the new files
  check_mode: false
  environment: {IBCM_NAMES_DIR: /run/ibcm-ansible}
  block:
    - name: Copy /etc/ibcm aside
      ansible.builtin.shell: umask 077 && rm -rf /run/ibcm-ansible && cp -rL /etc/ibcm /run/ibcm-ansible
      changed_when: false

    - name: Put the new files into the copy
      ansible.builtin.copy: {src: "{{ ibcm_files }}/", dest: /run/ibcm-ansible/, mode: "0600"}
      changed_when: false
      diff: false

    # apply reads the names only if a rule has one. This finds a bad line among them in any case.
    - name: Check the names, and have the module check the rules
      ansible.builtin.shell: >-
        ibcmctl fence list >/dev/null &&
        ibcmctl apply --dry-run --json --evict={{ ibcm_evict | bool }} /run/ibcm-ansible/ibcm.toml
      register: ibcm_tried
      changed_when: ibcm_tried.rc == 0 and (ibcm_tried.stdout | from_json).changed

- name: Put the new rules into force
  when: ibcm_tried is changed and not ansible_check_mode
  block:
    - name: Apply them, with a way back
      ansible.builtin.command: >-
        ibcmctl apply --confirm-within {{ ibcm_confirm_within | quote }} --evict={{ ibcm_evict | bool }}
        /run/ibcm-ansible/ibcm.toml
      environment: {IBCM_NAMES_DIR: /run/ibcm-ansible}

    - name: Verify them
      ansible.builtin.shell: "{{ ibcm_verify }}"
      when: ibcm_verify | length > 0
      changed_when: false

    - name: Confirm them
      ansible.builtin.command: ibcmctl confirm
  rescue:
    - name: Roll them back, and fail
      ansible.builtin.command: ibcmctl rollback
      failed_when: true

# The files keep the mode that they have on the control node. A listen's data can be a secret.
- name: Install the files for the next boot
  ansible.builtin.copy: {src: "{{ ibcm_files }}/", dest: /etc/ibcm/, owner: root, group: root, mode: preserve}
