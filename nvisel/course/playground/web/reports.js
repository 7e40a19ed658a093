// Answers from bench.py in, elements out. `element`, from text.js, takes a string only ever as text.
// `placeOf(thing)` makes the link to a thing's file and line.

const OUTCOMES = { chosen: "chosen", outranked: "fits", rejected: "no" };

export function diagnostic(problem, placeOf) {
  return element(
    "div.diagnostic",
    problem.file && [placeOf(problem), ": "],
    element(`span.${problem.severity}`, `${problem.severity}: `),
    problem.message,
    problem.notes.map((each) => diagnostic(each, placeOf)),
  );
}

function decision({ node, flags, standIn, ptx, dropped, candidates, further }, placeOf) {
  const reason = ({ why, reasons }) => Object.assign(element("span", why), { title: reasons.join("\n") });
  const row = (each) =>
    element(
      `tr.${each.outcome}`,
      [OUTCOMES[each.outcome], element("code", each.name), reason(each), placeOf(each)].map((cell) =>
        element("td", cell),
      ),
    );
  const chips = Object.entries(flags).map(([name, value]) => element("span.chip", `${name} = ${value}`));
  return element(
    "div.decision",
    element("div", chips.length ? chips : element("code", coloured(node, "tablegen"))),
    standIn && element("div", `Selected by a stand-in for LLVM's C++: ${standIn}`),
    element("table", candidates.map(row)),
    further && element("div.soft", `${further} more patterns are further from fitting.`),
    ptx.map((line) => element("div", element("code", coloured(line, "ptx")))),
    dropped.length && element("div.soft", `Dropped: ${dropped.join(", ")}`),
  );
}

export function explanation({ nodes, steps }, placeOf) {
  const none = "No node of this line reaches selection. Put the cursor on another instruction.";
  return [
    ...nodes.map((each) => decision(each, placeOf)),
    element("div.caption", !nodes.length && none),
    ...steps.map((each) => element("div.caption", each)),
  ];
}

export function results({ kernel, printed, buffers }) {
  const buffer = ({ name, type, values, row, further, changed }) =>
    element(
      "p",
      element("b", name),
      element("span.soft", ` ${type}${changed ? "" : ", unchanged"}`),
      element(
        "code",
        values.map((each, at) => each + ((at + 1) % row ? " " : "\n")).join(""),
        further && `and ${further} more`,
      ),
    );
  return [
    element("p.passed", `${kernel} ran on the CPU executor.`),
    element("div.diagnostic", printed),
    ...buffers.toSorted((a, b) => b.changed - a.changed).map(buffer),
  ];
}

export const verdict = ({ verdict, summary }) =>
  verdict === "passed"
    ? element("p.passed", `Passed: ${summary}.`)
    : element("p.problem", `Not yet: ${verdict}.`);
