package batch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"nova-crossfill/internal/bounded"
	"nova-crossfill/internal/tenant/cloud"
)

// pathLike is one word that starts or ends as the name of a file does.
var pathLike = regexp.MustCompile(`^(\.{0,2}[/\\]|~/|@|file:|[A-Za-z]:\\)\S+$|` +
	`^[^#\s]\S*\.(?i:ya?ml|sh|txt|cfg|conf|init|ps1|json|ign|tpl)$`)

// ReadUserData reads each entry's user_data_file. It is not a part of Load, since only a boot needs those files.
func (b *Batch) ReadUserData() error {
	read := map[string]string{}
	for i := range b.Entries {
		e := &b.Entries[i]
		if b.namesAFile(e.UserData) {
			err := fmt.Errorf(`"user_data" is the text itself; to send a file, write "user_data_file: %s"`, e.UserData)
			return b.entryError(*e, err)
		}
		if e.UserDataFile == "" {
			continue
		}
		if read[e.UserDataFile] == "" {
			text, err := readUserData(b.beside(e.UserDataFile))
			if err != nil {
				return b.entryError(*e, fmt.Errorf("user_data_file: %w", err))
			}
			read[e.UserDataFile] = text
		}
		e.UserData = read[e.UserDataFile]
	}
	return nil
}

func (b *Batch) namesAFile(text string) bool {
	if text == "" || strings.Contains(text, "\n") {
		return false
	}
	info, err := os.Stat(b.beside(text))
	return err == nil && !info.IsDir() || pathLike.MatchString(text)
}

// beside takes a relative path from the batch file's folder, so that it means the same wherever the command is run.
func (b *Batch) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(b.Path), path)
}

func readUserData(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("there is no file %s; a relative path starts at the batch file's folder", path)
	}
	if err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	data, err := bounded.ReadFile(path, cloud.MaxUserData)
	switch {
	case err != nil:
		return "", err
	case len(data) == 0:
		return "", fmt.Errorf("%s is empty", path)
	case len(data) > cloud.MaxUserData:
		return "", fmt.Errorf("%s is over nova's limit of %d bytes", path, cloud.MaxUserData)
	}
	text := string(data)
	// cloud-init knows the kind of its data by the first characters, and a byte-order mark hides them.
	if rest, marked := strings.CutPrefix(text, "\ufeff#"); marked {
		text = "#" + rest
	}
	return text, nil
}
