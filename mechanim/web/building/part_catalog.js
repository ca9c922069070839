// The catalog dialog, which adds parts, and the invitation that an incomplete set-up shows.
"use strict";

// Appends `edits`, whose paths are relative to the selected clip, as one undo step.
function applyClipEdits(edits, nextFocusKey = "", changes = {}) {
  const fullEdits = edits.map(([path, value, action]) => [getFullPath({}, path), value, action]);
  const inferredValues = fullEdits.reduce(remapInferredValues, editHistory.state.inferredValues ?? []);
  editHistory.updateState({ edits: [...editHistory.state.edits, ...fullEdits], inferredValues, ...changes });
  Object.assign(form, { structureKey: "", nextFocusKey, triggerElement: document.activeElement });
  showNotice("");
  refreshPage();
}

// Returns the [path, value] pairs of the inferred connections after the user's `edit`, which closes its key.
function remapInferredValues(inferredValues, edit) {
  const [editPath, newName, action] = edit;
  const rename = (value) => (action === "rename" && value === editPath.at(-1) ? newName : value);
  return inferredValues
    .map(([path, value]) => [remapPath(path, edit), Array.isArray(value) ? value.map(rename) : rename(value)])
    .filter(([path]) => path && !isDeepEqual(path, editPath));
}

let pendingAddition = Promise.resolve(); // additions are sequential, since each depends on the previous one

function addCatalogItem(itemId) {
  pendingAddition = pendingAddition.then(async () => {
    const { state } = editHistory;
    const physicsPath = getFullPath({}, ["physics"]);
    const isInClip = ([path]) => isDeepEqual(path.slice(0, -2), physicsPath);
    const oldValues = state.inferredValues ?? [];
    const response = await callApi("add", {
      ...buildDocumentRequest(),
      item_id: itemId,
      inferred_values: oldValues.filter(isInClip).map(([path, value]) => [...path.slice(-2), value]),
    });
    if (response.diagnostics) return setRenderStatus("error", response.diagnostics);
    if (state !== editHistory.state) return void addCatalogItem(itemId); // edited during the request
    const newValues = response.inferredValues.map(([name, key, value]) => [[...physicsPath, name, key], value]);
    applyClipEdits(response.edits, `physics.${response.partNames[0]}`, {
      inferredValues: [...oldValues.filter((item) => !isInClip(item)), ...newValues],
    });
  });
}

function openPartCatalog() {
  const { catalog } = form.widgets.get("physics").node;
  const grid = createElement("div", { className: "catalog-grid" });
  const createCard = ({ id, label, summary }) =>
    createElement(
      "button",
      { type: "button", value: id, onclick: () => (dialog.close(), addCatalogItem(id)) },
      createElement("b", {}, label),
      createElement("span", {}, summary),
    );
  const showMatches = (query) => {
    const terms = query.toLowerCase().match(/[\p{L}\d]{2,}/gu) ?? [];
    // A term matches the start of a word, with or without a plural ending.
    const countTerms = (text) =>
      terms.filter((term) => new RegExp(`\\b${term.replace(/(?<=...)e?s$/, "")}`, "i").test(text)).length;
    const getScore = ({ label, summary, keywords }) =>
      4 * countTerms(`${label} ${keywords}`) +
      (countTerms(label) && 2 + 1 / label.length) +
      countTerms(summary) / 2;
    const matches = catalog.filter(getScore).sort((first, second) => getScore(second) - getScore(first));
    const groups = terms.length
      ? [[matches.length ? "Best matches" : "Nothing has that name. Try a plainer word, such as block.", matches]]
      : [...Map.groupBy(catalog, ({ group }) => group)];
    grid.replaceChildren(
      ...groups.flatMap(([heading, items]) => [createElement("h2", {}, heading), ...items.map(createCard)]),
    );
  };
  const search = createTextInput(showMatches, {
    placeholder: "Search: ladder, elevator, pendulum…",
    "aria-label": "Search the parts",
    onkeydown: (event) => {
      if (event.key === "Enter" && search.value) (event.preventDefault(), grid.querySelector("button")?.click());
    },
  });
  const closeButton = createElement("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = createElement(
    "dialog",
    { id: "part-catalog", "aria-label": "Add a part", onclose: () => dialog.remove() },
    createElement("div", { className: "bar" }, search, closeButton),
    grid,
  );
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // suppress the page's shortcuts
  showMatches("");
  document.body.append(dialog);
  dialog.showModal();
}

const createCatalogButton = (text, properties = {}) =>
  createElement("button", { type: "button", className: "catalog-button", onclick: openPartCatalog, ...properties }, text);

// Shows `heading`, `text` and buttons for the catalog `items` in place of the picture.
function showInvitation({ heading, text, items }) {
  const createButton = ({ id, label }) =>
    createElement("button", { type: "button", onclick: () => addCatalogItem(id) }, label);
  getElement("invitation")?.remove();
  getElement("viewer").append(
    createElement(
      "div",
      { id: "invitation", role: "status", onclick: (event) => event.stopPropagation() },
      createElement("h2", {}, heading),
      createElement("p", {}, text),
      createElement("div", {}, ...items.map(createButton)),
      items.length ? createCatalogButton("See everything…") : "",
    ),
  );
  setRenderStatus("incomplete");
}
