// Package packaging holds what `make package` puts in the .deb and the .rpm, and its tests.
package packaging
