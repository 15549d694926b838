package endpoint

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// minHiddenAnywhere is the length from which a secret is hidden wherever it appears. A
// shorter one would be found in ordinary words, and is hidden only in the
// context that it was written in, such as "Bearer abc".
const minHiddenAnywhere = 6

// minLine is the length from which one line of a secret is hidden on its own.
const minLine = 16

// Secrets are the secrets of one resolved endpoint. The zero value has none.
type Secrets struct {
	// forms holds every way that a secret may be echoed, longest first.
	forms []form
	// values holds each secret once, and traces what they leave in other encodings.
	values []form
	traces []trace
}

// form is one spelling of a secret, and the text that replaces it.
type form struct{ text, name []byte }

// Any reports whether the endpoint carries a credential.
func (s Secrets) Any() bool { return len(s.forms) > 0 }

// Hide returns b with each secret replaced by ${NAME}, also where it is escaped
// for JSON or a URL, or is in base64. JSON stays JSON. It never changes b, and
// returns b itself when that holds no secret.
func (s Secrets) Hide(b []byte) []byte {
	for _, f := range s.forms {
		if !bytes.Contains(b, f.text) {
			continue
		}
		hidden := bytes.ReplaceAll(b, f.text, f.name)
		if len(bytes.Trim(f.text, "0123456789")) == 0 && json.Valid(b) && !json.Valid(hidden) {
			// It was echoed as a number, where only digits can stand.
			hidden = bytes.ReplaceAll(b, f.text, []byte("99999999"))
		}
		b = hidden
	}
	return b
}

// HideString is Hide for a string.
func (s Secrets) HideString(text string) string { return string(s.Hide([]byte(text))) }

// add registers a secret to be replaced by ${name}, in its plain and encoded forms. A short value is replaced only
// together with the text that it was written in. A value keeps the first name that it was given.
func (s *Secrets) add(name, value, context string) {
	name = "${" + name + "}"
	if value == "" {
		return
	}
	if i := strings.LastIndex(context, value); len(value) < minHiddenAnywhere && i >= 0 {
		if context == value {
			// With no context of its own, it is known only as a whole JSON string.
			context, i = `"`+value+`"`, 1
		}
		s.addForm(context, context[:i]+name+context[i+len(value):])
		return
	}
	s.addValue(value, name)
	values := []string{value}
	if plain, err := url.PathUnescape(value); err == nil && len(plain) >= minHiddenAnywhere {
		values = append(values, plain)
	}
	for _, v := range values {
		for _, text := range encodedForms(v) {
			s.addForm(text, name)
		}
	}
	if strings.Contains(value, "\n") {
		s.addLines(value, name)
	} else {
		s.addPieces(value, name)
	}
}

// addPieces records the long pieces of a secret that lie between the characters
// which a program might escape. They are then hidden in any kind of escaping.
func (s *Secrets) addPieces(value, name string) {
	const minPiece, maxPieces = 8, 16
	pieces := strings.FieldsFunc(value, func(r rune) bool {
		return r > '~' || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
	for _, piece := range pieces[:min(len(pieces), maxPieces)] {
		if len(piece) >= minPiece && (hasDigit(piece) || hasBothCases(piece)) {
			s.addForm(piece, name)
		}
	}
}

// addLines records the long lines of a secret such as a private key, since
// logs are passed on and cut line by line. A quote ends a line too, so that
// JSON stays JSON.
func (s *Secrets) addLines(value, name string) {
	for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' || r == '"' }) {
		if line = strings.Trim(line, " \t\r\\"); len(line) >= minLine {
			s.addForm(line, name)
		}
	}
}

// addBasicAuth records the header that an HTTP client makes of a URL's user.
func (s *Secrets) addBasicAuth(address string) {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		password, _ := u.User.Password()
		encoded := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		s.add("URL_PASSWORD", encoded, "Basic "+encoded)
	}
}

// addForm registers one spelling of a secret, to be replaced by name. Longer spellings are kept first.
func (s *Secrets) addForm(text, name string) {
	if slices.ContainsFunc(s.forms, func(f form) bool { return string(f.text) == text }) {
		return
	}
	s.forms = append(s.forms, form{[]byte(text), []byte(name)})
	slices.SortStableFunc(s.forms, func(a, b form) int { return cmp.Compare(len(b.text), len(a.text)) })
}

// encodedForms lists the ways that a program may write a value back.
func encodedForms(value string) []string {
	query := url.QueryEscape(value)
	texts := []string{value, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value))}
	// URL encoders differ in what they keep and in the case of their digits, and HTML's in how they spell quotes.
	component := strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A",
		"*").Replace(query)
	markup := html.EscapeString(value)
	texts = append(texts, component, strings.ReplaceAll(component, "%2F", "/"), lowerEscapes(query), markup,
		strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;").Replace(markup),
		strings.ReplaceAll(markup, "&#34;", "&quot;"), strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value))
	// JSON encoders differ in what they escape, and JSON is often nested in a text block.
	styles := []func(rune) bool{
		func(rune) bool { return false },
		func(r rune) bool { return r == '<' || r == '>' || r == '&' },
		func(r rune) bool { return r > '~' },
		func(r rune) bool { return r > '~' || r == '/' },
	}
	for _, text := range texts {
		texts = append(texts, escapeJSON(text, styles[0]), escapeJSON(text, styles[1]))
	}
	for _, inner := range styles {
		once := escapeJSON(value, inner)
		texts = append(texts, once)
		for _, outer := range styles {
			texts = append(texts, escapeJSON(once, outer))
		}
	}
	return texts
}

// escapeJSON escapes text as a JSON string, without the quotes. It also escapes the runes for which also is true.
func escapeJSON(text string, also func(rune) bool) string {
	var b strings.Builder
	for _, r := range text {
		short := strings.IndexRune("\"\\\b\f\n\r\t", r)
		switch {
		case short >= 0:
			b.WriteString(`\` + `"\bfnrt`[short:short+1])
		case r == '/' && also(r):
			b.WriteString(`\/`)
		case r < ' ' || also(r):
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// lowerEscapes writes the digits of each %XX in lower case.
func lowerEscapes(encoded string) string {
	parts := strings.Split(encoded, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToLower(parts[i][:2]) + parts[i][2:]
	}
	return strings.Join(parts, "%")
}
