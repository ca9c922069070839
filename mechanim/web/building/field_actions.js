// The buttons that create a given from a number, insert a given in a text, and apply a diagnostic's fix.
"use strict";

// Returns the button's element, and a function that applies a newer node from the server.
function createGivenButton(node) {
  const label = `Make ${node.label.toLowerCase()} a named given`;
  // The edits hold the field's value, so wait for the form that reflects the latest input.
  const createGiven = async () => {
    const { form: sections } = await callApi("form", buildDocumentRequest());
    const edits = flattenNodes(sections ?? []).find(({ key }) => key === node.key)?.givenEdits ?? [];
    if (edits.length) applyClipEdits(edits, node.key);
  };
  const element = createSmallButton("x", label, createGiven, {
    className: "small given-button",
    title: `${label}, to use it in the wording or to vary it in a quiz`,
  });
  return { element, updateValue: (latestNode) => (element.disabled = !latestNode.givenEdits?.length) };
}

// Returns a row of buttons that insert givens at the cursor of `input`, like `createGivenButton`.
function createInsertionRow(input) {
  const element = createElement("div", { className: "insertions" });
  const createButton = (text, label, onclick) =>
    createSmallButton(text, label, onclick, { onpointerdown: (event) => event.preventDefault() });
  const replaceRange = (text, start, end) => {
    input.focus();
    input.setRangeText(text, start, end, "end");
    input.dispatchEvent(new Event("input"));
  };
  const insertText = (text) => replaceRange(text, input.selectionStart, input.selectionEnd);
  let previousContent = "";
  const updateValue = ({ insertions = [], wordingLink, rawValue }) => {
    const content = JSON.stringify([insertions, wordingLink]);
    if (content === previousContent) return;
    previousContent = content;
    const buttons = insertions.map(({ name, value, equation }) =>
      createElement(
        "span",
        {},
        createButton(name, `Insert the value of ${name}`, () => insertText(value)),
        createButton("=", `Insert ${name} as a symbol with its value`, () => insertText(equation)),
      ),
    );
    const linkValues = () => input.value === rawValue && replaceRange(wordingLink.value, 0, rawValue.length);
    const linkButton = wordingLink ? createButton(wordingLink.label, wordingLink.label, linkValues) : "";
    element.classList.toggle("linkable", Boolean(wordingLink));
    element.replaceChildren(...(buttons.length ? ["Insert", ...buttons, linkButton] : []));
  };
  return { element, updateValue };
}

function createFixButtons({ fixes = [] }) {
  const createButton = ({ label, edits, key }) =>
    createElement(
      "button",
      {
        type: "button",
        className: "small fix",
        onclick: (event) => (event.stopPropagation(), edits ? applyClipEdits(edits) : form.revealField(key)),
      },
      label,
    );
  return fixes.length ? createElement("span", { className: "fixes" }, ...fixes.map(createButton)) : "";
}
