package answers

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// The bounds of the scan of a server's code.
const (
	maxFolders      = 500
	maxSourceBytes  = 4 << 20
	maxProgramBytes = 64 << 20
)

// codeIndex holds the field names that a server's code reads, and how it uses them.
type codeIndex struct {
	source []byte
	// offsets tells where in source each name is read. The names of a compiled program have none.
	offsets map[string][]int
	// uses counts the uses of a name as each kind.
	uses map[string]*[list + 1]int
	// children holds the fields and methods that follow a name.
	children map[string]wordSet
	// constants holds the JSON values that a name is compared with.
	constants map[string][]string
}

var (
	skippedFolders = setOf(`node_modules site-packages vendor venv test tests __tests__ __pycache__ docs examples`)
	sourceTypes    = setOf(`.js .mjs .cjs .ts .py`)
	// No answer is held by these variables, and no field has these names.
	skippedVariables = setOf(`process console z Math JSON Object exports module os sys logging args`)
	skippedNames     = setOf(`length prototype constructor __proto__ toString toJSON valueOf then`)

	listMethods = setOf(`map forEach filter find findIndex some every reduce flatMap flat sort reverse join push
		append extend`)
	textMethods = setOf(`toLowerCase toUpperCase trim split replace replaceAll substring substr startsWith endsWith
		charAt padEnd padStart match localeCompare lower upper strip startswith endswith capitalize encode`)
	objectMethods = setOf(`get items keys values`)
)

var structTag = regexp.MustCompile(`json:"(\w+)[",]`)

// indexCode builds an index of the field names that a server's code reads, from the given files and folders. It goes
// breadth first, visits at most maxFolders paths and reads at most maxSourceBytes of source. Within folders it skips
// hidden entries, dependencies, tests, type declarations and whatever cannot be read.
func indexCode(code []string) *codeIndex {
	d := &codeIndex{
		offsets: map[string][]int{}, uses: map[string]*[list + 1]int{},
		children: map[string]wordSet{}, constants: map[string][]string{},
	}
	queue := slices.Clone(code)
	for i := 0; i < min(len(queue), maxFolders); i++ {
		entries, err := os.ReadDir(queue[i])
		if err != nil && !d.addSource(queue[i]) {
			d.addProgram(queue[i])
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case strings.HasPrefix(name, "."), skippedFolders[name], strings.HasSuffix(name, ".d.ts"):
			case entry.IsDir():
				queue = append(queue, filepath.Join(queue[i], name))
			case entry.Type().IsRegular():
				d.addSource(filepath.Join(queue[i], name))
			}
		}
	}
	d.scan()
	return d
}

// addSource reports whether path has the extension of a source file. If so, it appends the file's text to d.source, up
// to maxSourceBytes in total.
func (d *codeIndex) addSource(path string) bool {
	isSource := sourceTypes[filepath.Ext(path)]
	if isSource && len(d.source) < maxSourceBytes {
		d.source = append(d.source, readStart(path, maxSourceBytes-len(d.source))...)
	}
	return isSource
}

// addProgram indexes the field names in the JSON struct tags of a compiled Go program.
func (d *codeIndex) addProgram(path string) {
	for _, tag := range structTag.FindAllSubmatch(readStart(path, maxProgramBytes), -1) {
		d.offsets[string(tag[1])] = append(d.offsets[string(tag[1])], nowhere)
	}
}

// nowhere is the offset of a name that is not in the source.
const nowhere = 4 * maxSourceBytes

// readStart returns up to limit bytes from the start of a file, or nil if it cannot be opened.
func readStart(path string, limit int) []byte {
	if !paths.IsFile(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, int64(limit)))
	return data
}

// countUse counts one use of a name as a kind.
func (d *codeIndex) countUse(name string, k kind) {
	if d.uses[name] == nil {
		d.uses[name] = new([list + 1]int)
	}
	d.uses[name][k]++
}

// kindOfEmpty returns the kind of the literal [] or {}, and unknown for any other.
func kindOfEmpty(literal string) kind { return map[string]kind{"[]": list, "{}": object}[literal] }

// kindOfMethod returns the kind of value that has the method.
func kindOfMethod(name string) kind {
	switch {
	case listMethods[name]:
		return list
	case textMethods[name]:
		return text
	case objectMethods[name]:
		return object
	case name == "toFixed", name == "toPrecision":
		return number
	}
	return unknown
}

// kindOf returns the kind as which the code mostly uses a name.
func (d *codeIndex) kindOf(name string) kind {
	best, most := unknown, 0
	if votes := d.uses[name]; votes != nil {
		for k := text; k <= list; k++ {
			if votes[k] > most {
				best, most = k, votes[k]
			}
		}
	}
	return best
}

// namesNear returns the indexed field names, apart from skippedNames, sorted by how close in the source they are read
// to one of the first 20 mentions of each anchor. Reads before a mention count as three times as far, and frequent
// names gain a little. If no anchor occurs, distance is measured from the start.
func (d *codeIndex) namesNear(anchors ...string) []string {
	const maxMentions = 20
	var spots []int
	for _, anchor := range anchors {
		for from, n := 0, 0; n < maxMentions; n++ {
			at := bytes.Index(d.source[from:], []byte(anchor))
			if at < 0 || anchor == "" {
				break
			}
			spots = append(spots, from+at)
			from += at + len(anchor)
		}
	}
	if len(spots) == 0 {
		spots = []int{0}
	}
	distance := map[string]int{}
	for name, offsets := range d.offsets {
		if name == "" || skippedNames[name] {
			continue
		}
		distance[name] = nowhere
		for _, offset := range offsets {
			for _, spot := range spots {
				distance[name] = min(distance[name], max(offset-spot, 3*(spot-offset))) // code follows its name
			}
		}
		distance[name] -= len(offsets)
	}
	return slices.SortedFunc(maps.Keys(distance), func(a, b string) int {
		return cmp.Or(distance[a]-distance[b], strings.Compare(a, b))
	})
}
