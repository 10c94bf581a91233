package text

import (
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/testenv"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{"µs", "\ufeffµs", "\xff\xfe\xb5\x00s\x00", "\xfe\xff\x00\xb5\x00s"} {
		if got, err := io.ReadAll(Decode(strings.NewReader(saved))); err != nil || string(got) != "µs" {
			t.Errorf("%q reads as %q, %v", saved, got, err)
		}
	}
}

func TestControlCharactersAreDisarmed(t *testing.T) {
	const hostile = "a\r\n\tb\x1b[2J\u202e"
	if got := Line(hostile); got != "a   b\ufffd[2J\ufffd" {
		t.Errorf("Line gives %q", got)
	}
	if got := Block(hostile); got != "a\n\tb\ufffd[2J\ufffd" {
		t.Errorf("Block gives %q", got)
	}
}

func TestNearest(t *testing.T) {
	if got := Distance("kitten", "sitting"); got != 3 {
		t.Errorf("distance %d, want 3", got)
	}
	if got := Nearest("Treshold", []string{"budget", "threshold", "run"}); got != "threshold" {
		t.Errorf("nearest is %q", got)
	}
}

func TestAPartOfANameIsNearerThanAnotherName(t *testing.T) {
	if got := Nearest("go", []string{"k6", "go-text"}); got != "go-text" {
		t.Errorf("nearest is %q", got)
	}
}

func TestDate(t *testing.T) {
	for typed, want := range map[string]string{
		"2026-03-01": "2026-03-01 00:00:00", " 2026-03-01 12:30": "2026-03-01 12:30:00", "2026-03-01T12:30:05": "2026-03-01 12:30:05",
		"2026-03-01T12:30:05.5Z": "2026-03-01 12:30:05", "2026-03-01T12:30:05+02:00": "2026-03-01 10:30:05",
		"2026-03-01 12:30:05 -0100": "2026-03-01 13:30:05", "01/03/2026": "", "2026-02-30": "", "v1.2": "",
	} {
		if got, ok := Date(typed); ok != (want != "") || ok && got.UTC().Format(time.DateTime) != want {
			t.Errorf("%q reads as %v, %v", typed, got, ok)
		}
	}
}

func TestAShellSeesQuotedWordsAsTyped(t *testing.T) {
	shell := testenv.Program(t, "sh")
	for _, word := range []string{"", "plain", "a b", "it's", "$(echo no)", "`echo no`", "a;b", "*", "~", "a\nb", `\`} {
		got, err := exec.Command(shell, "-c", "printf '[%s]' "+QuotePOSIX(word)).Output()
		if err != nil || string(got) != "["+word+"]" {
			t.Errorf("%q arrives as %q, %v", word, got, err)
		}
	}
	if got := QuotePowerShell("it's ’$x"); got != "'it''s ’’$x'" {
		t.Errorf("PowerShell gets %s", got)
	}
}
