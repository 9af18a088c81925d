package simulate

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"kith.example/kith.git/internal/safefile"
	"kith.example/kith.git/internal/table"
)

func (f *Figure) String() string {
	w := table.NewAligned()
	fmt.Fprintf(w, "%s: %s\n\n", f.Name, f.Title)
	fmt.Fprintln(w, strings.Join(f.Columns, "\t"))
	for _, row := range f.Rows {
		var cells []string
		for _, x := range row {
			cells = append(cells, strconv.FormatFloat(math.Round(x*1e4)/1e4, 'f', -1, 64))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.String()
}

// Save writes the figure into a folder, as NAME.tsv and NAME.svg.
func (f *Figure) Save(dir string) error {
	if err := f.saveTable(filepath.Join(dir, f.Name+".tsv")); err != nil {
		return err
	}
	return f.savePlot(filepath.Join(dir, f.Name+".svg"))
}

func (f *Figure) saveTable(path string) error {
	var columns []table.Column
	for _, name := range f.Columns {
		columns = append(columns, table.Column{Name: name, Type: table.Float})
	}
	w, err := table.Create(path, columns, table.WithHeader)
	if err != nil {
		return err
	}
	defer w.Discard()
	block := w.NewBlock()
	for _, x := range slices.Concat(f.Rows...) {
		block.Float(float32(x))
	}
	if err := w.Append(block); err != nil {
		return err
	}
	return w.Commit()
}

func (f *Figure) savePlot(path string) error {
	p := plot.New()
	p.Title.Text, _, _ = strings.Cut(f.Title, "\n")
	p.X.Label.Text, p.Y.Label.Text, p.Y.Min = f.Columns[f.X], "edge error", 0
	if f.LogX {
		p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	}
	p.Add(plotter.NewGrid())
	legend := plot.NewLegend()
	legend.Top, legend.Left = true, true
	for g, rows := range f.groups() {
		for l, column := range f.Lines {
			var points plotter.XYs
			for _, row := range rows {
				points = append(points, plotter.XY{X: row[f.X], Y: row[column]})
			}
			line, err := plotter.NewLine(points)
			if err != nil {
				return err
			}
			label, colour := f.Columns[column], l
			if f.Group >= 0 {
				label, colour = fmt.Sprintf("%s, %s %g", label, f.Columns[f.Group], rows[0][f.Group]), g
			}
			line.Color, line.Dashes, line.Width = plotutil.DarkColors[colour%len(plotutil.DarkColors)], plotutil.Dashes(l), vg.Points(1.5)
			p.Add(line)
			legend.Add(label, line)
		}
	}
	const width, height, legendWidth = 9 * vg.Inch, 4.5 * vg.Inch, 2.6 * vg.Inch
	svg := vgsvg.New(width, height)
	canvas := draw.New(svg)
	canvas.SetColor(p.BackgroundColor)
	canvas.Fill(canvas.Path())
	p.Draw(draw.Crop(canvas, 0, -legendWidth, 0, 0))
	legend.Draw(draw.Crop(canvas, width-legendWidth+vg.Points(12), 0, 0, -vg.Points(24)))
	file, err := safefile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := svg.WriteTo(file); err != nil {
		return err
	}
	return file.Commit()
}

// groups cuts the rows where the column Group changes.
func (f *Figure) groups() (groups [][][]float64) {
	for i, row := range f.Rows {
		if i == 0 || f.Group >= 0 && row[f.Group] != f.Rows[i-1][f.Group] {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row)
	}
	return groups
}
