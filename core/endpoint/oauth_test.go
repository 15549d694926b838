package endpoint

import (
	"reflect"
	"testing"
)

func TestReadOAuth(t *testing.T) {
	for entry, want := range map[string]OAuth{
		`{"oauth":{"clientId":"1.2","callbackPort":3118,"scopes":"a b","authServerMetadataUrl":"https://m"}}`: {
			ClientID: "1.2", RedirectURL: "http://localhost:3118/callback", Scopes: []string{"a", "b"},
			MetadataURL: "https://m",
		},
		`{"oauth":{"redirectUri":"http://localhost:7777/oauth/callback","authorizationUrl":"https://a",
			"tokenUrl":"https://t","audiences":["x"]}}`: {
			RedirectURL: "http://localhost:7777/oauth/callback", AuthorizationURL: "https://a", TokenURL: "https://t",
			Audiences: []string{"x"},
		},
		`{"scopes":["a"],"oauth_resource":"urn:r","oauth":{"callback_port":9}}`: {
			Scopes: []string{"a"}, Resource: "urn:r", RedirectURL: "http://127.0.0.1:9/callback",
		},
		`{"oauth":false}`: {},
	} {
		var err error
		got := readOAuth(fieldReader{fields: asObject([]byte(entry)), err: &err})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", entry, got, err)
		}
	}
	var err error
	readOAuth(fieldReader{fields: asObject([]byte(`{"oauth":{"callbackPort":70000}}`)), err: &err})
	if err == nil {
		t.Error("70000 is taken for a port")
	}
}
