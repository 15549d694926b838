package launch

import (
	"strings"
	"testing"
)

func TestSpecs(t *testing.T) {
	npm := parseNPMSpec
	uv := func(spec string) (Package, error) {
		r, err := parsePythonPackage(spec)
		return r.Package, err
	}
	for _, c := range []struct {
		parse func(string) (Package, error)
		// want maps each spec to its pin, with no version if it floats, or to "" if it is refused.
		want map[string]string
	}{
		{npm, map[string]string{
			"a": "a@", "@s/a@latest": "@s/a@", "a@^1.2": "a@", "a@1.2": "a@", "@s/a@1.2.3-rc.1": "@s/a@1.2.3-rc.1",
			"./a": "", "user/repo": "", "github:u/r": "", "a@file:..": "", "a@..": "", "a.tgz": "", "-g": "", "": "",
		}},
		{uv, map[string]string{
			"a": "a@", "a@latest": "a@", "a[cli]>=1,<2": "a@", "a==1.*": "a@", "a@1.2": "a@1.2",
			"a[x]==1.2rc1": "a@1.2rc1",
			".":            "", "git+https://example.invalid/a": "", "a @ file:///a": "",
			"a-1-py3-none-any.whl": "", "-e": "",
		}},
	} {
		for spec, want := range c.want {
			p, err := c.parse(spec)
			if (err != nil) != (want == "") || err == nil && (p.Pinned() != want || p.Floating != (p.Version == "")) {
				t.Errorf("%q: got %+v, %v; want %q", spec, p, err, want)
			}
		}
	}
}

func TestSplitOptions(t *testing.T) {
	valued := map[string]string{"-p": "--package", "--package": "--package"}
	options, rest, err := splitOptions("npx", strings.Fields("-y -p a --package=b -- run -p c"), valued, "-y")
	if got := strings.Join(
		options["--package"], " ",
	) + "; " + strings.Join(
		rest, " ",
	); err != nil ||
		got != "a b; run -p c" {
		t.Errorf("got %q, %v", got, err)
	}
	for line, cause := range map[string]string{"--call x": "--call", "-y": "no package", "-p": "-p"} {
		if _, _, err := splitOptions(
			"npx", strings.Fields(line), valued, "-y",
		); err == nil ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

// Whatever is accepted goes on a package manager's command line, where it must
// be neither an option, a path nor a URL.
func FuzzSpecs(f *testing.F) {
	f.Add("@scope/name@^1.2.3")
	f.Add("name[extra]>=1")
	f.Fuzz(func(t *testing.T, spec string) {
		_, notNPM := parseNPMSpec(spec)
		_, notUV := parsePythonPackage(spec)
		if (notNPM == nil || notUV == nil) &&
			(strings.ContainsAny(spec[:1], "-./") || strings.ContainsAny(spec, ":\n\\")) {
			t.Errorf("accepted %q", spec)
		}
	})
}
