// What is shown and what is lit. Every click and key comes down to `open` and then `light`.
//
// A node keeps its id from stage to stage, a choice ties ids before selection to ids after it, a node knows
// its line of IR and all the lines folded into it, and a line of PTX knows its line of IR, block and node.

const STAGES = ["built", "combined", "legalised"];

/** `focus` is the argument of the last `light`, and `place` the choice in this block that stepping goes on from. */
const state = { fn: null, block: null, stage: "legalised", focus: {}, place: null, showsGuide: false };
const before = new GraphPane(byId("before"), pickBefore);
const after = new GraphPane(byId("after"), pickAfter);
const irPane = byId("ir").querySelector(".body");
const ptxPane = byId("ptx").querySelector(".body");
let irRows = [];
let ptxRows = [];

function pictureOf(block, stage) {
  const picture = block?.stages[stage];
  return typeof picture === "string" ? block.stages[picture] : picture;
}

const nodesOf = (block, stage) => pictureOf(block, stage)?.nodes ?? [];
const nodeOf = (stage, id) => nodesOf(state.block, stage).find((node) => node.id === id);
const choices = () => state.block?.choices ?? [];
const linesOf = (block) =>
  new Set([block?.label, ...STAGES.flatMap((stage) => nodesOf(block, stage).flatMap((node) => node.lines))]);

/** A function that failed may not have reached the stage that was asked for. */
const shownStage = () =>
  STAGES.slice(0, STAGES.indexOf(state.stage) + 1).findLast((stage) => pictureOf(state.block, stage));

// ---- Showing a function and a block ----

function fillOptions(select, labels) {
  select.replaceChildren(...labels.map((label) => element("option", label)));
  select.hidden = !labels.length;
}

function linked(row, onclick) {
  row.classList.add("linked");
  row.addEventListener("click", onclick);
}

/** An error shows in place of the DAG that it prevented, or else here. */
function withoutPtx({ blocks, error }) {
  const isLate = pictureOf(blocks.at(-1), "selected");
  return isLate ? errorText(error) : element("div.caption", "None: the function did not compile.");
}

function openFunction(fn) {
  byId("function").selectedIndex = data.functions.indexOf(fn);
  fillOptions(
    byId("block"),
    fn.blocks.map((block) => block.title),
  );
  const starts = new Map();
  for (const [first, last] of fn.continued)
    for (let line = first; line <= last; line++) starts.set(line, first);
  irRows = fn.ir.map((text, index) => {
    const number = fn.firstLine + index;
    const row = codeLine(text, "ir", number);
    const line = starts.get(number) ?? number;
    if (!/^\s*(;|}?\s*$)/.test(text)) linked(row, () => pickLine(line));
    return { row, line };
  });
  ptxRows = fn.ptx.map(([text, line, block, node]) => {
    const instruction = { row: codeLine(text, "ptx"), line, block: fn.blocks[block], node };
    if (line !== undefined) linked(instruction.row, () => pickInstruction(instruction));
    return instruction;
  });
  irPane.replaceChildren(element("div", batched(irRows.map(({ row }) => row))));
  ptxPane.replaceChildren(element("div", fn.error && withoutPtx(fn), batched(ptxRows.map(({ row }) => row))));
  irPane.scrollTop = ptxPane.scrollTop = 0;
}

function open(fn, block) {
  if (fn !== state.fn) openFunction(fn);
  const isSameBlock = block === state.block;
  Object.assign(state, { fn, block, place: isSameBlock ? state.place : null });
  byId("block").selectedIndex = fn.blocks.indexOf(block);
  const lines = linesOf(block);
  for (const { row, line } of irRows) row.classList.toggle("here", lines.has(line));
  for (const each of ptxRows) each.row.classList.toggle("here", each.block === block);
  byId("stages").replaceChildren(
    ...STAGES.map((stage) => {
      const tab = element("button", stage);
      const twin = block?.stages[stage];
      tab.disabled = !twin;
      tab.title = typeof twin === "string" ? `The same as ${twin}` : `The DAG once it is ${stage}`;
      tab.classList.toggle("unchanged", typeof twin === "string");
      tab.setAttribute("aria-pressed", stage === shownStage());
      tab.onclick = () => {
        state.stage = stage;
        open(fn, block);
        light(state.focus);
        byId("stages").children[STAGES.indexOf(stage)].focus();
      };
      return tab;
    }),
  );
  before.show(
    pictureOf(block, shownStage()),
    element("div.caption", "None: the error came before the DAG was built."),
    isSameBlock,
  );
  after.show(pictureOf(block, "selected"), fn.error && errorText(fn.error), isSameBlock);
}

