version: "2"
run:
  build-tags: [lab, real]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    # The parts of docs/architecture.md.
    depguard:
      rules:
        core:
          files: ["**/internal/core/**", "**/crossfill/*.go", "**/filter/*.go", "**/weigher/*.go", "!**/cmd/**"]
          deny:
            - {pkg: nova-crossfill/internal/service, desc: core imports no other part}
            - {pkg: nova-crossfill/internal/openstack, desc: core imports no other part}
            - {pkg: nova-crossfill/internal/operator, desc: core imports no other part}
            - {pkg: nova-crossfill/internal/tenant, desc: core imports no other part}
            - {pkg: nova-crossfill/internal/study, desc: core imports no other part}
            - {pkg: nova-crossfill/internal/report, desc: core imports no other part}
            - {pkg: nova-crossfill/amqp, desc: core does no I/O}
            - {pkg: database/sql, desc: core does no I/O}
            - {pkg: net/http, desc: core does no I/O}
        openstack:
          files: ["**/internal/openstack/**"]
          deny:
            - {pkg: nova-crossfill/internal/service, desc: openstack imports only core}
            - {pkg: nova-crossfill/internal/operator, desc: openstack imports only core}
            - {pkg: nova-crossfill/internal/tenant, desc: openstack imports only core}
            - {pkg: nova-crossfill/internal/study, desc: openstack imports only core}
            - {pkg: nova-crossfill/internal/report, desc: openstack imports only core}
        clients:
          files: ["**/internal/tenant/**", "**/internal/study/**"]
          deny:
            - {pkg: nova-crossfill/internal/service, desc: tenants and simulators do not run the service}
    misspell:
      ignore-rules: [cancelled, cancelling]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
