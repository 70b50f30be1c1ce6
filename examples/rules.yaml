# Four rules of a site's own. To use them, set [crossfill] rules_file and prometheus_url in nova.conf.
version: 1

signals:
  # The share of a host's CPU time that is spent waiting for its disks, from 0 to 1. It needs node_exporter.
  - name: io_wait
    query: avg by (instance) (rate(node_cpu_seconds_total{mode="iowait"}[5m]))
    every: 30s
    max_age: 2m

rules:
  # Each rack is an aggregate with metadata such as rack=r12. A host in no rack takes no member.
  - name: spread-over-racks
    filter: |
      group.policy != "anti-affinity" ||
      "rack" in host.metadata && group.hosts.all(other, other.metadata[?"rack"] != host.metadata[?"rack"])
    reason: in no rack, or in one that the group already uses

  # The licensed hosts are in an aggregate with the metadata licence=windows.
  - name: licensed-images
    filter: |
      request.image.properties[?"os_type"].orValue("") != "windows" ||
      host.metadata[?"licence"].orValue("") == "windows"
    reason: not licensed for the image
    on_rebuild: true

  # A project may have half of a host's vCPUs, or one server of any size.
  - name: project-share
    filter: |
      cel.bind(held, host.used_by_project["VCPU"],
        held == 0 || 2 * (held + request.flavor.vcpus) <= host.capacity["VCPU"])
    reason: at the project's share of one host

  # A host above 5% goes behind every host below it. With no value, or an old one, a host counts as healthy.
  - name: avoid-slow-disks
    weigher: |
      host.signals.io_wait.orValue(0.0) > 0.05 ? -6000.0 : 0.0
