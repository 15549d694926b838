package bank

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
)

// JSON values are held as encoding/json decodes them, with json.Number for
// numbers. They are never changed in place, so they can share parts.
type object = map[string]any

// decode parses JSON, keeping numbers as json.Number.
func decode(raw []byte) (value any, ok bool) {
	if !json.Valid(raw) {
		return nil, false
	}
	d := json.NewDecoder(bytes.NewReader(raw))
	d.UseNumber()
	err := d.Decode(&value)
	return value, err == nil
}

// encode returns a value as JSON with sorted keys, so that equal values give equal bytes.
func encode(value any) json.RawMessage {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(value) // Values are decoded from JSON or built of its types.
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// number spells a float as a JSON number.
func number(f float64) json.Number {
	if f == 0 {
		return "0"
	}
	if f > 1e21 || f < -1e21 {
		return json.Number(strconv.FormatFloat(f, 'g', -1, 64))
	}
	return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
}

// leaf is a string or a number, with the name of the nearest property above it.
type leaf struct {
	name  string
	value any
}

// mapLeaves returns value with each string and number replaced by edit's
// answer. It visits them in a fixed order.
func mapLeaves(name string, value any, edit func(leaf) any) any {
	switch v := value.(type) {
	case object:
		edited := make(object, len(v))
		for _, key := range sortedKeys(v) {
			edited[key] = mapLeaves(key, v[key], edit)
		}
		return edited
	case []any:
		edited := make([]any, len(v))
		for i, item := range v {
			edited[i] = mapLeaves(name, item, edit)
		}
		return edited
	case string, json.Number:
		return edit(leaf{name, value})
	}
	return value
}

// leavesOf lists the scalar values in a decoded JSON value.
func leavesOf(value any) []leaf {
	var leaves []leaf
	mapLeaves("", value, func(l leaf) any {
		leaves = append(leaves, l)
		return nil
	})
	return leaves
}

// withLeaf returns value with the leaf that leavesOf lists at index replaced.
func withLeaf(value any, index int, replacement any) any {
	return mapLeaves("", value, func(l leaf) any {
		if index--; index == -1 {
			return replacement
		}
		return l.value
	})
}

// pick returns a random item of a list that is not empty.
func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// pickWeighted returns an index below n, or -1 when no weight is positive.
func pickWeighted(rng *rand.Rand, n int, weight func(int) float64) int {
	chosen, total := -1, 0.0
	for i := range n {
		if w := weight(i); w > 0 {
			if total += w; rng.Float64()*total < w {
				chosen = i
			}
		}
	}
	return chosen
}

// addOrReplace adds item to a list of at most limit, in place of a random one if it is full.
func addOrReplace[T any](rng *rand.Rand, list []T, limit int, item T) []T {
	if len(list) < limit {
		return append(list, item)
	}
	list[rng.IntN(limit)] = item
	return list
}

func shuffle[T any](rng *rand.Rand, list []T) {
	rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func setOf(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, s := range list {
		set[s] = true
	}
	return set
}

// oneIf returns 1 for true and 0 for false.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
