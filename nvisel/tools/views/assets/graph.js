// A pane that shows one picture from pictures.py: as a drawing to pan and zoom, or as a list of nodes.

function shape(description, attributes = {}, ...children) {
  const [tag, ...classes] = description.split(".");
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

/** A route goes straight down through each layer, and curves between two layers. */
function wirePath(route) {
  let path = `M${route[0]} ${route[1]}`;
  for (let at = 2; at < route.length; at += 4) {
    const [x, y, nextX, nextY] = route.slice(at, at + 4);
    path += `V${y}C${x} ${(y + nextY) / 2} ${nextX} ${(y + nextY) / 2} ${nextX} ${nextY}`;
  }
  return path;
}

function cellShape(role, cell, y, height) {
  const made = shape(
    `g.${role}.${cell.kind}`,
    {},
    shape("rect.cell", { x: cell.x, y, width: cell.width, height, rx: 3 }),
    cell.x && shape("line.divider", { x1: cell.x, x2: cell.x, y1: y, y2: y + height }),
    shape("text", { x: cell.x + cell.width / 2, y: y + height / 2 }, cell.label),
    cell.hint && shape("title", {}, cell.hint),
  );
  if (cell.folded) {
    made.classList.add("folded");
    made.dataset.leaf = cell.node;
  }
  return made;
}

function nodeShape(node) {
  const { width, height, top, bottom } = node;
  return shape(
    "g.node",
    { transform: `translate(${node.x} ${node.y})` },
    shape("title", {}, node.text),
    shape("rect.face", { width, height, rx: 5 }),
    shape("rect.band", { y: top, width, height: bottom - top, rx: top ? 0 : 4 }),
    shape(
      "text",
      { x: width / 2, y: top + 11 },
      shape("tspan.id", {}, `t${node.id} `),
      shape("tspan.title", {}, node.title),
    ),
    node.subtitle && shape("text.subtitle", { x: width / 2, y: bottom - 8 }, node.subtitle),
    node.operands.map((cell) => cellShape("operand", cell, 0, top)),
    node.results.map((cell) => cellShape("result", cell, bottom, height - bottom)),
    shape("rect.outline", { width, height, rx: 5 }),
  );
}

const MARGIN = 18;
const LEGIBLE = 0.72; // A picture opens no smaller than this, even if it then needs panning.
const MARKS = ["lit", "covered", "kin", "done", "pending", "failed"];

class GraphPane {
  /** `onPick` gets the id of the node that was clicked, and of the leaf in it if one was. */
  constructor(section, onPick) {
    this.body = section.querySelector(".body");
    this.prefersList = false;
    this.marks = {};
    this.smallest = LEGIBLE;
    this.isAdjusted = false; // Whether the user has zoomed or panned since the picture was last fitted.
    const button = (label, title, onclick) => Object.assign(element("button", label), { title, onclick });
    this.zooming = [
      button("\u2212", "Zoom out (-)", () => this.zoom(0.8)),
      button("+", "Zoom in (+)", () => this.zoom(1.25)),
      button("Fit", "Show the whole block (0)", () => this.fit()),
    ];
    this.toggle = button("Text", "Switch between the drawing and LLVM's text form", () => {
      this.prefersList = !this.prefersList;
      this.render(this.picture);
      this.mark(this.marks);
    });
    section.append(element("div.controls", this.zooming, this.toggle));
    this.body.addEventListener("click", ({ target, isTrusted }) => {
      const node = target.closest("[data-node]");
      if (node && !(isTrusted && this.wasDragged))
        onPick(+node.dataset.node, +target.closest("[data-leaf]")?.dataset.leaf);
    });
    this.body.addEventListener("pointerdown", (event) => this.drag(event));
    this.body.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** With no picture, the pane shows `instead`. Another stage of the same block keeps the user's place. */
  show(picture, instead, isSameBlock = false) {
    if (picture && picture === this.picture) return;
    const previous = isSameBlock && this.picture;
    [this.picture, this.instead] = [picture, instead];
    if (!isSameBlock) this.smallest = LEGIBLE;
    this.render(previous);
  }

  render(previous) {
    const { picture } = this;
    const isDrawn = Boolean(picture?.wires) && !this.prefersList;
    const nodes = picture?.nodes ?? [];
    this.shapes = new Map(
      nodes.map((node) => {
        const made = isDrawn ? nodeShape(node) : codeLine(node.text, "tablegen");
        made.classList.add("linked");
        made.classList.toggle("machine", node.machine);
        made.dataset.node = node.id;
        return [node.id, made];
      }),
    );
    this.wires = (isDrawn ? picture.wires : []).map((wire) =>
      shape(`path.wire.${wire.kind}`, { d: wirePath(wire.route) }),
    );
    this.labels = shape("g");
    this.scene = isDrawn ? shape("g.scene", {}, this.wires, [...this.shapes.values()], this.labels) : null;
    this.body.classList.toggle("drawn", isDrawn);
    this.toggle.textContent = isDrawn ? "Text" : "Drawing";
    this.toggle.hidden = !picture?.wires;
    for (const button of this.zooming) button.hidden = !isDrawn;
    if (isDrawn) {
      this.body.replaceChildren(shape("svg", {}, this.scene));
      this.settle(previous);
    } else if (picture) {
      const why = !picture.wires && element("div.caption", `${nodes.length} nodes are too many to draw.`);
      this.body.replaceChildren(element("div.code", why, batched([...this.shapes.values()])));
    } else {
      this.body.replaceChildren(this.instead);
    }
  }

  /** Each of MARKS is a set of ids; `bindings` are the pattern's names for operands. */
  mark(marks) {
    this.marks = marks;
    const has = (mark, id) => marks[mark]?.has(id) ?? false;
    for (const [id, made] of this.shapes)
      for (const mark of MARKS) made.classList.toggle(mark, has(mark, id));
    if (!this.scene) {
      scrollTo(this.body, [...this.body.querySelectorAll(".lit")]);
      return;
    }
    this.picture.wires.forEach(({ from, to }, index) => {
      this.wires[index].classList.toggle("lit", has("lit", to) || has("covered", to));
      this.wires[index].classList.toggle("pending", has("pending", from) || has("pending", to));
    });
    for (const leaf of this.scene.querySelectorAll("[data-leaf]"))
      leaf.classList.toggle("lit", has("lit", +leaf.dataset.leaf));
    const { nodes } = this.picture;
    this.labels.replaceChildren(
      ...(marks.bindings ?? []).flatMap(([id, index, name]) => {
        const node = nodes.find((each) => each.id === id);
        const cell = node?.operands.find((each) => each.index === index);
        return cell
          ? shape("text.binding", { x: node.x + cell.x + cell.width / 2, y: node.y - 8 }, `$${name}`)
          : [];
      }),
    );
    const searches = [
      (node) => has("lit", node.id) || has("covered", node.id),
      (node) => node.operands.some((cell) => cell.folded && has("lit", cell.node)),
      (node) => has("kin", node.id),
    ];
    this.reveal(
      searches
        .map((search) => nodes.filter(search))
        .find((found) => found.length)
        ?.slice(-4) ?? [],
    );
  }

  /** Move the picture, but never out of sight. */
  place(x, y, scale, glides) {
    const [width, height] = this.picture.size;
    const within = (at, size, room) => Math.min(Math.max(at, 80 - size * scale), room - 80);
    this.view = {
      x: within(x, width, this.body.clientWidth),
      y: within(y, height, this.body.clientHeight),
      scale,
    };
    this.scene.classList.toggle("gliding", glides);
    this.scene.style.transform = `translate(${this.view.x}px, ${this.view.y}px) scale(${scale})`;
  }

  /** After a change of picture or of room. The user's zoom stays, and the root stays where `previous` had it. */
  settle(previous) {
    if (!this.scene) return;
    if (!this.isAdjusted) return this.fit(this.smallest, false);
    const { x, y, scale } = this.view;
    if (!previous?.size) return this.centre(scale, false);
    const [wider, taller] = this.picture.size.map((size, axis) => (size - previous.size[axis]) * scale);
    this.place(x - wider / 2, y - taller, scale, false);
  }

  get room() {
    return [this.body.clientWidth - 2 * MARGIN, this.body.clientHeight - 2 * MARGIN];
  }

  fit(smallest = 0, glides = true) {
    if (!this.scene) return;
    Object.assign(this, { smallest, isAdjusted: false });
    const [[width, height], [across, down]] = [this.picture.size, this.room];
    this.centre(Math.max(Math.min(across / width, down / height, 1.15), smallest, 0.01), glides);
  }

  /** A picture too tall to fit shows its root, where selection starts. */
  centre(scale, glides) {
    const [[width, height], [across, down]] = [this.picture.size, this.room];
    const spare = down - height * scale;
    this.place(MARGIN + (across - width * scale) / 2, MARGIN + Math.min(spare / 2, spare), scale, glides);
  }

  reveal(nodes) {
    if (!nodes.length) return;
    const { x, y, scale } = this.view;
    const along = (at, starts, ends, size, room) => {
      const [start, end] = [Math.min(...starts) * scale, Math.max(...ends) * scale];
      if (at + start >= 0 && at + end <= room) return at;
      const slack = room - size * scale - MARGIN;
      const centred =
        end - start > room ? (room - (starts.at(-1) + ends.at(-1)) * scale) / 2 : (room - start - end) / 2;
      return Math.min(Math.max(centred, Math.min(slack, MARGIN)), Math.max(slack, MARGIN));
    };
    const [width, height] = this.picture.size;
    this.place(
      along(
        x,
        nodes.map((node) => node.x),
        nodes.map((node) => node.x + node.width),
        width,
        this.body.clientWidth,
      ),
      along(
        y,
        nodes.map((node) => node.y - 16),
        nodes.map((node) => node.y + node.height),
        height,
        this.body.clientHeight,
      ),
      scale,
      true,
    );
  }

  zoom(factor, aboutX = this.body.clientWidth / 2, aboutY = this.body.clientHeight / 2, glides = true) {
    if (!this.scene) return;
    const { x, y, scale } = this.view;
    this.isAdjusted = true;
    const ratio = Math.min(Math.max(scale * factor, Math.min(scale, 0.05)), 3) / scale;
    this.place(aboutX - (aboutX - x) * ratio, aboutY - (aboutY - y) * ratio, scale * ratio, glides);
  }

  wheel(event) {
    if (!this.scene) return;
    event.preventDefault();
    this.isAdjusted = true;
    const frame = this.body.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      const factor = Math.exp(-Math.max(Math.min(event.deltaY, 25), -25) / 120);
      this.zoom(factor, event.clientX - frame.left, event.clientY - frame.top, false);
    } else {
      this.place(this.view.x - event.deltaX, this.view.y - event.deltaY, this.view.scale, false);
    }
  }

  drag(start) {
    this.wasDragged = false;
    if (!this.scene) return;
    const { x, y, scale } = this.view;
    follow(start, (across, down) => {
      this.wasDragged ||= Math.hypot(across, down) > 4;
      this.isAdjusted ||= this.wasDragged;
      if (this.wasDragged) this.place(x + across, y + down, scale, false);
    });
  }
}

/** Report how far the pointer has moved since `start`, until it is let go. */
function follow(start, onMove) {
  if (start.button) return;
  const dragging = new AbortController();
  const { signal } = dragging;
  addEventListener("pointermove", (now) => onMove(now.clientX - start.clientX, now.clientY - start.clientY), {
    signal,
  });
  for (const ending of ["pointerup", "pointercancel"])
    addEventListener(ending, () => dragging.abort(), { signal });
}
