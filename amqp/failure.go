package amqp

import (
	"encoding/json"
	"errors"
	"fmt"
)

// A Failure is an error that crosses the wire as a Python exception. A Python
// caller raises Module.Class(Message, **Kwargs) if it trusts the module, and
// RemoteError if not.
type Failure struct {
	Module  string         `json:"module"`
	Class   string         `json:"class"`
	Message string         `json:"message"`
	Kwargs  map[string]any `json:"kwargs"`
}

func (f *Failure) Error() string { return f.Class + ": " + f.Message }

// dispatchFailure is of a module that no caller trusts, so it is a RemoteError.
func dispatchFailure(class, format string, args ...any) *Failure {
	return &Failure{Module: "oslo_messaging.rpc.dispatcher", Class: class, Message: fmt.Sprintf(format, args...)}
}

func encodeFailure(err error) string {
	f, ok := errors.AsType[*Failure](err)
	if !ok || f == nil {
		f = dispatchFailure("ServerError", "%v", err)
	}
	wire := struct {
		Failure
		Args      []string `json:"args"`
		Traceback []string `json:"tb"`
	}{*f, []string{f.Message}, []string{}}
	if wire.Kwargs == nil {
		wire.Kwargs = map[string]any{}
	}
	text, err := json.Marshal(wire)
	if err != nil {
		return encodeFailure(fmt.Errorf("%s: %w", f.Error(), err))
	}
	return string(text)
}

func decodeFailure(text string) error {
	var f Failure
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		return fmt.Errorf("the call failed, and its failure is malformed: %w", err)
	}
	return &f
}
