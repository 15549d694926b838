package bank

import (
	"encoding/json"
	"strings"
)

// awkwardTexts are strings that code tends to mishandle. None is a command in
// any language: they are harmless wherever they end up.
var awkwardTexts = []string{
	"  Mixed Café <b>&\"x\" 100%+語🍎 a/b?c#d\nnext ", "", strings.Repeat("語é🍎 ", 350),
	" ", "  padded  ", "two\nlines", "crlf\r\nline\r\n", "tab\tbed",
	"caf\u00e9", "cafe\u0301", "日本語のテキスト", "🍎👩\u200d👩\u200d👧", "İstanbul STRAẞE", "\u05e9\u05dc\u05d5\u05dd",
	"\ufeffmarked", "zero\u200bwidth",
	"$& $1 $$", "*?[a-z]{1,2}", "a.b+c(d", `back\slash`, `"double" 'single'`, "<b>&amp;</b>", "100% %s %20", "a,b;c",
	"0", "-1", "007", "1e3", "null", "true", "constructor", "MiXeD Case",
	strings.Repeat("x", 300),
}

// firstAwkwardTexts counts the awkward texts that every parameter gets first. The
// very first shows most ways of trimming, escaping or respelling a string.
const firstAwkwardTexts = 3

// apiTestNumbers show whether a number is dropped, capped or rounded on its way to an API.
var apiTestNumbers = []json.Number{"0", "1000", "-2.5"}

// awkwardNumbers are safe for any parameter. hugeNumbers are not for one that
// may set how much work is done.
var (
	awkwardNumbers = []json.Number{"0", "1", "-1", "2", "0.5", "-2.5", "0.1", "100", "255", "256", "1000", "1e-7",
		"1.0"}
	hugeNumbers = []json.Number{"65536", "2147483648", "-2147483649", "9007199254740993", "1e21", "123456789.125"}
)

// stringEdits are small changes to make to a string that worked.
var stringEdits = []func(string) string{
	strings.ToUpper,
	strings.ToLower,
	func(s string) string { return s + " " },
	func(s string) string { return s + s },
	func(s string) string { return s + "\u00e9" },
	func(s string) string { return clip(s, len(s)/2) },
	func(s string) string { return clip(s, max(len(s)-1, 0)) },
	func(s string) string { return strings.Map(nextDigit, s) },
}

func nextDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return '0' + (r-'0'+1)%10
	}
	return r
}
