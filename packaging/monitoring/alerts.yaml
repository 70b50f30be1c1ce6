groups:
  - name: crossfill
    rules:
      - alert: CrossfillAbsent
        expr: absent(crossfill_broker_up == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No crossfill process is connected to the broker, so no server can be scheduled.
      - alert: CrossfillNotConsuming
        expr: crossfill_broker_consuming == 0 and crossfill_broker_up == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: This process reaches the broker but cannot consume a queue. Its log names the queue and the reason.
      - alert: CrossfillBrokerAlarm
        expr: max(crossfill_broker_alarm) == 1
        labels: {severity: critical}
        annotations:
          summary: RabbitMQ is short of memory or disk and takes no messages. `rabbitmq-diagnostics alarms` names the node.
      - alert: CrossfillOutage
        expr: sum by (result) (increase(crossfill_requests_total{result=~".*_unavailable"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Requests are failing with {{ $labels.result }}. `crossfill check` tries each service."
      - alert: CrossfillCellDown
        expr: max by (cell) (crossfill_cell_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The database of cell {{ $labels.cell }} does not answer, so its hosts take no servers."
      - alert: CrossfillGivesWay
        expr: crossfill_placement_up == 0 or (crossfill_cell_up == 0 and on (cell) max by (cell) (crossfill_cell_up) == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: This process has lost Placement or a cell, and leaves the calls to any that has not. Run `crossfill check` on its host.
      - alert: CrossfillRefusals
        expr: >
          sum(increase(crossfill_requests_total{result="refused"}[30m])) > 5
          and sum(rate(crossfill_requests_total{result="refused"}[30m])) > 0.1 * sum(rate(crossfill_requests_total[30m]))
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of requests find no host. `crossfill capacity` says what has run out.
      - alert: CrossfillSlow
        expr: histogram_quantile(0.5, sum by (le) (rate(crossfill_request_duration_seconds_bucket[10m]))) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The median request takes over two seconds, which mostly means that Placement is slow.
      - alert: CrossfillRollbacksStuck
        expr: crossfill_pending_rollbacks > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The claims of failed requests could not be undone. Bring Placement back before restarting this process.
      - alert: CrossfillNoRoomToEvacuate
        expr: max(crossfill_redundancy_unsafe_hosts) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: If one of {{ $value }} hosts were lost, not all of its servers would find room. `crossfill redundancy` names them.
      - alert: CrossfillRuleFails
        expr: sum(increase(crossfill_requests_total{result="rule_failed"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: One of the site's own filters or weighers is failing requests. The log names it.
      - alert: CrossfillOldRules
        expr: min(crossfill_rules_file_current) == 0
        labels: {severity: warning}
        annotations:
          summary: The file of rules has a mistake. Older rules are in force, and the next start will fail.
      - alert: CrossfillSignalDown
        expr: min by (signal) (crossfill_signal_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The query of signal {{ $labels.signal }} fails, so the rules get no new values."
      - alert: CrossfillAutopilotStopped
        expr: max(crossfill_autopilot_harmed) == 1
        labels: {severity: critical}
        annotations:
          summary: A move has harmed a server, so the autopilot moves no more. `crossfill status` says which.
      - alert: CrossfillAutopilotFailing
        expr: crossfill_autopilot_failing == 1 or increase(crossfill_autopilot_power_failures_total[1h]) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: The autopilot's passes fail, or a host did not go off or come up. Its log says why.
      - alert: CrossfillHotHost
        expr: max by (zone) (crossfill_zone_hot_hosts) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Zone {{ $labels.zone }} has hot hosts: {{ $value }}. `crossfill status` names them, and `crossfill rebalance` cools them."
      - alert: CrossfillZoneSoonFull
        expr: min by (zone) (crossfill_zone_full_in_seconds) < 30 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "At the recent rate, zone {{ $labels.zone }} is full within 30 days. `crossfill status` says what runs out."
      - alert: CrossfillReadingsStale
        expr: crossfill_readings_up == 0 or crossfill_readings_age_seconds > 15 * 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: This process gets no new readings of load, so it goes by allocations alone. `crossfill check` says why.
      - alert: CrossfillReadingsMissing
        expr: >
          sum by (job, instance, zone) (crossfill_zone_unread_servers)
          > 0.5 * sum by (job, instance, zone) (crossfill_zone_servers)
          and on (job, instance) crossfill_readings_up == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Most servers of zone {{ $labels.zone }} have no reading of load. Look at the exporters on its hosts."
