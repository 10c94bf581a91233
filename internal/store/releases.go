package store

import (
	"context"
	"errors"

	"stepwatch/internal/git"
)

// SetRelease notes the commit that a release was made of, which need not have been measured.
func (p *Project) SetRelease(ctx context.Context, release git.Tag) error {
	if err := errors.Join(checkName("a release's name", release.Name), checkName("a commit", release.Commit)); err != nil {
		return err
	}
	_, err := p.store.Exec(ctx, `INSERT INTO releases (project, name, commit_hash, committed) VALUES (?, ?, ?, ?)
		ON CONFLICT (project, name) DO UPDATE SET commit_hash = excluded.commit_hash, committed = excluded.committed`,
		Text(p.Name), release.Name, release.Commit, Time(release.Time))
	return err
}

// Releases lists the releases that were noted, in no order.
func (p *Project) Releases(ctx context.Context) ([]git.Tag, error) {
	return All(ctx, p.store, func(row Scanner, release *git.Tag) error {
		return row.Scan(&release.Name, &release.Commit, (*Time)(&release.Time))
	}, "SELECT name, commit_hash, committed FROM releases WHERE project = ?", Text(p.Name))
}
