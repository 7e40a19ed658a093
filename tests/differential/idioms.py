"""The shapes of code that DAG combines and patterns look for, as s-expressions.

x y z   values of the wanted type        n m     values of a narrower type     p q   conditions
c d     constants                        s r     shift amounts                 w     the width
bit     1 << s        low  bit - 1       high    ~low        min max           the signed extremes

`zext`, `sext` and `fit` convert to the wanted type, `trunc` to the narrower one, and `uwide` and `swide` to
a wider one. The generator also bends them a little, since a rule that is too eager fires on a near miss.
"""

INTEGER = """
add x y | sub x y | mul x y | and x y | or x y | xor x y | shl x y | lshr x y | ashr x y
add x c | sub c x | mul x c | and x c | or x c | xor x c | shl x s | lshr x s | ashr x s
shl c y | lshr c y | ashr c y | shl 1 y | sub (shl 1 y) 1 | xor (shl -1 y) -1 | and x (sub (shl 1 y) 1)
udiv x y | sdiv x y | urem x y | srem x y | udiv x c | sdiv x c | urem x c | srem x c | udiv c y | srem c y
udiv x bit | sdiv x bit | urem x bit | srem x bit | sdiv x high | srem x high | udiv x (shl 1 y)
urem x (shl 1 y) | add (udiv x y) (urem x y) | xor (sdiv x c) (srem x c) | sub x (mul (sdiv x y) y)
udiv (zext n) (zext m) | srem (sext n) (sext m) | sdiv (and x max) bit | sdiv (mul x c) c | udiv (lshr x s) c
sdiv (shl x s) bit | udiv (mul (zext n) c) c
sdiv (mul (sext n) 12) 12 | udiv (mul (zext n) 24) 6 | sdiv (mul (sext n) 6) -3 | scmp x y | ucmp x c
smin x y | smax x y | umin x y | umax x y | smax x 0 | umin x c | smin (smax x c) d | smax (smin x y) 0
umin (umin x c) d | smin (zext n) c | abs x | abs (sub x y) | sub 0 (abs x) | abs (sub (sext n) (sext m))
sub (smax x y) (smin x y) | sub (umax x y) y | xor (add x (ashr x w-1)) (ashr x w-1) | abs (zext n)
sub (xor x (ashr x w-1)) (ashr x w-1) | select (slt x 0) (sub 0 x) x | select (ugt x y) (sub x y) (sub y x)
ctpop x | ctlz x | cttz x | ctlz (or x 1) | ctlz (zext n) | ctpop (and x low) | zext (ctlz n) | zext (cttz n)
zext (ctpop n) | lshr (ctlz x) s | select (eq x 0) w (cttz x) | bitreverse x | bswap x | lshr (bswap x) s
bswap (shl x s) | bswap (xor (bswap x) y) | bitreverse (lshr (bitreverse x) s) | fit (ctpop (uwide x))
fshl x y z | fshr x y z | fshl x y s | fshr x y c | fshl x x z | fshr x x s | fshl x 0 z | fshr 0 x s
fshl (fshl x x s) (fshl x x s) r | or (shl x s) (lshr x w-s) | or (shl x s) (lshr y w-s)
or (shl x y) (lshr x (sub 0 y)) | add (lshr x s) (shl x w-s) | or (and (shl x s) c) (lshr x w-s)
or (shl (and x 255) 8) (and (lshr x 8) 255) | or (shl x z) (lshr (lshr y 1) (xor z w-1))
uadd.sat x y | usub.sat x y | sadd.sat x y | ssub.sat x c | select (ugt x y) (sub x y) 0
select (ult (add x y) x) -1 (add x y) | add (add x y) (zext (ult (add x y) x))
add (add x c) d | sub (add x c) d | sub c (add x d) | sub c (sub d x) | add (sub c x) d | sub (add x y) x
sub x (add x y) | sub x (sub x y) | add (sub x y) y | add x (sub 0 y) | sub x (sub y z) | sub 0 (sub x y)
add (xor x -1) 1 | add (xor x -1) c | sub -1 x | xor (add x -1) -1 | xor (sub c x) -1 | sub x (xor y -1)
add (add x c) y | add (add x c) (add y d) | add (or x c) d | add (xor x min) c | sub x (and x y) | add x x
add (and x y) (lshr (xor x y) 1) | sub (or x y) (ashr (xor x y) 1) | add (and x low) (and y high)
add x (zext p) | sub x (zext p) | add x (sext p) | sub x (sext p) | sub 0 (lshr x w-1) | sub 0 (and x 1)
add (lshr (xor x -1) w-1) c | add x (shl (sub 0 y) s) | sub 0 (ashr x w-1) | add (zext p) -1
mul x bit | mul x high | mul x low | mul x -1 | mul (add x c) d | mul (shl x s) c | mul (shl x s) y
mul (mul x c) d | add (mul x y) z | add (mul x c) d | mul x (add y 1) | mul x (select p 1 y) | mul x (zext p)
add (select p 0 (mul x y)) z | mul (zext n) (zext m) | mul (sext n) (sext m) | mul (sext n) (zext m)
mul (sext n) c | mul (zext n) c | shl (zext n) s | shl (sext n) s | add (mul (sext n) (sext m)) x | mul x x
fit (lshr (mul (uwide x) (uwide y)) w) | fit (ashr (mul (swide x) (swide y)) w) | fit (mul (swide x) c)
fit (lshr (add (uwide x) (uwide y)) 1) | fit (lshr (mul (uwide x) c) s) | fit (ashr (swide x) s)
and (and x c) d | or (or x c) d | xor (xor x c) d | and (or x c) d | or (and x c) d | and (xor x c) d
or (and x c) (and y d) | or (and x c) (and x d) | or (and x y) (and z (xor y -1)) | xor (and (xor x y) z) y
and x (or x y) | or x (and x y) | xor (and x y) y | xor (xor x y) x | or (xor x y) (and x y) | xor x x
and (xor x -1) (xor y -1) | xor (or x c) -1 | and x (sub 0 x) | and x (add x -1) | and (add x c) low
and (add x c) (lshr y s) | and (shl x s) (shl y s) | xor (lshr x s) (lshr y s) | or (ashr x s) (ashr y r)
and (zext n) (zext m) | xor (sext n) (sext m) | and (sext n) low | and (sext p) x | or (sext p) x
and (lshr x s) low | and (lshr x r) low | and (ashr x r) low | and (shl x r) high | lshr (and x c) s
ashr (and x c) s | lshr (and x high) r | and (lshr x y) 1 | and (xor (lshr x s) -1) 1 | and x low | and x high
or (and x high) (and y low) | or (shl (zext n) s) (zext m) | or (and x c) (shl (and y low) r)
shl (shl x s) r | lshr (lshr x s) r | ashr (ashr x s) r | lshr (shl x s) r | ashr (shl x s) r
shl (lshr x s) r | shl (ashr x s) r | ashr (shl x s) s | lshr (shl x s) s | shl (lshr x s) s | ashr x w-1
lshr (ashr x s) w-1 | ashr (lshr x s) r | shl (add x c) s | shl (or x c) s | shl (mul x c) s | lshr x w-1
lshr (xor x c) s | shl (and x c) s | shl (xor (shl x s) y) r | ashr (add (shl x s) c) s | lshr (shl x y) y
zext n | sext n | zext p | sext p | fit (uwide x) | zext (trunc x) | sext (trunc x) | lshr (zext n) s
ashr (sext n) s | lshr (sext n) s | zext (trunc (lshr x s)) | sext (trunc (ashr x s))
sext (trunc (lshr x s)) | zext (add n m) | sext (add n c) | zext (and (trunc x) c) | zext (shl n s)
zext (lshr (trunc (lshr x s)) r) | sext (ashr (trunc (lshr x s)) r) | zext (trunc (add x y))
sext (trunc (mul x c)) | zext (trunc (shl x s)) | sext (select p n c) | zext (trunc (select p x c))
sext (xor p -1) | shl (zext (lshr n s)) s | sext (sub 0 n) | select p x y | select p x c | select p c d
select p 1 0 | select p 0 -1 | select p bit 0 | select p -1 x | select p x 0 | select p c (add c 1)
select (xor p -1) x y | select p (select q x y) y | select p x x | select p x (select q x y)
select p (select p x y) z | select (and p q) x y | select (or p q) x y | select p (add x y) x
add (select p c d) c | and (select p 0 -1) x | shl (select p c d) s | sub x (select p y 0)
select p (add x y) (add z y) | udiv c (select p c d) | select (slt x y) x y | select (ugt x y) x y
select (sge x c) x c | select (eq x y) x y | select (eq x c) c x | select (slt x 0) c 0
select (sgt x -1) y 0 | select (slt x 0) -1 c | select (sgt x 0) x 0 | select (eq (and x bit) 0) 0 y
select (ne (and x 1) 0) c d
"""

