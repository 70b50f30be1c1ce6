// Package galera tests crossfill on three Galera nodes behind HAProxy.
package galera
