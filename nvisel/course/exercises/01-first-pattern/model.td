def : Pat<(and i32:$a, (not i32:$b)), (ANDN $a, $b)>;
