// The lists of overlays, and the hiding of those that do not apply to the current clip.
"use strict";

// Before the first clip, every trait counts as present.
const hasTrait = (trait) => !trait || (currentClip?.traits.includes(trait) ?? trait !== "never");

// A list of the chosen names, each with a button that removes it, and a menu of the others.
FIELD_FACTORIES.tags = (node, setValue) => {
  let [selection, options, isDefault] = [[], [], true];
  const tagList = createElement("span", { className: "tag-list" });
  const setSelection = (items) => {
    setValue((selection = items));
    showTags();
    menu.firstChild.focus();
  };
  const listItems = () =>
    options.filter(({ value, requiredTrait }) => hasTrait(requiredTrait) && !selection.includes(value));
  const menu = createMenuButton("Add", listItems, ({ value }) => setSelection([...selection, value]), {
    className: "small",
    "aria-label": `Add to ${node.label.toLowerCase()}`,
  });
  const formatItem = (item) => {
    const text = String(item?.y ?? item); // a graph may be a table
    const findLabel = (name) => options.find(({ value }) => value === name)?.label;
    const [owner, name] = text.split(".");
    return (
      findLabel(text) ??
      (findLabel(name) ? `${findLabel(name)} (${humanizeName(owner)})` : humanizeName(text))
    );
  };
  const createTag = (item, index) =>
    createSmallButton(
      `${formatItem(item)} ✕`,
      `Remove ${formatItem(item).toLowerCase()}`,
      () => setSelection(selection.toSpliced(index, 1)),
      {
        className: "small tag",
        "data-trait": (isDefault && options.find(({ value }) => value === item)?.requiredTrait) || "",
      },
    );
  const showTags = () => tagList.replaceChildren(...selection.map(createTag));
  const updateValue = (latestNode) => {
    // The effective value of a graph is a tuple that starts with the list of its quantities.
    const defaults = (latestNode.value ?? []).map((item) => (Array.isArray(item) ? item[0][0] : item));
    isDefault = latestNode.rawValue == null;
    [selection, options] = [isDefault ? defaults : toArray(latestNode.rawValue), latestNode.options];
    showTags();
  };
  const mainInput = createElement(
    "div",
    { className: "wide chips", role: "group", "aria-label": node.label },
    tagList,
    menu,
  );
  return { mainInput, updateValue };
};

function hideInapplicableOverlays() {
  for (const { node, container } of form.widgets.values()) {
    if (!node.isOverlay) continue;
    container.classList.add("overlay");
    for (const tag of container.querySelectorAll(".tag")) tag.hidden = !hasTrait(tag.dataset.trait);
    container.hidden = !hasTrait(node.requiredTrait) && !container.contains(document.activeElement);
  }
}

for (const eventType of ["clipshown", "formupdate"]) addEventListener(eventType, hideInapplicableOverlays);
