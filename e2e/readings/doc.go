// Package readings tests the reading of load against a real Prometheus.
package readings
