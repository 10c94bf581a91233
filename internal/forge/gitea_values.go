package forge

import (
	"errors"
	"fmt"
	"time"

	"code.gitea.io/sdk/gitea"
)

func giteaUser(user *gitea.User) User {
	if user == nil {
		return User{}
	}
	return User{ID: user.ID, Login: user.UserName}
}

func giteaLabels(labels []*gitea.Label) (names []string) {
	for _, label := range labels {
		names = append(names, label.Name)
	}
	return names
}

func giteaIssue(from *gitea.Issue) Issue {
	return Issue{
		Number: int(from.Index), Title: from.Title, Body: from.Body, URL: from.HTMLURL,
		Labels: giteaLabels(from.Labels), Author: giteaUser(from.Poster), Open: from.State == gitea.StateOpen,
		Updated: from.Updated,
	}
}

func giteaComment(from *gitea.Comment) Comment {
	comment := Comment{
		ID: from.ID, Thread: threadAt(from.HTMLURL), Body: from.Body, URL: from.HTMLURL, Created: from.Created,
		Edited: from.Updated.After(from.Created),
	}
	// A migrated comment shows as posted by whoever ran the migration.
	if from.OriginalAuthor == "" {
		comment.Author = giteaUser(from.Poster)
	}
	return comment
}

func giteaComments(listed []*gitea.Comment, since time.Time) (comments []Comment) {
	for _, comment := range listed {
		comments = append(comments, giteaComment(comment))
	}
	return madeSince(comments, since.Unix())
}

func giteaPull(from *gitea.PullRequest, _ *gitea.Response, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, err
	}
	if from.Head == nil || from.Base == nil {
		return PullRequest{}, errors.New("the forge gave a pull request without branches")
	}
	pull := PullRequest{
		Number: int(from.Index), Author: giteaUser(from.Poster), Labels: giteaLabels(from.Labels),
		Head: from.Head.Sha, Ref: fmt.Sprintf("refs/pull/%d/head", from.Index), Base: from.Base.Sha,
		BaseBranch: from.Base.Ref,
		Fork:       from.Head.RepoID != from.Base.RepoID, Open: from.State == gitea.StateOpen, Merged: from.HasMerged,
	}
	// Anyone can open a pull request by pushing to refs/for/, and it then has no branch of its own.
	pull.Fork = pull.Fork || from.Head.Ref == pull.Ref
	if pull.Merged {
		pull.Base = from.MergeBase
	}
	return pull, nil
}
