# ansible-playbook ibcm.yml -e ibcm_files=site/ibcm      installs and applies that folder on every target
# ansible-playbook ibcm.yml -e ibcm_ban=node07           bans a host on every target
# ansible-playbook ibcm.yml -e ibcm_free=node07          lifts that ban
- name: Keep the RDMA targets in step
  hosts: rdma_targets
  become: true
  gather_facts: false
  roles: [ibcm]
