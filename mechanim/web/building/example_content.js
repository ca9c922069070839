// The list, below the problem statement, of the content that the document still has from its example.
"use strict";

FIELD_FACTORIES.exampleContent = () => {
  const mainInput = createElement("div", { role: "group", "aria-label": "Still from the example" });
  // An empty `structureKey` means that the items are stale until the form is rebuilt.
  const applyItems = (items) =>
    form.structureKey && applyClipEdits(items.toReversed().flatMap(({ edits }) => edits), "problem");
  const createRow = (item) =>
    createElement(
      "p",
      {},
      createButton(item.description, () => form.revealField(item.key), {
        className: "field-link",
        title: "Change it yourself",
      }),
      createSmallButton(item.actionLabel, `${item.actionLabel}: ${item.description}`, () => applyItems([item])),
    );
  const dismissItems = () => applyClipEdits([], "problem", { sourceExample: "" });
  let previousContent = "";
  const updateValue = ({ items }) => {
    if (JSON.stringify(items) === previousContent) return;
    previousContent = JSON.stringify(items);
    mainInput.replaceChildren(
      ...items.map(createRow),
      createElement(
        "div",
        {},
        createButton("Remove all", () => applyItems(items), { className: "small accent" }),
        createButton("Keep these", dismissItems, { className: "small" }),
      ),
    );
  };
  return { mainInput, updateValue };
};
