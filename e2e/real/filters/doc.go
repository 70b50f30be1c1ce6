// Package filters tests public filters from outside nova, unchanged, under the stock scheduler and in the helper.
package filters
