package jit

import (
	"bufio"
	"encoding/hex"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"stepwatch/internal/profile/object"
)

// wordSize is the step in which HotSpot prints code when it has no disassembler.
// A comment belongs to the instruction that ends within the word after it.
const wordSize = 4

var (
	// Compiled method (c2)      55    9 %     4       Hot::hotLoop @ 10 (37 bytes)
	methodHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^Compiled method \(([^)]*)\) +(\d+) +(\d+) ([ %sbn!]*?) *(?:(\d) +)?(\S+::\S+)`)
	})
	// fast_iputfield  217 fast_iputfield  [0x00007f01, 0x00007f61]  96 bytes
	codelet = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\S.*?)  (?:\d+ \S+  )?\[(0x[0-9a-f]+), (0x[0-9a-f]+)\]  \d+ bytes`)
	})
	// - (reexecute) Hot::hotLoop@32 (line 8)
	scope = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\S+::\S+)@(-?\d+)(?: \(line (\d+)\))?`) })
)

// hotSpotLog is the state of reading one log.
type hotSpotLog struct {
	wanted Wanted
	blobs  []*Blob
	// header waits for the line with its addresses; blob is the wanted method being read.
	header  string
	blob    *Blob
	address uint64
}

// ReadHotSpotLog reads what -XX:+PrintAssembly and -XX:+PrintInterpreter write into the JVM's log file.
func ReadHotSpotLog(in io.Reader, wanted Wanted) []*Blob {
	log := hotSpotLog{wanted: wanted}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "  "):
			if log.blob != nil {
				log.readCode(strings.TrimSpace(line))
			}
		case strings.HasPrefix(line, "Compiled method "):
			log.header, log.blob = html.UnescapeString(line), nil
		case strings.HasPrefix(line, " main code "):
			log.startMethod(line)
		case line == "[/MachCode]" || line == "[/Disassembly]":
			log.blob = nil
		case strings.HasSuffix(line, " bytes"):
			log.readCodelet(line)
		}
	}
	for _, blob := range log.blobs {
		if uint64(len(blob.Code)) != blob.End-blob.Start {
			blob.Code = nil
		}
	}
	return log.blobs
}

func (l *hotSpotLog) readCodelet(line string) {
	match := codelet().FindStringSubmatch(line)
	if match == nil {
		return
	}
	if start, end := hexadecimal(match[2]), hexadecimal(match[3]); l.wanted(start, end) {
		name := html.UnescapeString(match[1])
		if strings.HasSuffix(name, "return entry "+
			"points") { // where calls return to, so this stands for any interpreted caller
			name = "Interpreter"
		}
		l.blobs = append(l.blobs, &Blob{Name: name, Tier: tierInterpreter, Interpreted: true, Start: start, End: end})
	}
}

func (l *hotSpotLog) startMethod(line string) {
	_, bounds, _ := strings.Cut(line, "[")
	bounds, _, _ = strings.Cut(bounds, "]")
	from, to, _ := strings.Cut(bounds, ",")
	start, end := hexadecimal(from), hexadecimal(to)
	if !l.wanted(start, end) {
		return
	}
	match := methodHeader().FindStringSubmatch(l.header)
	if match == nil {
		return
	}
	l.blob = &Blob{
		Name:      match[6],
		File:      JavaFile(match[6]),
		Tier:      match[1],
		CompileID: decimal(match[3]),
		Start:     start,
		End:       end,
		Time:      uint64(decimal(match[2])) * uint64(time.Millisecond),
	}
	if strings.Contains(match[4], "n") {
		l.blob.Tier = "native wrapper"
	} else if match[5] != "" {
		l.blob.Tier += ", level " + match[5]
	}
	l.blobs = append(l.blobs, l.blob)
}

func (l *hotSpotLog) readCode(line string) {
	if address, rest, found := strings.Cut(line, ": "); found && strings.HasPrefix(address, "0x") {
		l.address, line = hexadecimal(address), strings.TrimSpace(rest)
	}
	blob := l.blob
	if comment, isComment := strings.CutPrefix(line, ";"); isComment {
		l.readComment(comment)
	} else if l.address == blob.Start+uint64(len(blob.Code)) {
		code, _ := hex.DecodeString(strings.ReplaceAll(strings.ReplaceAll(line, " ", ""), "|", ""))
		blob.Code = append(blob.Code, code[:min(uint64(len(code)), blob.End-l.address)]...)
	}
}

func (l *hotSpotLog) readComment(comment string) {
	marks := l.blob.marks
	if bytecode, found := strings.CutPrefix(comment, "*"); found {
		bytecode, _, _ = strings.Cut(bytecode, " {")
		l.blob.marks = append(marks, mark{until: l.address + wordSize, bytecode: html.UnescapeString(bytecode)})
	} else if match := scope().FindStringSubmatch(html.UnescapeString(comment)); match != nil &&
		len(marks) > 0 && marks[len(marks)-1].until == l.address+wordSize {
		last, index := &marks[len(marks)-1], decimal(match[2])
		last.positions = append(
			last.positions,
			object.Position{Function: match[1], File: JavaFile(match[1]), Line: decimal(match[3]), BytecodeIndex: &index},
		)
	}
}

// JavaFile is where Java's conventions put a method's source; the log does not say.
func JavaFile(method string) string {
	class, _, _ := strings.Cut(method, "::")
	class, _, _ = strings.Cut(class, "$")
	return strings.ReplaceAll(class, ".", "/") + ".java"
}

func decimal(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
