// Runs the real nvisel, away from the page. Each message is a request for bench.py, and gets one answer.

import { loadPyodide } from "./pyodide/pyodide.mjs";

const START = `
import gc, pathlib, sys
gc.set_threshold(200_000, 50, 100)
sys.path.insert(0, "/site")
from nvisel.cli.playground import read_flags
from nvisel.course.playground.bench import Bench
Bench(pathlib.Path("/site/exercises"), read_flags).answer
`;

async function start() {
  const [python, archive] = await Promise.all([
    loadPyodide(),
    fetch("nvisel.zip").then((response) => response.arrayBuffer()),
  ]);
  python.unpackArchive(archive, "zip", { extractDir: "/site" });
  return python.runPython(START);
}

const started = start();

onmessage = async ({ data }) => {
  try {
    postMessage(JSON.parse((await started)(JSON.stringify(data))));
  } catch (problem) {
    postMessage({ crash: String(problem) });
  }
};
