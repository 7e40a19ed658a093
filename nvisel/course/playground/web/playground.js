// The playground's page. `work` is all that the user has typed; each edit keeps it, and compiles it again.
// A line of IR is the common currency: the cursor in any pane chooses one, and every pane lights its share.

import { Editor } from "./editor.js";
import { Engine } from "./engine.js";
import * as reports from "./reports.js";
import { asWork, keep, kept, onKept, packed, unpacked } from "./work.js";

const PAUSE_MS = 150;
const IR = "input.ll";
const LAUNCH = "launch.toml";
const NO_LAUNCH = `# How to launch a ptx_kernel of the IR.
block = 1
arguments = ["out"]

[buffers]
out = { type = "int32", shape = 8, fill = 0 }
`;
const NOTHING = { ptx: [], opcodes: [], starts: {}, patterns: [] };

const catalogue = await (await fetch("catalogue.json")).json();
const shown = { output: "ptx", tab: "why", stage: "legalised", line: null, problems: [], notices: [] };
let project, work, timer;
let compiled = NOTHING;
let links = kept("links") ?? [];

const bodyOf = (id) => byId(id).querySelector(".body");
const engine = new Engine(showStatus);
const graph = new GraphPane(byId("dag"), (id) =>
  pick(graph.picture.nodes.find((node) => node.id === id).line),
);
const editors = {
  input: new Editor(byId("input"), "LLVM IR", "ir", {
    onEdit: (ir) => edited({ ir }),
    onMove: (line) => pick(compiled.starts[line] ?? line),
  }),
  tables: new Editor(byId("tables"), "TableGen", "tablegen", {
    onEdit(text) {
      const files = { ...work.files, [work.open]: text };
      if (text === catalogue.files[work.open]) delete files[work.open];
      edited({ files });
      showFileNames();
    },
    onMove(line) {
      const users = compiled.patterns.filter(
        ([, file, first, last]) => file === work.open && first <= line && line <= last,
      );
      pick((users.find(([user]) => user === shown.line) ?? users[0])?.[0]);
    },
  }),
  output: new Editor(byId("output"), "Output", "ptx", {
    onMove: (line) => pick(compiled[shown.output][line - 1]?.[1]),
  }),
  run: new Editor(byId("run"), "Launch", null, { onEdit: (launch) => save({ launch }) }),
};

// ---- Showing ----

function showStatus() {
  const doing = { run: "Running", mark: "Marking" }[engine.running?.request.kind] ?? "Compiling";
  const idle = engine.isWarm ? "Ready" : "Stopped. Edit to start again";
  byId("status").value = engine.running ? `${engine.isWarm ? doing : "Loading Python"}\u2026` : idle;
  byId("stop").disabled = !engine.running;
}

/** Buttons of which one is pressed. They are made once, so that one that has the focus keeps it. */
function tabs(id, key, labels, onChoose) {
  for (const [value, label] of Object.entries(labels)) {
    const onclick = () => {
      shown[key] = value;
      for (const each of byId(id).children) each.setAttribute("aria-pressed", each.value === value);
      onChoose();
    };
    byId(id).append(Object.assign(element("button", label), { value, onclick }));
    byId(id).lastChild.setAttribute("aria-pressed", value === shown[key]);
  }
}

const openTab = (name) => byId("tabs").querySelector(`[value=${name}]`).click();
const textOf = (name) => work.files[name] ?? catalogue.files[name];

function showFileNames() {
  const names = [
    ...Object.keys(work.files).filter((name) => !catalogue.files[name]),
    ...Object.keys(catalogue.files),
  ];
  const label = (name) => (catalogue.files[name] && name in work.files ? `${name} (edited)` : name);
  byId("file").replaceChildren(
    ...names.map((name) => new Option(label(name), name, false, name === work.open)),
  );
}

function openFile(name) {
  work.open = name;
  editors.tables.show(`${project.id} ${name}`, textOf(name), name === "given.td");
  showFileNames();
  showProblems();
  light(true);
}

function placeOf({ file, line, column }) {
  const label = `${file}:${line}`;
  const pane = { [IR]: "input", [LAUNCH]: "run" }[file] ?? (textOf(file) !== undefined && "tables");
  const onclick = () => {
    if (pane === "tables") openFile(file);
    editors[pane].goTo(line, column);
  };
  return pane ? Object.assign(element("button.place", label), { onclick }) : label;
}

