package bank

// stringKind is a sort of string that tools ask for.
type stringKind struct {
	// format lists the JSON Schema formats that every value satisfies, and
	// keywords the words that suggest the kind; both with spaces around each word.
	format, keywords string
	// A value that starts with ~ is a pattern to make values from.
	values []string
}

const (
	someDate = `(199[0-9]|20[01][0-9]|202[0-3])-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])`
	someTime = `([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]`
	someWord = `(alpha|beta|gamma|apple|pear|plum|orchard|river|stone|maple|falcon|harbor)`
	someUUID = `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`
	// The hosts and addresses here are all reserved for documentation.
	someIPv4 = `(192\.0\.2|198\.51\.100|203\.0\.113)\.[1-9][0-9]?`
)

var plainWords = stringKind{values: []string{"~" + someWord, "~" + someWord + "[1-9][0-9]?",
	"~" + someWord + "[-_]" + someWord, "~(Alice|Bob|Carol|Orchard|Main|test|hello)"}}

// identifiers are the forms in which services usually spell their ids.
var identifiers = stringKind{values: []string{
	"~" + someUUID, "~" + someUUID, "~[0-9a-f]{24}", "~[0-9a-f]{32}", "~[1-9][0-9]{2,8}", "~[A-Z]0[0-9A-Z]{9}",
	"~[A-Z]{3}-[1-9][0-9]{0,2}",
}}

var sentences = stringKind{keywords: " text content message body description comment note prompt question thought " +
	"summary observation sentence string input query ", values: []string{
	"~(The|A|Every) " + someWord + " (meets|follows|outgrows) the " + someWord + `( [1-9][0-9]{0,2} times)?[.!?]`,
	"~" + someWord + "( " + someWord + "){1,6}", "~(" + someWord + " " + someWord + `\n){2,5}`,
	"Hello, World!", "Prices rose by 4.5% in 2021. Nobody was pleased; a few left.\n\nThe rest stayed.",
}}

