// Package cinder tests drains and evacuations of servers that have Cinder's volumes. `make real` runs it.
package cinder