// ---- Lighting ----

/**
 * A focus is a `choice`, or else a `node` that needed none, or else a `line` with a `remark`, or nothing.
 * A `row` of PTX is lit too. While `isStepping`, whatever later choices will make is faint.
 */
function light(focus) {
  Object.assign(state, { focus, place: focus.choice ?? state.place });
  for (const each of document.querySelectorAll(".cursor")) each.classList.remove("cursor");
  const { choice, node, isStepping } = focus;
  const { fn, block } = state;
  const step = choices().indexOf(choice);
  const covered = new Set(choice?.covered);
  const line = focus.line ?? (choice ? nodeOf("legalised", choice.node) : node)?.line;
  const litLines = litLinesOf(focus);
  const onLine = (stage) =>
    new Set(
      nodesOf(block, stage)
        .filter((each) => each.lines.includes(line))
        .map((each) => each.id),
    );
  const [lit, made] = (choice ? [[choice.node], choice.made] : [[node?.id], [node?.id]]).map(
    (ids) => new Set(ids),
  );
  const [past, future] = isStepping ? [choices().slice(0, step + 1), choices().slice(step + 1)] : [[], []];
  const pending = new Set(future.flatMap((each) => each.made));
  for (const each of past) for (const id of each.made) pending.delete(id);
  const kin = onLine("selected");
  const isAsMatched = pictureOf(block, shownStage()) === pictureOf(block, "legalised");

  before.mark({
    lit,
    covered,
    kin: onLine(shownStage()),
    bindings: isAsMatched ? choice?.bindings : [],
    done: new Set(past.flatMap((each) => [each.node, ...each.covered])),
    failed: new Set(
      choices()
        .filter((each) => each.failed)
        .map((each) => each.node),
    ),
  });
  after.mark({ lit: made, kin, pending });
  for (const each of irRows) {
    each.row.classList.toggle("lit", litLines.has(each.line));
    each.row.classList.toggle("failed", each.line === fn.error?.line);
  }
  for (const each of ptxRows) {
    for (const [mark, ids] of Object.entries({ lit: made, kin, pending }))
      each.row.classList.toggle(mark, each.block === block && ids.has(each.node));
  }
  focus.row?.classList.add("lit");
  for (const pane of [irPane, ptxPane]) {
    const found = [".lit", ".kin", ".here"]
      .map((mark) => [...pane.querySelectorAll(mark)])
      .find((rows) => rows.length);
    if (found && !(line && found[0].matches(":not(.lit, .kin)"))) scrollTo(pane, found);
  }

  showCard(false);
  showProgress(step);
}

function litLinesOf({ choice, node, line }) {
  const nodes = choice ? [choice.node, ...choice.covered].map((id) => nodeOf("legalised", id)) : [node];
  return new Set([line, ...nodes.flatMap((each) => each?.lines)].filter(Boolean));
}

/** The guide takes the card's place and changes nothing else. */
function showCard(showsGuide) {
  const { fn, focus } = state;
  const { choice, node, line, remark } = focus;
  const lines = litLinesOf(focus);
  const steps = fn.steps.filter((each) => lines.has(each.line));
  state.showsGuide = showsGuide || !(choice || remark);
  byId("help").ariaPressed = state.showsGuide;
  if (state.showsGuide) showGuide();
  else if (choice) showChoice(choice, steps, !fn.error);
  else showRemark(node ? `t${node.id}` : line ? `Line ${line}` : "PTX", node?.text, remark, steps);
}

function showProgress(step) {
  const count = choices().length;
  Object.assign(byId("progress"), {
    max: Math.max(count - 1, 0),
    value: Math.max(step, 0),
    disabled: !count,
  });
  byId("step").value = step < 0 ? `${count} step${count === 1 ? "" : "s"}` : `step ${step + 1} of ${count}`;
  byId("first").disabled = !pictureOf(state.block, "legalised");
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
}

