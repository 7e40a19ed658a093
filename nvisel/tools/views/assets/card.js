// The card under the panes: what a node was, which patterns were tried for it, and the TableGen of each.

const data = JSON.parse(byId("data").textContent);

const OUTCOMES = { chosen: "\u2713", rejected: "\u2715", outranked: "\u2248" };

/** Why a node needs no pattern. */
const UNSELECTED = {
  EntryToken: "The start of every chain in the block. It becomes no instruction.",
  TokenFactor:
    "It joins chains that may run in any order: its user waits for them all. It becomes no instruction.",
  CopyToReg: "It leaves a value in a virtual register for another block. The copy is usually coalesced away.",
  CopyFromReg:
    "It reads a virtual register that another block, or a phi, defines. It becomes no instruction.",
  inlineasm: "Inline assembly is not selected: its text is printed with the operands filled in.",
  freeze: "A register holds one value, however undefined, so a plain copy freezes it.",
};

/** Make a pane a tab stop, in which Up and Down click the item before or after the current one. */
function walkable(pane, selector, label) {
  Object.assign(pane, { tabIndex: 0, role: "group", ariaLabel: `${label}; Up and Down choose one` });
  pane.addEventListener("click", ({ target }) => {
    pane.querySelector(".cursor")?.classList.remove("cursor");
    target.closest(selector)?.classList.add("cursor");
  });
  pane.addEventListener("keydown", (event) => {
    const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const items = [...pane.querySelectorAll(selector)];
    if (!direction || !items.length) return;
    event.preventDefault();
    const at = [".cursor", ".lit, .shown"]
      .map((mark) => items.findIndex((item) => item.matches(mark)))
      .find((index) => index >= 0);
    const next = at === undefined ? items.at(Math.min(direction, 0)) : items[at + direction];
    next?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    if (next && !next.closest("svg")) scrollTo(pane, [next]);
  });
}

function panel(title, subtitle, kind, ...children) {
  return element(
    "section",
    element("h2", title, element("small", subtitle)),
    element(`div.body.${kind}`, ...children),
  );
}

const code = (text, language = "tablegen") => element("code", coloured(text, language));
const chip = (...parts) => element("code.chip", ...parts);
const placeOf = ([file, line]) => `${data.files[file].name}:${line}`;

function facts(rows) {
  const given = rows.filter(([, content]) => content && content.length !== 0);
  return element(
    "div.facts",
    given.map(([label, content]) => [element("div", label), element("div", content)]),
  );
}

function stepRows(steps) {
  return steps.map(({ kind, rule, detail }) => [
    kind,
    [element("b", rule), detail && [": ", /^t\d/.test(detail) ? code(detail) : detail]],
  ]);
}

function remarks(list) {
  return list.map(({ place, message }) => element("p", place && element("code.soft", `${place}  `), message));
}

function errorText(error) {
  return element(
    "div.prose",
    element("p.problem", error.place && `${error.place}: `, error.message),
    remarks(error.notes),
  );
}

function decisionPanel(choice, steps, isCompiled) {
  const winner = choice.candidates.find(([, outcome]) => outcome === "chosen");
  const pattern = winner && data.patterns[winner[0]];
  const slotChip = ([name, text, value]) =>
    chip(
      element("span.name", `$${name}`),
      ` = ${text}`,
      value && value !== text && element("span.soft", ` (${value})`),
    );
  const opcodes = choice.instructions.map((each) => each.opcode).join(" + ");
  const outcome = choice.failed ? "cannot be selected" : `becomes ${opcodes || "no instruction"}`;
  return panel(
    `t${choice.node}`,
    outcome,
    "prose",
    facts([
      ["flags", choice.flags.map(([name, value]) => chip(`${name} = `, element("b", value)))],
      ["node", !pattern && code(choice.text)],
      ["matches", pattern && code(pattern.source)],
      ["gives", pattern && code(pattern.result)],
      ["folds in", choice.covered.map((id) => chip(`t${id}`))],
      ["requires", pattern && pattern.requires.join(", ")],
      ...choice.instructions.flatMap(({ opcode, asm, ptx, slots }) => [
        ["prints", code(asm, "ptx")],
        ["slots", slots.map(slotChip)],
        ["later", ptx === null && isCompiled && `a pass removes or replaces this ${opcode}`],
      ]),
      ["dropped", choice.dropped.join(", ")],
      ...stepRows(steps),
    ]),
  );
}

