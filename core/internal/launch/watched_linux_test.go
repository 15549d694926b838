package launch

import (
	"net"
	"net/netip"
	"path/filepath"
	"testing"

	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/workspace"
)

type silentNetwork struct{}

func (silentNetwork) Dialled(netip.AddrPort)                      {}
func (silentNetwork) ServeConn(conn net.Conn)                     { _ = conn.Close() }
func (silentNetwork) ServeDatagram(netip.AddrPort, []byte) []byte { return nil }

func TestAWatchedServerMayWriteBesideItsCode(t *testing.T) {
	needSandbox(t)
	for name, manifest := range map[string]string{
		"in a project": "package.json", "with no project": "notes.txt", "in an odd:folder,name": "package.json",
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(paths.Real(t.TempDir()), name)
			put(t, dir, manifest, "{}")
			state := filepath.Join(dir, "state")
			script := put(t, dir, "server.sh", `echo note > "${0%/*}/state"`)
			p, err := Prepare(t.Context(), Command{Args: []string{"sh", script}, Confine: true})
			must(t, err)
			cmd, monitor, err := p.Watched(newWorkspace(t, workspace.Seed{}), sandbox.Watch{Network: silentNetwork{}})
			must(t, err)
			defer monitor.Close()
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			if files := monitor.Take().Files; len(files) != 1 || files[0].Path != state ||
				string(files[0].Data) != "note\n" {
				t.Errorf("got %v", files)
			}
			if paths.Exists(state) {
				t.Error("the real folder was written to")
			}
		})
	}
}
