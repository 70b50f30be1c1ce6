package mover

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAHugeRoundFileIsRefusedInLittleMemory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "round")
	if err := os.WriteFile(path, []byte(`{"version":1,"done":[`+strings.Repeat(`"",`, 20<<20)+`""]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := OpenRoundFile(path)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 48<<20 || !strings.Contains(fmt.Sprint(err), path+" is larger than 8 MB") {
		t.Errorf("allocated %d MB, and got %v", used>>20, err)
	}
}

func FuzzRoundFile(f *testing.F) {
	f.Add(`{"version":1,"done":["a","b"]}`)
	f.Add(`{"version":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		round, err := parseRoundFile("mine.round", []byte(text))
		if err == nil && round.Version != roundVersion || err != nil && !strings.HasPrefix(err.Error(), "mine.round ") {
			t.Errorf("got %+v and %v", round, err)
		}
	})
}

func TestANewRoundFileHasAnEmptyList(t *testing.T) {
	path := filepath.Join(t.TempDir(), "round")
	f, err := OpenRoundFile(path)
	if err == nil {
		err = f.Add()
	}
	if saved, _ := os.ReadFile(path); err != nil || !strings.Contains(string(saved), `"done":[]`) {
		t.Errorf("got %s and %v", saved, err)
	}
}

func TestAnUnreadableRoundFileNamesTheFlag(t *testing.T) {
	if _, err := OpenRoundFile(t.TempDir()); !strings.Contains(fmt.Sprint(err), "--round-file") {
		t.Errorf("got %v", err)
	}
}
