package account

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonDocument reads JSON into the nodes of YAML, whose own parser lacks some of JSON's escapes.
func jsonDocument(data []byte) (*yaml.Node, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	line, counted := 1, int64(0)
	lineAt := func(offset int64) int {
		line, counted = line+bytes.Count(data[counted:offset], []byte("\n")), offset
		return line
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		// Not wrapped: the library's message quotes the file.
		return nil, fmt.Errorf("line %d: the file is not valid JSON; look for a comment or other text around it, or a missing or extra comma, quote or bracket", lineAt(syntax.Offset))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var next func() *yaml.Node
	next = func() *yaml.Node {
		token, _ := decoder.Token() // The text is valid.
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Line: lineAt(decoder.InputOffset())}
		switch token {
		case nil:
			node.Tag = "!!null"
		case json.Delim('{'), json.Delim('['):
			if node.Kind = yaml.MappingNode; token == json.Delim('[') {
				node.Kind = yaml.SequenceNode
			}
			for decoder.More() {
				node.Content = append(node.Content, next())
			}
			_, _ = decoder.Token()
		default:
			node.Value = fmt.Sprint(token)
		}
		return node
	}
	return next(), nil
}
