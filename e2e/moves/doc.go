// Package moves tests drain, maintain, consolidate, power and redundancy in the lab.
package moves
