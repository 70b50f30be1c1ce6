# Three tiles of a sky survey are cleaned and measured, then merged.
# crossfill workflow plan examples/survey.yaml --hosts examples/survey-hosts.csv
version: 1
name: survey
defaults:
  runtime: 2m
tasks:
  - name: fetch
    runtime: 90s
  - name: clean-1
    parents: {fetch: 800MB}
  - name: clean-2
    parents: {fetch: 800MB}
  - name: clean-3
    parents: {fetch: 1.2GB}
    runtime: 3m
  - name: scan-1
    parents: {clean-1: 500MB}
  - name: scan-2
    parents: {clean-2: 500MB}
  - name: scan-3
    parents: {clean-3: 750MB}
  - name: merge
    parents: {scan-1: 20MB, scan-2: 20MB, scan-3: 30MB}
    vcpus: 2
