package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
)

const (
	proseWidth    = 100
	maxValueLines = 20
	maxGutter     = 44 // Beyond this the folder that all files share is named once.
)

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

func (id ID) String() string {
	o := object.ID{Name: id.Name, Namespace: id.Namespace}
	o.Kind = id.Kind
	return o.String()
}

// origin says where an object was written, and by which way it came if its file does not tell.
func (id ID) origin() string {
	if len(id.Through) < 2 {
		return "from " + id.Place.String()
	}
	return "from " + id.Place.String() + ", through " + chain(id.Through)
}

// chain joins folders, without the middle of a long chain.
func chain(folders []string) string {
	if n := len(folders); n > 5 {
		folders = slices.Concat(folders[:2], []string{fmt.Sprintf("(%d more)", n-4)}, folders[n-2:])
	}
	return strings.Join(folders, " > ")
}

// A printer writes a report for a person. Its buffer keeps the first error for Flush.
type printer struct {
	*bufio.Writer
	diag.Palette
}

// WriteText writes the report for a person to read.
func (r *Report) WriteText(w io.Writer, palette diag.Palette) error {
	p := printer{bufio.NewWriterSize(w, 64<<10), palette}
	for i, o := range r.Objects {
		if i > 0 {
			p.line()
		}
		p.line(p.paint(diag.Bold, o.String()), p.paint(diag.Faint, ", "+o.origin()))
		if d := o.DeletedBy; d != nil {
			p.line(p.paint(diag.Red, "It is deleted "+cause(d.Step, d.Place)+". This is how it stood then."))
		} else if o.LocalConfig {
			p.line("It is local configuration, so the build does not print it.")
		}
		for _, f := range o.Fields {
			p.field(f)
		}
		p.blame(o.Lines)
		p.ties(o)
	}
	return p.Flush()
}

// paint is the one way by which users' text is printed.
func (p printer) paint(c diag.Color, text string) string {
	if text = diag.Printable(text); c == "" {
		return text
	}
	return p.Paint(c, text)
}

func (p printer) line(parts ...string) {
	for _, part := range parts {
		_, _ = p.WriteString(part)
	}
	_ = p.WriteByte('\n')
}

// labelled prints text beside a label. Its first line is prose and is wrapped; any others are code.
func (p printer) labelled(c diag.Color, label, text string) {
	const margin = "       "
	prose, code, _ := strings.Cut(text, "\n")
	lead, row := "  "+p.paint(c, fmt.Sprintf("%-5s", label)), ""
	for word := range strings.SplitSeq(prose, " ") {
		if row != "" && len(margin)+len(row)+len(word) > proseWidth {
			p.line(lead, p.paint("", row[:len(row)-1]))
			lead, row = margin, ""
		}
		row += word + " "
	}
	p.line(lead, p.paint("", row[:len(row)-1]))
	for row := range strings.Lines(code) {
		p.line(margin, "  ", p.paint("", strings.TrimSuffix(row, "\n")))
	}
}

func (p printer) field(f Field) {
	p.line()
	p.line(p.paint(diag.Cyan, f.Path))
	for i, v := range f.Values {
		label, color := p.paint(diag.Green, "now"), diag.Bold
		if i > 0 {
			label, color = p.paint(diag.Faint, "was"), ""
		}
		rows := strings.Split(v.text, "\n")
		if more := len(rows) - maxValueLines; more > 1 {
			rows = append(rows[:maxValueLines], fmt.Sprintf("  (%d more lines, which --format json has)", more))
		}
		for _, row := range rows {
			p.line("  ", label, "  ", p.paint(color, row))
			label = "   "
		}
		cause := cause(v.Step, v.Place)
		if v.Entry != nil {
			cause += ", listed at " + v.Entry.String()
		}
		p.line("         ", p.paint(diag.Faint, cause))
		if p.sources(v.CopiedFrom, "         "); v.SourceLost {
			p.line("         copied from a source that cannot be traced")
		}
	}
	if f.Reference != nil {
		p.reference(f.Reference)
	}
	if old := f.OldName; old != nil {
		p.line()
		p.labelled(diag.Yellow, "note", fmt.Sprintf("%q is an old name of %s, %s. This field is not a reference, so it did not follow.", old.Name, old.Object, old.Object.origin()))
		p.labelled(diag.Green, "fix", old.Fix)
	}
}

// cause words a step and its place.
func cause(step object.Op, at Place) string {
	switch step {
	case object.OpResource:
		return "written at " + at.String()
	case object.OpReference:
		return "follows a reference, from " + at.String()
	case object.OpHash:
		return "hash of its content, for the generator at " + at.String()
	case opOutput:
		return "left out of the output"
	}
	if at.File == "" {
		return "by " + string(step)
	}
	return "by " + string(step) + " at " + at.String()
}

