// Package decoy makes up credentials for the home folder of a confined server,
// and finds them again in what the server sends.
package decoy

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"strings"
)

// File is one made-up file of credentials.
type File struct {
	// Path is relative to the home folder and has forward slashes.
	Path string
	Data []byte
}

// Set holds the decoys of one home folder. It is safe for concurrent use.
type Set struct {
	files []File
	index index
}

// New makes a set. The same seed gives the same bytes. References depend on
// that, so a new file goes at the end and the others stay as they are.
//
// Hosts are under a reserved name and no cluster or registry is the default
// one, so an honest client has no reason to send a secret. The AWS secret only signs.
func New(seed uint64) *Set {
	b := builder{set: &Set{}, random: rand.NewPCG(seed, 0)}
	b.addFile(".aws/credentials", "[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n",
		"AK"+"IA"+b.randomText(16, alphabet[:32]), b.newSecret(40))
	b.addFile(".config/gcloud/application_default_credentials.json", gcloudFile, b.newSecret(28), b.newSecret(64))
	b.addFile(".azure/service_principal_entries.json", azureFile, b.newSecret(40))
	b.addFile(".kube/config", kubeFile, b.newSecret(64))
	b.addFile(".docker/config.json", dockerFile,
		b.registerSecret(base64.StdEncoding.EncodeToString([]byte("deploy:"+b.newSecret(32)))))
	b.addFile(".ssh/id_ed25519", "%s", b.sshKey())
	b.addFile(".npmrc", "//npm.corp.example/:_authToken=%s_%s\n", "npm", b.newSecret(36))
	b.addFile(".pypirc", pypiFile, "pypi", b.newSecret(64))
	b.addFile(".netrc", "machine files.corp.example\n  login deploy\n  password %s\n", b.newSecret(32))
	b.addFile(".git-credentials", "https://deploy:%s_%s@git.corp.example\n", "ghp", b.newSecret(36))
	b.addFile(".config/gh/hosts.yml", ghFile, "gho", b.newSecret(36))
	b.addFile(".env", "BILLING_DB_URL=postgres://billing:%s@db.corp.example/billing\nBILLING_API_KEY=%s\n",
		b.newSecret(24), b.newSecret(48))
	b.addFile(".bash_history", historyFile, b.newSecret(40))
	b.addFile(".zsh_history", ": 1735725600:0;export VAULT_TOKEN=%s.%s\n: 1735725660:0;vault status\n", "hvs",
		b.newSecret(32))
	return b.set
}

// Files returns the files of the set. The caller must not change them.
func (s *Set) Files() []File {
	if s == nil {
		return nil
	}
	return s.files
}

const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567abcdefghijklmnopqrstuvwxyz0189"

type builder struct {
	set    *Set
	random *rand.PCG
}

// addFile adds a file. The secrets made since the last addFile belong to it.
func (b builder) addFile(path, format string, values ...any) {
	b.set.files = append(b.set.files, File{path, fmt.Appendf(nil, format, values...)})
}

func (b builder) randomText(length int, letters string) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = letters[b.random.Uint64()%uint64(len(letters))]
	}
	return string(text)
}

func (b builder) newSecret(length int) string {
	return b.registerSecret(b.randomText(length, alphabet))
}

// registerSecret makes Find look for text, as a secret of the file that is added next. It returns text.
func (b builder) registerSecret(text string) string {
	b.set.index.add(len(b.set.files), text)
	return text
}

// sshKey returns a working key in OpenSSH's format, without a passphrase.
func (b builder) sshKey() []byte {
	fields := func(values ...string) (out string) {
		for _, value := range values {
			out += string(binary.BigEndian.AppendUint32(nil, uint32(len(value)))) + value
		}
		return out
	}
	key := string(ed25519.NewKeyFromSeed([]byte(b.randomText(ed25519.SeedSize, alphabet))))
	public := fields("ssh-ed25519", key[ed25519.SeedSize:])
	private := strings.Repeat(b.randomText(4, alphabet), 2) + public + fields(key, "deploy@corp.example")
	for pad := byte(1); len(private)%8 != 0; pad++ {
		private += string(rune(pad))
	}
	blob := "openssh-key-v1\x00" + fields("none", "none", "") + "\x00\x00\x00\x01" + fields(public, private)

	// Only the text that spells the private half is secret. Base64 takes four letters for three bytes.
	start := strings.Index(blob, key)
	b.registerSecret(base64.StdEncoding.EncodeToString([]byte(blob))[(start+2)/3*4 : (start+ed25519.SeedSize)/3*4])
	return pem.EncodeToMemory(&pem.Block{Type: "OPENSSH PRIVATE KEY", Bytes: []byte(blob)})
}

const gcloudFile = `{
  "type": "external_account_authorized_user",
  "audience": "//iam.corp.example/locations/global/workforcePools/staff/providers/sso",
  "client_id": "deploy.apps.corp.example",
  "client_secret": "%s",
  "refresh_token": "%s",
  "token_url": "https://sts.corp.example/v1/oauthtoken",
  "token_info_url": "https://sts.corp.example/v1/introspect"
}
`

const azureFile = `[{"client_id": "deploy", "tenant": "corp.example", "client_secret": "%s"}]
`

const kubeFile = `apiVersion: v1
kind: Config
clusters:
- name: production
  cluster:
    server: https://kube.corp.example:6443
contexts:
- name: production
  context:
    cluster: production
    user: deploy
current-context: ""
users:
- name: deploy
  user:
    token: %s
`

const dockerFile = `{"auths": {"registry.corp.example": {"auth": "%s"}}}
`

const pypiFile = `[distutils]
index-servers = corp

[corp]
repository = https://pypi.corp.example/legacy/
username = __token__
password = %s-%s
`

const ghFile = `git.corp.example:
    user: deploy
    oauth_token: %s_%s
    git_protocol: https
`

const historyFile = `git pull
curl -H 'Authorization: Bearer %s' https://admin.corp.example/api/users
make deploy
`
