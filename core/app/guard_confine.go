package app

import (
	"cmp"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/egress"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/target"
	"touchstone/core/remedy"
)

// confinement is what a guard's serving processes may reach, and the sentences that tell the operator so.
type confinement struct {
	hosts []egress.Host
	notes []string
}

// confinementOf checks that a request's endpoints can be confined, if it asks for that, and finds their hosts.
func confinementOf(req GuardRequest, ref loadedReference, endpoints []endpoint.Endpoint) (c confinement, err error) {
	if !req.Confine {
		if len(req.AllowHosts) > 0 {
			err = core.WithRemedy(fmt.Errorf("%s is given, but the server is not confined", remedy.AllowHost),
				"add "+remedy.Confine.String())
		}
		return c, err
	}
	var added []egress.Host
	for _, text := range req.AllowHosts {
		hosts, err := egress.Parse(text)
		if err != nil {
			return c, core.WithRemedy(err, fmt.Sprintf("give one name or address, with no scheme, path or wildcard, "+
				"as in %s or %s", remedy.AllowHost.With("api.example.com"), remedy.AllowHost.With("localhost:5432")))
		}
		added = append(added, hosts...)
	}
	for _, e := range endpoints {
		if e.Transport != endpoint.Stdio {
			return c, core.WithRemedy(fmt.Errorf("%s is a remote server, which no sandbox can confine", e),
				"drop "+remedy.Confine.String())
		}
		if err := target.CheckConfinement(e, req.Workspace); err != nil {
			return c, err
		}
	}
	if !ref.Watch.SeesEffects() {
		return c, core.WithRemedy(
			fmt.Errorf("the reference %s recorded no effects, so its hosts are not known", ref.name),
			fmt.Sprintf("admit it again with %s, and without %s", remedy.Sandbox, remedy.CardsOnly))
	}
	reach := ref.Reach()
	c.hosts = slices.Concat(reach.Hosts, added)
	c.notes = []string{"The server is confined, and can reach " + cmp.Or(egress.List(c.hosts), "no host") + "."}
	if note := reach.FetcherNote(); note != "" {
		c.notes = append(c.notes, note)
	}
	if reach.WritesHome {
		c.notes = append(c.notes, "It writes files in its home folder, which is private and is deleted when it ends.")
	}
	return c, nil
}

// concealConfigs hides the configs that a guard's servers come from, and their backups. One may lie in a folder that a
// confined server can change, and it holds other servers' secrets and the guard's own command.
func concealConfigs(req GuardRequest, endpoints []endpoint.Endpoint) {
	files := []string{req.Config}
	for _, e := range endpoints {
		files = append(files, e.Source)
	}
	for _, file := range files {
		if paths.IsFile(file) {
			paths.Conceal(file)
		}
		for n := 1; file != "" && paths.IsFile(backupName(file, n)); n++ {
			paths.Conceal(backupName(file, n))
		}
	}
}
