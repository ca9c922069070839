// The dialog of the picker, the buttons that open it, and its response to a click in the picture.
"use strict";

const PICKER_BUTTON_LABELS = { find: "Add something to find…", moment: "Add a moment…" };
const pickerDialog = createElement("dialog", { id: "picker", "aria-labelledby": "picker-title" });
const askButton = createElement("button", { id: "ask-about", type: "button", hidden: true });
document.body.append(pickerDialog, askButton);
let activePicker = null;

// Returns the button that opens the picker for `node`, which is a field or a section.
function createPickerButton(node) {
  const isSection = node.kind === "section";
  const text = isSection ? PICKER_BUTTON_LABELS[node.pickerMode] : "Choose…";
  return createSmallButton(
    text,
    isSection ? text : `Choose ${node.label} from menus`,
    () => openPicker(node),
    {
      id: `pick:${node.key}`,
      className: isSection ? "add-entry" : "small",
    },
  );
}

async function openPicker(node, ownerName) {
  const title = createElement("h2", { id: "picker-title" }, PICKER_TITLES[node.pickerMode]);
  const note = createElement("p", { className: "picker-note", role: "status" }, "Looking at the set-up…");
  const message = createElement("p", { className: "message", role: "alert" });
  const cancelButton = createElement(
    "button",
    { type: "button", onclick: () => pickerDialog.close() },
    "Cancel",
  );
  const buttons = createElement("div", { className: "picker-buttons" }, cancelButton);
  const pickerForm = createElement("form", {}, title, note, message, buttons);
  activePicker = null;
  pickerDialog.replaceChildren(pickerForm);
  pickerDialog.show(); // not modal, so that the picture stays clickable
  const catalog = await callApi("catalog", buildDocumentRequest());
  if (!pickerForm.isConnected || !pickerDialog.open) return;
  if (!catalog.owners) {
    note.textContent = "The set-up has to be complete first.";
    message.textContent = catalog.diagnostics.map((diagnostic) => diagnostic.message).join("\n");
    return;
  }
  const picker = (activePicker = new Picker(node, catalog));
  const givenNames = form.widgets.get("given").node.children.map(({ name }) => name);
  note.textContent = "Choose from the menus, or click a thing in the picture.";
  note.after(
    ...picker.rows,
    createElement("datalist", { id: "picker-givens" }, ...createOptions(givenNames.filter(Boolean))),
  );
  buttons.append(
    createElement("button", { className: "picker-confirm" }, node.kind === "section" ? "Add" : "Use this"),
  );
  pickerForm.oninput = () => picker.update();
  pickerForm.onsubmit = (event) => {
    event.preventDefault();
    const edits = form.widgets.has(node.key) ? picker.buildEdits(message) : [];
    if (!edits) return;
    pickerDialog.close();
    applyPickerEdits(node, edits);
  };
  picker.update();
  pickerForm.querySelector("select:enabled").focus();
  if (ownerName !== undefined) picker.selectOwner(resolveOwnerName(ownerName, catalog));
}

// Applies the [path, value] pairs `edits` as one undo step.
function applyPickerEdits(node, edits) {
  const undoStepCount = editHistory.undoStack.length + 1;
  for (const [path, value] of edits) editHistory.addEdit(getFullPath(node, path), value);
  editHistory.undoStack.splice(undoStepCount);
  if (node.kind === "section" && edits.length)
    Object.assign(form, { nextFocusKey: `pick:${node.key}`, triggerElement: document.activeElement });
  refreshPage();
}

// Returns the owner for `segment`, the part of a hit region's key after "physics", such as "balls[2]".
function resolveOwnerName(segment, { owners }) {
  const number = segment.match(/\[(\d+)\]/)?.[1] ?? 1;
  return (owners.find(({ name }) => name && name === segment) ?? owners[number - 1] ?? owners[0]).name;
}

// Shows the value of each find beside its field. `results` has the rows of each variant of the clip.
function showFindValues() {
  const values = new Map(currentClip?.results[0].rows);
  for (const { node, container } of form.widgets.values()) {
    if (node.pickerMode !== "find" || node.path[0] !== "find" || !node.name) continue;
    if (!container.querySelector("output"))
      container.querySelector(".name").after(createElement("output", { className: "find-value" }));
    container.querySelector("output").value = values.has(node.name) ? `= ${values.get(node.name)}` : "";
  }
}

for (const eventType of ["clipshown", "formupdate"]) addEventListener(eventType, showFindValues);
pickerDialog.onkeydown = (event) => {
  event.stopPropagation(); // the page's shortcuts
  if (event.key === "Escape") pickerDialog.close();
};
// The capture phase lets an open picker take the click before the form scrolls to the part.
addEventListener(
  "click",
  (event) => {
    askButton.hidden = true;
    if (!getElement("viewer").contains(event.target) || !getElement("projector").hidden) return;
    const [table, segment = ""] = findKeyAtPointer(event).split(".");
    if (table !== "physics") return;
    if (pickerDialog.open) {
      event.stopPropagation();
      return activePicker?.selectOwner(resolveOwnerName(segment, activePicker.catalog));
    }
    const isPart = form.widgets.get(`physics.${segment}`)?.node.kind === "part";
    askButton.textContent = `Ask about ${isPart ? humanizeName(segment) : "this"}…`;
    askButton.onclick = () => openPicker(form.widgets.get("find").node, segment);
    Object.assign(askButton.style, { left: `${event.clientX + 14}px`, top: `${event.clientY + 14}px` });
    askButton.hidden = false;
  },
  { capture: true },
);
addEventListener("keydown", ({ target }) => target === askButton || (askButton.hidden = true));
