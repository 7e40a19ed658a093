// Strings in, elements out. A string only ever becomes a text node, so no input is read as markup.

const byId = (id) => document.getElementById(id);

/** `element("div.line", ...)`. Children that are null, false or empty are left out. */
function element(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const child of children.flat(2)) if (child) made.append(child);
  return made;
}

const TYPES = String.raw`\b(?:v\d+)?(?:i\d+|b?f\d+)\b|\b(?:ptr|void|half|bfloat|float|double|label|ch|glue|iPTR)\b`;
const NUMBER = String.raw`(?<![\w.$])-?\d[\w.]*|\b(?:true|false|null|undef|poison)\b`;
const grammar = (...parts) => new RegExp(parts.join("|"), "g");

const LANGUAGES = {
  ir: grammar(
    String.raw`(?<comment>;.*)|(?<name>[%@](?:"[^"]*"|[-\w.$]+)|^[-\w.$]+:)|(?<string>"[^"]*")`,
    String.raw`(?<keyword>(?<==\s)[a-z_]+|^\s*(?:define|store|br|ret|switch|fence|unreachable|(?:tail )?call)\b)`,
    `(?<type>${TYPES})|(?<literal>${NUMBER})`,
  ),
  ptx: grammar(
    String.raw`(?<comment>//.*)|(?<name>[%$][\w.$]+)|(?<keyword>(?<=^\s*(?:@!?%\w+\s+)?)[a-z][\w.:]*)`,
    String.raw`(?<type>(?<![\w:])\.\w+)|(?<literal>${NUMBER})`,
  ),
  tablegen: grammar(
    String.raw`(?<comment>//.*)|(?<string>"(?:\\.|[^"\\])*")|(?<name>\$\w+|\bt\d+\b)`,
    String.raw`(?<keyword>\b(?:def|defm|defvar|foreach|in|let|class|multiclass|if|then|else)\b|![a-z]+)`,
    `(?<type>${TYPES})|(?<literal>${NUMBER})`,
  ),
};

/** A long name wraps at its dots, or failing those at its underscores. */
function breakable(word) {
  if (word.length < 24) return word;
  return word.split(word.includes(".") ? /(?=\.\w)/ : /(?=_)/).map((part) => [part, element("wbr")]);
}

function coloured(text, language) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(LANGUAGES[language])) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    parts.push(text.slice(end, match.index), element(`span.${kind}`, breakable(match[0])));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

/** Indentation becomes padding, so that a line that wraps stays under itself. */
function codeLine(text, language, number) {
  const content = element("span.text", coloured(text.trim().replace(/\s{8,}|\s*\t\s*/g, " "), language));
  content.style.setProperty("--indent", text.match(/^\s*/)[0].replaceAll("\t", "  ").length);
  return element("div.line", number && element("span.number", `${number}`), content);
}

const BATCH = 200;

/** Beyond the first batch, the browser lays out only those in sight, so a long listing stays quick. */
function batched(rows) {
  const batch = (_, at) => element(at ? "div.lazy" : "div", rows.slice(at * BATCH, (at + 1) * BATCH));
  return Array.from({ length: Math.ceil(rows.length / BATCH) }, batch);
}

/** Scroll a pane, and only that pane, until some rows of it are in sight. */
function scrollTo(pane, rows) {
  if (!rows.length) return;
  const frame = pane.getBoundingClientRect();
  const top = rows[0].getBoundingClientRect().top;
  const height = Math.min(rows.at(-1).getBoundingClientRect().bottom - top, frame.height);
  if (top < frame.top || top + height > frame.bottom)
    pane.scrollTop += top - frame.top - (frame.height - height) / 2;
}
