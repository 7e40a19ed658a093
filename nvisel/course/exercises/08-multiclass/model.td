multiclass Distance<string sign, SDNode max, SDNode min> {
  foreach type = [I16, I32, I64] in
    def sign # type.Size
        : Instruction<(outs type.Kind:$d), (ins type.Kind:$a, type.Kind:$b),
                      "sad." # sign # type.Size # " \t$d, $a, $b, 0;",
                      [(set type.VT:$d, (sub (max type.VT:$a, type.VT:$b), (min type.VT:$a, type.VT:$b)))]>;
}

defm DISTANCE_ : Distance<"u", umax, umin>;
defm DISTANCE_ : Distance<"s", smax, smin>;