CONDITION = """
eq x y | ne x y | slt x y | sle x y | ugt x y | uge x y | eq x c | ne x c | slt x c | sge x c | ult x c
ugt c x | eq x 0 | slt x 0 | sgt x -1 | ult x bit | ugt x low | uge x high | sle x max | sgt x min | ult x 1
eq (and x bit) 0 | ne (and x bit) 0 | eq (and x bit) bit | eq (and x y) y | eq (and x high) c | ne (and x c) d
eq (and x (shl 1 y)) 0 | eq (and (shl c y) x) 0 | eq (lshr x s) 0 | ult (lshr x s) c | eq (shl x s) c
eq (add x c) d | eq (xor x c) d | eq (sub c x) d | eq (sub x y) 0 | ne (xor x y) 0 | eq (add x y) x
eq (sub x y) y | eq (add x y) (add x z) | ult (add x c) d | ult (add x y) x | slt (xor x min) c
slt (sub x y) 0 | ult (add x bit) (shl bit 1) | eq (sext (trunc x)) x | eq (zext n) c | slt (zext n) c
ult (sext n) c | eq (sext n) c | slt (sext n) (sext m) | ult (zext n) (zext m) | sgt (zext n) (sext m)
eq (trunc x) c | slt (trunc x) 0 | ult (trunc (lshr x s)) c | eq (urem x c) 0 | eq (srem x c) 0
ne (urem x c) d | eq (srem x bit) 0 | eq (ctpop x) 1 | ult (ctpop x) 2 | eq (ctlz x) w | eq (fshl x x s) 0
eq (or x y) 0 | eq (select p c d) c | ne (zext p) 0 | eq (sext p) -1 | eq (zext p) (zext q) | slt (ashr x s) 0
eq (abs x) c | and (eq x 0) (eq y 0) | or (ne x 0) (ne y 0) | and (slt x 0) (slt y 0)
or (sgt x -1) (sgt y -1) | and (eq x -1) (eq y -1) | or (eq x c) (eq x d) | and (ne x 0) (ne x -1)
and (sge x c) (slt x d) | or (slt x y) (eq x y) | and (ule x y) (sge x y) | or (ult x z) (ult y z)
and (slt x c) (slt y c) | and (eq x y) (eq z c) | xor (slt x y) -1 | xor (and p q) -1 | xor p q | select p q 0
select p -1 q | eq p q
"""

