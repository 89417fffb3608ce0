// What the reader has chosen: a function, a step and a value. The address keeps them, as in `#function=3&step=5`.

const part = id => document.getElementById(id);
const index = JSON.parse(part("index").textContent);
let steps = [], litName = null, shownChange = -1;

function listFunctions() {
  const wanted = part("filter").value.toLowerCase();
  part("functions").replaceChildren();
  index.names.forEach((name, place) => name.toLowerCase().includes(wanted) && part("functions").add(new Option(name, place)));
}

function showFunction(place, step) {
  steps = JSON.parse(part(`function-${place}`).textContent);
  part("functions").value = part("steps").dataset.place = place;
  part("steps").replaceChildren();
  steps.forEach(({ pass, verdict }, number) => {
    const option = new Option(`${number}  ${pass}${verdict ? ` (${verdict.word})` : ""}`, number);
    option.className = verdict?.word ?? "";
    part("steps").add(option);
  });
  showStep(steps[step] ? step : 0);
}

function showStep(number) {
  const { pass, verdict } = steps[number], { place } = part("steps").dataset, blocks = blocksOf(linesOfStep(steps, number));
  part("steps").value = number;
  part("heading").textContent = `${index.names[place]} ${number === 0 ? "as it was read" : blocks.length > 1 ? `after ${pass}` : `is removed by ${pass}`}`;
  part("verdict").textContent = verdict?.explanation ?? "";
  part("verdict").className = verdict?.word ?? "";
  part("next-change").disabled = number === 0;
  shownChange = -1;
  showListing(part("listing"), blocks);
  drawGraph(part("graph"), blocks.slice(1));
  part("graph").querySelector("g")?.scrollIntoView({ block: "nearest", inline: "center" });
  light(litName);
  history.replaceState(null, "", `#function=${place}&step=${number}`);
}

function light(name) {
  litName = name;
  for (const element of document.querySelectorAll("[data-name]")) element.classList.toggle("lit", element.dataset.name === name);
}

// A block that is clicked on one side comes into view on the other.
function pick(event) {
  const clicked = event.target.closest("[data-name]"), name = clicked?.dataset.name;
  if (!clicked) return;
  light(name === litName ? null : name);
  if (clicked.closest("svg")) [...part("listing").children].find(section => section.dataset.block === name).scrollIntoView();
  else part("graph").querySelector(".lit")?.scrollIntoView({ block: "center", inline: "center" });
}

function nextChange() {
  const starts = [...part("listing").querySelectorAll(".inserted, .removed")].filter(line => !line.previousElementSibling?.className);
  starts[++shownChange % starts.length].scrollIntoView({ block: "center" });
}

document.title = `${index.title} – bezoar view`;
part("filter").oninput = listFunctions;
part("functions").onchange = event => showFunction(event.target.value, 0);
part("steps").onchange = event => showStep(Number(event.target.value));
part("next-change").onclick = nextChange;
document.onclick = pick;
listFunctions();
const asked = new URLSearchParams(location.hash.slice(1)), place = Number(asked.get("function"));
if (index.names.length > 0) showFunction(index.names[place] ? place : 0, Number(asked.get("step")));
else part("heading").textContent = "The module defines no function.";
