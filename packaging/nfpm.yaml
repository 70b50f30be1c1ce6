name: crossfill
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: net
maintainer: The crossfill maintainers
license: Apache-2.0
description: |
  A replacement for OpenStack's nova-scheduler that packs servers onto fewer hosts.
  Installing it changes nothing: crossfill-swap puts it in service.
contents:
  - {src: dist/stage/crossfill, dst: /usr/bin/crossfill}
  - {src: ../../bin/crossfill, dst: /usr/lib/crossfill/nova-scheduler, type: symlink}
  - {src: packaging/crossfill-swap, dst: /usr/sbin/crossfill-swap}
  - {src: packaging/crossfill.service, dst: /usr/lib/systemd/system/crossfill.service}
  - {src: packaging/crossfill-autopilot.service, dst: /usr/lib/systemd/system/crossfill-autopilot.service}
  - {src: dist/stage/bash, dst: /usr/share/bash-completion/completions/crossfill}
  - {src: dist/stage/zsh, dst: /usr/share/zsh/vendor-completions/_crossfill, packager: deb}
  - {src: dist/stage/zsh, dst: /usr/share/zsh/site-functions/_crossfill, packager: rpm}
  - {src: dist/stage/fish, dst: /usr/share/fish/vendor_completions.d/crossfill.fish}
  - {src: packaging/monitoring/alerts.yaml, dst: /usr/share/crossfill/alerts.yaml}
  - {src: packaging/monitoring/dashboard.json, dst: /usr/share/crossfill/dashboard.json}
  - {src: README.md, dst: /usr/share/doc/crossfill/README.md}
  - {src: CHANGELOG.md, dst: /usr/share/doc/crossfill/CHANGELOG.md}
  - {src: CONTRIBUTING.md, dst: /usr/share/doc/crossfill/CONTRIBUTING.md}
  - {src: SECURITY.md, dst: /usr/share/doc/crossfill/SECURITY.md}
  - {src: LICENSE, dst: /usr/share/doc/crossfill/LICENSE}
  - {src: docs, dst: /usr/share/doc/crossfill/docs, type: tree}
  - {src: examples, dst: /usr/share/doc/crossfill/examples, type: tree}
scripts:
  preremove: packaging/preremove
