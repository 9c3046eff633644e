// Command plot draws the tables under "Cost against size" in docs/performance.md, so that each figure is written once.
//
//	go run ./bench/plot > docs/performance.svg
//
// Each table is a panel with logarithmic axes. Its first column is the size, and each other is a line.
package main

import (
	"fmt"
	"html/template"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The area of a panel within its axes, and the room around it.
const width, height, left, pitch = 300.0, 240.0, 60.0, 420.0

var colours = []string{"#0b6e99", "#c2571a", "#3d7a2f", "#8047a3", "#555"}

type panel struct {
	Left           float64
	Title          string
	XTicks, YTicks []tick
	Lines          []line
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name, Colour string
	// Legend is the height of its name.
	Legend float64
	Points [][2]float64
}

const page = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 400" font-family="sans-serif" font-size="12">
<rect width="840" height="400" fill="#fff"/>
{{- range .}}
<g transform="translate({{.Left}} 20)">
{{- range .XTicks}}
<path d="M{{.At}} 0v240" stroke="#ddd"/><text x="{{.At}}" y="256" text-anchor="middle">{{.Label}}</text>
{{- end}}
{{- range .YTicks}}
<path d="M0 {{.At}}h300" stroke="#ddd"/><text x="-6" y="{{.At}}" dy="4" text-anchor="end">{{.Label}}</text>
{{- end}}
<text x="150" y="276" text-anchor="middle" font-weight="bold">{{.Title}}</text>
{{- range .Lines}}
<g fill="{{.Colour}}"><text y="{{.Legend}}">● {{.Name}}</text>
<polyline points="{{range .Points}}{{index . 0}},{{index . 1}} {{end}}" fill="none" stroke="{{.Colour}}" stroke-width="2"/>
{{range .Points}}<circle cx="{{index . 0}}" cy="{{index . 1}}" r="3"/>{{end}}</g>
{{- end}}
</g>
{{- end}}
</svg>
`

func main() {
	doc, err := os.ReadFile("docs/performance.md")
	if err != nil {
		log.Fatal(err)
	}
	_, section, _ := strings.Cut(string(doc), "## Cost against size\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var panels []panel
	for block := range strings.SplitSeq(section, "\n\n") {
		if strings.HasPrefix(block, "|") {
			p, err := panelOf(strings.Split(strings.TrimSpace(block), "\n"))
			if err != nil {
				log.Fatal(err)
			}
			p.Left = left + pitch*float64(len(panels))
			panels = append(panels, p)
		}
	}
	if err := template.Must(template.New("").Parse(page)).Execute(os.Stdout, panels); err != nil {
		log.Fatal(err)
	}
}

func cellsOf(row string) []string { return strings.Split(strings.Trim(row, "| "), " | ") }

// panelOf reads the number with which each cell begins.
func panelOf(table []string) (panel, error) {
	names := cellsOf(table[0])
	columns := make([][]float64, len(names))
	var values []float64
	for _, row := range table[2:] {
		for i, cell := range cellsOf(row) {
			text, _, _ := strings.Cut(strings.ReplaceAll(cell, ",", ""), " ")
			number, err := strconv.ParseFloat(text, 64)
			if err != nil || number <= 0 || i >= len(names) {
				return panel{}, fmt.Errorf("cannot draw %q in the row %s", cell, row)
			}
			if columns[i] = append(columns[i], number); i > 0 {
				values = append(values, number)
			}
		}
	}
	x, xTicks := axis(columns[0], 0, width)
	y, yTicks := axis(values, height, 0)
	p := panel{Title: names[0], XTicks: xTicks, YTicks: yTicks}
	for i, column := range columns[1:] {
		l := line{Name: names[i+1], Colour: colours[i%len(colours)], Legend: height + 60 + 16*float64(i)}
		for j, value := range column {
			l.Points = append(l.Points, [2]float64{x(columns[0][j]), y(value)})
		}
		p.Lines = append(p.Lines, l)
	}
	return p, nil
}

// axis spans the powers of ten around some values, between two coordinates.
func axis(values []float64, from, to float64) (place func(float64) float64, ticks []tick) {
	low, high := math.Floor(math.Log10(slices.Min(values))), math.Ceil(math.Log10(slices.Max(values)))
	place = func(value float64) float64 { return math.Round(from + (to-from)*(math.Log10(value)-low)/(high-low)) }
	for power := int(low); power <= int(high); power++ {
		ticks = append(ticks, tick{place(math.Pow10(power)), strconv.FormatFloat(math.Pow10(power), 'f', -1, 64)})
	}
	return place, ticks
}
