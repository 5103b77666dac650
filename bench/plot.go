package main

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// savePlot draws a dot for each row, and a line of dots for each series.
func savePlot(path string, rows []measure.Row) error {
	all := bySeries(rows)
	slices.Reverse(all)
	var labels []string
	var dots plotter.XYs
	for y, s := range all {
		labels = append(labels, s.group+": "+s.name)
		for _, r := range s.rows {
			dots = append(dots, plotter.XY{X: r.Speed(), Y: float64(y)})
		}
	}
	scatter, err := plotter.NewScatter(dots)
	if err != nil {
		return err
	}
	scatter.GlyphStyle = draw.GlyphStyle{Color: color.NRGBA{R: 20, G: 90, B: 170, A: 110}, Radius: 3, Shape: draw.CircleGlyph{}}
	level, err := plotter.NewLine(plotter.XYs{{X: 1, Y: -0.5}, {X: 1, Y: float64(len(all)) - 0.5}})
	if err != nil {
		return err
	}

	p := plot.New()
	p.Title.Text = "Throughput over the fastest peer's, one dot a case"
	p.X.Label.Text = "slower than the peer < 1 < faster"
	p.X.Scale = plot.LogScale{}
	p.X.Tick.Marker = plot.ConstantTicks{
		{Value: 0.25, Label: "0.25"}, {Value: 0.5, Label: "0.5"}, {Value: 1, Label: "1"}, {Value: 2, Label: "2"},
		{Value: 4, Label: "4"}, {Value: 8, Label: "8"}, {Value: 16, Label: "16"}, {Value: 32, Label: "32"},
	}
	p.Add(plotter.NewGrid(), level, scatter)
	p.NominalY(labels...)
	p.X.Min /= 1.3 // Keeps the leftmost dot off its label.
	return p.Save(9*vg.Inch, vg.Inch+vg.Length(len(all))*15, path)
}
