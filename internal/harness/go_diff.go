package harness

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// goFile is a source file, cut into what can be compared. A file that a side lacks is an empty one.
type goFile struct {
	source    []byte
	positions *token.File
	// directives are the comments that steer the toolchain and belong to no declaration.
	directives []string
	imports    map[string]bool
	functions  []goDeclaration[*ast.FuncDecl]
	data       []goDeclaration[*ast.GenDecl]
}

// goDeclaration has its tokens and directives as text, so that layout and comments make no difference.
type goDeclaration[Node any] struct {
	node Node
	text string
}

func parseGoFile(source []byte) (*goFile, error) {
	file := &goFile{source: source, imports: map[string]bool{}}
	if source == nil {
		return file, nil
	}
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	file.positions = positions.File(tree.FileStart)
	for _, group := range tree.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:debug") || strings.HasPrefix(comment.Text, "//go:linkname") {
				file.directives = append(file.directives, comment.Text)
			}
		}
	}
	for _, spec := range tree.Imports {
		file.imports[file.textOf(nil, spec)] = true
	}
	for _, declaration := range tree.Decls {
		switch node := declaration.(type) {
		case *ast.FuncDecl:
			file.functions = append(file.functions, goDeclaration[*ast.FuncDecl]{node, file.textOf(node.Doc, node)})
		case *ast.GenDecl:
			if node.Tok != token.IMPORT {
				file.data = append(file.data, goDeclaration[*ast.GenDecl]{node, file.textOf(node.Doc, node)})
			}
		}
	}
	return file, nil
}

func (f *goFile) textOf(doc *ast.CommentGroup, node ast.Node) string {
	start := node.Pos()
	if doc != nil {
		start = doc.Pos()
	}
	source := f.source[f.positions.Offset(start):f.positions.Offset(node.End())]
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	var text strings.Builder
	for {
		_, kind, literal := tokens.Scan()
		switch {
		case kind == token.EOF:
			return text.String()
		case kind == token.COMMENT && !strings.HasPrefix(literal, "//go:"):
		case kind.IsLiteral() || kind == token.COMMENT:
			text.WriteString(literal + "\n")
		default:
			text.WriteString(kind.String() + "\n")
		}
	}
}

// differsOnlyInFunctions reports whether code that enters no differing function must behave the same in both files.
// It says no wherever the syntax alone cannot tell.
func differsOnlyInFunctions(base, head *goFile) bool {
	rebound := hasOwnKey(base.imports, head.imports) && hasOwnKey(head.imports, base.imports)
	return !rebound &&
		slices.Equal(base.directives, head.directives) &&
		maps.Equal(base.methods(), head.methods()) && // a type assertion sees a method without calling it
		slices.Equal(base.sharedInits(head), head.sharedInits(base)) &&
		onlyAddsInertData(base.data, head.data) &&
		!slices.ContainsFunc(slices.Concat(base.ownFunctions(head), head.ownFunctions(base)), hasNoBody)
}

func hasOwnKey(own, other map[string]bool) bool {
	for key := range own {
		if !other[key] {
			return true
		}
	}
	return false
}

func hasNoBody(function *ast.FuncDecl) bool { return function.Body == nil }

func isInit(function *ast.FuncDecl) bool { return function.Recv == nil && function.Name.Name == "init" }

func (f *goFile) methods() map[string]bool {
	signatures := map[string]bool{}
	for _, function := range f.functions {
		if function.node.Recv != nil {
			signatures[f.textOf(nil, function.node.Type)] = true
		}
	}
	return signatures
}

func (f *goFile) texts() map[string]bool {
	texts := map[string]bool{}
	for _, function := range f.functions {
		texts[function.text] = true
	}
	return texts
}

// sharedInits are in the order in which they run.
func (f *goFile) sharedInits(other *goFile) []string {
	var inits []string
	shared := other.texts()
	for _, function := range f.functions {
		if isInit(function.node) && shared[function.text] {
			inits = append(inits, function.text)
		}
	}
	return inits
}

// ownFunctions are those that the other file lacks, or has in another form.
func (f *goFile) ownFunctions(other *goFile) []*ast.FuncDecl {
	var own []*ast.FuncDecl
	shared := other.texts()
	for _, function := range f.functions {
		if !shared[function.text] {
			own = append(own, function.node)
		}
	}
	return own
}

// onlyAddsInertData reports whether head has all of base's constants, variables and types in their order,
// and any further ones can matter only to changed code that names them.
func onlyAddsInertData(base, head []goDeclaration[*ast.GenDecl]) bool {
	for _, declaration := range head {
		if len(base) > 0 && base[0].text == declaration.text {
			base = base[1:]
		} else if !isInertData(declaration.node) {
			return false
		}
	}
	return len(base) == 0
}

func isInertData(declaration *ast.GenDecl) bool {
	for _, spec := range declaration.Specs {
		var names []*ast.Ident
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = []*ast.Ident{spec.Name}
		case *ast.ValueSpec:
			names = spec.Names
			if declaration.Tok == token.VAR && slices.ContainsFunc(spec.Values, hasEffect) {
				return false
			}
		}
		if slices.ContainsFunc(names, func(name *ast.Ident) bool { return types.Universe.Lookup(name.Name) != nil }) {
			return false // it takes a built-in's place in code that reads the same
		}
	}
	return true
}

// hasEffect reports whether evaluating an expression may change anything.
func hasEffect(expression ast.Expr) bool {
	effect := false
	ast.Inspect(expression, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			effect = effect || !slices.Contains([]string{"len", "cap", "errors.New"}, types.ExprString(node.Fun))
		case *ast.UnaryExpr:
			effect = effect || node.Op == token.ARROW
		}
		return !effect
	})
	return effect
}

// withTraps gives the source with a statement put where each function starts to have an effect.
func (f *goFile) withTraps(functions []*ast.FuncDecl, trap string) []byte {
	var places []token.Pos
	for _, function := range functions {
		if isInit(function) { // it runs in every case, but often only to check something
			places = append(places, firstEffects(function.Body)...)
		} else {
			places = append(places, function.Body.Lbrace+1)
		}
	}
	source := slices.Clone(f.source)
	for _, place := range slices.Backward(places) {
		source = slices.Insert(source, f.positions.Offset(place), []byte(trap)...)
	}
	return source
}

// firstEffects looks past conditions that have no effect themselves.
func firstEffects(block *ast.BlockStmt) []token.Pos {
	var places []token.Pos
	for _, statement := range block.List {
		check, isCheck := statement.(*ast.IfStmt)
		if !isCheck || check.Init != nil || check.Else != nil || hasEffect(check.Cond) {
			return append(places, statement.Pos())
		}
		places = append(places, firstEffects(check.Body)...)
	}
	return places
}
