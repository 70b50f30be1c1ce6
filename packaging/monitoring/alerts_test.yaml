rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'crossfill_placement_up{instance="a"}', values: 1x10 0x20}
      - {series: 'crossfill_placement_up{instance="b"}', values: 1x30}
      - {series: 'crossfill_cell_up{instance="a", cell="east"}', values: 1x30}
      - {series: 'crossfill_cell_up{instance="b", cell="east"}', values: 1x10 0x20}
      # CrossfillCellDown speaks of a cell that none reaches.
      - {series: 'crossfill_cell_up{instance="b", cell="west"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: CrossfillGivesWay}
      - eval_time: 20m
        alertname: CrossfillGivesWay
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: &lost {summary: "This process has lost Placement or a cell, and leaves the calls to any that has not. Run `crossfill check` on its host."}
          - exp_labels: {severity: warning, instance: b, cell: east}
            exp_annotations: *lost
  - interval: 1m
    input_series:
      - {series: crossfill_broker_up, values: 1x30}
      - {series: crossfill_broker_consuming, values: 1x10 0x20}
      - {series: crossfill_broker_alarm, values: 0x10 1x20}
      - {series: 'crossfill_cell_up{cell="east"}', values: 1x10 0x20}
      - {series: 'crossfill_requests_total{result="placement_unavailable"}', values: 0x10 1x20}
      - {series: crossfill_redundancy_unsafe_hosts, values: 0x10 2x20}
      - {series: crossfill_redundancy_stuck_servers, values: 5x30}
      - {series: 'crossfill_requests_total{result="rule_failed"}', values: 0x10 1x20}
      - {series: crossfill_rules_file_current, values: 1x10 0x20}
      - {series: 'crossfill_signal_up{signal="heat"}', values: 1x10 0x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: CrossfillRuleFails}
      - {eval_time: 5m, alertname: CrossfillOldRules}
      - {eval_time: 15m, alertname: CrossfillSignalDown}
      - eval_time: 15m
        alertname: CrossfillRuleFails
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "One of the site's own filters or weighers is failing requests. The log names it."}
      - eval_time: 15m
        alertname: CrossfillOldRules
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The file of rules has a mistake. Older rules are in force, and the next start will fail."}
      - eval_time: 20m
        alertname: CrossfillSignalDown
        exp_alerts:
          - exp_labels: {severity: warning, signal: heat}
            exp_annotations: {summary: "The query of signal heat fails, so the rules get no new values."}
      - {eval_time: 20m, alertname: CrossfillNoRoomToEvacuate}
      - eval_time: 30m
        alertname: CrossfillNoRoomToEvacuate
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "If one of 2 hosts were lost, not all of its servers would find room. `crossfill redundancy` names them."}
      - {eval_time: 5m, alertname: CrossfillOutage}
      - {eval_time: 15m, alertname: CrossfillAbsent}
      - {eval_time: 5m, alertname: CrossfillBrokerAlarm}
      - {eval_time: 12m, alertname: CrossfillNotConsuming}
      - eval_time: 15m
        alertname: CrossfillNotConsuming
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: This process reaches the broker but cannot consume a queue. Its log names the queue and the reason.}
      - eval_time: 11m
        alertname: CrossfillBrokerAlarm
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: RabbitMQ is short of memory or disk and takes no messages. `rabbitmq-diagnostics alarms` names the node.}
      - eval_time: 15m
        alertname: CrossfillOutage
        exp_alerts:
          - exp_labels: {severity: critical, result: placement_unavailable}
            exp_annotations: {summary: "Requests are failing with placement_unavailable. `crossfill check` tries each service."}
      - eval_time: 15m
        alertname: CrossfillCellDown
        exp_alerts:
          - exp_labels: {severity: warning, cell: east}
            exp_annotations: {summary: "The database of cell east does not answer, so its hosts take no servers."}
  - interval: 1m
    input_series:
      - {series: 'crossfill_zone_hot_hosts{instance="a", zone="east"}', values: 0x9 2x80}
      - {series: 'crossfill_zone_hot_hosts{instance="b", zone="east"}', values: 0x9 2x80}
      - {series: 'crossfill_zone_hot_hosts{instance="a", zone="west"}', values: 1x20 0x70}
      - {series: 'crossfill_zone_full_in_seconds{zone="east"}', values: 2600000x90}
      - {series: 'crossfill_zone_full_in_seconds{zone="west"}', values: 2500000x90}
      # a loses Prometheus, b's reads hang, and c misses one read.
      - {series: 'crossfill_readings_up{instance="a"}', values: 1x9 0x80}
      - {series: 'crossfill_readings_up{instance="b"}', values: 1x90}
      - {series: 'crossfill_readings_up{instance="c"}', values: 1x9 0x4 1x75}
      - {series: 'crossfill_readings_age_seconds{instance="b"}', values: 0+60x90}
      - {series: 'crossfill_readings_age_seconds{instance="c"}', values: 300x90}
      # d has no prometheus_url.
      - {series: 'crossfill_zone_servers{instance="b", zone="east"}', values: 100x90}
      - {series: 'crossfill_zone_servers{instance="b", zone="west"}', values: 100x90}
      - {series: 'crossfill_zone_servers{instance="d", zone="east"}', values: 100x90}
      - {series: 'crossfill_zone_unread_servers{instance="b", zone="east"}', values: 60x90}
      - {series: 'crossfill_zone_unread_servers{instance="b", zone="west"}', values: 10x90}
      - {series: 'crossfill_zone_unread_servers{instance="d", zone="east"}', values: 100x90}
    alert_rule_test:
      - {eval_time: 35m, alertname: CrossfillHotHost}
      - eval_time: 45m
        alertname: CrossfillHotHost
        exp_alerts:
          - exp_labels: {severity: warning, zone: east}
            exp_annotations: {summary: "Zone east has hot hosts: 2. `crossfill status` names them, and `crossfill rebalance` cools them."}
      - eval_time: 65m
        alertname: CrossfillZoneSoonFull
        exp_alerts:
          - exp_labels: {severity: warning, zone: west}
            exp_annotations: {summary: "At the recent rate, zone west is full within 30 days. `crossfill status` says what runs out."}
      - {eval_time: 14m, alertname: CrossfillReadingsStale}
      - eval_time: 30m
        alertname: CrossfillReadingsStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: &stale {summary: "This process gets no new readings of load, so it goes by allocations alone. `crossfill check` says why."}
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: *stale
      - eval_time: 65m
        alertname: CrossfillReadingsMissing
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, zone: east}
            exp_annotations: {summary: Most servers of zone east have no reading of load. Look at the exporters on its hosts.}
  - name: the autopilot
    interval: 1m
    input_series:
      - {series: 'crossfill_autopilot_harmed{instance="a"}', values: 0x9 1x30}
      - {series: 'crossfill_autopilot_power_failures_total{instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: CrossfillAutopilotStopped}
      - eval_time: 11m
        alertname: CrossfillAutopilotStopped
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A move has harmed a server, so the autopilot moves no more. `crossfill status` says which."}
      - {eval_time: 15m, alertname: CrossfillAutopilotFailing}
      - eval_time: 35m
        alertname: CrossfillAutopilotFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The autopilot's passes fail, or a host did not go off or come up. Its log says why."}
