package report

import (
	"math"
	"slices"

	"kith.example/kith.git/internal/name"
)

// Picture is some labelled hosts and the links between them. Drawing takes time
// in proportion to the square of the hosts, so it is for about a thousand.
type Picture struct {
	Hosts []Host
	Links [][2]int // places in Hosts
	// Caption says which links these are.
	Caption string
}

// The size of a drawing, in the units of its viewBox.
const drawingWidth, drawingHeight = 1000, 620

type drawing struct {
	Caption string
	Links   []stroke
	Hosts   []dot
	Classes []string // that occur
	Alike   int64    // links whose ends have the same label
	All     int64
}

type stroke struct {
	X1, Y1, X2, Y2 float64
	Colour         string
}

func (p *Page) drawing() *drawing {
	if p.Picture == nil || len(p.Picture.Links) == 0 {
		return nil
	}
	hosts, at := p.Picture.Hosts, p.Picture.layOut()
	d, degrees := &drawing{Caption: p.Picture.Caption, All: int64(len(p.Picture.Links))}, make([]float64, len(hosts))
	for _, link := range p.Picture.Links {
		u, v, colour := link[0], link[1], "none"
		if hosts[u].Label == hosts[v].Label {
			colour = p.Colour(hosts[u].Label)
			d.Alike++
		}
		degrees[u]++
		degrees[v]++
		d.Links = append(d.Links, stroke{at[u].x, at[u].y, at[v].x, at[v].y, colour})
	}
	for v, host := range hosts {
		d.Hosts = append(d.Hosts, dot{at[v].x, at[v].y, tenths(min(2.5+float64(0.7*math.Sqrt(degrees[v])), 9)), p.Colour(host.Label), host.Name + ": " + host.Label})
		d.Classes = append(d.Classes, host.Label)
	}
	slices.Sort(d.Classes)
	d.Classes = slices.Compact(d.Classes)
	return d
}

// layOut places the hosts by Fruchterman and Reingold's forces: all hosts repel,
// links attract, and a pull to the middle keeps separate parts together. It starts
// from hashes of the names, so a picture is always drawn alike.
func (p *Picture) layOut() []point {
	const steps, pull, margin = 200, 0.6, 14
	at, forces := make([]point, len(p.Hosts)), make([]point, len(p.Hosts))
	radius := math.Sqrt(float64(len(at)))
	for v, host := range p.Hosts {
		hash := name.Hash([]byte(host.Name))
		at[v] = point{radius * (float64(hash>>32)/(1<<31) - 1), radius * (float64(uint32(hash))/(1<<31) - 1)}
	}
	push := func(u, v int, strength func(squared float64) float64) {
		dx, dy := at[u].x-at[v].x, at[u].y-at[v].y
		s := strength(float64(dx*dx) + float64(dy*dy) + 1e-6)
		dx, dy = float64(dx*s), float64(dy*s)
		forces[u], forces[v] = point{forces[u].x + dx, forces[u].y + dy}, point{forces[v].x - dx, forces[v].y - dy}
	}
	for step := range steps {
		for u, p := range at {
			// The pull is stronger along the page's shorter side.
			forces[u] = point{-pull * p.x, -pull * drawingWidth / drawingHeight * p.y}
			for v := range u {
				push(u, v, func(squared float64) float64 { return 1 / squared })
			}
		}
		for _, link := range p.Links {
			push(link[0], link[1], func(squared float64) float64 { return -math.Sqrt(squared) / 2 })
		}
		heat := radius / 4 * float64(steps-step) / steps
		for v, f := range forces {
			scale := min(0.1, heat/math.Sqrt(float64(f.x*f.x)+float64(f.y*f.y)+1e-9))
			at[v] = point{at[v].x + float64(f.x*scale), at[v].y + float64(f.y*scale)}
		}
	}
	low, high := at[0], at[0]
	for _, p := range at {
		low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
	}
	const longestLink = 70
	scale := min((drawingWidth-2*margin)/(high.x-low.x+1e-9), (drawingHeight-2*margin)/(high.y-low.y+1e-9), longestLink)
	for v, p := range at {
		at[v] = point{tenths(drawingWidth/2 + float64(scale*(p.x-(low.x+high.x)/2))), tenths(drawingHeight/2 + float64(scale*(p.y-(low.y+high.y)/2)))}
	}
	return at
}
