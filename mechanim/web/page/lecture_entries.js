// The list of a lecture's entries.
"use strict";

function editEntryList(index, value, action, entryIndex) {
  editHistory.addEdit(["clips", index], value, action, { entryIndex });
  refreshPage();
}

const addEntry = (value) =>
  editEntryList(
    editHistory.state.entryIndex + 1,
    value,
    "insert",
    Math.min(editHistory.state.entryIndex + 1, entryNames.length),
  );

function showEntries() {
  const focusedId = document.activeElement.id;
  const createRow = (name, index) => {
    const selectEntry = () => (
      (editHistory.state = { ...editHistory.state, entryIndex: index }),
      refreshPage()
    );
    const createMoveButton = (text, direction, targetIndex) =>
      createSmallButton(
        text,
        `Move entry ${index + 1} ${direction}`,
        () => targetIndex in entryNames && editEntryList(index, targetIndex, "move", targetIndex),
        { id: `${direction}:${index}` },
      );
    return createElement(
      "div",
      { className: "entry" },
      createElement(
        "button",
        {
          id: `entry:${index}`,
          "aria-current": index === editHistory.state.entryIndex,
          onclick: selectEntry,
        },
        `${index + 1}  ${name}`,
      ),
      createMoveButton("↑", "up", index - 1),
      createMoveButton("↓", "down", index + 1),
      createSmallButton(
        "✕",
        `Remove entry ${index + 1}`,
        () => editEntryList(index, null, "set", Math.max(Math.min(index, entryNames.length - 2), 0)),
        { id: `remove:${index}` },
      ),
    );
  };
  const convertToLecture = async () => {
    const { text, diagnostics } = await callApi("wrap", buildDocumentRequest());
    const remapped = editHistory.remapPaths((path) => ["clips", 0, ...path]);
    if (text)
      resetEdits({ text, entryIndex: 0, ...remapped }, "This clip is now the first entry of a lecture.");
    else showNotice(diagnostics.map(formatDiagnostic).join("\n"));
  };
  const buttons = entryNames
    ? [
        createSmallButton("Add a clip", "Add a clip", () => openGallery(loadExample, true), {
          id: "add-clip",
        }),
        createSmallButton("Add a slide", "Add a slide", () => addEntry({ title: "New slide" }), {
          id: "add-slide",
        }),
      ]
    : [
        createSmallButton("Make it a lecture, to add more", "Make it a lecture", convertToLecture, {
          id: "add-clip",
        }),
      ];
  getElement("entries").replaceChildren(
    ...(entryNames ?? []).map(createRow),
    createElement("div", { className: "add-controls" }, ...buttons),
  );
  if (document.activeElement === document.body && /^(entry|up|down|remove):|^add-/.test(focusedId)) {
    getElement(
      focusedId.startsWith("add-") ? focusedId : `${focusedId.split(":")[0]}:${editHistory.state.entryIndex}`,
    )?.focus();
  }
}
