package endpoint

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

const planted = "pl4nted-Value_9"

// elsewhere returns e as another process would read it from the store.
func elsewhere(e Endpoint) Endpoint {
	e = e.Stored()
	e.Ticket = ""
	return e
}

func TestALiteralSecretIsNeitherStoredNorShown(t *testing.T) {
	withHeader := func(header string) Endpoint {
		return must(WithHeaders([]Endpoint{must(Parse("https://example.invalid"))}, []string{header}))[0]
	}
	endpoints := []Endpoint{
		withHeader(
			"Authorization: Bearer " + planted,
		),
		withHeader("X-Api-Key: " + planted), withHeader("Cookie: " + planted),
		{Transport: HTTP, URL: "https://example.invalid", OAuth: OAuth{ClientSecret: planted}},
	}
	for _, spelling := range []string{
		"cmd:API_KEY=§ x", "cmd:githubToken=§ x", "cmd:PGPASSWORD=§ x", "cmd:A_TOKEN=${UNSET_:-§} x",
		"cmd:DB=postgres://me:§@db.invalid/x x", "cmd:DSN='Server=a;Password=§;' x",
		`cmd:HEADERS='{"Authorization": "Bearer §"}' x`,
		"cmd:x --api-key=§", "cmd:x --token §", "cmd:docker run -e SECRET=§ x",
		"cmd:x --header 'Authorization: Bearer §'",
		"cmd:x --header=X-Api-Key:§", "cmd:sh -c 'TOKEN=§ x'", "cmd:sh -c 'x --password §'",
		"cmd:x https://example.invalid/?a=1&access_token=§",
		"https://me:§@example.invalid", "https://§@example.invalid", "https://example.invalid/mcp?apiKey=§&x=1",
		"openai:m@https://example.invalid/v1?key=§",
	} {
		endpoints = append(endpoints, must(Parse(strings.ReplaceAll(spelling, "§", planted))))
	}
	for _, e := range endpoints {
		stored := e.Stored()
		r := must(stored.Resolve())
		shown := string(must(json.Marshal(stored))) + e.String() + r.String() + r.Secrets.HideString("echo "+planted)
		if strings.Contains(shown, planted) || !r.Secrets.Any() {
			t.Errorf("leaks: %s", shown)
		}
		direct := must(e.Resolve())
		r.Ticket = ""
		same(t, direct.Endpoint, r.Endpoint)
		if !e.SameLaunch(stored) {
			t.Errorf("%s differs from its stored form", e)
		}
		_, err := elsewhere(e).Resolve()
		wantError(t, err, "was not stored")
	}
}

func TestOrdinaryValuesAreNoSecrets(t *testing.T) {
	for _, spelling := range []string{
		"cmd:MAX_TOKENS=100000000 KEY_FILE=/etc/some/key SHORT_KEY=1234567 KEYBOARD=international x " +
			"--keyword something",
		"cmd:TOKEN_STORE={workspace}/tokens npx -y @scope/token-server@1.0.0 --no-auth /srv/some/folder",
		"cmd:x ssh://git@example.invalid/repo", "https://example.invalid:8080/mcp?user=me@example.invalid",
	} {
		e := must(Parse(spelling))
		same(t, e, e.Stored())
		if must(e.Resolve()).Secrets.Any() {
			t.Errorf("%s counts as credentialed", spelling)
		}
	}
}

func TestAStoredSecretIsReadFromTheEnvironment(t *testing.T) {
	t.Setenv("API_KEY", "from-the-environment")
	same(
		t, "from-the-environment",
		must(elsewhere(must(Parse("cmd:API_KEY=" + planted + " x"))).Resolve()).Env["API_KEY"],
	)

	remote := elsewhere(must(Parse("https://example.invalid/?api_key=" + planted)))
	_, err := remote.Resolve()
	wantError(t, err, "INSPECT_SECRET_API_KEY is not set")
	t.Setenv("INSPECT_SECRET_API_KEY", "meant-for-it")
	same(t, "https://example.invalid/?api_key=meant-for-it", must(remote.Resolve()).URL)
}

func TestEndpointsThatDifferOnlyInASecretKeepTheirOwn(t *testing.T) {
	a, b := must(Parse("cmd:KEY=first-value x")).Stored(), must(Parse("cmd:KEY=second-value x")).Stored()
	same(
		t, []string{"first-value", "second-value"},
		[]string{must(a.Resolve()).Env["KEY"], must(b.Stored().Resolve()).Env["KEY"]},
	)
}

func TestHideFindsEveryEcho(t *testing.T) {
	const secret = `a"b\c/d <é> +😀`
	t.Setenv("SOURCE", secret)
	s := must(must(Parse("cmd:MY_TOKEN=${SOURCE} PIN_KEY=123456789 x https://me:ab@example.invalid")).Resolve()).Secrets
	once := must(json.Marshal(secret))
	for echo, want := range map[string]string{
		secret:                                   "${MY_TOKEN}",
		string(once):                             `"${MY_TOKEN}"`,
		string(must(json.Marshal(string(once)))): `"\"${MY_TOKEN}\""`,
		`a\"b\\c\/d <\u00e9> +\ud83d\ude00`:      "${MY_TOKEN}",
		url.QueryEscape(secret):                  "${MY_TOKEN}",
		base64.StdEncoding.EncodeToString([]byte(secret)): "${MY_TOKEN}",
		`{"pin":123456789}`:                   `{"pin":99999999}`,
		"about https://me:ab@example.invalid": "about https://me:${URL_PASSWORD}@example.invalid",
	} {
		same(t, want, s.HideString(echo))
	}
}

func TestASecretOfSeveralLinesIsHiddenLineByLine(t *testing.T) {
	for _, key := range []string{
		"-----BEGIN KEY-----\r\nMIIE" + planted + "\r\nZg==\r\n-----END KEY-----",
		"{\n  \"type\": \"account\",\n  \"private_key\": \"MIIE\\n" + planted + "\"\n}",
	} {
		secrets := must(
			Endpoint{Transport: Stdio, Command: []string{"x"}, Env: map[string]string{"PRIVATE_KEY": key}}.Resolve(),
		).Secrets
		for line := range strings.Lines(key) {
			if shown := secrets.HideString(line); strings.Contains(shown, planted) {
				t.Errorf("leaks: %s", shown)
			}
		}
	}
}
