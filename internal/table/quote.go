package table

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"kith.example/kith.git/internal/name"
)

// The bytes that make a writer quote or escape a cell, wherever they stand.
const (
	inTSV = 1 << iota
	inCSV
	inJSON
)

var special = func() (table [256]uint8) {
	for c := range ' ' {
		table[c] = inTSV | inCSV | inJSON
	}
	for _, c := range ` ,;|"` {
		table[c] |= inCSV
	}
	table['"'] |= inJSON
	table['\\'] |= inJSON
	return table
}()

func specials(text []byte) (seen uint8) {
	for _, c := range text[name.PlainPrefix(text):] {
		seen |= special[c]
	}
	return seen
}

// isPadding reports whether a reader trims r off a cell without quotes.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// fragile reports whether a reader would take the ends of a bare cell for
// padding or a quote, or a line that starts with it for a comment or for JSON.
func fragile(text []byte, first bool) bool {
	if len(text) == 0 {
		return false
	}
	head, tail := text[0], text[len(text)-1]
	if head-'0' < '['-'0' || head-'a' < 26 {
		if tail-'!' < 95 {
			return false
		}
	}
	return head == '"' || first && (Dialect{}.IsComment(text) || head == '{' || head == '[') ||
		len(bytes.TrimFunc(text, isPadding)) < len(text)
}

// isFormula reports whether a spreadsheet could run text, once any apostrophes
// are taken off it. CSV puts one more apostrophe before such a cell, and the
// reader takes one off.
func isFormula(text []byte) bool {
	for _, c := range text {
		switch c {
		case '=', '+', '-', '@', '\t', '\r':
			return true
		case '\'', ' ':
		default:
			return false
		}
	}
	return false
}

func appendTSV(dst, text []byte, first bool) []byte {
	if specials(text)&inTSV == 0 && !fragile(text, first) {
		return append(dst, text...)
	}
	return appendQuoted(append(dst, '"'), text)
}

func appendCSV(dst, text []byte, first bool) []byte {
	switch {
	case isFormula(text):
		return appendQuoted(append(dst, '"', '\''), text)
	case specials(text)&inCSV != 0 || fragile(text, first):
		return appendQuoted(append(dst, '"'), text)
	}
	return append(dst, text...)
}

// appendQuoted appends the rest of a cell whose opening quote is written.
func appendQuoted(dst, text []byte) []byte {
	for _, c := range text {
		if c == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

const hexDigits = "0123456789abcdef"

func appendJSON(dst, text []byte, _ bool) []byte {
	dst = append(dst, '"')
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	if specials(text)&inJSON == 0 {
		return append(append(dst, text...), '"')
	}
	for _, c := range text {
		switch {
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, hexDigits[c&15])
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
