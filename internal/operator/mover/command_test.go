package mover

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestACommandGetsTheHostAsOneArgumentAndNoShell(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var output strings.Builder
	action, err := Command(`printf '[%s]' "two words" $HOME`, &output)
	must(t, err)
	must(t, action("../a; b"))
	want(t, "output", output.String(), "[two words][$HOME][../a; b]")
	for line, text := range map[string]string{"": "empty", "no-such-program": "not found", `true "open`: "quote"} {
		_, err := Command(line, io.Discard)
		wantError(t, err, text)
	}
}

func TestACommandIsOutOfCtrlCsReachAndKeepsItsHost(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	said, goOn := filepath.Join(t.TempDir(), "said"), filepath.Join(t.TempDir(), "go-on")
	must(t, syscall.Mkfifo(said, 0o600))
	must(t, syscall.Mkfifo(goOn, 0o600))
	action, err := Command(`sh -c 'printf $$ >$0; cat $1' `+said+" "+goOn, io.Discard)
	must(t, err)
	ended := make(chan error)
	go func() { ended <- action("h0") }()

	text, err := os.ReadFile(said)
	must(t, err)
	pid, err := strconv.Atoi(string(text))
	must(t, err)
	group, err := syscall.Getpgid(pid)
	must(t, err)
	want(t, "its process group", group, pid)
	want(t, "commands that run", []bool{commandRuns("h0"), commandRuns("h1")}, []bool{true, false})
	wantError(t, action("h0"), "no other command runs for h0")

	must(t, os.WriteFile(goOn, nil, 0o600))
	must(t, <-ended)
	want(t, "it still runs", commandRuns("h0"), false)
}

func TestACommandOutlivesTheReaderOfItsOutput(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	defer writer.Close()
	action, err := Command("echo", writer)
	must(t, err)
	must(t, action("h0"))
}
