package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// foreignFolders hold other people's code, whose workflows never run here.
var foreignFolders = []string{".git", "node_modules", "vendor", "third_party"}

type workflowFile struct {
	path string
	// isNamed means that the command line names it, and not a folder that it is in.
	isNamed bool
	// err is why a folder could not be searched. It is reported in its turn, so that the other paths are still done.
	err error
}

// findWorkflowFiles returns each file once.
func findWorkflowFiles(paths []string) (files []workflowFile) {
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{filepath.Clean(path)}
		info, err := os.Stat(path)
		isFolder := err == nil && info.IsDir()
		if isFolder {
			if found, err = workflowsUnder(path); err != nil {
				files = append(files, workflowFile{path: path, err: err})
			}
		}

		for _, file := range found {
			if absolute, _ := filepath.Abs(file); !seen[absolute] {
				seen[absolute] = true
				files = append(files, workflowFile{path: file, isNamed: !isFolder})
			}
		}
	}
	return files
}

// workflowsUnder returns the YAML files of every .github/workflows in or below a folder. If there is none, it returns those of
// the folder itself. It carries on past a folder that it cannot read.
func workflowsUnder(folder string) ([]string, error) {
	var found, inFolder []string
	var unreadable []error
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			unreadable = append(unreadable, err)
			return nil
		case entry.IsDir() && slices.Contains(foreignFolders, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}

		path := filepath.Join(folder, name)
		if absolute, _ := filepath.Abs(path); strings.HasSuffix(filepath.ToSlash(filepath.Dir(absolute)), "/.github/workflows") {
			found = append(found, path)
		} else if name == entry.Name() {
			inFolder = append(inFolder, path)
		}
		return nil
	})

	if len(found) == 0 {
		found = inFolder
	}
	if len(found) == 0 && len(unreadable) == 0 {
		return nil, errors.New("it has no .yml or .yaml file, and no .github/workflows below it has one")
	}
	return found, errors.Join(unreadable...)
}

// relativePath returns a path as a diff has it, from the current folder.
func relativePath(path string) string {
	here, _ := os.Getwd() // without it the path stays as it is
	if relative, err := filepath.Rel(here, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}
