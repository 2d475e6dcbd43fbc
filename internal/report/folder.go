package report

import (
	"bufio"
	"bytes"
	"context"
	"io"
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
	return name == PageName || filepath.Ext(name) == ".svg" || filepath.Ext(name) == ".png"
}

// WriteFolder writes the page, and each figure as SVG and PNG, and refuses to replace any of inputs. It replaces no
// file until all are written. It returns the characters that the PNGs lack, because no installed font has them.
func (d *Document) WriteFolder(ctx context.Context, folder string, inputs []string) (missing []rune, err error) {
	figures := d.Figures()
	var names []string
	for _, figure := range figures {
		names = append(names, figure.Name+".svg", figure.Name+".png")
	}
	names = append(names, PageName)
	for _, name := range names {
		if err := files.CheckOutput(filepath.Join(folder, name), inputs); err != nil {
			return nil, err
		}
	}

	contents := make([][]byte, len(names))
	missingIn := make([][]rune, len(figures))
	svgs := map[*plots.Figure]func() []byte{}
	for _, figure := range figures {
		svgs[figure] = sync.OnceValue(figure.SVG)
	}
	var group errgroup.Group
	for i, figure := range figures {
		group.Go(func() (err error) {
			contents[2*i] = svgs[figure]()
			contents[2*i+1], missingIn[i], err = figure.PNG()
			return err
		})
	}
	group.Go(func() error {
		var page bytes.Buffer
		err := d.writePage(&page, func(figure *plots.Figure) []byte { return svgs[figure]() })
		contents[len(names)-1] = page.Bytes()
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	if err := writeTogether(folder, names, contents); err != nil {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(missingIn...)))), nil
}

// writeTogether writes each file inside the writing of the one before, so that every draft is on the disk before the
// first replaces anything. A full disk then cannot leave a report that is half old and half new.
func writeTogether(folder string, names []string, contents [][]byte) error {
	if len(names) == 0 {
		return nil
	}
	return files.Stream(filepath.Join(folder, names[0]), nil, func(w io.Writer) error {
		_, err := w.Write(contents[0])
		if buffered, ok := w.(*bufio.Writer); ok && err == nil {
			err = buffered.Flush()
		}
		if err != nil {
			return err
		}
		return writeTogether(folder, names[1:], contents[1:])
	})
}
