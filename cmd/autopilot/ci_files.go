package main

import (
	"fmt"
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
}

// findWorkflowFiles returns each file once. A path that does not exist is returned too, to be reported with the others.
func findWorkflowFiles(paths []string) (files []workflowFile, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{filepath.Clean(path)}
		info, err := os.Stat(path)
		isFolder := err == nil && info.IsDir()
		if isFolder {
			if found, err = workflowsUnder(path); err != nil {
				return nil, err
			}
		}

		for _, file := range found {
			if absolute, _ := filepath.Abs(file); !seen[absolute] {
				seen[absolute] = true
				files = append(files, workflowFile{path: file, isNamed: !isFolder})
			}
		}
	}
	return files, nil
}

// workflowsUnder returns the YAML files of every .github/workflows in or below a folder. If there is none, it returns those of
// the folder itself.
func workflowsUnder(folder string) ([]string, error) {
	var inWorkflowFolders, inFolder []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case entry.IsDir() && slices.Contains(foreignFolders, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}

		path := filepath.Join(folder, name)
		if absolute, _ := filepath.Abs(path); strings.HasSuffix(filepath.ToSlash(filepath.Dir(absolute)), "/.github/workflows") {
			inWorkflowFolders = append(inWorkflowFolders, path)
		} else if name == entry.Name() {
			inFolder = append(inFolder, path)
		}
		return nil
	})

	switch {
	case err != nil:
		return nil, err
	case len(inWorkflowFolders) > 0:
		return inWorkflowFolders, nil
	case len(inFolder) > 0:
		return inFolder, nil
	default:
		return nil, fmt.Errorf("%s has no .yml or .yaml file, and no .github/workflows below it has one", folder)
	}
}
