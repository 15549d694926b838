//go:build interop

package oauth

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"touchstone/core/endpoint"
)

// The test runs itself again in a network namespace of its own, where it owns both addresses.
func TestInteropPrivateAddress(t *testing.T) {
	const private, public, inside = "10.9.8.7", "203.0.113.7", "TOUCHSTONE_IN_NAMESPACE"
	if os.Getenv(inside) == "" {
		setup := fmt.Sprintf(`ip link set lo up && ip addr add %s dev lo && ip addr add %s dev lo && exec "$@"`,
			private, public)
		cmd := exec.Command("unshare", "--net", "sh", "-c", setup, "sh", os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = []string{inside + "=1", "PATH=" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	company, outsider, local := newSite(t, private), newSite(t, public), newSite(t, "127.0.0.1")
	company.mustLogin(t, endpoint.OAuth{})
	byName := strings.Replace(local.URL, "127.0.0.1", "localhost", 1)
	for _, issuer := range []string{"https://" + company.Listener.Addr().String(), local.URL, byName} {
		outsider.pages.Store(resourcePath, fmt.Sprintf(`{"resource":"BASE","authorization_servers":[%q]}`, issuer))
		if err := outsider.login(t, endpoint.OAuth{}); !strings.Contains(fmt.Sprint(err), "the private address") {
			t.Errorf("a public server that names %s: %v", issuer, err)
		}
	}
	outsider.mustLogin(t, endpoint.OAuth{Issuer: company.URL})
	company.pages.Store(resourcePath, fmt.Sprintf(`{"resource":"BASE","authorization_servers":[%q]}`, byName))
	company.mustLogin(t, endpoint.OAuth{})
}
