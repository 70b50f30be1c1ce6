// Package nova is the part of `make real` that tests nova in other forms than the lab's own: under unified limits,
// and on a database that is full. Its part.sh also runs the differential test on newer sources of nova.
package nova
