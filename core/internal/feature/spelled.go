package feature

import (
	"strings"
	"sync"
)

// numberWords gives the value of each word for a number up to a hundred, in English, Russian and Arabic. Its keys
// carry no marks.
var numberWords = sync.OnceValue(func() map[string]int64 {
	values := map[string]int64{}
	for _, language := range []string{
		"zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen " +
			"seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred",
		"ноль один два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать тринадцать " +
			"четырнадцать пятнадцать шестнадцать семнадцать восемнадцать девятнадцать двадцать тридцать сорок " +
			"пятьдесят шестьдесят семьдесят восемьдесят девяносто сто",
		"صفر واحد اثنان ثلاثة أربعة خمسة ستة سبعة ثمانية تسعة عشرة",
	} {
		for i, word := range strings.Fields(withoutMarks(language)) {
			values[word] = int64(max(i, 10*(i-18)))
		}
	}
	return values
})

// spelledNumber reads an answer that is nothing but a number up to a hundred in words, such as "forty two".
func spelledNumber(words []string) (int64, bool) {
	if len(words) > 2 {
		return 0, false
	}
	first, found := numberWords()[withoutMarks(words[0])]
	if len(words) == 1 {
		if !found {
			return hanNumber(words[0])
		}
		return first, true
	}
	switch second := numberWords()[withoutMarks(words[1])]; {
	case first == 1 && second == 100:
		return second, true
	case first >= 20 && first < 100 && second >= 1 && second <= 9:
		return first + second, true
	}
	return 0, false
}

// hanNumber reads a number below a hundred in Han characters.
func hanNumber(word string) (int64, bool) {
	digit := func(text string, ifEmpty int64) (int64, bool) {
		for value, r := range []rune("零一二三四五六七八九") {
			if text == string(r) {
				return int64(value), true
			}
		}
		return ifEmpty, text == ""
	}
	before, after, hasTens := strings.Cut(strings.ReplaceAll(word, "两", "二"), "十")
	if !hasTens {
		return digit(before, 0)
	}
	tens, tensRead := digit(before, 1)
	units, unitsRead := digit(after, 0)
	return 10*tens + units, tensRead && unitsRead
}