// ---- Picking ----

const choiceFor = (id) =>
  choices().find((each) => each.node === id) ?? choices().find((each) => each.covered.includes(id));

function withoutChoice(node) {
  if (UNSELECTED[node.opcode]) return UNSELECTED[node.opcode];
  if (!pictureOf(state.block, "selected")) return "The function failed before this node was selected.";
  if (!nodeOf("legalised", node.id))
    return "A combine or a legalisation replaced this node before selection.";
  return "It needs no instruction: the patterns chosen for its users do without it.";
}

function pickBefore(id, leaf) {
  const node = nodeOf(shownStage(), id);
  const choice = choiceFor(leaf) ?? choiceFor(id);
  light(choice ? { choice, line: node.line } : { node, remark: withoutChoice(node) });
}

function pickAfter(id) {
  const node = nodeOf("selected", id);
  const choice = choices().find((each) => each.made.includes(id));
  if (choice || node) light(choice ? { choice } : { node, remark: withoutChoice(node) });
}

const NO_NODE =
  "No node reaches selection for this line. A phi, an unused value and a cast that costs nothing have none, " +
  "and a pass may rewrite other instructions to do without it.";
const HIDDEN = "This line's block is not on the page, which --block or --line has narrowed.";
const UNFINISHED = "The function failed before this line's block was selected.";
const ADDED = "No node stands for this instruction: it was added after selection, as jumps and copies are.";

function pickInstruction({ row, line, block, node }) {
  if (block) {
    open(state.fn, block);
    pickAfter(node);
  } else {
    light({ row, line, remark: state.fn.hidden.includes(line) ? HIDDEN : ADDED });
  }
}

/** Which of a line's nodes speaks for it: a failure, then an intrinsic or a call, then one that is printed. */
const TELLING = [
  (choice) => choice.failed,
  (choice) => /\.|::CALL$/.test(choice.root),
  (choice) => choice.instructions.some((each) => each.ptx),
];

function pickLine(line) {
  const { fn } = state;
  const blocks = [state.block, ...fn.blocks].filter((each) => each && linesOf(each).has(line));
  const block =
    blocks.find((each) => nodesOf(each, "legalised").some((node) => node.lines.includes(line))) ?? blocks[0];
  if (block) open(fn, block);
  const own = nodesOf(block, "legalised")
    .filter((node) => node.lines.includes(line))
    .reverse()
    .sort((a, b) => (b.line === line) - (a.line === line));
  const found = own.map((node) => choiceFor(node.id)).filter(Boolean);
  const choice = TELLING.map((test) => found.find(test)).find(Boolean) ?? found[0];
  const node = own.find((each) => !/^(CopyToReg|CopyFromReg|TokenFactor)$/.test(each.opcode)) ?? own[0];
  if (line === fn.error?.line && !choice) light({ line, remark: fn.error.message });
  else if (choice) light({ choice, line });
  else if (node) light({ node, remark: withoutChoice(node) });
  else if (block?.label === line) light({});
  else if (fn.hidden.includes(line)) light({ line, remark: HIDDEN });
  else light({ line, remark: fn.unfinished.includes(line) ? UNFINISHED : NO_NODE });
}

// ---- Stepping ----

/** The next or the previous choice and its block, which may be another. */
function neighbour(direction) {
  const all = state.fn.blocks.flatMap((block) => block.choices.map((choice) => ({ block, choice })));
  const at = all.findIndex(({ choice }) => choice === state.place);
  if (at >= 0) return all[at + direction];
  const place = state.fn.blocks.indexOf(state.block);
  const isEarlier = ({ block }) => state.fn.blocks.indexOf(block) < place;
  return direction > 0 ? all.find((each) => !isEarlier(each)) : all.findLast(isEarlier);
}

function stepTo(block, choice) {
  if (!choice) return;
  state.stage = "legalised";
  open(state.fn, block);
  light({ choice, isStepping: true });
}

/** The root comes last in a picture. It may be a node that needs no pattern. */
function stepToRoot() {
  const root = nodesOf(state.block, "legalised").at(-1);
  if (!root) return;
  const choice = choiceFor(root.id);
  Object.assign(state, { stage: "legalised", place: null });
  open(state.fn, state.block);
  light({ ...(choice ? { choice } : { node: root, remark: withoutChoice(root) }), isStepping: true });
}

