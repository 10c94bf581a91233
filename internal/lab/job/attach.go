package job

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"stepwatch/internal/measure"
)

// maxBuild bounds the files of one side that are kept, before compression.
const maxBuild = 64 << 20

func (x *execution) attach(name string, data []byte) {
	x.outcome.Artifacts = append(x.outcome.Artifacts, NewArtifact(name, data))
}

func (x *execution) attachRecords(log *bytes.Buffer) error {
	result, err := json.MarshalIndent(x.outcome, "", " ")
	if err != nil {
		return err
	}
	x.attach(ResultName, result)
	if document := x.outcome.Report(); document != nil {
		x.attach(ReportName, []byte(document.HTML()))
	}
	x.attach(LogName, log.Bytes())
	return nil
}

func (x *execution) attachBuild(ctx context.Context, name string, side *measure.Built) {
	if archive, err := x.archiveBuild(ctx, side); err != nil {
		x.warn("%s is left out: %v", name, err)
	} else if archive != nil {
		x.attach(name, archive)
	}
}

type builtFile struct {
	name string
	fs.FileInfo
}

// archiveBuild zips what the build added to the checkout, or just the programs among that if it is too much.
func (x *execution) archiveBuild(ctx context.Context, side *measure.Built) ([]byte, error) {
	listing, err := x.engine.Repo.Run(ctx, "ls-tree", "-r", "-z", "--name-only", side.Commit.Hash)
	if err != nil {
		return nil, err
	}
	skipped := map[string]bool{".git": true}
	if setUp := x.engine.Repo.SetUp; setUp != nil { // a CI job's own files may hold its secrets
		for _, name := range setUp.Added {
			skipped[name] = true
		}
	}
	for name := range strings.SplitSeq(listing, "\x00") {
		skipped[name] = true
	}
	root, err := os.OpenRoot(side.Root) // a link that the build left must not lead out
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	files, err := filesBut(root, skipped)
	if sizeOf(files) > maxBuild {
		files = slices.DeleteFunc(files, func(file builtFile) bool {
			return file.Mode()&0o100 == 0 && !slices.Contains([]string{".jar", ".dll", ".exe"}, path.Ext(file.name))
		})
	}
	switch {
	case err != nil || len(files) == 0:
		return nil, err
	case sizeOf(files) > maxBuild:
		return nil, fmt.Errorf("its programs take more than %d MiB", maxBuild>>20)
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, file := range files {
		if err := addFile(archive, root, file); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return data.Bytes(), err
}

func filesBut(root *os.Root, skipped map[string]bool) (files []builtFile, err error) {
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case skipped[name] && entry.IsDir():
			return fs.SkipDir
		case skipped[name] || !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			files = append(files, builtFile{name, info})
		}
		return err
	})
	return files, err
}

func sizeOf(files []builtFile) (size int64) {
	for _, file := range files {
		size += file.Size()
	}
	return size
}

func addFile(archive *zip.Writer, root *os.Root, file builtFile) error {
	header := &zip.FileHeader{Name: file.name, Method: zip.Deflate, Modified: file.ModTime()}
	header.SetMode(file.Mode().Perm())
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	content, err := root.Open(file.name)
	if err != nil {
		return err
	}
	_, err = io.CopyN(entry, content, file.Size())
	return errors.Join(err, content.Close())
}
