// A step's lines, their blocks, and the elements that show them.

const NAME = String.raw`(?:"[^"]*"|[-\w$.]+)`;
// Strings are matched too, so that nothing in one is taken for a name.
const TOKEN = new RegExp(`([%@]${NAME}|"[^"]*")`);
const LABEL = new RegExp(`^(${NAME}):$`);

// A positive edit keeps so many lines, a negative one removes so many, and text is inserted.
function applyEdits(before, edits) {
  const old = before.filter(line => line.change !== "removed"), lines = [];
  let next = 0;
  for (const edit of edits) {
    if (typeof edit === "string") for (const text of edit.split("\n")) lines.push({ text, change: "inserted" });
    else for (const { text } of old.slice(next, next += Math.abs(edit))) lines.push({ text, change: edit < 0 ? "removed" : "" });
  }
  return lines;
}

// The input has nothing to differ from.
function linesOfStep(steps, index) {
  const input = applyEdits([], steps[0].edits).map(({ text }) => ({ text, change: "" }));
  return steps.slice(1, index + 1).reduce((lines, step) => applyEdits(lines, step.edits), input);
}

// The first is the function's head, and has no name.
function blocksOf(lines) {
  const blocks = [{ lines: [], successors: [] }];
  for (const line of lines) {
    const isPresent = line.change !== "removed", label = isPresent && LABEL.exec(line.text);
    if (label) blocks.push({ name: "%" + label[1], lines: [], successors: [] });
    const block = blocks.at(-1), pieces = line.text.split(TOKEN);
    block.lines.push(line);
    block.isChanged ||= line.change !== "";
    pieces.forEach((piece, index) => isPresent && index % 2 && /\blabel $/.test(pieces[index - 1]) && block.successors.push(piece));
  }
  return blocks;
}

function nameElement(name, text) {
  const element = document.createElement("span");
  element.dataset.name = name;
  element.textContent = text;
  return element;
}

function lineElement({ text, change }) {
  const element = document.createElement("div"), label = LABEL.exec(text);
  element.className = change;
  if (label) element.append(nameElement("%" + label[1], label[1]), ":");
  else text.split(TOKEN).forEach((piece, index) => element.append(index % 2 && piece[0] !== '"' ? nameElement(piece, piece) : piece));
  return element;
}

function showListing(container, blocks) {
  container.replaceChildren();
  for (const block of blocks) {
    const section = container.appendChild(document.createElement("section"));
    section.dataset.block = block.name ?? "";
    section.style.containIntrinsicHeight = `auto ${block.lines.length}lh`;
    for (const line of block.lines) section.append(lineElement(line));
  }
}
