# A packed group, with two replicas that are kept apart. See docs/tools.md.
# Change the flavors to those of your cloud.
- name: Boot the shop
  hosts: localhost
  gather_facts: false
  vars:
    image: debian-13
    network: private
    web_count: 5
  module_defaults:
    openstack.cloud.server:
      image: "{{ image }}"
      network: "{{ network }}"
      auto_ip: false
      security_groups: [default] # without this, a second run takes the group from each server

  tasks:
    - name: Make the group that tells the scheduler which servers belong together
      openstack.cloud.server_group: {name: shop, policy: soft-affinity}
      register: shop

    - name: Make the group of the replicas
      openstack.cloud.server_group: {name: shop-cache, policy: anti-affinity}
      register: cache

    - name: Boot the replicas first, so that the rest is packed around them
      openstack.cloud.server:
        name: cache-{{ item + 1 }}
        flavor: m1.large
        scheduler_hints:
          group: "{{ cache.server_group.id }}"
          "crossfill:policy": pack
      loop: "{{ range(2) | list }}"

    - name: Start to boot the workers
      openstack.cloud.server:
        name: worker-{{ item + 1 }}
        flavor: m1.xlarge
        scheduler_hints:
          group: "{{ shop.server_group.id }}"
          "crossfill:policy": pack
      loop: "{{ range(4) | list }}"
      async: 600
      poll: 0
      changed_when: false
      register: workers

    - name: Start to boot the web servers
      openstack.cloud.server:
        name: web-{{ item + 1 }}
        flavor: m1.medium
        scheduler_hints:
          group: "{{ shop.server_group.id }}"
          "crossfill:policy": pack
      loop: "{{ range(web_count | int) | list }}"
      async: 600
      poll: 0
      changed_when: false
      register: web

    - name: Wait for them all
      ansible.builtin.async_status: {jid: "{{ job.ansible_job_id }}"}
      loop: "{{ workers.results + web.results }}"
      loop_control: {loop_var: job, label: "{{ job.ansible_job_id }}"}
      register: boot
      until: boot is finished
      retries: 300
      delay: 2
