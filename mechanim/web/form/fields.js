// Input widgets for each kind of form field.
"use strict";

const formatValue = (value) =>
  typeof value === "number" ? String(Number(value.toPrecision(6))) : String(value ?? "");
const isUnknown = (value) => typeof value === "string" && value.trim().startsWith("?");
const humanizeName = (name) => name.replaceAll("_", " ");

// Returns null for empty text, a number for a plain number, and otherwise the text for the server to parse,
// such as "170 g", or "2.50", whose trailing zero is significant.
function parseRawValue(text) {
  const trimmed = text.trim();
  if (trimmed === "") return null;
  if (/\.\d*0$/.test(trimmed)) return trimmed;
  return /^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(trimmed) && Number.isFinite(Number(trimmed))
    ? Number(trimmed)
    : trimmed;
}

function createTextInput(onInput, properties = {}) {
  const input = createElement("input", {
    type: "text",
    autocomplete: "off",
    spellcheck: false,
    ...properties,
  });
  input.oninput = () => onInput(input.value);
  return input;
}

// Shows `defaultValue` as the placeholder, and `rawValue` as the text if `shouldOverwrite` is true.
function updateTextInput(input, rawValue, defaultValue, shouldOverwrite) {
  if (shouldOverwrite) input.value = String(rawValue ?? "");
  input.placeholder = formatValue(defaultValue);
}

const createSmallButton = (text, label, onclick, properties = {}) =>
  createElement(
    "button",
    { type: "button", className: "small", title: label, "aria-label": label, onclick, ...properties },
    text,
  );
const createOptions = (names) =>
  names.map((name) => createElement("option", { value: name }, humanizeName(name)));
const toArray = (rawValue) => (rawValue == null || rawValue === false ? [] : [rawValue].flat());

// `getSelection` maps a node to the checked names. `toValue` maps the checked names to the key's value.
function createCheckboxGroup(
  node,
  setValue,
  names,
  getSelection = (latestNode) => latestNode.value ?? toArray(latestNode.rawValue),
  toValue = (selection) => selection,
) {
  let selection = [];
  const inputs = names.map((name) => createElement("input", { type: "checkbox", value: name }));
  for (const input of inputs) {
    input.onchange = () =>
      setValue(
        toValue(
          (selection = input.checked
            ? [...selection, input.value]
            : selection.filter((name) => name !== input.value)),
        ),
      );
  }
  const updateValue = (latestNode) => {
    selection = getSelection(latestNode);
    for (const input of inputs) input.checked = selection.includes(input.value);
  };
  const labels = inputs.map((input) => createElement("label", {}, input, humanizeName(input.value)));
  return {
    mainInput: createElement(
      "div",
      { className: "wide chips", role: "group", "aria-label": node.label },
      ...labels,
    ),
    updateValue,
  };
}