const listed = (problems) => problems.map((each) => reports.diagnostic(each, placeOf));

function showProblems() {
  const notices = shown.notices.map((message) => ({ severity: "error", message, notes: [] }));
  byId("problems").replaceChildren(...listed([...notices, ...shown.problems]));
  editors.input.underline(shown.problems.filter(({ file }) => file === IR));
  editors.tables.underline(shown.problems.filter(({ file }) => file === work.open));
}

function notify(message) {
  shown.notices = [message];
  showProblems();
}

function showOutput() {
  editors.output.show(shown.output, compiled[shown.output].map(([text]) => text).join("\n"), true);
  light(true);
}

function light(scrolls) {
  const { line } = shown;
  const between = (first, last) => Array.from({ length: last - first + 1 }, (_, at) => first + at);
  editors.input.light(
    Object.keys(compiled.starts)
      .filter((each) => compiled.starts[each] === line)
      .map(Number),
    scrolls,
  );
  editors.output.light(
    compiled[shown.output].flatMap(([, origin], at) => (line && origin === line ? at + 1 : [])),
    scrolls,
  );
  editors.tables.light(
    compiled.patterns.flatMap(([user, file, ...lines]) =>
      user === line && file === work.open ? between(...lines) : [],
    ),
    scrolls && work.open !== "answer.td", // The task, at its top, stays in sight.
  );
}

function pick(line) {
  if (!line || line === shown.line) return;
  shown.line = line;
  light(true);
  if (!timer && engine.worker) showDetails(); // After Stop, a click must not start the same run again.
}

/** An answer about work that is no longer open is dropped. */
async function ask(kind) {
  const asked = project;
  const answer = await engine.ask({ ...work, kind, line: shown.line ?? 0, stage: shown.stage });
  return asked === project ? answer : null;
}

async function showDetails() {
  const { tab, line } = shown;
  for (const name of ["why", "dag", "run", "mark"]) byId(name).hidden = name !== tab;
  byId("stages").hidden = tab !== "dag";
  byId("subject").textContent = tab === "why" && line ? `line ${line}` : "";
  const answer = (tab === "why" || tab === "dag") && compiled !== NOTHING && (await ask(tab));
  if (!answer) return;
  if (answer.nodes) bodyOf("why").replaceChildren(...reports.explanation(answer, placeOf));
  if (tab === "dag") {
    const isSame = JSON.stringify(answer.picture) === JSON.stringify(graph.picture);
    const none = element(
      "div.caption",
      "No DAG: the cursor is outside a function, or it did not get this far.",
    );
    graph.show(isSame ? graph.picture : answer.picture, none);
    graph.mark({
      lit: new Set(answer.picture?.nodes.filter((node) => node.lines.includes(line)).map(({ id }) => id)),
    });
    if (shown.tab === "dag") byId("subject").textContent = answer.title ?? "";
  }
}

// ---- Compiling, running and marking ----

async function compile() {
  timer = null;
  const answer = await ask("compile");
  if (!answer) return;
  shown.problems = answer.problems;
  showProblems();
  for (const id of ["output", "why", "dag"]) byId(id).classList.toggle("stale", !answer.ptx);
  if (!answer.ptx) return;
  compiled = answer;
  shown.line = compiled.starts[shown.line] ?? shown.line ?? compiled.telling;
  byId("target").textContent = compiled.target;
  showOutput();
  showDetails();
}

async function act() {
  const kind = work.exercise ? "mark" : "run";
  openTab(kind);
  bodyOf(kind).replaceChildren();
  const asked = work;
  const answer = await ask(kind);
  if (!answer) return;
  byId(kind).classList.toggle("stale", asked !== work);
  const outcome = answer.verdict ? [reports.verdict(answer)] : answer.buffers ? reports.results(answer) : [];
  bodyOf(kind).replaceChildren(...outcome, ...listed(answer.problems));
  editors.run.underline(answer.problems.filter(({ file }) => file === LAUNCH));
}

// ---- Keeping and opening work ----

function store(key, value) {
  try {
    keep(key, value);
  } catch {
    notify("This browser will not store your work, so a reload would lose it. Link makes a copy.");
  }
}

