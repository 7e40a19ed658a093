// Flags packed into a constant argument of an intrinsic.
//
// A layout is a list of named fields. Patterns get their integers from it through Encode, and nvisel
// reads the same list to show a call's flags by name and to say which field of a bad word is at fault.

// `width` bits from bit `low` up. `values` names the legal values from 0 on; a plain bit needs none.
class FlagField<string name, int low = 0, int width = 1, list<string> values = []> {
  string Name = name;
  int Low = low;
  int Width = width;
  list<string> Values = values;

  int Mask = !shl(!sub(!shl(1, width), 1), low);
  assert !le(!size(values), !shl(1, width)), name # " has more values than its bits can hold";
}

// Argument number `argument` of `op`, counted from 0, has this layout. Other bits must be zero.
// `without` names values that are not meant to have a pattern here, so that lint sees no hole.
class FlagWord<Intrinsic op, int argument, list<FlagField> fields, list<string> without = []> {
  Intrinsic Op = op;
  int Argument = argument;
  list<FlagField> Fields = fields;
  list<string> Without = without;

  assert !eq(!foldl(0, fields, sum, f, !add(sum, f.Mask)), !foldl(0, fields, all, f, !or(all, f.Mask))),
         "two fields of a flag word of " # op # " share a bit";
}

// From a value for each field to the integer.
class Encode<list<FlagField> fields, list<int> values> {
  int Word = !foldl(0, !range(fields), word, at, !or(word, !shl(values[at], fields[at].Low)));

  assert !empty(!filter(at, !range(fields), !ne(!srl(values[at], fields[at].Width), 0))),
         "a value is too wide for its field: " # !interleave(values, ", ");
}

// From the integer to the value of one field.
class Decode<FlagField flag, int word> {
  int Value = !srl(!and(word, flag.Mask), flag.Low);
}
