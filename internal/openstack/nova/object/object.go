// Package object turns nova's versioned objects and rows into model values, and back.
// It ignores unknown fields and minor versions, so it needs no backports.
package object

// in is a versioned object that is read. A null or unset one has zero Data.
type in[T any] struct {
	Name    string `json:"nova_object.name,omitzero"`
	Version string `json:"nova_object.version,omitzero"`
	Data    T      `json:"nova_object.data,omitzero"`
}

func (o *in[T]) isSet() bool { return o.Name != "" }

// list is the data of a list object.
type list[T any] struct {
	Objects []in[T] `json:"objects"`
}

// out is a versioned object that is written.
type out[T any] struct {
	Name      string `json:"nova_object.name"`
	Namespace string `json:"nova_object.namespace"`
	Version   string `json:"nova_object.version"`
	Data      T      `json:"nova_object.data"`
}

func wrap[T any](name, version string, data T) *out[T] {
	return &out[T]{Name: name, Namespace: "nova", Version: version, Data: data}
}

type networkMetadata struct {
	Physnets []string `json:"physnets"`
	Tunneled bool     `json:"tunneled"`
}
