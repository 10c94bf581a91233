package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/profile"
	"stepwatch/internal/report"
)

const (
	formatPprof  = "pprof"
	formatFolded = "folded"
)

// profileOutputs are what is printed, and the files that are written besides.
type profileOutputs struct {
	format                    string
	html, json, pprof, folded string
}

func (o *profileOutputs) bind(cmd *cobra.Command) {
	o.format = document.FormatText
	choiceFlag(
		cmd,
		&o.format,
		"format",
		"what to print",
		document.FormatText,
		document.FormatMarkdown,
		document.FormatHTML,
		formatJSON,
		formatPprof,
		formatFolded,
	)
	cmd.Flags().StringVar(&o.html, "html", "", "also write the page with the flame graph to this `file`")
	cmd.Flags().StringVar(&o.json, "json", "", "also save the profile to this `file`, to open or compare later")
	cmd.Flags().StringVar(&o.pprof, "pprof", "", "also export the stacks to this `file` for pprof")
	cmd.Flags().StringVar(&o.folded, "folded", "", "also export folded stacks to this `file`")
}

// check finds a mistake now, and not after a long recording.
func (o *profileOutputs) check(difference bool) error {
	if difference && (o.pprof+o.folded != "" || o.format == formatPprof || o.format == formatFolded) {
		return errors.New("a difference cannot be exported as pprof or folded stacks; export each profile by itself")
	}
	for _, path := range []string{o.html, o.json, o.pprof, o.folded} {
		if err := checkFolderOf(path); err != nil {
			return err
		}
	}
	return nil
}

// profileWriters render one value in the formats that a Document does not cover.
type profileWriters map[string]func(io.Writer) error

func (a *app) printProfile(o *profileOutputs, p *profile.Profile) error {
	if o.format != document.FormatText && o.format != document.FormatMarkdown {
		for _, note := range p.Notes {
			a.note("note: %s", note)
		}
	}
	return a.writeProfileOutputs(o, p, func() *document.Document { return report.Profile(p) }, profileWriters{
		document.FormatHTML: func(w io.Writer) error { return report.WriteProfilePage(w, p) },
		formatPprof:         p.WritePprof,
		formatFolded:        p.WriteFolded,
	})
}

func (a *app) printDifference(o *profileOutputs, d *profile.Difference) error {
	return a.writeProfileOutputs(o, d, func() *document.Document { return report.ProfileDifference(d) }, profileWriters{
		document.FormatHTML: func(w io.Writer) error { return report.WriteDifferencePage(w, d) },
	})
}

// writeProfileOutputs prints the report even if a file cannot be written, so that the recording is not lost.
func (a *app) writeProfileOutputs(
	o *profileOutputs,
	value any,
	doc func() *document.Document,
	writers profileWriters,
) (err error) {
	writers[formatJSON] = func(w io.Writer) error {
		encoder := json.NewEncoder(w) // not indented: the stacks have a number for each node
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	paths := map[string]string{
		document.FormatHTML: o.html, formatJSON: o.json, formatPprof: o.pprof, formatFolded: o.folded,
	}
	for format, path := range paths {
		if path != "" {
			err = errors.Join(err, writeRendered(path, writers[format]))
		}
	}
	switch {
	case o.format == formatPprof && isTerminal(a.stdout):
		return errors.Join(err, errors.New("pprof's format is binary; redirect it, or use --pprof FILE"))
	case writers[o.format] != nil:
		return errors.Join(err, writers[o.format](a.stdout))
	}
	return errors.Join(err, a.print(o.format, nil, doc))
}

func writeRendered(path string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}
