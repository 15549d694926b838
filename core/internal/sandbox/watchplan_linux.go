package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// A watched server finds the one certificate that it trusts here.
const (
	trustFolder = "/trust"
	trustFile   = trustFolder + "/authority.pem"
)

// watchedPlan returns the plan for a watched server, with its certificates and writable code folders.
func (s Spec) watchedPlan(w Watch) plan {
	p := s.plan()
	p.Env = watchedEnv(p.Env)
	p.Watch = &watchPlan{
		Authority: w.Authority, Bundles: certificateBundles(s.Readable),
		Absent: slices.Clone(p.Concealed), NoteMissing: w.NoteMissing,
	}
	for _, file := range w.Absent {
		p.Watch.Absent = append(p.Watch.Absent, filepath.Join(paths.Real(filepath.Dir(file)), filepath.Base(file)))
	}
	for _, m := range p.Mounts {
		if m.Empty {
			p.Watch.Absent = append(p.Watch.Absent, m.Path)
		}
	}
	for _, dir := range s.Code {
		p.Watch.Code = append(p.Watch.Code, paths.Real(dir))
	}
	slices.Sort(p.Watch.Code)
	p.Watch.Code = slices.Compact(p.Watch.Code)
	for _, dir := range p.Watch.Code {
		p.Mounts = withWritable(p.Mounts, dir)
	}
	return p
}

// withWritable returns mounts with dir made writable: as an overlay if it lies in a mounted folder, and otherwise as an
// empty folder.
func withWritable(mounts []mount, dir string) []mount {
	around := mount{Empty: true}
	for _, m := range mounts {
		if m.Link == "" && paths.Within(dir, m.Path) {
			around = m
		}
	}
	if around.Layer || around.Empty && around.Path == dir {
		return mounts
	}
	mounts = slices.DeleteFunc(mounts, func(m mount) bool { return m.Path == dir })
	at, _ := slices.BinarySearchFunc(mounts, dir, func(m mount, dir string) int { return strings.Compare(m.Path, dir) })
	return slices.Insert(mounts, at, mount{Path: dir, Empty: around.Empty, Layer: !around.Empty})
}

// watchedEnv returns env with the usual CA bundle variables set to the stand-in network's certificate, and with
// Python's .pyc files turned off.
func watchedEnv(env []string) []string {
	set := []string{"PYTHONDONTWRITEBYTECODE=1", "SSL_CERT_DIR=" + trustFolder}
	for _, name := range []string{
		"AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "CURL_CA_BUNDLE", "DENO_CERT", "GIT_SSL_CAINFO",
		"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "HTTPLIB2_CA_CERTS", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
		"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE",
	} {
		set = append(set, name+"="+trustFile)
	}
	kept := slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(set, func(ours string) bool { return strings.HasPrefix(ours, name+"=") })
	})
	return append(kept, set...)
}

// certificateBundles finds the system's files of certificates, and those of Python's certifi, which ignores the
// variables.
func certificateBundles(readable []string) []string {
	files := []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem", "/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
	}
	const certifi = "certifi/cacert.pem"
	for _, dir := range append([]string{"/usr", "/usr/local"}, readable...) {
		files = append(files, filepath.Join(dir, certifi))
		if filepath.Base(dir) != "lib" {
			dir = filepath.Join(dir, "lib")
		}
		sites, _ := filepath.Glob(filepath.Join(dir, "python3*"))
		for _, site := range sites {
			files = append(files,
				filepath.Join(site, "site-packages", certifi), filepath.Join(site, "dist-packages", certifi))
		}
	}
	var found []string
	for _, file := range files {
		if paths.IsFile(file) {
			found = append(found, paths.Real(file))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
