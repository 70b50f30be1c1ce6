package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"io"
	"os"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// Page is one HTML file with no script and no link to anything else.
type Page struct {
	Title  string
	blocks []block
}

// block has exactly one field set.
type block struct {
	Heading string
	Text    string
	Figures []Figure
	Table   *Table
	Chart   template.HTML
}

// Figure is a headline number and what it means.
type Figure struct {
	Value   string
	Meaning string
}

// Heading starts a section.
func (p *Page) Heading(text string) { p.blocks = append(p.blocks, block{Heading: text}) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.blocks = append(p.blocks, block{Text: text}) }

// Figures adds a row of headline numbers.
func (p *Page) Figures(figures ...Figure) { p.blocks = append(p.blocks, block{Figures: figures}) }

// Table adds a table and its notes.
func (p *Page) Table(t Table) { p.blocks = append(p.blocks, block{Table: &t}) }

// Chart adds a chart. Charts escape their own text.
func (p *Page) Chart(c Chart) { p.blocks = append(p.blocks, block{Chart: template.HTML(c.SVG())}) }

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	return pageTemplate.Execute(w, struct {
		Title  string
		Blocks []block
	}{p.Title, p.blocks})
}

// Save writes the page to a file.
func (p *Page) Save(path string) error {
	var page bytes.Buffer
	if err := p.Write(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}
