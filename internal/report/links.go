package report

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
)

// fill puts values, given as names and values in turn, into an address's template.
func fill(template string, values ...string) string {
	for i := 0; i < len(values); i += 2 {
		// This spelling is right in a path and in a query.
		escaped := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(values[i+1]))
		template = strings.ReplaceAll(template, "{"+values[i]+"}", escaped)
	}
	return template
}

// forgePage is the template of a page that GitHub, GitLab and Gitea all serve at one path.
func forgePage(settings *config.Config, path string) string {
	if settings.Address() == "" {
		return ""
	}
	return strings.TrimSuffix(strings.TrimRight(settings.Address(), "/"), ".git") + path
}

// CommitLink is a commit's short hash, linked if the settings say where to.
func CommitLink(settings *config.Config, hash string) document.Text {
	template := cmp.Or(settings.Links.Commit, forgePage(settings, "/commit/{commit}"))
	return document.Code(bench.ShortHash(hash)).Link(fill(template, "commit", hash))
}

// CommitWithSubject is CommitLink followed by the subject, where it is known.
func CommitWithSubject(settings *config.Config, commit bench.Commit) document.Text {
	return document.Separated(" ", CommitLink(settings, commit.Hash), codeIfAny(commit.Subject))
}

// DiffLink links to the difference between two commits, or else gives the command that shows it.
func DiffLink(settings *config.Config, base, head string) document.Text {
	template := cmp.Or(settings.Links.Diff, forgePage(settings, "/compare/{base}...{head}"))
	if template == "" {
		return document.Code("git diff " + quoteRevision(base) + " " + quoteRevision(head))
	}
	span := bench.ShortHash(base) + "..." + bench.ShortHash(head)
	return document.Plain(span).Link(fill(template, "base", base, "head", head))
}

// DocsLinks lists the project's own guides.
func DocsLinks(settings *config.Config) []document.Block {
	if len(settings.Links.Docs) == 0 {
		return nil
	}
	var list document.List
	for _, title := range slices.Sorted(maps.Keys(settings.Links.Docs)) {
		list.Items = append(list.Items, document.Plain(title).Link(settings.Links.Docs[title]))
	}
	return []document.Block{document.Heading{Level: 1, Text: document.Plain("Docs")}, list}
}

// SourceLink is the address of a case's source at a commit, or "" if the settings have no template for it.
func SourceLink(settings *config.Config, configuration bench.Config, measure bench.Measure, commit string) string {
	return fillForSeries(settings.Links.Source, configuration, measure, commit)
}

func fillForSeries(template string, configuration bench.Config, measure bench.Measure, commit string) string {
	if template == "" {
		return ""
	}
	class := classOf(measure)
	return fill(template, "benchmark", measure.Benchmark, "class", class, "name", withinClass(class, measure.Benchmark),
		"metric", measure.Metric, "config", string(configuration), "commit", commit)
}

// linkedName is a series' name under its class, with links to its history and its source.
func (d *Detection) linkedName(class string, measure bench.Measure, options ChangeOptions) document.Text {
	return linkedName(d.History, class, measure, options)
}

func linkedName(within *bench.History, class string, measure bench.Measure, options ChangeOptions) document.Text {
	var newest string
	if len(within.Runs) > 0 {
		newest = within.Runs[len(within.Runs)-1].Commit.Hash
	}
	history := fillForSeries(options.Settings.Links.History, within.Config, measure, newest)
	if options.HistoryLink != nil {
		history = options.HistoryLink(within.Config, measure)
	}
	name := withMetric(document.Code(withinClass(class, measure.Benchmark)).Link(history), measure)
	if source := SourceLink(options.Settings, within.Config, measure, newest); source != "" {
		name = document.Join(name, " ", document.Plain("(source)").Link(source))
	}
	return name
}
