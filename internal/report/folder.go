package report

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/plots"
)

// PageName is the name of the HTML page in a report's folder.
const PageName = "report.html"

// MayWrite reports whether a report can have a file of this name.
func MayWrite(name string) bool {
	name = strings.ToLower(name)
	return name == PageName || name == files.RecordName || filepath.Ext(name) == ".svg" || filepath.Ext(name) == ".png"
}

// Files draws the page, and each figure as SVG and PNG. It also returns the characters that the PNGs lack, because no
// installed font has them.
func (d *Document) Files() (all []files.File, missing []rune, err error) {
	figures := d.Figures()
	all = make([]files.File, 2*len(figures)+1)
	missingIn := make([][]rune, len(figures))
	svgs := map[*plots.Figure]func() []byte{}
	for _, figure := range figures {
		svgs[figure] = sync.OnceValue(figure.SVG)
	}
	var group errgroup.Group
	for i, figure := range figures {
		group.Go(func() (err error) {
			all[2*i] = files.File{Name: figure.Name + ".svg", Data: svgs[figure]()}
			all[2*i+1].Name = figure.Name + ".png"
			all[2*i+1].Data, missingIn[i], err = figure.PNG()
			return err
		})
	}
	group.Go(func() error {
		var page bytes.Buffer
		err := d.writePage(&page, func(figure *plots.Figure) []byte { return svgs[figure]() })
		all[len(all)-1] = files.File{Name: PageName, Data: page.Bytes()}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	return all, slices.Compact(slices.Sorted(slices.Values(slices.Concat(missingIn...)))), nil
}
