// The user's work: its shape, its place in this browser's storage, and its form in a link.

const PREFIX = `nvisel ${location.pathname.replace(/index\.html$/, "")} `;
const LARGEST = 4 << 20;

/** Whatever came from a link or from storage, as work: all strings, and only files that exist. */
export function asWork(given, catalogue) {
  const text = (value) => (typeof value === "string" ? value.replace(/\r\n?/g, "\n") : "");
  const task = catalogue.exercises.find(({ work }) => work.exercise === given.exercise)?.work;
  if (given.exercise && !task) throw new Error("it is for an exercise that this site does not have");
  const files = { ...task?.files };
  for (const name of [...Object.keys(catalogue.files), ...(task ? ["answer.td"] : [])])
    if (typeof given.files?.[name] === "string") files[name] = text(given.files[name]);
  const isFile = Object.hasOwn({ ...catalogue.files, ...files }, text(given.open));
  return {
    ir: text(given.ir),
    flags: text(given.flags),
    launch: text(given.launch),
    exercise: task?.exercise ?? "",
    open: isFile ? given.open : "NVPTX.td",
    files,
  };
}

/** With storage turned off, nothing has been kept; `keep` then throws, and the page says so. */
export function kept(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

export const keep = (key, value) => localStorage.setItem(PREFIX + key, JSON.stringify(value));

/** Calls back with the key that another tab has written. */
export function onKept(callback) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && callback(key.slice(PREFIX.length)));
}

export async function packed(work) {
  const stream = new Blob([JSON.stringify(work)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpacked(text) {
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, controller) {
      if ((size += chunk.length) > LARGEST) throw new RangeError();
      controller.enqueue(chunk);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) =>
      c.charCodeAt(0),
    );
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return { ...(await new Response(stream.pipeThrough(limit)).json()) };
  } catch {
    throw new Error(
      size > LARGEST ? `it holds more than ${LARGEST >> 20} MiB` : "it is cut short or damaged",
    );
  }
}
