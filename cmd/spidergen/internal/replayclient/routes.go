package replayclient

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/suggest"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// Routes holds the session and render options of the shortest request path from start to each page.
// Login pages and on_error pages have no route.
type Routes struct {
	spider  *spec.Spider
	targets map[*spec.Page]replay.Target
}

// FindRoutes searches the spider's page graph breadth first.
func FindRoutes(spider *spec.Spider) Routes {
	routes := Routes{spider, map[*spec.Page]replay.Target{}}
	var queue []*spec.Page
	addPage := func(page *spec.Page, target replay.Target) {
		if _, visited := routes.targets[page]; !visited {
			target.Page = page.Name
			routes.targets[page] = target
			queue = append(queue, page)
		}
	}
	addRequest := func(request *spec.Request, defaultPage *spec.Page, session string) {
		target := replay.Target{Session: cmp.Or(request.Session, session)}
		target.Render, target.OmittedSteps = request.Render.ToConstant()
		addPage(cmp.Or(request.Page, defaultPage), target)
		if request.Render != nil {
			for _, capture := range request.Render.Captures {
				addPage(capture.Page, replay.Target{Session: target.Session})
			}
		}
	}
	for _, start := range spider.Start {
		addRequest(start.Request, spider.Pages[0], "")
	}
	for i := 0; i < len(queue); i++ {
		page := queue[i]
		parent := routes.targets[page]
		if page.Sitemap != nil {
			addPage(page.Sitemap.Target, parent)
		}
		for _, follow := range page.Follows {
			addRequest(follow, page, parent.Session)
		}
		for _, pagination := range page.Paginate {
			addRequest(pagination.Request, page, parent.Session)
		}
		for _, rule := range spider.Rules {
			addRequest(rule, spider.Pages[0], parent.Session)
		}
	}
	return routes
}

// PageNames returns the names of the pages that have a route, in spec order.
func (r Routes) PageNames() []string {
	var names []string
	for _, page := range r.spider.Pages {
		if _, ok := r.targets[page]; ok {
			names = append(names, page.Name)
		}
	}
	return names
}

// FindPage returns the page with the given name or, if name is empty, the first page that has a route.
func (r Routes) FindPage(name string) (*spec.Page, error) {
	name = cmp.Or(name, append(r.PageNames(), r.spider.Pages[0].Name)[0])
	var names []string
	for _, page := range r.spider.Pages {
		if page.Name == name {
			return page, nil
		}
		names = append(names, page.Name)
	}
	return nil, newUnknownNameError("page", name, names)
}

// NewTarget returns the target that sends url to a page with the given carried values.
// If pageName is empty, the spider selects the page.
func (r Routes) NewTarget(url, pageName string, carriedValues map[string]string) (replay.Target, error) {
	page, err := r.FindPage(pageName)
	if err != nil {
		return replay.Target{}, err
	}
	target := r.targets[page]
	target.URL, target.Page = url, page.Name
	target.PageInferred = pageName == ""
	carriedType := page.Carried.Type.Struct
	var members []jsonv.Member
	for _, name := range slices.Sorted(maps.Keys(carriedValues)) {
		field := carriedType.Field(name)
		if field == nil {
			err := newUnknownNameError("carried value", name, carriedType.FieldNames())
			return target, fmt.Errorf("page %s: %w", page.Name, err)
		}
		value, err := jsonv.Parse(carriedValues[name])
		if err != nil || field.Type.Kind == expr.String {
			value = jsonv.String(carriedValues[name])
		}
		members = append(members, jsonv.Member{Name: field.GoName, Value: value})
	}
	if members != nil {
		target.With = jsonv.Object(members...)
	}
	return target, nil
}

// GetCarriedValues returns the values that request carries, keyed by their spec names instead of their Go names.
func (r Routes) GetCarriedValues(request replay.RequestSummary) jsonv.Value {
	page, err := r.FindPage(request.Page)
	if err != nil || request.With.IsNull() {
		return request.With
	}
	var members []jsonv.Member
	for _, field := range page.Carried.Type.Struct.Fields {
		members = append(members, jsonv.Member{Name: field.Name, Value: request.With.Get(field.GoName)})
	}
	return jsonv.Object(members...)
}

func newUnknownNameError(kind, name string, choices []string) error {
	choiceList := "; the choices are " + cmp.Or(strings.Join(choices, ", "), "none")
	return fmt.Errorf("unknown %s %q%s", kind, name, cmp.Or(suggest.FormatHint(name, choices), choiceList))
}