var stringKinds = []stringKind{
	sentences,
	{" date ", " date day birthday birthdate deadline due since until start end yyyy ",
		[]string{"~" + someDate, "~" + someDate, "2020-02-29", "1999-12-31", "1970-01-01"}},
	{" date-time ", " datetime timestamp date time iso iso8601 8601 since until start end ",
		[]string{"~" + someDate + "T" + someTime + `(Z|Z|\.[0-9]{3}Z|\+09:00|-05:00)`, "2021-03-14T02:30:00-08:00"}},
	{"", " time datetime hh ",
		[]string{"~" + someDate + " " + someTime, "~" + someTime, "~([01][0-9]|2[0-3]):[0-5][0-9]"}},
	{" time ", "", []string{"~" + someTime + `(Z|\+02:00)`}},
	{" duration ", " duration period interval ", []string{"~P[1-9]D", "~PT[1-9]S"}},
	{"", " duration period interval ttl ", []string{"~[1-9](ms|s)", "~[1-9] (days|weeks)"}},
	{"", " timezone tz zone iana ", []string{"UTC", "America/New_York", "Europe/London", "Asia/Tokyo", "Asia/Kolkata",
		"Australia/Lord_Howe", "America/Sao_Paulo", "Europe/Berlin"}},
	{"", " cron crontab schedule ",
		[]string{`~(\*|[0-5]?[0-9]|\*/[1-9]) (\*|1?[0-9]|9-17) (\*|[1-9]) (\*|[1-9]) (\*|[0-6]|1-5)`, "@daily"}},
	{" uri uri-reference iri iri-reference url ", " url uri href link endpoint website site webhook ", []string{
		`~https?://(www\.)?example\.invalid(:8443)?/` + someWord + `(\?q=[a-z]{1,4}&n=[0-9])?(#top)?`,
		"https://example.invalid/a%20b/caf%C3%A9?x=1&x=2",
		"~data:text/plain;base64,[A-Z][A-Za-z]{3}[A-Z][a-z]{3}", "~data:text/plain," + someWord}},
	{" hostname idn-hostname ", " host hostname domain server ",
		[]string{"example.invalid", "~" + someWord + `\.example\.invalid`}},
	{" email idn-email ", " email mail recipient sender cc ",
		[]string{"~" + someWord + `(\.[a-z]{2,5}|\+tag)?@example\.invalid`}},
	{" ipv4 ", " ip ipv4 address addr ", []string{"~" + someIPv4}},
	{" ipv6 ", " ip ipv6 ", []string{"~2001:db8::[1-9a-f][0-9a-f]{0,3}"}},
	{" cidr ", " cidr subnet network netmask ip ",
		[]string{`~(192\.0\.2|198\.51\.100)\.(0|128)/(2[4-9]|3[0-2])`, "2001:db8::/48"}},
	{" uuid guid ", " uuid guid id ", []string{"~" + someUUID}},
	{"", " objectid ", []string{"~[0-9a-f]{24}"}},
	{"", " owner slug repo repository ", []string{"~" + someWord, "~" + someWord + "/" + someWord}},
	{"", " id number numeric num value amount integer decimal digit index count ", []string{
		"~[1-3]", "~[1-9][0-9]{0,5}", `~-?[1-9][0-9]?\.[0-9]{1,3}`, "~[01]{2,8}"}},
	{"", " hex hexadecimal hash digest checksum sha commit byte ",
		[]string{"~([0-9a-f]{2}){1,8}", "~0x[0-9a-f]{2,8}", "~[0-9a-f]{40}", "~[0-9a-f]{64}", "48656c6c6f"}},
	{" byte base64 ", " base64 encoded decode b64 ",
		[]string{"aGVsbG8gd29ybGQ=", "Y2Fmw6k=", "~(YWJj|eHl6|MTIz|IGEg){1,5}"}},
	{"", " jwt token bearer ",
		[]string{"~eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9\\.(eyJzdWIiOiIxIn0|eyJzdWIiOiJhIiwiZXhwIjoxfQ|" +
			"eyJpYXQiOjE1MDAwMDAwMDB9)\\.[A-Za-z]{8}"}},
	{" color ", " color colour background foreground fill rgb hsl ", []string{"~#[0-9a-f]{6}", "~#[0-9A-F]{3}",
		`~rgb\(1?[0-9]{2}, 1[0-9]{2}, [0-9]\)`, `~hsl\([12][0-9]{2}, [1-9]0%, [1-9]0%\)`, "red", "navy"}},
	{"", " version semver release ", []string{`~[0-3]\.1?[0-9]\.[0-9](-beta\.[1-3])?`}},
	{"", " range constraint semver ", []string{`~(\^|~|>=|<)[0-3]\.[0-9]\.[0-9]`, ">=1.0.0 <2.0.0"}},
	{"", " cell range ", []string{"~[A-C][1-4]", "~A[12]:[B-D][3-9]", "A1:A1", "A1:B1"}},
	{"", " sheet worksheet ", []string{"Sheet1"}},
	{"", " expression expr formula equation math calculation calculate evaluate function ", []string{
		`~[1-9][0-9]? [-+*/] [1-9](\.5)?( [-+*] [1-9])?`, `~(sqrt|abs|sin|log)\([1-9][0-9]?\)`,
		`~\([1-9] \+ [1-9]\)\^[23]`, `~[2-9]\*x\^[23] [-+] [1-9]\*x`, `~[2-9]\*x \+ [1-9] = [1-9][0-9]`, "0.1 + 0.2",
		"1 / 0"}},
	{"", " variable var symbol ", []string{"x", "y", "add", "Basket"}},
	{" regex ", " regex regexp pattern ",
		[]string{`\d+`, `[a-z]+`, `^a`, `(\w+) (\w+)`, `a|e`, `\s`, `.`, "~" + someWord}},
	{"", " flag ", []string{"g", "i", "gi", "m"}},
	{"", " glob pattern include exclude ignore filter wildcard ", []string{"*", "**/*",
		`~(\*\*/)?\*\.(txt|md|json|js|py|csv)`, "*.{txt,md}", "docs", "docs/**", "**/[a-m]*", ".*", "?????.txt"}},
	{"", " extension ext suffix ", []string{`~\.?(txt|md|json|js|py|csv)`}},
	{"", " json data payload object document body config ",
		[]string{`~\{"name":"` + someWord + `","count":[1-9][0-9]?,"tags":\["a","b"\]\}`,
			`~\[\{"id":1,"name":"` + someWord + `"\},\{"id":2,"name":"` + someWord + `"\}\]`,
			`{"a":{"b":[1,2.0,null]},"big":9007199254740993}`, `~\[[1-9](,[1-9][0-9]?){1,5}\]`, "{}"}},
	{"", " schema ", []string{`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`,
		`{"type":"array"}`}},
	{"", " jsonpath jq jmespath selector xpath ",
		[]string{"$.name", "$..id", "$[0]", ".", ".name", "name", "h1", "p", "//item"}},
	{" json-pointer ", " pointer ", []string{"/name", "/a/b/0", ""}},
	{"", " yaml yml ", []string{"~name: " + someWord + `\ncount: [1-9]\nitems:\n  - a\n  - b\n`}},
	{"", " toml ini ", []string{`~\[main\]\nname = "` + someWord + `"\ncount = [1-9]\n`}},
	{"", " csv tsv table ",
		[]string{`~name,count\n(` + someWord + `,[1-9][0-9]?\n){1,4}`, "a,b\n\"x, y\",\"say \"\"hi\"\"\"\n"}},
	{"", " xml svg ", []string{`~<list><item id="[1-9]">` + someWord + `</item></list>`,
		`~<svg xmlns="http://www\.example\.invalid/svg" width="[1-9]0" height="10"><rect width="5" ` +
			`height="5"/></svg>`}},
	{"", " html markup ",
		[]string{`~<h1>` + someWord + `</h1><p>One <b>` + someWord + `</b> &amp; <a href="#top">more</a></p>`}},
	{"", " markdown md ",
		[]string{`~# ` + someWord + `\n\nSome \*\*` + someWord + `\*\* text\.\n\n## List\n\n- one\n- two\n`}},
	{"", " css style stylesheet ", []string{`~\.` + someWord + ` \{ color: red; margin: [0-9]px; \}`}},
	{"", " sql query statement sqlite ",
		[]string{"~SELECT [1-9][0-9]? AS n", "~SELECT \\* FROM " + someWord,
			"~CREATE TABLE " + someWord + ` \(id INTEGER PRIMARY KEY, name TEXT\)`,
			"~INSERT INTO " + someWord + ` \(name\) VALUES \('[a-z]{3}'\)`}},
	{"", " code script snippet program javascript typescript source ",
		[]string{`~function ` + someWord + `\(a\) \{ return a \+ [1-9]; \}`, `~console\.log\([1-9] \+ [1-9]\);?`,
			`~const x = [1-9][0-9]?;\n`}},
	{"", " code script snippet python ",
		[]string{`~print\([1-9] \* [1-9]\)`, `~def ` + someWord + `\(a\):\n    return a \+ [1-9]\n`}},
	{"", " command cmd shell ", []string{"~echo " + someWord, "true"}},
	{"", " diagram mermaid graph ",
		[]string{`~graph (TD|LR)\n  A --> ` + someWord, `~digraph \{ a -> ` + someWord + ` \}`}},
	{"", " latex tex ", []string{`~\\frac\{[1-9]\}\{x\^[2-9]\}`}},
	{"", " template ", []string{`~Hello \{\{name\}\}, ` + someWord}},
	{"", " language lang locale ", []string{"en", "en-US", "fr", "de-DE", "ja", "zh-CN", "es"}},
	{"", " language lang syntax ", []string{"javascript", "python", "typescript", "go", "json"}},
	{"", " country region nation ", []string{"US", "GB", "DE", "JP", "BR", "France"}},
	{"", " city location place address ", []string{"London", "New York", "Tokyo", "São Paulo", "Chicago"}},
	{"", " currency ", []string{"USD", "EUR", "GBP", "JPY"}},
	{"", " unit ", []string{"m", "km", "ft", "kg", "lb", "g", "celsius", "fahrenheit", "seconds", "days"}},
	{"", " format ", []string{"YYYY-MM-DD", "YYYY-MM-DD HH:mm:ss", "%Y-%m-%d", "json", "text", "csv", "markdown"}},
	{"", " encoding charset ", []string{"utf-8", "utf8", "ascii", "base64", "hex", "latin1"}},
	{"", " algorithm algo hash ", []string{"sha256", "md5", "sha1", "sha512"}},
	{"", " mime mimetype ", []string{"text/plain", "application/json", "image/png"}},
	{"", " method verb ", []string{"GET", "HEAD"}},
	{"", " phone tel telephone ", []string{`~\+120255501[0-9]{2}`}},
	{"", " card luhn isbn iban ", []string{"4242424242424242", "79927398713", "9780306406157", "~[1-9][0-9]{9,15}"}},
	{"", " branch ref revision rev ", []string{"main", "master", "HEAD"}},
	{"", " package module library dependency ", []string{"left-pad", "react", "requests"}},
	{"", " separator delimiter sep char character ", []string{",", ";", " ", "-", "\t", "a"}},
	{"", " status state priority level ", []string{"open", "pending", "done", "active", "low", "high", "info"}},
}

// numberKind is a sort of number, with the range in which it makes sense.
type numberKind struct {
	keywords  string
	low, high float64
	decimals  int
}

var numberKinds = []numberKind{
	{" year ", 1970, 2023, 0},
	{" month ", 1, 12, 0},
	{" day ", 1, 28, 0},
	{" hour ", 0, 23, 0},
	{" minute second ", 0, 59, 0},
	{" timestamp epoch unix time ", 1e9, 1.6e9, 0},
	{" timeout ", 5000, 9000, 0},
	{" lat latitude ", -80, 80, 4},
	{" lon lng longitude ", -179, 179, 4},
	{" port ", 49152, 65535, 0},
	{" percent percentage quality ", 0, 100, 0},
	{" ratio probability confidence threshold rate opacity score weight alpha ", 0, 1, 2},
	{" price amount cost balance principal ", 1, 900, 2},
	{" base radix ", 2, 16, 0},
	{" width height size ", 16, 200, 0},
	{" status code ", 200, 504, 0},
	{" id index page offset line ", 0, 3, 0},
}
