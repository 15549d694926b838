package bank

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"touchstone/core/internal/workspace"
)

// workspaceMark stands for the workspace's path in arguments and replies.
const workspaceMark = "{workspace}"

// seedFiles offers the seeded files as arguments. Without a seed its paths are
// relative guesses.
type seedFiles struct {
	root           string
	files, folders []string
	// multiByte lists the files that span several buffers with multi-byte text.
	multiByte   []string
	byExtension map[string][]string
	// text holds the start of each text file.
	text map[string]string
}

func newSeedFiles(seed workspace.Seed) *seedFiles {
	w := &seedFiles{root: ".", byExtension: map[string][]string{}, text: map[string]string{}}
	if seed != nil {
		w.root = workspaceMark
	}
	folders := map[string]bool{w.root: true}
	for _, f := range seed {
		name := path.Join(w.root, f.Path)
		folders[path.Dir(name)] = true
		if f.Dir {
			folders[name] = true
			continue
		}
		w.files = append(w.files, name)
		extension := singular(strings.TrimPrefix(path.Ext(name), "."))
		w.byExtension[extension] = append(w.byExtension[extension], name)
		if !utf8.Valid(f.Data) {
			continue
		}
		w.text[name] = strings.ToValidUTF8(string(f.Data[:min(len(f.Data), maxProse)]), "")
		if len(f.Data) > 2048 && len(f.Data) < largeReply/2 && utf8.RuneCount(f.Data) < len(f.Data) {
			w.multiByte = append(w.multiByte, name)
		}
	}
	w.folders = sortedKeys(folders)
	if len(w.files) == 0 {
		w.files = []string{path.Join(w.root, "README.md"), path.Join(w.root, "package.json")}
	}
	return w
}

func (w *seedFiles) randomFile(rng *rand.Rand) string {
	if len(w.multiByte) > 0 && rng.IntN(4) == 0 {
		return pick(rng, w.multiByte)
	}
	return pick(rng, w.files)
}

func (w *seedFiles) randomFolder(rng *rand.Rand) string {
	if rng.IntN(4) == 0 {
		return w.root
	}
	return pick(rng, w.folders)
}

// isSeeded reports whether a value is the path of a seeded file or folder.
func (w *seedFiles) isSeeded(l leaf) bool {
	s, _ := l.value.(string)
	return strings.HasPrefix(s, workspaceMark) && (slices.Contains(w.files, s) || slices.Contains(w.folders, s))
}

// extensionKeywords gives the extension that a word suggests, where that is not the word.
var extensionKeywords = [][2]string{
	{" excel spreadsheet workbook sheet ", "xlsx"}, {" word ", "docx"}, {" sqlite database ", "db"},
	{" archive ", "zip"},
	{" image picture photo ", "png"}, {" markdown note ", "md"}, {" javascript ", "js"}, {" typescript ", "ts"},
	{" python ", "py"}, {" yml ", "yaml"},
}

// extensionsFor returns words, followed by the file extensions that they suggest.
func extensionsFor(words stems) stems {
	words = slices.Clone(words)
	for _, sort := range extensionKeywords {
		if words.hasAny(sort[0]) {
			words = append(words, sort[1])
		}
	}
	return words
}

// withExtensions returns the files whose extension is among words.
func (w *seedFiles) withExtensions(words stems) (files []string) {
	for _, word := range words {
		files = append(files, w.byExtension[word]...)
	}
	return files
}

// relative returns a path without the workspace's placeholder at its start.
func relative(name string) string {
	if name == workspaceMark {
		return "."
	}
	return strings.TrimPrefix(name, workspaceMark+"/")
}

// awkwardPaths returns edge-case paths inside the workspace, the likeliest to matter first: missing files, folders, odd
// names and other spellings of file.
func (w *seedFiles) awkwardPaths(rng *rand.Rand, file string) []string {
	folder := pick(rng, w.folders)
	file = path.Join(w.root, relative(file))
	paths := []string{
		folder + "/absent/child.txt", w.randomFile(rng), folder + "/absent.txt", folder,
		w.root + "/absent/deeper/child", w.root,
		file + "/child", folder + "/", file + "/", relative(file), "./" + relative(folder),
		w.root + "//" + relative(file),
		w.root + "/absent/../" + relative(file), w.root + "/./" + relative(file),
		path.Dir(file) + "//" + path.Base(file),
		w.root + "/" + strings.ToUpper(relative(file)),
		folder + "/new caf\u00e9 語.txt", folder + "/*.txt", folder + "/$& [1].md", folder + "/.dotted",
		folder + "/" + strings.Repeat("n", 300), "",
	}
	for _, respell := range []norm.Form{norm.NFC, norm.NFD} {
		if i := slices.IndexFunc(w.files, func(f string) bool { return !respell.IsNormalString(f) }); i >= 0 {
			paths = append(paths, respell.String(w.files[i]))
		}
	}
	return paths
}

// excerpt returns a line or a word of a text file, or "" for any other path.
func (w *seedFiles) excerpt(rng *rand.Rand, name string) string {
	text := w.text[path.Join(w.root, relative(name))]
	parts := strings.Fields(text)
	if len(parts) == 0 {
		return ""
	}
	if rng.IntN(2) == 0 {
		parts = strings.Split(strings.TrimSpace(text), "\n")
	}
	return clip(pick(rng, parts), 200)
}
