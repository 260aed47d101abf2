# Run with: promtool test rules examples/alerts_test.yml
# Each series that is named "bad" must fire its alert, and no other may.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="millrace", instance="bad"}', values: 0x20 }
      - { series: 'up{job="millrace", instance="good"}', values: 1x20 }
      - { series: 'millrace_subscription_lag_seconds{subscription="bad"}', values: 90x20 }
      - { series: 'millrace_subscription_lag_seconds{subscription="good"}', values: 2x20 }
      - { series: 'millrace_subscription_lag_seconds{subscription="ended"}', values: 90x20 }
      - { series: 'millrace_subscription_state{subscription="ended", state="inactive"}', values: 1x20 }
      - { series: 'millrace_subscription_state{subscription="bad", state="inactive"}', values: 0x20 }
      - { series: 'millrace_subscription_state{subscription="bad", state="reconnecting"}', values: 1x20 }
      - { series: 'millrace_subscription_state{subscription="bad too", state="failed"}', values: 1x20 }
      - { series: 'millrace_subscription_state{subscription="good", state="failed"}', values: 0x20 }
      # Going from one trouble to another does not start the wait again.
      - { series: 'millrace_datastore_state{datastore="bad", state="reconnecting"}', values: 1x12 0x7 }
      - { series: 'millrace_datastore_state{datastore="bad", state="failed"}', values: 0x12 1x7 }
      - { series: 'millrace_datastore_state{datastore="good", state="failed"}', values: 0x20 }
      - { series: 'millrace_job_state{datastore="bad", type="capture", state="failed"}', values: 1x20 }
      - { series: 'millrace_job_state{datastore="good", type="capture", state="stopped"}', values: 1x20 }
      - { series: 'millrace_source_retained_bytes{datastore="bad"}', values: 6442450944x20 }
      - { series: 'millrace_source_retained_bytes{datastore="good"}', values: 4294967296x20 }
      - { series: 'millrace_log_bytes{instance="bad", datastore="a"}', values: 45x20 }
      - { series: 'millrace_log_bytes{instance="bad", datastore="b"}', values: 45x20 }
      - { series: 'millrace_log_bytes{instance="good", datastore="a"}', values: 45x20 }
      - { series: 'millrace_log_limit_bytes{instance="bad"}', values: 100x20 }
      - { series: 'millrace_log_limit_bytes{instance="good"}', values: 100x20 }
    promql_expr_test:
      - eval_time: 1m
        expr: sum by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - { value: 1, labels: '{alertname="MillraceSubscriptionFailed"}' }
      - eval_time: 15m
        expr: sum by (alertname, instance, subscription, datastore) (ALERTS{alertstate="firing"})
        exp_samples:
          - { value: 1, labels: '{alertname="MillraceDown", instance="bad"}' }
          - { value: 1, labels: '{alertname="MillraceSubscriptionLagging", subscription="bad"}' }
          - { value: 1, labels: '{alertname="MillraceSubscriptionFailed", subscription="bad too"}' }
          - { value: 1, labels: '{alertname="MillraceSubscriptionReconnecting", subscription="bad"}' }
          - { value: 1, labels: '{alertname="MillraceSourceNotRead", datastore="bad"}' }
          - { value: 1, labels: '{alertname="MillraceJobFailing", datastore="bad"}' }
          - { value: 1, labels: '{alertname="MillraceSourceRetainsLog", datastore="bad"}' }
          - { value: 1, labels: '{alertname="MillraceLogNearlyFull", instance="bad"}' }
    alert_rule_test:
      - eval_time: 15m
        alertname: MillraceSourceRetainsLog
        exp_alerts:
          - exp_labels: { datastore: bad, severity: critical }
            exp_annotations:
              summary: bad keeps 6GiB of its log for Millrace.
              description: Look for a long transaction on the source, and at its state in sys.cdc_datastores.