function save(changes) {
  work = { ...work, ...changes };
  shown.notices = [];
  for (const id of ["run", "mark"]) bodyOf(id).parentElement.classList.add("stale");
  store(project.id, work);
  history.replaceState(null, "", `#${project.id}`);
}

function edited(changes) {
  save(changes);
  clearTimeout(timer);
  timer = setTimeout(compile, PAUSE_MS);
}

const groups = () => ({ Examples: catalogue.examples, Exercises: catalogue.exercises, "From links": links });
const projects = () => Object.values(groups()).flat();

function open(chosen, given = kept(chosen.id) ?? chosen.work) {
  [project, work, compiled] = [chosen, asWork(given, catalogue), NOTHING];
  work.launch ||= NO_LAUNCH;
  Object.assign(shown, { line: null, problems: [], notices: [] });
  history.replaceState(null, "", `#${project.id}`);
  byId("project").replaceChildren(
    ...Object.entries(groups()).flatMap(([label, members]) => {
      const options = members.map(({ id, title }) => new Option(title, id, false, id === project.id));
      return options.length ? Object.assign(element("optgroup", options), { label }) : [];
    }),
  );
  byId("flags").value = work.flags;
  byId("act").textContent = work.exercise ? "Mark" : "Run";
  for (const tab of byId("tabs").children) tab.hidden = tab.value === (work.exercise ? "run" : "mark");
  bodyOf("why").replaceChildren();
  bodyOf("run").replaceChildren(
    element("p", "Run launches the kernel on the CPU executor, and shows its buffers."),
  );
  bodyOf("mark").replaceChildren(
    element("p", "Mark checks answer.td, against the exercise's own IR and target."),
  );
  editors.input.show(project.id, work.ir);
  editors.run.show(project.id, work.launch);
  openFile(work.open);
  showOutput();
  openTab(shown.tab === "dag" ? "dag" : "why");
  store("last", project.id);
  compile();
}

/** A link's work becomes a project of its own, so that it never replaces the user's. */
async function openAddress() {
  const name = location.hash.slice(1);
  const find = (id) => projects().find((each) => each.id === id || encodeURI(each.id) === id);
  const usual = find(name) ?? find(kept("last")) ?? projects()[0];
  if (!name.startsWith("work=")) return open(usual);
  try {
    const linked = asWork(await unpacked(name.slice("work=".length)), catalogue);
    links = kept("links") ?? links;
    let found = links.find((each) => !kept(each.id) && JSON.stringify(each.work) === JSON.stringify(linked));
    if (!found)
      links.push((found = { id: `link-${Date.now()}`, title: `Link ${links.length + 1}`, work: linked }));
    open(found);
    store("links", links);
  } catch (problem) {
    open(usual);
    notify(`This link cannot be opened: ${problem.message}.`);
  }
}

async function share() {
  history.replaceState(null, "", `#work=${await packed(work)}`);
  byId("status").value = "The link is in the address bar";
  await navigator.clipboard?.writeText(location.href).then(
    () => (byId("status").value = "The link is copied"),
    () => {},
  );
}

tabs("outputs", "output", { ptx: "PTX", opcodes: "Opcodes" }, showOutput);
tabs("tabs", "tab", { why: "Why", dag: "DAG", run: "Run", mark: "Mark" }, showDetails);
tabs(
  "stages",
  "stage",
  { built: "built", combined: "combined", legalised: "legalised", selected: "selected" },
  showDetails,
);
byId("project").onchange = ({ target }) => open(projects().find(({ id }) => id === target.value));
byId("file").onchange = ({ target }) => openFile(target.value);
byId("flags").oninput = ({ target }) => edited({ flags: target.value });
byId("stop").onclick = () => engine.stop();
byId("act").onclick = act;
byId("share").onclick = share;
byId("reset").onclick = () => {
  if (!confirm("Discard your changes to this example or exercise?")) return;
  store(project.id, null);
  open(project, project.work);
};
bodyOf("dag").onkeydown = ({ key }) => {
  const [across, down] =
    { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key] ?? [];
  if (graph.scene && across !== undefined)
    graph.place(graph.view.x + 60 * across, graph.view.y + 60 * down, graph.view.scale, true);
};
addEventListener("keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && act());
addEventListener("hashchange", openAddress);
onKept((key) => key === project.id && open(project));
await openAddress();
