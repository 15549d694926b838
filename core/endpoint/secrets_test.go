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
		"cmd:A=${UNSET_TOKEN:-§} x", "cmd:x ${UNSET_:-${UNSET_KEY:-§}}", "cmd:sh -c 'x ${UNSET_TOKEN:-§}'",
		"cmd:x ${UNSET_:-https://example.invalid/?api_key=§}",
		"cmd:DB=postgres://me:§@db.invalid/x x", "cmd:DSN='Server=a;Password=§;' x",
		`cmd:HEADERS='{"Authorization": "Bearer §"}' x`,
		"cmd:x --api-key=§", "cmd:x --token §", "cmd:docker run -e SECRET=§ x",
		"cmd:x --header 'Authorization: Bearer §'",
		"cmd:x --header=X-Api-Key:§", "cmd:sh -c 'TOKEN=§ x'", "cmd:sh -c 'x --password §'",
		"cmd:x https://example.invalid/?a=1&access_token=§",
		"https://me:§@example.invalid", "https://§@example.invalid", "https://example.invalid/mcp?apiKey=§&x=1",
		"openai:m@https://example.invalid/v1?key=§",
		"cmd:AUTH_HEADER='Bearer §' x", "cmd:EXTRA='Bearer §' x", "cmd:x --dsn 'root:§@tcp(127.0.0.1:9)/db'",
		"cmd:x me:§@db.example.invalid/x", "cmd:x scott/§@dbhost:1521/service", "cmd:DB_CONNECT=scott/§@orcl x",
		"cmd:x jdbc:oracle:thin:scott/§@//dbhost/service", "cmd:x -u admin:§", "cmd:sh -c 'curl --user admin:§ x'",
		"cmd:CHAT_WEBHOOK_URL=https://chat.example.invalid/T0/B0/§ x", "cmd:x --to=https://hooks.example.invalid/a/§",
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
		"cmd:npx -y npm:thing@latest github:owner/repo@main owner/repo@v1.2.3 jsr:@std/thing@1.0.0",
		"cmd:docker run -u 1000:1000 --user node:nogroup -p 127.0.0.1:8080 image:stable@sha256:0123456789abcdef",
		"cmd:MODE='Basic functionality' go run example.invalid/a/b@latest git@example.invalid:a/b " +
			"re_index_all_the_documents",
		"cmd:x https://example.invalid/webhooks/documentation https://example.invalid/2024-01-01-release-notes",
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
		`a&quot;b\c/d &lt;é&gt; +😀`:                       "${MY_TOKEN}",
		"a%22b%5cc%2fd+%3c%c3%a9%3e+%2b%f0%9f%98%80":      "${MY_TOKEN}",
		`{"pin":123456789}`:                               `{"pin":99999999}`,
		"about https://me:ab@example.invalid":             "about https://me:${URL_PASSWORD}@example.invalid",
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

func TestAKeyIsKnownByItsFormAndHiddenInAnyEscaping(t *testing.T) {
	const random = "x7Qm2Lp9Zt4Rk8Vn3Wb6"
	for _, key := range []string{
		"ntn" + "_" + random, "AKIA" + "0123456789ABCDEF", "eyJ" + random + "." + random + "." + random,
		"-----BEGIN EC " + "PRIVATE KEY-----\n" + random + "\n-----END EC PRIVATE KEY-----",
	} {
		e := Endpoint{Transport: Stdio, Command: []string{"x"}, Env: map[string]string{"PLAIN": key}}
		if shown := e.String(); !strings.Contains(shown, "${secret:") || strings.Contains(shown, key[4:20]) {
			t.Errorf("leaks: %s", shown)
		}
	}
	secrets := must(must(Parse("cmd:KEY='" + random + "$&+' x")).Resolve()).Secrets
	same(t, `${KEY}\$\u0026\u002B`, secrets.HideString(random+`\$\u0026\u002B`))
}

func TestADefaultThatIsAURLOrAPathStaysVisible(t *testing.T) {
	for _, text := range []string{
		"${KEY_VAULT_URL:-https://a.invalid/mcp}", "https://${KEY_VAULT:-team-vault}.a.invalid/mcp",
		"${SSH_KEY:-~/.ssh/id_rsa}", "${SSH_KEY:-${HOME}/.ssh/id_rsa}",
	} {
		same(t, text, Redact(text))
	}
}

func TestAFormat1SecretThatTookABraceIsTheSameLaunch(t *testing.T) {
	stored := stdio("x", "${DSN:-Server=a;Password=${secret:PASSWORD}")
	same(t, true, stored.SameLaunch(stdio("x", "${DSN:-Server=a;Password=abcd1234efgh}")))
	same(t, false, stored.SameLaunch(stdio("x", "${DSN:-Server=b;Password=abcd1234efgh}")))
}