FLOAT = """
fadd x y | fsub x y | fmul x y | fdiv x y | fadd x c | fsub c x | fsub x c | fmul x c | fdiv x c | fdiv c x
fdiv 1 x | fadd x x | fsub x x | fmul x 2 | fmul x -1 | fmul x 1 | fmul x 0 | fadd x 0 | fsub x 0 | fsub 0 x
fdiv x 4 | fneg x | fneg (fneg x) | fneg (fsub x y) | fneg (fmul x c) | fadd x (fneg y) | fsub x (fneg y)
fmul (fneg x) (fneg y) | fsub (fneg x) y | fadd (fmul x y) z | fsub z (fmul x y) | fadd (fadd x c) d
fmul (fmul x c) d | fadd (fmul x -2) y | fabs x | fabs (fneg x) | fneg (fabs x) | sqrt (fabs x) | sqrt x
fdiv 1 (sqrt x) | fma x y z | fma x c d | fma x 1 z | fma x -1 z | fma x 0 z | fma (fneg x) (fneg y) z
fneg (fma x y z) | copysign x y | copysign x c | copysign (fabs x) y | copysign c (fneg y) | minnum x y
maxnum x c | minimum x y | maximum x c | maxnum (minnum x c) d | floor x | ceil x | ftrunc x | rint x
round x | floor (ceil x) | select p x y | select p c d | select (olt x y) x y | select (fugt x y) x y
select (ogt x c) x c | select (olt x 0) (fneg x) x | select (oeq x 0) 0 x | fneg (select p (fneg x) c)
fmul x (select p 1 -1) | fadd x (select p c d)
"""

FLOAT_CONDITION = """
oeq x y | one x y | olt x y | oge x y | fult x y | fuge x c | fune x x | fueq x y | ord x y | uno x c
ole c x | oeq x 0 | olt (fabs x) c | ogt (fneg x) c | olt (fneg x) (fneg y) | xor (olt x y) -1
and (ord x 0) (ord y 0) | or (olt x y) (ogt x y) | and (oge x c) (ole x d) | or (uno x y) (oeq x y)
or (olt x c) (olt y c)
"""


def parse(table):
    """Each idiom as nested lists of words."""
    idioms = []
    for text in table.strip().replace("\n", "|").split("|"):
        stack = [[]]
        for word in text.replace("(", "( ").replace(")", " )").split():
            if word == "(":
                stack.append([])
            elif word == ")":
                inner = stack.pop()
                stack[-1].append(inner)
            else:
                stack[-1].append(word)
        idioms.append(stack[0])
    return idioms
