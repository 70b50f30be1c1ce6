# crossfill batch create examples/batch.yaml
# Change the flavors, image and network to those of your cloud.
version: 1
name: shop
defaults:
  image: debian-13
  networks: [private]
  security_groups: [default]
  metadata: {team: shop}
servers:
  - name: web
    count: 6
    flavor: m1.small
    user_data: |
      #cloud-config
      packages: [nginx]
  - name: cache
    count: 2
    flavor: m1.medium
    apart: true # each on another host
  - name: db
    flavor: m1.large
    boot_volume_gb: 100
