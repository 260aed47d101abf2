# Alert rules for Prometheus. List this file under rule_files, and scrape the address of
# millrace serve --http as the job "millrace". Fit the thresholds to your load and your disks.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up{job="millrace"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Millrace at {{ $labels.instance }} does not answer."
          description: Its sources keep their logs until it is back, which can fill their disks.

      # The lag of a subscription that was ended rises too, but that was meant.
      - alert: MillraceSubscriptionLagging
        expr: |
          millrace_subscription_lag_seconds > 60
          unless ignoring (state) millrace_subscription_state{state=~"inactive|failed"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Subscription {{ $labels.subscription }} is {{ $value | humanizeDuration }} behind."
          description: millrace status shows whether it is catching up, or what holds it up.

      - alert: MillraceSubscriptionFailed
        expr: millrace_subscription_state{state="failed"} == 1
        labels: { severity: critical }
        annotations:
          summary: "Subscription {{ $labels.subscription }} has stopped at an error."
          description: millrace status shows the cause and the cure. Then call sp_cdc_start_mirror.

      - alert: MillraceSubscriptionReconnecting
        expr: millrace_subscription_state{state="reconnecting"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Subscription {{ $labels.subscription }} cannot reach its source or its target."
          description: It goes on by itself once the server is back.

      - alert: MillraceSourceNotRead
        expr: sum without (state) (millrace_datastore_state{state=~"reconnecting|paused|failed"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The log of {{ $labels.datastore }} is not being read."
          description: last_error in sys.cdc_datastores has the cause and the cure.

      - alert: MillraceJobFailing
        expr: sum without (state) (millrace_job_state{state=~"retrying|failed"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.type }} job of {{ $labels.datastore }} is failing."
          description: millrace status shows the cause and the cure.

      - alert: MillraceSourceRetainsLog
        expr: millrace_source_retained_bytes > 5 * 2^30
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.datastore }} keeps {{ $value | humanize1024 }}B of its log for Millrace."
          description: Look for a long transaction on the source, and at its state in sys.cdc_datastores.

      - alert: MillraceLogNearlyFull
        expr: sum without (datastore) (millrace_log_bytes) / millrace_log_limit_bytes > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The change log is at {{ $value | humanizePercentage }} of its limit, where capture pauses."
          description: Start or drop the subscription in log_held_by of sys.cdc_datastores, or raise --max-log-size.
