// The fields of the Versions section: a range for each number, and the button that suggests ranges.
"use strict";

const RANGE_KEYS = ["from", "to", "step"];

// Applies the `suggestedEdits` of the form's node `key` as one undo step.
function applySuggestedRanges(key) {
  const node = form.widgets.get(key)?.node;
  if (!node?.suggestedEdits.length) return;
  const edits = node.suggestedEdits.map(([path, value]) => [getFullPath(node, path), value, "set"]);
  resetEdits(
    { edits: [...editHistory.state.edits, ...edits] },
    "Check that the suggested ranges suit your problem. Then press Make.",
  );
}

FIELD_FACTORIES.suggestRanges = (node) => {
  const note = createElement("p", { className: "note" });
  const mainInput = createElement(
    "button",
    { type: "button", onclick: () => applySuggestedRanges(node.key) },
    node.label,
  );
  const updateValue = ({ hasRows, suggestedEdits }) => {
    note.textContent = hasRows
      ? "Quizzes, worksheets and the slider page take their numbers from these ranges."
      : "The numbers of your problem will be listed here, so that you can give them ranges.";
    mainInput.setAttribute("aria-disabled", !suggestedEdits.length);
  };
  return { mainInput, controls: [note, mainInput], updateValue };
};

FIELD_FACTORIES.range = (node, setValue) => {
  const emitRange = () => {
    const texts = inputs.map((input) => input.value.trim());
    if (!texts.some(Boolean)) return setValue(null);
    const entries = RANGE_KEYS.map((key, index) => [key, texts[index] || inputs[index].placeholder]);
    setValue(Object.fromEntries(entries));
  };
  const inputs = RANGE_KEYS.map((key) =>
    createTextInput(() => {}, { onchange: emitRange, "aria-label": `${node.label} ${key}` }),
  );
  const listInput = createTextInput(() => {}, { "aria-label": `Values of ${node.label}` });
  listInput.onchange = () => {
    const values = listInput.value.split(";").filter((text) => text.trim());
    setValue(values.length ? values.map(parseRawValue) : null);
  };
  const labels = inputs.map((input, index) => createElement("label", {}, RANGE_KEYS[index], input));
  let hasRange = false;
  const toggleButton = createSmallButton("", "", () =>
    hasRange ? (setValue(null), refreshPage()) : applySuggestedRanges(node.key),
  );
  const updateValue = ({ rawValue, suggestion }, shouldOverwrite) => {
    const isList = Array.isArray(rawValue);
    hasRange = rawValue != null;
    listInput.hidden = !isList;
    updateTextInput(listInput, isList ? rawValue.join("; ") : "", null, shouldOverwrite);
    RANGE_KEYS.forEach((key, index) => {
      labels[index].hidden = isList;
      const canOverwrite = shouldOverwrite || inputs[index] !== document.activeElement;
      updateTextInput(inputs[index], rawValue?.[key], suggestion?.[key], canOverwrite);
    });
    toggleButton.textContent = hasRange ? "Clear" : "Use";
    toggleButton.title = toggleButton.ariaLabel =
      `${hasRange ? "Clear the" : "Use the suggested"} range of ${node.label}`;
  };
  return {
    mainInput: inputs[0],
    controls: [createElement("div", { className: "range-inputs" }, ...labels, listInput)],
    buttons: [toggleButton],
    updateValue,
  };
};
