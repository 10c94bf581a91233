package profile

import "strings"

// collectorName stands for all that a runtime's own threads do to free memory.
const collectorName = "[garbage collector]"

// account is what one function is charged with, as shares.
type account struct {
	share float64
	own   bool
	calls map[call]float64
	// hosts are the functions that its code was inlined into.
	hosts map[string]float64
}

// call is a line of a function, by its frame, and what was called there; the callee is empty for the line's own work.
type call struct {
	frame  int32
	callee string
}

// takeOver says whether a frame is charged in place of one further out, which is -1 if there is none.
type takeOver func(frame, outer int32) bool

// accounts charges each stack to the innermost frame that takes it over.
// The stacks in which none does are in foreign, under their leaves.
func (s *Stacks) accounts(total float64, takes takeOver) (accounts, foreign map[string]*account) {
	names, callees := make([]string, len(s.Frames)), make([]string, len(s.Frames))
	for id, frame := range s.Frames {
		names[id] = baseName(frame.Name)
		callees[id] = withoutTypeArguments(names[id])
	}
	type blame struct {
		node       int32
		callee     string
		collecting bool
	}
	blames := make([]blame, len(s.Parent))
	accounts, foreign = map[string]*account{}, map[string]*account{}
	for node, parent := range s.Parent {
		frame, outer, b := s.Frame[node], int32(-1), blame{node: -1}
		if parent >= 0 {
			b = blames[parent]
		}
		if b.node >= 0 {
			outer = s.Frame[b.node]
			// The JVM reaches lambdas and string concatenation through frames that say nothing.
			if b.callee == "" && !strings.HasPrefix(names[frame], "java.lang.invoke.") {
				b.callee = callees[frame]
			}
		}
		b.collecting = b.collecting || isCollector(names[frame])
		if takes(frame, outer) {
			b = blame{node: int32(node)}
		}
		blames[node] = b
		if s.Self[node] == 0 {
			continue
		}
		own := b.node >= 0
		if !own {
			b.node = s.compiled(int32(node))
		}
		name := pick(!own && b.collecting, collectorName, names[s.Frame[b.node]])
		ledger := accounts
		if !own {
			ledger = foreign
		}
		if ledger[name] == nil {
			ledger[name] = &account{own: own, calls: map[call]float64{}, hosts: map[string]float64{}}
		}
		charged, share := ledger[name], s.Self[node]/total
		charged.share += share
		charged.calls[call{s.Frame[b.node], b.callee}] += share
		if host := names[s.Frame[s.compiled(b.node)]]; own && host != name {
			charged.hosts[host] += share
		}
	}
	return accounts, foreign
}

func isCollector(root string) bool {
	switch root {
	case "runtime.gcBgMarkWorker", "runtime.bgsweep", "runtime.bgscavenge", "runtime.gcBgMarkWorker.func2",
		"GangWorker::loop", "WorkerThread::run", "ConcurrentGCThread::run":
		return true
	}
	return false
}

// inlinedIn is the function that holds most of the account's code, if that is another.
func (a *account) inlinedIn() string {
	var inlined float64
	for _, share := range a.hosts {
		inlined += share
	}
	host, _ := largest(a.hosts)
	return pick(inlined > a.share/2, host, "")
}

func (a *account) callees() map[string]float64 {
	callees := map[string]float64{}
	for at, share := range a.calls {
		if at.callee != "" {
			callees[at.callee] += share
		}
	}
	return callees
}

// summariseOwnCode lists the program's functions and lines, each with the foreign code that it calls.
func (p *Profile) summariseOwnCode(source *sourceText) {
	own := make([]bool, len(p.Stacks.Frames))
	for id, frame := range p.Stacks.Frames {
		own[id] = frame.Own()
	}
	p.OwnCode, p.Lines = []Charge{}, []Line{}
	lines := map[Line]float64{}
	accounts, _ := p.Stacks.accounts(p.Total, func(frame, _ int32) bool { return own[frame] })
	for name, account := range accounts {
		callee, share := largest(account.callees())
		p.OwnCode = append(p.OwnCode, Charge{name, min(account.share, 1), callee, share})
		for at, share := range account.calls {
			if frame := p.Stacks.Frames[at.frame]; frame.Line > 0 {
				lines[Line{Function: name, File: frame.File, Line: frame.Line}] += share
			}
		}
	}
	for line, share := range lines {
		line.Share = min(share, 1)
		p.Lines = append(p.Lines, line)
	}
	hottestFirst(p.OwnCode, func(c Charge) (float64, string) { return c.Share, c.Name })
	hottestFirst(p.Lines, func(l Line) (float64, string) { return l.Share, l.Place() })
	p.OwnCode, p.Lines = p.OwnCode[:min(len(p.OwnCode), maxListed)], p.Lines[:min(len(p.Lines), maxListed)]
	for i, line := range p.Lines {
		p.Lines[i].Code = source.line(line.File, line.Line)
	}
}

// largest returns the greatest positive entry.
func largest(weights map[string]float64) (name string, weight float64) {
	for candidate, value := range weights {
		if value > weight || value == weight && candidate < name {
			name, weight = candidate, value
		}
	}
	return name, weight
}