// Each factory takes a form node and a `setValue` callback. It returns `mainInput`, optional `controls` and
// `buttons`, and `updateValue(node, shouldOverwrite)`, which applies a newer node from the server.
const FIELD_FACTORIES = {
  number(node, setValue) {
    const input = createTextInput((text) => setValue(parseRawValue(text)));
    const slider = createElement("input", {
      type: "range",
      disabled: true,
      "aria-label": `${node.label} slider`,
    });
    const unit = createElement("span", { className: "unit" });
    let sliderUnit = "";
    slider.oninput = () => {
      input.value = `${formatValue(slider.valueAsNumber)} ${sliderUnit}`.trim();
      setValue(parseRawValue(input.value));
    };
    input.addEventListener(
      "beforeinput",
      ({ data }) => isUnknown(data) && storeLastNumber(node, input.value),
    );
    const unknownButton = createSmallButton("?", `${node.label} is unknown`, () => {
      storeLastNumber(node, input.value);
      input.value = isUnknown(input.value) ? getLastNumber(node) : "?";
      setValue(parseRawValue(input.value));
      if (isUnknown(input.value)) unknownButton.dispatchEvent(new Event("unknown", { bubbles: true }));
    });
    const updateValue = (latestNode, shouldOverwrite) => {
      updateTextInput(input, latestNode.rawValue, latestNode.defaultValue, shouldOverwrite);
      unknownButton.setAttribute("aria-pressed", isUnknown(input.value));
      if (!latestNode.slider && document.activeElement !== slider) slider.disabled = true;
      unit.textContent = /[^\d\s.,+−-]/.test(
        typeof latestNode.rawValue === "string" ? latestNode.rawValue : "",
      )
        ? ""
        : latestNode.unit;
      if (!latestNode.slider || (!shouldOverwrite && document.activeElement === slider)) return;
      const { value: sliderValue, unit: unitText, ...range } = latestNode.slider;
      // Keep the range while the value is well inside it, so that the thumb does not jump.
      const isWithinRange =
        !slider.disabled &&
        unitText === sliderUnit &&
        sliderValue >= slider.min &&
        sliderValue < slider.max &&
        Math.abs(sliderValue) >= 5 * slider.step;
      if (!isWithinRange) Object.assign(slider, range, { disabled: false });
      slider.value = sliderValue;
      sliderUnit = unitText;
    };
    return {
      mainInput: input,
      controls: [slider, input, unit],
      buttons: node.mayBeUnknown ? [unknownButton] : [],
      updateValue,
    };
  },

  vector(node, setValue) {
    const emitValue = () => {
      const isEmpty = inputs.every((input) => !input.value.trim());
      setValue(
        isEmpty
          ? null
          : inputs.map((input) => parseRawValue(input.value) ?? parseRawValue(input.placeholder) ?? 0),
      );
    };
    const inputs = ["x", "y"].map((axis) =>
      createTextInput(emitValue, { "aria-label": `${node.label} ${axis}` }),
    );
    const updateValue = (latestNode, shouldOverwrite) =>
      inputs.forEach((input, axis) =>
        updateTextInput(
          input,
          [latestNode.rawValue].flat()[axis],
          latestNode.defaultValue?.[axis],
          shouldOverwrite,
        ),
      );
    const controls = [
      createElement("div", { className: "wide" }, ...inputs),
      createElement("span", { className: "unit" }, node.unit),
    ];
    return { mainInput: inputs[0], controls, updateValue };
  },

  choice(node, setValue) {
    const mainInput = createElement(
      "select",
      { className: "wide" },
      createElement("option", { value: "" }),
      ...createOptions(node.choices),
    );
    mainInput.onchange = () => setValue(mainInput.value || null);
    const updateValue = (latestNode) => {
      mainInput.value = latestNode.rawValue == null ? "" : (latestNode.value ?? latestNode.rawValue);
      mainInput.options[0].text = latestNode.defaultValue
        ? `${humanizeName(latestNode.defaultValue)} (default)`
        : "none";
    };
    return { mainInput, updateValue };
  },

  // An ordered list of dropdowns, with an empty one at the end that appends an item.
  choices(node, setValue) {
    const mainInput = createElement("div", {
      className: "wide multi-select",
      role: "group",
      "aria-label": node.label,
    });
    const emitValue = () => {
      const selection = [...mainInput.children].map((select) => select.value).filter(Boolean);
      setValue(selection.length ? selection : null);
    };
    const updateValue = (latestNode) => {
      const names = [...toArray(latestNode.rawValue), ""];
      while (mainInput.children.length > names.length) mainInput.lastChild.remove();
      while (mainInput.children.length < names.length) {
        const properties = {
          onchange: emitValue,
          "aria-label": `${node.label} ${mainInput.children.length + 1}`,
        };
        mainInput.append(
          createElement(
            "select",
            properties,
            createElement("option", { value: "" }, "none"),
            ...createOptions(node.choices),
          ),
        );
      }
      names.forEach((name, index) => (mainInput.children[index].value = name));
    };
    return { mainInput, updateValue };
  },

  switch(node, setValue) {
    const mainInput = createElement("input", {
      type: "checkbox",
      onchange: () => setValue(mainInput.checked),
    });
    return {
      mainInput,
      updateValue: (latestNode) =>
        (mainInput.checked = latestNode.value ?? latestNode.rawValue ?? mainInput.checked),
    };
  },

  set: (node, setValue) => createCheckboxGroup(node, setValue, node.choices),
  bodies: (node, setValue) => createCheckboxGroup(node, setValue, completionNames.bodies),
  letters: (node, setValue) =>
    createCheckboxGroup(
      node,
      setValue,
      node.choices,
      (latestNode) => (latestNode.value ?? latestNode.rawValue ?? "").toUpperCase().match(/[A-H]/g) ?? [],
      (selection) => selection.sort().join(", ") || null,
    ),

  lines(node, setValue) {
    const mainInput = createElement("textarea", {
      className: "wide",
      rows: 2,
      dir: "auto",
      placeholder: "One on each line",
    });
    mainInput.oninput = () =>
      setValue(mainInput.value.trim() ? mainInput.value.split("\n").filter((line) => line.trim()) : null);
    return {
      mainInput,
      updateValue: (latestNode, shouldOverwrite) =>
        shouldOverwrite && (mainInput.value = toArray(latestNode.rawValue).join("\n")),
    };
  },

  points(node, setValue) {
    const parsePoints = (text) =>
      text
        .split(";")
        .filter((point) => point.trim())
        .map((point) => point.split(/, |,(?!\d)/).map(parseRawValue));
    const mainInput = createTextInput((text) => setValue(text.trim() ? parsePoints(text) : null), {
      className: "wide",
      placeholder: "0, 0; 2, 1",
    });
    return {
      mainInput,
      updateValue: (latestNode, shouldOverwrite) =>
        shouldOverwrite &&
        (mainInput.value = (latestNode.rawValue ?? []).map((point) => toArray(point).join(", ")).join("; ")),
    };
  },

  label(node, setValue) {
    const mainInput = createElement("textarea", {
      className: "wide",
      rows: 1,
      dir: "auto",
      oninput: () => setValue(mainInput.value),
    });
    return {
      mainInput,
      updateValue: (latestNode, shouldOverwrite) =>
        shouldOverwrite && (mainInput.value = latestNode.rawValue ?? latestNode.value ?? ""),
    };
  },

  strings(node, setValue) {
    const separator = /;|(?<!\d),|,(?!\d)/; // excludes a decimal comma
    const mainInput = createTextInput(
      (text) =>
        setValue(
          text
            .split(separator)
            .map((item) => item.trim())
            .filter(Boolean),
        ),
      { className: "wide" },
    );
    return {
      mainInput,
      updateValue: (latestNode, shouldOverwrite) =>
        updateTextInput(mainInput, [latestNode.rawValue ?? []].flat().join("; "), null, shouldOverwrite),
    };
  },

  text(node, setValue) {
    const mainInput = createTextInput((text) => setValue(parseRawValue(text)), { className: "wide" });
    const controls = [mainInput, createElement("span", { className: "unit" }, node.unit ?? "")];
    return {
      mainInput,
      controls,
      updateValue: (latestNode, shouldOverwrite) =>
        updateTextInput(mainInput, latestNode.rawValue, latestNode.defaultValue, shouldOverwrite),
    };
  },
};
