package forest

import (
	"encoding/binary"
	"math"
	"slices"
)

// table is training data laid out for finding splits. Rows that agree in
// label and features, as short answers often do, are merged into one item.
type table struct {
	itemOf []int32 // by row
	label  []int32 // by item
	// pattern, by item, is equal for items that differ in their label alone.
	pattern []int32
	// classWeights makes every class weigh the same in total.
	classWeights []float64
	// columns holds the features that vary; width counts the others too.
	columns []column
	width   int
}

// column holds a feature as ranks, so that a node sorts it by counting.
type column struct {
	feature int32
	values  []float32 // distinct, ascending
	rank    []uint32  // by item
	// nonZero lists the items whose rank is not zero, in order, with the rank in the high 32 bits and
	// the item in the low ones.
	nonZero []uint64
}

// newTable prepares training data: it merges equal rows, weights the classes equally and drops constant features.
func newTable(x [][]float32, y []int, classes int) *table {
	t := &table{itemOf: make([]int32, len(x)), classWeights: make([]float64, classes), width: len(x[0])}
	items := t.mergeRows(x, y)
	for _, class := range y {
		t.classWeights[class]++
	}
	for class, n := range t.classWeights {
		t.classWeights[class] = float64(len(y)) / (float64(classes) * max(n, 1))
	}
	for feature := range t.width {
		if c := newColumn(items, feature); len(c.values) > 1 {
			t.columns = append(t.columns, c)
		}
	}
	return t
}

// mergeRows fills itemOf, label and pattern, and returns the features of each item.
func (t *table) mergeRows(x [][]float32, y []int) (items [][]float32) {
	index, patterns := map[string]int32{}, map[string]int32{}
	var key []byte
	for row, features := range x {
		key = binary.LittleEndian.AppendUint32(key[:0], uint32(y[row]))
		for _, v := range features {
			key = binary.LittleEndian.AppendUint32(key, math.Float32bits(v))
		}
		item, seen := index[string(key)]
		if !seen {
			item = int32(len(items))
			index[string(key)] = item
			items, t.label = append(items, features), append(t.label, int32(y[row]))
			if _, seen := patterns[string(key[4:])]; !seen {
				patterns[string(key[4:])] = item
			}
			t.pattern = append(t.pattern, patterns[string(key[4:])])
		}
		t.itemOf[row] = item
	}
	return items
}

// newColumn returns the sorted distinct values of one feature, and each item's rank among them.
func newColumn(items [][]float32, feature int) column {
	c := column{feature: int32(feature), values: make([]float32, len(items)), rank: make([]uint32, len(items))}
	for i, item := range items {
		c.values[i] = item[feature]
	}
	slices.Sort(c.values)
	c.values = slices.Compact(c.values)
	for i, item := range items {
		rank, _ := slices.BinarySearch(c.values, item[feature])
		c.rank[i] = uint32(rank)
		if rank > 0 {
			c.nonZero = append(c.nonZero, uint64(rank)<<32|uint64(i))
		}
	}
	slices.Sort(c.nonZero)
	return c
}

// thresholdBetween returns a threshold that sends rank low to the left and high to the right.
func (c *column) thresholdBetween(low, high uint32) float32 {
	if middle := c.values[low]/2 + c.values[high]/2; middle < c.values[high] {
		return middle
	}
	return c.values[low]
}
