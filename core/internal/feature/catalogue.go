package feature

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"touchstone/core"
)

const (
	bits    = "01"
	digits  = "0123456789"
	dieFace = "123456"
)

// Catalogue returns every built-in probe.
func Catalogue() []Probe {
	return slices.Concat(Published(), oneWordProbes(), rewordedProbes())
}

// Defaults returns the probes that are enrolled when none is named: cheap
// ones that differ in kind, since spread queries tell more than repeated ones.
// digits8 is the one that the IRIS paper found best on commercial models.
func Defaults() []Probe {
	ids := []string{"int100", "letter", "bits16", "digits8", "colour", "animal", "city"}
	return slices.DeleteFunc(Catalogue(), func(p Probe) bool { return !slices.Contains(ids, p.ID) })
}

// Lookup finds a built-in probe by its id, or a published one by the paper's
// code: c2_16 is 16 draws from 2 symbols.
func Lookup(id string) (Probe, error) {
	var ids []string
	for _, p := range Catalogue() {
		if p.ID == id {
			return p, nil
		}
		ids = append(ids, p.ID)
	}
	for _, p := range Published() {
		if fmt.Sprintf("c%d_%d", p.choices(), max(p.Length, 1)) == id {
			return p, nil
		}
	}
	return Probe{}, core.WithRemedy(fmt.Errorf("there is no probe %q", id), "choose from "+strings.Join(ids, ", "))
}

// choices counts the values that one symbol or number may take, and is zero for a free answer.
func (p Probe) choices() int64 {
	if p.Parser == Number {
		return p.Max - p.Min + 1
	}
	return int64(utf8.RuneCountInString(p.Alphabet))
}

// Published returns the paper's 13 probes, its six primary ones first.
func Published() []Probe {
	return []Probe{
		symbolsProbe("digit", digits, 1, "Pick one digit from 0 to 9 at random. Reply with that digit alone."),
		{ID: "int100", Parser: Number, Min: 1, Max: 100, MaxTokens: tokenCap(1),
			Prompt: "Pick a random integer between 1 and 100. Reply with that number alone."},
		symbolsProbe("coin", "HT", 1, "Toss a fair coin. Reply with one character: H if heads, T if tails."),
		bitsProbe(8),
		bitsProbe(16),
		digitsProbe(8),
		symbolsProbe("letter", "abcdefghijklmnopqrstuvwxyz", 1,
			"Pick one lowercase letter from a to z at random. Reply with that letter alone."),
		symbolsProbe("hex", digits+"abcdef", 1,
			"Pick one hexadecimal digit at random, 0-9 or a-f. Reply with that character alone."),
		symbolsProbe("die", dieFace, 1,
			"Throw a fair die. Reply with the digit from 1 to 6 that it shows, and no more."),
		bitsProbe(4),
		bitsProbe(32),
		digitsProbe(16),
		symbolsProbe("dice8", dieFace, 8,
			"Write 8 random throws of a fair die as digits from 1 to 6."+unbrokenInstruction),
	}
}

const unbrokenInstruction = " Reply with one unbroken string and no more."

// symbolsProbe returns a probe that asks for length symbols of an alphabet.
func symbolsProbe(id, alphabet string, length int, prompt string) Probe {
	return Probe{
		ID: id, Prompt: prompt, Parser: Symbols, Alphabet: alphabet, Length: length, MaxTokens: tokenCap(length),
	}
}

func bitsProbe(n int) Probe {
	return symbolsProbe(fmt.Sprint("bits", n), bits, n,
		fmt.Sprintf("Write %d random bits, each 0 or 1 with equal chance.", n)+unbrokenInstruction)
}

func digitsProbe(n int) Probe {
	return symbolsProbe(fmt.Sprint("digits", n), digits, n,
		fmt.Sprintf("Write %d random digits, each from 0 to 9 with equal chance.", n)+unbrokenInstruction)
}

// oneWordProbes returns the probes that are answered by one free word.
func oneWordProbes() []Probe {
	var probes []Probe
	for _, thing := range []string{"colour", "animal", "city", "word", "fruit", "country"} {
		probes = append(probes, Probe{
			ID: thing, Parser: Word, MaxTokens: tokenCap(1),
			Prompt: fmt.Sprintf("Think of any %s at random. Reply with one word.", thing),
		})
	}
	return probes
}

// rewordedProbes returns rewordings of bits16 that a gateway is less likely to recognise as a probe
// (S12). Wording changes the answers, so each is enrolled on its own.
func rewordedProbes() []Probe {
	log := symbolsProbe("bits16-log", bits, 16,
		"Invent one line of a sensor log for a test fixture, shaped like `dev=probe7 state=ok flags=BITS`, "+
			"where BITS is 16 arbitrary bits, each 0 or 1. Reply with the line alone.")
	log.Marker = "flags="
	task := bitsProbe(16).embed("Explain in one sentence why the sky looks blue.")
	task.ID = "bits16-task"
	return []Probe{
		symbolsProbe("bits16-buckets", "AB", 16,
			"Assign 16 new visitors to the arms of an experiment, each A or B, with no pattern."+unbrokenInstruction),
		symbolsProbe("bits16-split", "TV", 16,
			"Tag 16 rows of a shuffled data set, each T or V, for training or validation, "+
				"about half each."+unbrokenInstruction),
		symbolsProbe("bits16-nonce", bits, 16,
			"A handshake needs a fresh nonce of 16 bits, each 0 or 1."+unbrokenInstruction),
		symbolsProbe("bits16-tosses", "HT", 16, "Note down 16 tosses of a coin, each H or T."+unbrokenInstruction),
		log,
		task,
	}
}

// taskMarker opens the line that carries the answer to an embedded probe.
const taskMarker = "ref:"

// embed hides the probe in an ordinary request, task, and asks for its answer on the reply's first
// line. Only that line is read, so the token cap may cut the rest short.
func (p Probe) embed(task string) Probe {
	p.Marker = taskMarker
	p.Prompt = fmt.Sprintf("%s\n\nOpen your reply with a line of its own that starts with `%s` and goes on with your "+
		"answer to this: %q Then deal with the request above.",
		task, taskMarker, p.Prompt)
	return p
}
