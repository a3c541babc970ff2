package expr

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

func generateJSON(random *rand.Rand, depth int) string {
	kind := random.IntN(6)
	if depth == 6 || depth > 0 && kind == 0 {
		return []string{"null", "1", `"x"`, "true"}[random.IntN(4)]
	}
	children := make([]string, random.IntN(4))
	for i := range children {
		children[i] = generateJSON(random, depth+1)
		if kind > 2 {
			children[i] = fmt.Sprintf(`"%c":%s`, "aabb*"[random.IntN(5)], children[i])
		}
	}
	if kind > 2 {
		return "{" + strings.Join(children, ",") + "}"
	}
	return "[" + strings.Join(children, ",") + "]"
}

func generatePath(random *rand.Rand) *jsonv.Path {
	common := []string{".a", ".a", ".a", ".b", ".b", ".b", "[*]", "[*]", "[0]", "[-1]", "[1:]"}
	inexact := []string{"['*']", "..a", "['a','b']", "[?@.b]", "[?$.b]"}
	source := "$"
	for range random.IntN(3) + random.IntN(2) {
		segments := common
		if random.IntN(12) == 0 {
			segments = inexact
		}
		source += segments[random.IntN(len(segments))]
	}
	return jsonv.MustPath(source)
}

func TestProjectionGivesTheValuesOfTheFullParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 14))
	callPath := func(path *jsonv.Path, method string, from *Term) *Term {
		compiled := newPackageVar(CallFunc(Of(Opaque), JSONPkg, "MustPath", NewString(path.String())))
		return CallMethod(jsonType, compiled, method, from)
	}
	reducedCount := 0
	for range 5000 {
		each, total := generatePath(random), generatePath(random)
		first, all := generatePath(random), generatePath(random)
		root, row := CallPageMethod(jsonType, "JSON"), &Var{Type: jsonType}
		terms := []*Term{
			callPath(first, "First", RefVar(row)), callPath(all, "All", RefVar(row)), callPath(total, "First", root),
		}
		projection := ComputeProjection(terms, map[*Var]*Term{row: callPath(each, "All", root)})
		evaluate := func(document jsonv.Value) string {
			values := []any{total.First(document), each.HasContainer(document)}
			for _, row := range each.All(document) {
				values = append(values, first.First(row), all.All(row))
			}
			return fmt.Sprint(values)
		}
		for i := 0; i < 20 && projection != nil; i++ {
			text := generateJSON(random, 0)
			full, err := jsonv.Parse(text)
			projected, ok := projection.Parse([]byte(text))
			if err != nil || !ok || evaluate(projected) != evaluate(full) {
				t.Fatalf("each %s, fields %s and %s, total %s, projection %v on %s: got %s, expected %s (%v)",
					each, first, all, total, projection, text, evaluate(projected), evaluate(full), err)
			}
			if len(projected.String()) < len(full.String()) {
				reducedCount++
			}
		}
	}
	if reducedCount < 1000 {
		t.Errorf("only %d documents lost a member, expected at least 1,000", reducedCount)
	}
}
