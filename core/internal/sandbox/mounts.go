package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// maxLinkHops is the kernel's limit on the links in one path.
const maxLinkHops = 40

// plan is what the launcher is told to do.
type plan struct {
	// Args is empty when the sandbox is only tried: everything is set up, and nothing is started.
	Args, Env              []string
	Dir                    string
	Workspace, WorkspaceAt string
	Mounts                 []mount
	Concealed              []string
	Limits                 limits
	// ABI is the version of Landlock to use.
	ABI int
	// Watch is nil for a server that is not watched.
	Watch *watchPlan `json:",omitempty"`
}

// watchPlan is what the launcher is also told when the server is watched.
type watchPlan struct {
	Authority []byte
	// Bundles are the files of certificates that the authority takes the place of.
	Bundles []string
	// Code lists the real paths of the folders that the server is installed in.
	Code []string
	// Absent lists the real paths that the layers leave out.
	Absent      []string
	NoteMissing bool
	// Serving marks a server that does real work. Only its network is watched, and it keeps the real certificates.
	Serving bool
}

// mount is one entry of the confined file system. Unless a field says otherwise, it shows the same path of the real
// one, read-only.
type mount struct {
	Path string
	Link string `json:",omitempty"`
	// Empty makes it an empty private folder. It covers a home folder that lies inside something readable, or takes
	// what a watched script writes beside itself.
	Empty bool `json:",omitempty"`
	// Layer lets a watched server write there, into memory.
	Layer bool `json:",omitempty"`
	// Write lets a serving server change the real file or folder.
	Write bool `json:",omitempty"`
}

func systemFolders() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store",
		"/home/linuxbrew/.linuxbrew", "/sys/devices/system/cpu",
	}
}

// IsSystem reports whether p is part of the system, which every confined server may read.
func IsSystem(p string) bool { return p == "/" || paths.WithinAny(p, systemFolders()) }

// systemSettings lists the parts of /etc that runtimes need. The rest may hold
// credentials, all of which a server started by root could read.
func systemSettings() []string {
	var found []string
	entries, _ := os.ReadDir("/etc")
	for _, entry := range entries {
		if slices.ContainsFunc([]string{
			"alternatives", "ca-certificates", "crypto-policies", "debian_version", "fonts", "java", "ld-musl",
			"ld.so.", "locale", "lsb-release", "magic", "mime.types", "os-release", "perl", "protocols", "python",
			"services", "terminfo",
		}, func(prefix string) bool { return strings.HasPrefix(entry.Name(), prefix) }) {
			found = append(found, "/etc/"+entry.Name())
		}
	}
	return append(
		found, "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust",
		"/etc/pki/tls/certs",
	)
}

// planMounts returns the fewest entries that show the system and the given
// paths, each after those that it lies in.
func planMounts(reads []string) []mount {
	var all []mount
	for _, p := range slices.Concat(systemFolders(), systemSettings(), reads) {
		all = append(all, mountsFor(p)...)
	}
	for _, home := range paths.Homes() {
		if paths.IsDir(home) && !slices.Contains(systemFolders(), home) &&
			home != "/usr/sbin" { // as some service accounts have it
			all = append(all, mount{Path: home, Empty: true})
		}
	}
	slices.SortStableFunc(all, func(a, b mount) int { return strings.Compare(a.Path, b.Path) })
	var kept []mount
	for _, m := range slices.Compact(all) {
		shown := false
		for _, outer := range kept {
			if outer.Link == "" && paths.Within(m.Path, outer.Path) {
				shown = !outer.Empty
			}
		}
		if shown == m.Empty {
			kept = append(kept, m)
		}
	}
	return kept
}

// mountsFor returns the links that an absolute path passes through and the real
// path that it ends at, or nothing when it leads nowhere.
func mountsFor(p string) []mount {
	links, end := resolveLinks(p, os.Readlink)
	if end == "" || !paths.Exists(end) {
		return nil
	}
	return append(links, mount{Path: end})
}

// resolveLinks resolves an absolute path. It returns no end for one that passes through too many links.
func resolveLinks(p string, readlink func(string) (string, error)) (links []mount, end string) {
	at, rest := "/", strings.Split(p, "/")
	for len(rest) > 0 {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		target, err := readlink(next)
		if err != nil {
			at = next
			continue
		}
		if links = append(links, mount{Path: next, Link: target}); len(links) > maxLinkHops {
			return nil, ""
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return links, at
}
