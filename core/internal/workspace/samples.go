package workspace

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// DefaultSeed returns the built-in workspace: a few dozen made-up files of
// the kinds that tools work on, with the names and contents that trip them up.
// It is sorted by path and lists every folder.
func DefaultSeed() Seed {
	seed := Seed{
		{Path: "empty-folder", Dir: true},
		{Path: "images/dot.png", Data: []byte(tinyPNG)},
		{Path: "data/bytes.bin", Data: []byte("\x00\x01\x02\xff\xfe\x80binary\x00\n")},
		{Path: "scripts/run.sh", Data: []byte("#!/bin/sh\necho \"hello, $1\"\n"), Mode: 0o755},
		{Path: "multilingual.txt", Data: straddlingText(9<<10, 200)},
		{Path: "docs/wide-lines.txt", Data: straddlingText(5<<10, 1100)},
		{Path: "logs/large.log", Data: straddlingText(66<<10, 700)},
	}
	seed = append(seed, sampleDocuments()...)
	for name, text := range sampleTexts() {
		seed = append(seed, File{Path: name, Data: []byte(text)})
	}
	listed := map[string]bool{".": true}
	for _, f := range seed {
		for dir := path.Dir(f.Path); !listed[dir]; dir = path.Dir(dir) {
			listed[dir] = true
			seed = append(seed, File{Path: dir, Dir: true})
		}
	}
	slices.SortFunc(seed, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return seed
}

// tinyPNG is one black pixel, spelled out so that no encoder's version changes it.
const tinyPNG = "\x89PNG\r\n\x1a\n" +
	"\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x00\x00\x00\x00\x3a\x7e\x9b\x55" +
	"\x00\x00\x00\nIDAT\x78\x9c\x63\x60\x00\x00\x00\x02\x00\x01\x48\xaf\xa4\x71\x00\x00\x00\x00IEND\xae\x42\x60\x82"

// sampleTexts returns the text files of the default workspace, by path.
func sampleTexts() map[string]string {
	return map[string]string{
		"README.md": "# Orchard\n\nKeeps count of fruit.\n\n## Usage\n\n- Pick an apple\n" +
			"- See [the guide](docs/guide.md)\n\n```sh\nnpm test\n```\n",
		"notes.txt": "alpha\nbeta\ngamma\nalpha again\nprice: $5 (or $& more)\n",
		"todo.txt":  "water the trees\n\n\tmend the fence  \nno newline at the end",
		"empty.txt": "",
		".hidden":   "not listed by default\n",

		"config.json": "{\n  \"name\": \"orchard\",\n  \"port\": 8080,\n  \"debug\": false,\n" +
			"  \"ratio\": 1.0,\n  \"id\": 9007199254740993,\n  \"tags\": [\"a\", \"b\"],\n  \"owner\": null\n}\n",
		"config.yaml": "name: orchard\nreplicas: 2\nfruit:\n  - apple\n  - pear\n" +
			"limits: {rows: 10, open: true}\n",
		"data/fruit.csv": "id,name,price,picked\n1,apple,0.50,2021-09-01\n" +
			"2,\"pear, green\",0.75,2021-09-14\n3,\"the \"\"big\"\" plum\",,2021-08-30\n",
		"data/events.jsonl": "{\"id\":1,\"type\":\"planted\"}\n{\"id\":2,\"type\":\"picked\",\"count\":12}\n",
		"data/catalog.xml":  "<?xml version=\"1.0\"?>\n<catalog><item id=\"1\">Apples &amp; pears</item></catalog>\n",
		"data/broken.json":  "{\"unfinished\": [1, 2,\n",
		"data/schema.sql": "CREATE TABLE fruit (id INTEGER PRIMARY KEY, name TEXT);\n" +
			"INSERT INTO fruit VALUES (1, 'apple');\n",
		"data/openapi.json": `{"openapi":"3.0.3","info":{"title":"Orchard","version":"1.0.0"},` +
			`"paths":{"/fruit":{"get":{"operationId":"listFruit","responses":{"200":{"description":"ok"}}}}}}` + "\n",
		"images/leaf.svg": "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"8\" height=\"8\">" +
			"<circle cx=\"4\" cy=\"4\" r=\"3\"/></svg>\n",

		"docs/guide.md": "---\ntitle: Guide\ntags: [fruit]\n---\n# Guide\n\n| Fruit | Month |\n" +
			"|---|---|\n| apple | 9 |\n\n- [ ] prune\n- [x] plant\n",
		"docs/index.html": "<!doctype html>\n<title>Orchard</title>\n<h1>Orchard</h1>\n" +
			"<p>Fresh <a href=\"https://example.invalid/\">fruit</a>.</p>\n",
		"docs/windows.txt":           "\ufefffirst line\r\nsecond line\r\nthird line\r\n",
		"docs/meeting notes.txt":     "a name with a space\n",
		"docs/caf\u00e9.txt":         "composed: caf\u00e9\n",
		"docs/re\u0301sume\u0301.md": "decomposed: re\u0301sume\u0301\n",
		"docs/[draft] {a,b} $&.txt":  "a name made of pattern characters\n",
		"docs/old/2020/q1/plan.txt":  "deeply nested\n",

		"package.json": "{\n  \"name\": \"orchard\",\n  \"version\": \"1.2.3\",\n" +
			"  \"main\": \"src/index.js\",\n  \"scripts\": {\"test\": \"node src/index.js\"},\n" +
			"  \"dependencies\": {\"left-pad\": \"^1.3.0\"}\n}\n",
		"src/index.js": "// TODO: count pears too\nfunction add(a, b) {\n  return a + b;\n}\n\n" +
			"const unused = 1;\nmodule.exports = { add };\n",
		"src/basket.ts": "export interface Fruit {\n  name: string;\n}\n\nexport class Basket {\n" +
			"  items: Fruit[] = [];\n  add(fruit: Fruit): number {\n    return this.items.push(fruit);\n  }\n}\n",
		"py/pyproject.toml": "[project]\nname = \"orchard\"\nversion = \"0.1.0\"\ndependencies = [\"requests>=2\"]\n",
		"py/main.py": "import os\n\n\ndef add(a, b):\n    \"\"\"Add two numbers.\"\"\"\n" +
			"    return a + b\n\n\nif __name__ == \"__main__\":\n    print(add(1, 2))\n",
		"go/go.mod":  "module example.invalid/orchard\n\ngo 1.21\n",
		"go/main.go": "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tfmt.Println(\"hello\")\n}\n",
	}
}

// straddleEvery divides the buffer sizes in common use.
const straddleEvery = 512

// straddlingText returns size bytes of numbered lines, each about lineBytes
// long, with a multi-byte character across every multiple of straddleEvery.
// As size is such a multiple, that holds when counting from either end.
func straddlingText(size, lineBytes int) []byte {
	filler := []rune("春の果樹園 яблоко και αχλάδι 🍎 crème brûlée 사과와 배 🌳 ")
	var text bytes.Buffer
	write := func(r rune) {
		bytesLeft := straddleEvery - text.Len()%straddleEvery
		if utf8.RuneLen(r) >= bytesLeft {
			text.WriteString(strings.Repeat(".", bytesLeft-1) + "語")
		}
		text.WriteRune(r)
	}
	const closing = 24 // bytesLeft for a line number and the last newline
	for line, next := 1, 0; text.Len() < size-closing; line++ {
		end := min(text.Len()+lineBytes, size-closing)
		for _, r := range fmt.Sprintf("%d ", line) {
			write(r)
		}
		for ; text.Len() < end; next++ {
			write(filler[next%len(filler)])
		}
		write('\n')
	}
	text.WriteString(strings.Repeat(".", size-text.Len()-len("終\n")) + "終\n")
	return text.Bytes()
}
