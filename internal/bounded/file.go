// Package bounded keeps a user's file, however large or dense, from taking much memory or time.
package bounded

import (
	"io"
	"os"
)

// ReadFile reads at most one byte past the limit, which is enough for a parser to refuse the file.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)+1))
}
