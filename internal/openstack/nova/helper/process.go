package helper

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/site"
)

// wholeHelper stands for the rule in a failure that is no class's.
const wholeHelper = "Python helper"

// process is one Python, and what it has been told. One call uses it at a time.
type process struct {
	cmd     *exec.Cmd
	in, out *os.File
	replies *bufio.Reader
	// exit and lastWords are set before exited is closed.
	exited    chan struct{}
	exit      error
	lastWords string
	spent     map[string]time.Duration

	hosts      map[string]*model.Host
	aggregates map[string]*model.Aggregate
	review     *review
	turn       *site.Turn
}

// reply is one line from the helper. Any number that name a class, or only show it to be working, come before the last.
type reply struct {
	Running string          `json:"running"`
	Answer  json.RawMessage `json:"answer"`
	Raised  string          `json:"raised"`
	Text    string          `json:"text"`
}

// ask makes one call. After a failure other than a class's exception, the process has ended.
func (p *process) ask(call, answer any, patience time.Duration) error {
	running, since := wholeHelper, time.Now()
	err := errors.Join(p.in.SetWriteDeadline(since.Add(patience)), json.NewEncoder(p.in).Encode(call))
	for err == nil {
		var r reply
		err = p.read(&r, patience)
		p.spent[running] += time.Since(since)
		switch since = time.Now(); {
		case r.Running != "":
			running = r.Running
		case r.Answer != nil:
			if err = json.Unmarshal(r.Answer, answer); err == nil {
				return nil
			}
		case r.Raised != "":
			// It may have taken in only a part of the call.
			p.forget(running == wholeHelper)
			return &site.Failure{Rule: running, Cause: "raised " + r.Raised, Detail: fmt.Sprintf("%.500s", r.Text)}
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.kill()
		return &site.Failure{Rule: running, Cause: fmt.Sprintf("gave no answer in %v", patience)}
	}
	p.awaitExit()
	return &site.Failure{Rule: running, Cause: "lost its process", Detail: p.exit.Error()}
}

func (p *process) read(r *reply, patience time.Duration) error {
	if err := p.out.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	line, err := p.replies.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, r)
}

func (p *process) forget(hostsToo bool) {
	if p.review, p.turn = nil, nil; hostsToo {
		clear(p.hosts)
		clear(p.aggregates)
	}
}

// awaitExit gives Python time to print why it is ending.
func (p *process) awaitExit() {
	select {
	case <-p.exited:
	case <-time.After(2 * time.Second):
		p.kill()
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended.
	<-p.exited
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
