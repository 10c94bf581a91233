package profile

import (
	"runtime"

	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/perfdata"
	"stepwatch/internal/profile/unwind"
)

// perf's numbers for the x86-64 registers that unwinding starts from.
const (
	registerBP = 6
	registerSP = 7
	registerIP = 8
)

// followChain adds the callers that the kernel found by frame pointers.
func (s *perfSamples) followChain(p *process, sample *perfdata.Sample) (hasUserPart bool) {
	inKernel, back, atLeaf := sample.Kernel, uint64(0), true
	for _, address := range sample.Chain {
		if address >= perfdata.ContextLeast {
			inKernel, back = address == perfdata.ContextKernel, 0
			continue
		}
		// A return address lies after its call, which may be the function's last instruction.
		if !atLeaf && !s.push(s.siteAt(p, address-back, inKernel), sample.Time) {
			break
		}
		if !inKernel && !hasUserPart {
			hasUserPart = true
			s.pushFramelessCaller(p, sample)
		}
		back, atLeaf = 1, false
	}
	return hasUserPart
}

// pushFramelessCaller adds the caller that frame pointers skip, while a function has no frame of its own.
func (s *perfSamples) pushFramelessCaller(p *process, sample *perfdata.Sample) {
	if len(sample.Stack) == 0 {
		return
	}
	walker := walkerOf(sample)
	if rule := p.ruleAt(s.siteAt(p, walker.IP, false)); !walker.HasFrame(rule) && walker.Step(rule) {
		s.push(s.siteAt(p, walker.IP-1, false), sample.Time)
	}
}

func walkerOf(sample *perfdata.Sample) unwind.Walker {
	ip, sp, bp := sample.Register(registerIP), sample.Register(registerSP), sample.Register(registerBP)
	return unwind.NewWalker(ip, sp, bp, sample.Stack)
}

// unwind adds the callers that the copy of the user stack holds.
func (s *perfSamples) unwind(p *process, sample *perfdata.Sample) {
	if s.live && runtime.GOARCH != disasm.AMD64 {
		return
	}
	walker := walkerOf(sample)
	at := s.siteAt(p, walker.IP, false)
	if sample.Kernel && !s.push(at, sample.Time) {
		return
	}
	for walker.Step(p.ruleAt(at)) {
		at = s.siteAt(p, walker.IP-1, false)
		if !s.push(at, sample.Time) {
			return
		}
	}
}

// push adds a caller, unless it is in no code at all, which means that the walk has gone astray.
func (s *perfSamples) push(caller *site, time uint64) bool {
	if caller.module == nil {
		return false
	}
	caller.seen = time
	s.stack = append(s.stack, caller.frame)
	return true
}

func (p *process) ruleAt(at *site) unwind.Rule {
	if at.rule == nil {
		rule := unwind.FramePointer()
		if at.module != nil && at.module.file != nil {
			rule = at.module.file.Rule(at.address)
		} else if p.runtime == runtimePython {
			rule = unwind.FixedFrame(1) // CPython's trampolines
		}
		at.rule = &rule
	}
	return *at.rule
}
