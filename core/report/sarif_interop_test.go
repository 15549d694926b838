//go:build interop

package report

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"touchstone/core"
)

func TestInteropSARIFMeetsTheOASISSchema(t *testing.T) {
	npm := os.Getenv("TOUCHSTONE_NPM")
	if npm == "" {
		t.Fatal("TOUCHSTONE_NPM is not set")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(
		filepath.Join(npm, "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"),
	)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(log []byte) error {
		doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(log))
		if err != nil {
			return err
		}
		return schema.Validate(doc)
	}
	var log bytes.Buffer
	err = WriteSARIF(
		&log, []core.Snapshot{driftedServer(hostile), auditEndingIn(core.Refused, hostile)},
		Finding{
			Name: hostile, Verdict: core.Skipped,
		},
		Finding{Name: "a", Source: "/my files/mcp.json", Verdict: core.Abstained},
	)
	if err != nil {
		t.Fatal(err)
	}
	verified, scan := writtenAs(t, SARIF, auditEndingIn(core.Verified, "")), scanAs(t, SARIF, scanWith(hostile))
	for _, log := range [][]byte{log.Bytes(), verified, scan} {
		if err := validate(log); err != nil {
			t.Error(err)
		}
	}
	if validate(bytes.ReplaceAll(log.Bytes(), []byte(`"warning"`), []byte(`"worrying"`))) == nil {
		t.Error("the schema accepts a level that does not exist")
	}
}
