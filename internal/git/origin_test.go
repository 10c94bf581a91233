package git

import "testing"

func TestARemoteGivesItsWebAddressAndNoSecret(t *testing.T) {
	for remote, want := range map[string]string{
		"https://github.com/owner/name.git":                 "https://github.com/owner/name",
		"https://user:secret@example.org/group/sub/name/":   "https://example.org/group/sub/name",
		"https://secret@example.org/owner/name?token=s#x":   "https://example.org/owner/name",
		"http://gitea:3000/owner/name":                      "http://gitea:3000/owner/name",
		"git@github.com:owner/name.git":                     "https://github.com/owner/name",
		"ssh://git@ssh.github.com:443/owner/name.git":       "https://github.com/owner/name",
		"https://user:12/sec/ret@example.org/owner/name":    "",
		"https://user:1/a/b#secret@example.org/owner/name":  "",
		"https://user:secret%zz@example.org/owner/name.git": "",
		"git@work:owner/name.git":                           "",
		"git@bitbucket.org:owner/name.git":                  "",
		"git@example.org:name.git":                          "",
		"/srv/git/owner/name.git":                           "",
		"file:///srv/git/name.git":                          "",
		`C:\repos\name`:                                     "",
		"":                                                  "",
	} {
		if got := webAddress(remote); got != want {
			t.Errorf("%q gives %q, want %q", remote, got, want)
		}
	}
}
