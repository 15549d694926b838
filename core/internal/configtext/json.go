package configtext

import (
	"errors"

	"github.com/tailscale/hujson"
)

func parseJSON(text string) (*Node, error) {
	value, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil, errors.New("it is not valid JSON") // the parser's error may quote a secret
	}
	return jsonNode(value), nil
}

func jsonNode(v hujson.Value) *Node {
	n := &Node{Start: v.StartOffset, End: v.EndOffset}
	switch value := v.Value.(type) {
	case hujson.Literal:
		n.Text = value.String()
	case *hujson.Array:
		n.Kind, n.Bracketed = List, true
		for _, item := range value.Elements {
			n.Items = append(n.Items, jsonNode(item))
		}
	case *hujson.Object:
		n.Kind, n.Bracketed = Table, true
		for _, m := range value.Members {
			n.Members = append(n.Members, Member{jsonNode(m.Name).Text, m.Name.StartOffset, jsonNode(m.Value)})
		}
	}
	return n
}
