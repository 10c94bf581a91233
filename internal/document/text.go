package document

import (
	"fmt"
	"net/url"
)

// Text is a line of styled words.
type Text []Span

// Span is words of one style.
type Span struct {
	Words string
	Style Style
	URL   string
	// Anchor is that of a heading in the same document.
	Anchor string
}

// Style is a set of the flags below.
type Style uint8

// Styles. Good and Bad only add colour, so the words must say it too.
const (
	StyleCode Style = 1 << iota
	StyleStrong
	StyleMuted
	StyleGood
	StyleBad
	styleMention
)

// Plain is ordinary words.
func Plain(words string) Text { return Text{{Words: words}} }

// Plainf is Plain with fmt.Sprintf.
func Plainf(format string, args ...any) Text { return Plain(fmt.Sprintf(format, args...)) }

// Code is for names, commit subjects and anything else that other people wrote.
func Code(words string) Text { return Text{{Words: words, Style: StyleCode}} }

// Mention notifies a user of a forge, which no other text can do.
func Mention(user string) Text { return Text{{Words: "@" + user, Style: styleMention}} }

// Join runs texts together. A string stands for Plain, and anything else is printed as by fmt.
func Join(parts ...any) Text {
	var joined Text
	for _, part := range parts {
		if styled, ok := part.(Text); ok {
			joined = append(joined, styled...)
		} else {
			joined = append(joined, Span{Words: fmt.Sprint(part)})
		}
	}
	return joined
}

// Separated joins the texts that are not empty, with a separator between them.
func Separated(separator string, parts ...Text) Text {
	var joined Text
	for _, part := range parts {
		if part.String() == "" {
			continue
		}
		if len(joined) > 0 {
			joined = append(joined, Span{Words: separator})
		}
		joined = append(joined, part...)
	}
	return joined
}

// Say makes a paragraph as Join does.
func Say(parts ...any) Paragraph { return Paragraph{Join(parts...)} }

// With adds a style.
func (t Text) With(style Style) Text {
	styled := append(Text(nil), t...)
	for i := range styled {
		styled[i].Style |= style
	}
	return styled
}

// Link points the text at an http, https or relative address; any other leaves it unlinked.
func (t Text) Link(address string) Text {
	linked := append(Text(nil), t...)
	for i := range linked {
		linked[i].URL = address
	}
	return linked
}

// JumpTo points the text at a heading of the same document. Only HTML shows that, since forges rename anchors.
func (t Text) JumpTo(anchor string) Text {
	linked := append(Text(nil), t...)
	for i := range linked {
		linked[i].Anchor = anchor
	}
	return linked
}

// String is the words alone.
func (t Text) String() string {
	words := ""
	for _, span := range t {
		words += span.Words
	}
	return words
}

// safeAddress returns an address fit for any rendering, or "" for one that could run a script.
func safeAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "" && parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return addressEscapes.Replace(parsed.String())
}
