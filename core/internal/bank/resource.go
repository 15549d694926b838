package bank

import (
	"encoding/json"
	"math/rand/v2"
	"strings"

	"touchstone/core/internal/mcp"
)

// maxResources bounds the resources that are harvested.
const maxResources = 256

// Resource is one of the server's resources. Its Text is empty if it was not read.
type Resource struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitempty"`
	Text string `json:"text,omitempty"`
}

// resourceIn reads a content block that links to a resource or embeds one.
func resourceIn(block json.RawMessage) Resource {
	if embedded := mcp.Member(block, "resource"); embedded != nil {
		block = embedded
	}
	field := func(name string) string { return mcp.Text(mcp.Member(block, name)) }
	return Resource{URI: field("uri"), Name: field("name"), Text: field("text")}
}

// values extracts possible argument values from a resource's URI, name and text.
func (r Resource) values() (found []leaf) {
	if r.URI != "" {
		found = addressValues(r.URI)
	}
	found = appendName(found, nameField, r.Name)
	if strings.TrimSpace(r.Text) != "" {
		found = append(found, outcome{text: r.Text, data: jsonIn(r.Text)}.allValues()...)
	}
	return found
}

// harvestResources adds a sample of the values in the server's resources to those that arguments are drawn from.
func (s *serverSearch) harvestResources() {
	var found []leaf
	for _, r := range s.cfg.Resources[:min(len(s.cfg.Resources), maxResources)] {
		found = append(found, r.values()...)
	}
	rng := rand.New(rand.NewPCG(s.cfg.Seed, hash("resources")))
	s.addToHarvest(rng, stems{"resource"}, sampleValues(rng, found))
}
