package runners

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"autopilot/domain"
)

// imageFiller is what people put in an image's name, or leave out of it, without meaning another image.
var imageFiller = regexp.MustCompile(`server|lts|[^\pL\pN]`)

// Images lists the images of the catalog's runners, in order of name.
func (c *Catalog) Images() []string {
	images := slices.Collect(maps.Keys(c.listedImages))
	for _, r := range c.Runners {
		if r.Own && r.Image != "" {
			images = append(images, r.Image)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// imageName returns the name of an image however it was typed: "Ubuntu 24.04 LTS" is ubuntu-24.04.
func (c *Catalog) imageName(text string) string {
	name := strings.Join(strings.Fields(domain.Normalize(text)), "-")
	if _, listed := c.listedImages[name]; listed || name == "" {
		return name
	}

	essence := imageFiller.ReplaceAllString(name, "")
	for _, image := range slices.Sorted(maps.Keys(c.listedImages)) {
		if imageFiller.ReplaceAllString(image, "") == essence {
			return image
		}
	}
	return name
}

// isImageNeeded reports whether some job could ask for the runner's image. A job whose default is a floating label takes any
// current image, and any other job takes only its default's image, on a label that does not float.
func (c *Catalog) isImageNeeded(r Runner) bool {
	if r.Floating {
		return slices.Contains(c.CurrentImages, r.Image)
	}
	if os, listed := c.listedImages[r.Image]; listed {
		return os == r.OS
	}
	return slices.Contains(c.CurrentImages, r.Image) || slices.ContainsFunc(c.Runners, func(other Runner) bool {
		return other.Image == r.Image && other.OS == r.OS && other.Key() != r.Key()
	})
}
