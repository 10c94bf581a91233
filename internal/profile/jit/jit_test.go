package jit

import (
	"strings"
	"testing"
)

func everything(uint64, uint64) bool { return true }

func TestPerfMapNames(t *testing.T) {
	for label, want := range map[string]string{
		"int32 [app] Shop.Cart::Total(int32[])[OptimizedTier1]":                                                        "Shop.Cart::Total | .NET OptimizedTier1",
		"instance void [System.Private.CoreLib] System.Collections.Generic.List`1[System.Int32]::Add(!0)[QuickJitted]": "System.Collections.Generic.List`1[System.Int32]::Add | .NET QuickJitted",
		"instance class [System.Runtime]System.String [app] Shop.Cart::Name(class [app]Shop.Item)[Optimized]":          "Shop.Cart::Name | .NET Optimized",
		"int shop.Cart.total(int[], java.lang.String)":                                                                 "shop.Cart::total | JIT code",
		"JS:*total /srv/app/cart.js:2:17":                                                                              "total (cart.js) | V8 TurboFan",
		"JS:*total /srv/my app/cart.js:2:17":                                                                           "total (cart.js) | V8 TurboFan",
		"JS:~ /srv/app/cart.js:9:1":                                                                                    "anonymous (cart.js:9) | interpreter",
		"py::Cart.total:/srv/app/cart.py":                                                                              "Cart.total (cart.py) | Python",
		"Interpreter":                                                                                                  "Interpreter | interpreter",
		"itable stub":                                                                                                  "itable stub | runtime stubs",
	} {
		blobs := ReadPerfMap(strings.NewReader("cut off\n0x7f00 20 "+label+"\r\n"), everything)
		if len(blobs) != 1 || blobs[0].Name+" | "+blobs[0].Tier != want || blobs[0].End != 0x7f20 {
			t.Errorf("%s: got %+v", label, *blobs[0])
		}
	}
}

func TestHotSpotCommentsBelongToTheInstructionThatEndsInTheirWord(t *testing.T) {
	const log = `Compiled method (c2)      55    9 %     4       shop.Cart$Line::&lt;init&gt; @ 10 (37 bytes)
 main code      [0x0000000000001000,0x0000000000001008] = 8
[MachCode]
  0x0000000000001000: ;*iadd {reexecute=0 rethrow=0 return_oop=0}
                      ; - shop.Sums::add@2 (line 3)
                      ; - shop.Cart$Line::&lt;init&gt;@25 (line 9)
  0x0000000000001000: 03df ffc5 

  0x0000000000001004: ;*goto {reexecute=1 rethrow=0 return_oop=0}
                      ; - (reexecute) shop.Cart$Line::&lt;init&gt;@32 (line 8)
  0x0000000000001004: ebfa f4f4 | e900 0000 
[/MachCode]
`
	blob := ReadHotSpotLog(strings.NewReader(log), everything)[0]
	if blob.Name != "shop.Cart$Line::<init>" || blob.Tier != "c2, level 4" || blob.CompileID != 9 || string(blob.Code) != "\x03\xdf\xff\xc5\xeb\xfa\xf4\xf4" {
		t.Errorf("%+v", blob)
	}
	if positions, bytecode := blob.Describe(0x1004); bytecode != "iadd" || len(positions) != 2 || positions[1].File != "shop/Cart.java" || *positions[1].BytecodeIndex != 25 {
		t.Errorf("%s at %+v", bytecode, positions)
	}
	if positions, bytecode := blob.Describe(0x1006); bytecode != "goto" || positions[0].Line != 8 {
		t.Errorf("%s at %+v", bytecode, positions)
	}
}
