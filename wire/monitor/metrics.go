package monitor

import "github.com/prometheus/client_golang/prometheus"

// family is one metric. Dashboards depend on these names and labels: add to them, never change them.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("millrace_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{gauge(name, help, labels...).desc, prometheus.CounterValue}
}

// No label is called job or instance, since Prometheus adds those itself.
var (
	buildInfo = gauge("build_info", "Always 1.", "version")
	logLimit  = gauge("log_limit_bytes", "The size of all change logs together at which capture pauses.")

	subscriptionInfo   = gauge("subscription_info", "Always 1.", "subscription", "source", "target")
	subscriptionState  = gauge("subscription_state", "1 for the state that the subscription is in, and 0 for the others.", "subscription", "state")
	subscriptionLag    = gauge("subscription_lag_seconds", "The age of the oldest commit that the target lacks, or how long the source has been silent.", "subscription")
	subscriptionError  = gauge("subscription_error_number", "The number of the error that stopped the subscription or holds it up, or 0.", "subscription")
	subscriptionErrors = counter("subscription_errors_total", "The subscription's warnings and errors in sys.cdc_events.", "subscription", "severity")
	subscriptionTables = gauge("subscription_tables", "The mapped tables of each status.", "subscription", "status")
	changes            = counter("changes_total", "The source's changes that were committed on the target.", "subscription", "table", "operation")
	refreshRows        = counter("refresh_rows_total", "The rows that refreshes have sent.", "subscription", "table")
	refreshProgress    = gauge("refresh_progress_ratio", "How far the refresh under way has got, by the source's estimates.", "subscription")

	datastoreState  = gauge("datastore_state", "1 for the state that the datastore's log reader is in, and 0 for the others.", "datastore", "state")
	datastoreError  = gauge("datastore_error_number", "The number of the error that holds up the datastore's log reader, or 0.", "datastore")
	datastoreErrors = counter("datastore_errors_total", "The warnings and errors of the datastore and its jobs in sys.cdc_events.", "datastore", "severity")
	logBytes        = gauge("log_bytes", "The datastore's changes in the change log, before compression.", "datastore")
	sourceRetained  = gauge("source_retained_bytes", "The log that the source keeps for Millrace.", "datastore")

	jobState        = gauge("job_state", "1 for the state that the capture or cleanup job is in, and 0 for the others.", "datastore", "type", "state")
	captureLag      = gauge("capture_lag_seconds", "The age of the oldest commit that has not been scanned for change tables, or how long the source has been silent.", "datastore")
	captureChanges  = counter("capture_changes_total", "The changes that scans have put in change tables.", "datastore")
	captureFailures = counter("capture_failures_total", "The scans that failed.", "datastore")
	cleanupChanges  = counter("cleanup_changes_total", "The changes that the cleanup job has expired.", "datastore")
	cleanupFailures = counter("cleanup_failures_total", "The runs of the cleanup job that failed.", "datastore")
)
