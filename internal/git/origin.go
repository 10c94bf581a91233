package git

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

// Origin is the web address of the remote "origin", without credentials. It is
// empty where there is none, or where its pages are not laid out as GitHub's are.
func (r *Repo) Origin(ctx context.Context) string {
	remote, _ := r.Run(ctx, "remote", "get-url", "origin")
	return webAddress(remote)
}

// otherLayouts are hosts whose commits and diffs are at other paths.
var otherLayouts = []string{"bitbucket.org", "dev.azure.com", "visualstudio.com", "googlesource.com", "sr.ht"}

func webAddress(remote string) string {
	if !strings.Contains(remote, "://") {
		host, path, isSSH := strings.Cut(remote, ":")
		if !isSSH || strings.Contains(host, "/") {
			return ""
		}
		remote = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	address, err := url.Parse(remote)
	if err != nil {
		return ""
	}
	host := address.Hostname()
	page := url.URL{Scheme: address.Scheme, Host: address.Host, Path: strings.TrimSuffix(strings.TrimRight(address.Path, "/"), ".git")}
	switch {
	case strings.Contains(remote, "@") && address.User == nil, strings.Contains(page.Path, "@"):
		return "" // a password with an unescaped character, part of which would pass for the address
	case strings.Count(page.Path, "/") < 2:
		return ""
	case slices.ContainsFunc(otherLayouts, func(other string) bool { return strings.HasSuffix("."+host, "."+other) }):
		return ""
	case page.Scheme == "https", page.Scheme == "http":
		return page.String()
	case (page.Scheme == "ssh" || page.Scheme == "git") && strings.Contains(host, "."): // a name without a dot is an alias of ssh's
		page.Scheme, page.Host = "https", strings.TrimPrefix(host, "ssh.")
		return page.String()
	}
	return ""
}

// HasAny reports whether the clone has one of the commits. Labels that are not hashes do not count.
func (r *Repo) HasAny(ctx context.Context, hashes ...string) bool {
	const shortestHash = 7
	hashes = slices.DeleteFunc(slices.Clone(hashes), func(hash string) bool {
		return len(hash) < shortestHash || strings.Trim(hash, "0123456789abcdef") != ""
	})
	if len(hashes) == 0 {
		return false
	}
	command := r.Command(ctx, slices.Concat([]string{"rev-list", "--no-walk", "--ignore-missing"}, hashes, []string{"--"})...)
	command.Env = append(command.Env, "GIT_NO_LAZY_FETCH=1")
	found, _ := command.Output()
	return len(found) > 0
}
