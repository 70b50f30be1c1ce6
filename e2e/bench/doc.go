// Package bench measures crossfill beside the stock scheduler, in the lab. `make bench` runs it.
package bench
