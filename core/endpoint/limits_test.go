package endpoint

import (
	"os"
	"strings"
	"testing"
)

func TestAFilePastALimitIsRefused(t *testing.T) {
	repeat := strings.Repeat
	for _, c := range [][3]string{
		{"a.toml", "b = 1\n" + repeat("a.", 8000) + "a = 1", "line 2: the file is over the limit of 32 levels"},
		{"a.toml", "[" + repeat(`"a".`, 20) + "a]\n" + repeat("b.", 20) + "b = 1", "limit of 32 levels"},
		{"a.toml", "a = " + repeat("{x = 1, b.c = ", 20), "limit of 32 levels"},
		{"a.toml", "a = '''x''''\nb = " + repeat("[", 40), "limit of 32 levels"},
		{"a.toml", "[" + repeat("a", 2000) + "]", "limit of 1024 bytes in a key"},
		{"a.toml", repeat("[[a]]\n", 20_001), "limit of 20000 keys"},
		{"a.yaml", "a: [" + repeat("1,", maxValues+1) + "]", "limit of 200000 values"},
		{"a.yaml", repeat("- ", 200) + "a", "100 levels"},
		{"a.yaml", "a: &a {" + repeat("k", 1000) + ": 1}\nb: [" + repeat("*a,", 15_000) + "]", "limit"},
		{"a.txt", repeat("a", maxSmallFile+1), "limit of 1 MiB"},
		{"a.json", repeat(`{"a":`, 101), "limit of 100 levels"},
		{"a.json", `{"a":[` + repeat("1,", maxJSONValues) + "1]}", "limit of 500000 values"},
		{"a.json", `{"a":[` + repeat("1,", maxValues) + "]}", "for anything but plain JSON"},
	} {
		_, err := newConfigReader().parse(c[0], c[1])
		wantError(t, err, c[2])
	}
	for name, size := range map[string]int64{"a.yaml": 20 << 20, "a.toml": 2 << 20, "a.json": 129 << 20} {
		path := write(t, name, "")
		must(0, os.Truncate(path, size))
		_, err := ReadConfig(path)
		wantError(t, err, "is larger than the limit")
	}
}

func TestStringsAndCommentsCountTowardNoLimit(t *testing.T) {
	noise := strings.Repeat("[{a.", 400)
	for name, text := range map[string]string{
		"a.json": "// " + noise + "\n/* " + noise + ` */ {"servers": {"a": {"command": "\"` + noise + `"}}}`,
		"a.toml": "# " + noise + "\nx = \"\"\"\n" + noise + "\"\"\"\ny = [\n" + strings.Repeat("{a.b = 1.5},\n", 99) +
			"]\n[mcp_servers.a]\ncommand = '" + noise + "'",
	} {
		same(t, 1, len(must(newConfigReader().parse(name, text)).Endpoints))
	}
}
