// Autocompletion of names in formulas, moments and label placeholders.
"use strict";

// From the last valid clip. `events` holds the events that occur in its solution.
const completionNames = {
  values: [],
  givens: [],
  aggregates: [],
  bodies: [],
  signals: [],
  quantities: [],
  events: [],
};
const MAX_SUGGESTIONS = 12;

// Returns the names that can follow the dotted path `segments`. A name that needs a suffix ends in a dot.
function listCompletions(segments, node) {
  const appendDots = (names) => names.map((name) => `${name}.`);
  const moments = completionNames.events;
  const owners = appendDots([
    ...new Set([...completionNames.bodies, ...completionNames.signals.map((name) => name.split(".")[0])]),
  ]);
  const lastSegment = segments.at(-1);
  if (!lastSegment && node.completionMode === "moment") return [...moments, ...owners];
  if (!lastSegment && node.kind === "number") return completionNames.givens;
  if (!lastSegment)
    return [...completionNames.values, ...appendDots([...completionNames.aggregates, ...moments]), ...owners];
  const members = [...completionNames.signals, ...completionNames.values]
    .filter((name) => name.startsWith(`${lastSegment}.`))
    .map((name) => name.slice(lastSegment.length + 1));
  if (owners.includes(`${lastSegment}.`))
    return [...members, ...(completionNames.bodies.includes(lastSegment) ? completionNames.quantities : [])];
  return members.length ? members : [...owners, ...completionNames.quantities];
}

function attachAutocomplete(input, node) {
  const list = getElement("suggestions");
  const closeList = () => ((list.hidden = true), input.setAttribute("aria-expanded", false));
  const updateSuggestions = () => {
    const textBeforeCursor = input.value.slice(0, input.selectionStart);
    const isInBraces = /\{[^{}]*$/.test(textBeforeCursor) && textBeforeCursor.split("$").length % 2 === 1;
    const [identifier] = textBeforeCursor.match(/(?<![\p{L}\d_.])\p{L}[\p{L}\d_.]*$/u) ?? [""];
    const precedingText = textBeforeCursor.slice(0, textBeforeCursor.length - identifier.length);
    const isAfterNumber = /[\d?] ?$|\d ?\p{L}+[/*]$/u.test(precedingText);
    const shouldSuggest =
      node.completionMode === "label"
        ? isInBraces
        : !isAfterNumber && (identifier || !precedingText || /[=(+*/-] *$/.test(precedingText));
    const segments = identifier.split(".");
    const prefix = segments.pop();
    const candidates =
      node.kind === "number" && !textBeforeCursor.includes("=")
        ? [...(node.keywords ?? []), ...(identifier ? completionNames.givens : [])]
        : listCompletions(segments, node);
    const names = shouldSuggest
      ? [...new Set(candidates)].filter(
          (name) =>
            name.startsWith(prefix) &&
            (name !== prefix ||
              (!textBeforeCursor.includes("=") &&
                node.kind === "number" &&
                completionNames.givens.includes(name))),
        )
      : [];
    const insertSuggestion = (name) => {
      const formulaPrefix =
        node.kind === "number" && !textBeforeCursor.includes("=") && completionNames.givens.includes(name)
          ? "= "
          : "";
      // The suggestion replaces the selection, and the rest of the word at the cursor.
      const [wordTail] = input.value
        .slice(input.selectionEnd)
        .match(name.endsWith(".") ? /^[\p{L}\d_]*\.?/u : /^[\p{L}\d_]*/u);
      const endIndex =
        input.selectionEnd +
        (isInBraces && !input.value.includes("}", input.selectionEnd) ? 0 : wordTail.length);
      const closingBrace = isInBraces && !name.endsWith(".") && input.value[endIndex] !== "}" ? "}" : "";
      input.setRangeText(
        formulaPrefix + name + closingBrace,
        textBeforeCursor.length - prefix.length,
        endIndex,
        "end",
      );
      input.dispatchEvent(new Event("input"));
      if (!name.endsWith(".")) closeList();
    };
    const createOption = (name) =>
      createElement(
        "li",
        { role: "option", onpointerdown: (event) => (event.preventDefault(), insertSuggestion(name)) },
        name,
      );
    list.replaceChildren(...names.slice(0, MAX_SUGGESTIONS).map(createOption));
    list.hidden = !names.length;
    input.setAttribute("aria-expanded", !list.hidden);
    const { left, top, bottom } = input.getBoundingClientRect();
    list.style.left = `${Math.min(left, innerWidth - list.offsetWidth - 4)}px`;
    list.style.top = `${bottom + list.offsetHeight < innerHeight ? bottom : top - list.offsetHeight}px`;
  };
  input.addEventListener("input", updateSuggestions);
  input.addEventListener(
    "focus",
    () =>
      node.completionMode === "moment" &&
      (input.select(), requestAnimationFrame(() => document.activeElement === input && updateSuggestions())),
  );
  input.addEventListener("blur", closeList);
  input.addEventListener("keydown", (event) => {
    if (list.hidden) return;
    const options = [...list.children];
    const selectedIndex = options.findIndex((item) => item.ariaSelected === "true");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step)
      options.forEach(
        (item, index) =>
          (item.ariaSelected = String(index === Math.max(selectedIndex + step, 0) % options.length)),
      );
    else if (event.key === "Enter") options[Math.max(selectedIndex, 0)].onpointerdown(event);
    else if (event.key === "Escape") closeList();
    else return;
    event.preventDefault();
  });
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", "suggestions");
}