function stepBy(direction) {
  const { block, choice } = neighbour(direction) ?? {};
  stepTo(block, choice);
}

function enter(fn, block) {
  open(fn, block);
  const choice = choices().find((each) => each.failed);
  const line = pictureOf(block, "selected") ? null : fn.error?.line;
  light(choice ? { choice } : line ? { line, remark: fn.error.message } : {});
}

const enterFunction = (fn) => enter(fn, fn.blocks.at(fn.error ? -1 : 0));

function moveBlock(direction) {
  const block = state.fn.blocks[state.fn.blocks.indexOf(state.block) + direction];
  if (block) enter(state.fn, block);
}

const bothPanes = (action) => () => [before, after].forEach(action);

const KEYS = {
  ArrowRight: () => stepBy(1),
  ArrowLeft: () => stepBy(-1),
  Home: stepToRoot,
  End: () => stepTo(state.block, choices().at(-1)),
  "]": () => moveBlock(1),
  "[": () => moveBlock(-1),
  "+": bothPanes((pane) => pane.zoom(1.25)),
  "=": bothPanes((pane) => pane.zoom(1.25)),
  "-": bothPanes((pane) => pane.zoom(0.8)),
  0: bothPanes((pane) => pane.fit()),
  Escape: () => showCard(!state.showsGuide),
};

function resize(gutter, start) {
  const sides = [gutter.previousElementSibling, gutter.nextElementSibling];
  const isAcross = gutter.parentElement === byId("panes");
  const [first, second] = sides.map((side) => (isAcross ? side.offsetWidth : side.offsetHeight));
  const growth = sides.reduce((sum, side) => sum + +getComputedStyle(side).flexGrow, 0);
  start.preventDefault();
  follow(start, (across, down) => {
    const share = Math.min(Math.max((first + (isAcross ? across : down)) / (first + second), 0.05), 0.95);
    sides[0].style.flexGrow = growth * share;
    sides[1].style.flexGrow = growth * (1 - share);
  });
}

function start() {
  document.title = `${data.file} \u00b7 nvisel dag`;
  byId("file").textContent = data.file;
  byId("target").textContent = data.target;
  const { length } = data.warnings;
  if (length)
    byId("help").append(element("span.problem", ` and ${length} warning${length === 1 ? "" : "s"}`));
  fillOptions(
    byId("function"),
    data.functions.map((fn) => `@${fn.name}${fn.error ? " (fails)" : ""}`),
  );
  byId("function").onchange = ({ target }) => enterFunction(data.functions[target.selectedIndex]);
  byId("block").onchange = ({ target }) => enter(state.fn, state.fn.blocks[target.selectedIndex]);
  byId("progress").oninput = ({ target }) => stepTo(state.block, choices()[target.value]);
  for (const [id, key] of Object.entries({
    first: "Home",
    previous: "ArrowLeft",
    next: "ArrowRight",
    help: "Escape",
  }))
    byId(id).onclick = KEYS[key];
  for (const gutter of document.querySelectorAll(".gutter"))
    gutter.onpointerdown = (event) => resize(gutter, event);
  addEventListener(
    "resize",
    bothPanes((pane) => {
      pane.settle(pane.picture);
      if (!pane.isAdjusted) pane.mark(pane.marks);
    }),
  );
  walkable(irPane, ".linked", "Lines of IR");
  walkable(before.body, ".linked", "Nodes before selection");
  walkable(after.body, ".linked", "Selected nodes");
  walkable(ptxPane, ".linked", "Lines of PTX");
  addEventListener("keydown", (event) => {
    // AltGr, which types the brackets on many keyboards, counts as both Ctrl and Alt.
    if (!Object.hasOwn(KEYS, event.key) || event.metaKey || event.ctrlKey !== event.altKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });

  const failed = data.functions.find((fn) => fn.error);
  if (failed || !data.opening) {
    enterFunction(failed ?? data.functions[0]);
  } else {
    const [fn, block, choice] = data.opening;
    open(data.functions[fn], data.functions[fn].blocks[block]);
    light({ choice: choices()[choice] });
  }
}

start();