/** Ranges of lines, in the order of their files. Those that are only there as context are faint. */
function quotation(label, main, context = []) {
  const rows = new Map();
  for (const range of [...context, main]) {
    const [file, first, last] = range;
    for (let line = first; line <= last; line++)
      rows.set(`${file}:${line}`, { file, line, isContext: range !== main });
  }
  const sorted = [...rows.values()].sort(
    (a, b) => (a.file !== main[0]) - (b.file !== main[0]) || a.file - b.file || a.line - b.line,
  );
  return [
    element("div.caption", `${label} \u00b7 ${placeOf(main)}`),
    sorted.flatMap(({ file, line, isContext }, index) => {
      const row = codeLine(data.files[file].lines[line], "tablegen", line);
      row.classList.toggle("context", isContext);
      const isNewFile = index && file !== sorted[index - 1].file;
      return isNewFile ? [element("div.caption", `by way of ${data.files[file].name}`), row] : row;
    }),
  ];
}

function definitions(choice, number) {
  const pattern = data.patterns[number];
  const isChosen =
    !pattern || choice.candidates.some(([each, outcome]) => each === number && outcome === "chosen");
  const instructions = (isChosen ? choice.instructions : []).filter(
    ({ quote }) => `${quote}` !== `${pattern?.quote}`,
  );
  return element(
    "div",
    pattern && quotation(`The pattern for ${pattern.name}`, pattern.quote, pattern.trail),
    !isChosen &&
      element(
        "div.prose",
        facts([
          ["matches", code(pattern.source)],
          ["gives", code(pattern.result)],
        ]),
      ),
    instructions.flatMap(({ opcode, quote }) => quotation(`The instruction ${opcode}`, quote)),
  );
}

function candidateRow([number, outcome, reasons]) {
  const pattern = data.patterns[number];
  const [first = "chosen", ...others] = reasons.map((each) => data.reasons[each]);
  const row = element(
    `div.candidate.${outcome}`,
    element("span.mark", OUTCOMES[outcome]),
    element("code", breakable(pattern.name)),
    element(
      "span.why",
      outcome === "outranked" && "fits, but ",
      first,
      others.map((each) => element("span.more", `; ${each}`)),
    ),
    element("span.soft", `${pattern.complexity}`),
  );
  row.title = `${pattern.source}\ncomplexity ${pattern.complexity}, ${placeOf(pattern.quote)}`;
  return row;
}

function showChoice(choice, steps, isCompiled) {
  const rows = choice.candidates.map(candidateRow);
  const standIn =
    choice.standIn &&
    element(
      "div.prose",
      element(
        "p",
        "No pattern chose this. LLVM selects it in C++, in ",
        element("code", choice.standIn),
        ", and nvisel has a stand-in for that.",
      ),
    );
  const further =
    choice.further && element("div.caption", `and ${choice.further} that are further from fitting`);
  const none =
    !rows.length && !standIn && element("div.prose", "The description has no pattern for this node.");
  const tried = panel(
    "Patterns",
    rows.length && "in priority order, with their complexity",
    "candidates",
    standIn,
    none,
    rows,
    further,
  );
  walkable(tried.lastChild, ".candidate", "Patterns");
  const source = panel("TableGen", "", "code");
  source.classList.add("definition");
  const open = (number) => {
    rows.forEach((row, index) => row.classList.toggle("shown", choice.candidates[index][0] === number));
    source.lastChild.replaceChildren(definitions(choice, number));
  };
  rows.forEach((row, index) => row.addEventListener("click", () => open(choice.candidates[index][0])));
  byId("card").replaceChildren(decisionPanel(choice, steps, isCompiled), tried, source);
  open(choice.standIn ? null : choice.nearest);
  scrollTo(
    tried.lastChild,
    rows.filter((row) => row.matches(".shown")),
  );
}

/** For a node or a line that no pattern was tried for. */
function showRemark(title, text, remark, steps) {
  byId("card").replaceChildren(
    panel(
      title,
      "",
      "prose",
      element("p", remark),
      facts([["node", text && code(text)], ...stepRows(steps)]),
    ),
  );
}

function showGuide() {
  byId("card").replaceChildren(byId("guide").content.cloneNode(true));
  if (data.warnings.length) byId("card").prepend(panel("Warnings", "", "prose", remarks(data.warnings)));
}
