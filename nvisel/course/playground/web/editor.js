// A pane of text, on CodeMirror. It holds several files, each with its own history, and can light lines.
// Tab is left to the browser, so that the keyboard can always leave it.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, MatchDecorator, ViewPlugin } from "@codemirror/view";

const setLit = StateEffect.define();
const litLines = StateField.define({
  create: () => Decoration.none,
  update: (lit, change) => change.effects.find((each) => each.is(setLit))?.value ?? lit.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** By the grammars of the DAG page, in text.js. */
function colours(language) {
  const matcher = new MatchDecorator({
    regexp: LANGUAGES[language],
    decoration: ({ groups }) => Decoration.mark({ class: Object.keys(groups).find((name) => groups[name]) }),
  });
  return ViewPlugin.define(
    (view) => ({
      marks: matcher.createDeco(view),
      update(change) {
        this.marks = matcher.updateDeco(change, this.marks);
      },
    }),
    { decorations: ({ marks }) => marks },
  );
}

/** Left to the browser, lines that arrive as one input cost CodeMirror the break above the first drawn line. */
const severalLines = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data?.includes("\n")) return false;
    if (!view.state.readOnly) view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type" });
    return true;
  },
});

export class Editor {
  /** `onEdit` gets the new text, and `onMove` the line that the user has put the cursor on. */
  constructor(section, label, language, { onEdit, onMove }) {
    this.extensions = [
      lineNumbers(),
      history(),
      litLines,
      severalLines,
      language ? colours(language) : [],
      EditorView.lineWrapping,
      EditorState.tabSize.of(2),
      keymap.of(
        [...defaultKeymap, ...historyKeymap, ...searchKeymap].filter(({ key }) => key !== "Mod-Enter"),
      ),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of(({ docChanged, selectionSet, state }) => {
        if (this.isReplacing) return;
        if (docChanged) onEdit(state.doc.toString());
        if (selectionSet) onMove?.(state.doc.lineAt(state.selection.main.head).number);
      }),
    ];
    this.states = new Map();
    this.view = new EditorView({ parent: section.querySelector(".editor") });
  }

  /** `key` tells one file from another. */
  show(key, text, isReadOnly = false) {
    const { view } = this;
    if (key !== this.key) {
      this.states.set(this.key, view.state);
      const extensions = [this.extensions, EditorState.readOnly.of(isReadOnly)];
      view.setState(this.states.get(key) ?? EditorState.create({ doc: text, extensions }));
      view.dispatch({ effects: EditorView.scrollIntoView(view.state.selection.main.head, { y: "center" }) });
      this.key = key;
    }
    // Only what differs is replaced, so the scroll position and the cursor stay.
    const old = view.state.doc.toString();
    const shorter = Math.min(old.length, text.length);
    let [from, same] = [0, 0];
    while (from < shorter && old[from] === text[from]) from++;
    while (from + same < shorter && old.at(-1 - same) === text.at(-1 - same)) same++;
    this.isReplacing = true;
    view.dispatch({ changes: { from, to: old.length - same, insert: text.slice(from, text.length - same) } });
    this.isReplacing = false;
  }

  line(number) {
    const { doc } = this.view.state;
    return doc.line(Math.min(Math.max(number, 1), doc.lines));
  }

  /** The first is scrolled into sight, unless the user is in this pane. */
  light(numbers, scrolls) {
    const starts = [...new Set(numbers.map((number) => this.line(number).from))].sort((a, b) => a - b);
    const effects = [
      setLit.of(Decoration.set(starts.map((at) => Decoration.line({ class: "lit" }).range(at)))),
    ];
    if (starts.length && scrolls && !this.view.hasFocus)
      effects.push(EditorView.scrollIntoView(starts[0], { y: "center" }));
    this.view.dispatch({ effects });
  }

  underline(problems) {
    const marks = problems.map(({ line, column, length, severity, message }) => {
      const { from, to } = this.line(line);
      const start = Math.min(from + column - 1, to);
      return {
        from: start,
        to: Math.min(start + length, to),
        severity: severity.replace("note", "info"),
        message,
      };
    });
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  goTo(number, column = 1) {
    const { from, to } = this.line(number);
    const anchor = Math.min(from + column - 1, to);
    this.view.focus();
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
  }
}