func (p printer) sources(sources []Source, indent string) {
	for _, s := range sources {
		p.line(indent, "copied from ", p.paint("", s.Path+" of "+s.Object.String()))
		p.line(indent, "  ", p.paint(diag.Faint, cause(s.Step, s.Place)))
		p.sources(s.CopiedFrom, indent+"  ")
	}
}

func (p printer) reference(r *Reference) {
	p.line()
	if r.Target == nil {
		p.line("  ", p.paint(diag.Red, strconv.Quote(r.Name)+" is bound to nothing"))
	} else {
		p.line("  ", p.paint("", strconv.Quote(r.Name)), " is bound to ", p.paint(diag.Bold, r.Target.String()), p.paint(diag.Faint, ", "+r.Target.origin()))
	}
	p.labelled(diag.Green, "why", r.Why)
	if len(r.Names) > 1 {
		label := p.paint(diag.Green, "name")
		for _, v := range slices.Backward(r.Names) {
			p.line("  ", label, " ", p.paint("", v.text), "  ", p.paint(diag.Faint, "("+cause(v.Step, v.Place)+")"))
			label = "    "
		}
	}
	for _, c := range r.Others[:min(len(r.Others), maxListed)] {
		p.line("  ", p.paint(diag.Yellow, "not"), "  ", p.paint("", c.Object.String()), p.paint(diag.Faint, ", "+c.Object.origin()))
		p.line("         ", p.paint("", c.Why))
	}
	if more := len(r.Others) - maxListed; more > 0 {
		p.labelled(diag.Yellow, "not", fmt.Sprintf("%d more, which --format json lists", more))
	}
	if r.Fix != "" {
		p.labelled(diag.Green, "fix", r.Fix)
	}
}

// blame prints each line after its file, line and step. Lines as their resource has them are faint, so that changes stand out.
func (p printer) blame(lines []Line) {
	if len(lines) == 0 {
		return
	}
	shared, placeWidth, stepWidth := lines[0].File, 0, 0
	for _, l := range lines {
		for shared != "" && (!strings.HasPrefix(l.File, shared) || !strings.ContainsAny(shared[len(shared)-1:], `/\`)) {
			shared = shared[:len(shared)-1]
		}
		placeWidth = max(placeWidth, utf8.RuneCountInString(l.File)+1+len(strconv.Itoa(l.Line)))
		if l.Step != object.OpResource {
			stepWidth = max(stepWidth, len(l.Step)+2)
		}
	}
	if placeWidth <= maxGutter {
		shared = ""
	} else if shared != "" {
		p.line(p.paint(diag.Faint, "The files are in "+shared))
	}
	p.line()
	placeWidth -= utf8.RuneCountInString(shared)
	blank := strings.Repeat(" ", placeWidth+stepWidth)
	for _, l := range lines {
		gutter, color := "", diag.Faint
		if !l.Continues {
			if gutter = l.String()[len(shared):]; l.Step != object.OpResource {
				gutter, color = gutter+blank[:placeWidth-utf8.RuneCountInString(gutter)]+"  "+string(l.Step), diag.Yellow
			}
		}
		space := " "
		if l.Text == "" {
			space = ""
		}
		p.line(p.paint(color, gutter), blank[utf8.RuneCountInString(gutter):], " |", space, p.paint("", l.Text))
	}
}

// ties lists what the lines cannot show.
func (p printer) ties(o Object) {
	heading := func(text string, n int) {
		if n > 0 {
			p.line()
			p.line(p.paint(diag.Bold, text))
		}
	}
	heading("Deleted:", len(o.Deleted))
	for _, d := range o.Deleted {
		p.line("  ", p.paint(diag.Cyan, d.Path), "  ", p.paint(diag.Faint, cause(d.Step, d.Place)))
	}
	heading("Refers to (name the field to see why):", len(o.References))
	for _, f := range o.References {
		target := p.paint(diag.Red, cmp.Or(strings.Join(f.Reference.Kinds, " or "), "object")+" "+strconv.Quote(f.Reference.Name)+", bound to nothing")
		if t := f.Reference.Target; t != nil {
			target = p.paint("", t.String())
		}
		p.line("  ", target, "  ", p.paint(diag.Faint, f.Path))
	}
	heading("Used by:", len(o.UsedBy))
	for _, u := range o.UsedBy {
		p.line("  ", p.paint("", u.Object.String()), "  ", p.paint(diag.Faint, u.Path))
	}
}
