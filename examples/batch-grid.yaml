# crossfill batch create examples/batch-grid.yaml
# Change the flavor, image, network and origin to those of your cloud.
version: 1
name: render
policy: grid
defaults:
  flavor: m1.large
  image: debian-13
  networks: [private]
  origin: east
servers:
  - name: frame
    count: 8
    runtime: 30m
    input_mb: 200
    output_mb: 50
  - name: encode
    runtime: 5m
    input_mb: 40000
