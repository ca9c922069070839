// The picker, a dialog whose menus compose a find, a condition or a moment from the server's catalog.
"use strict";

const PICKER_TITLES = { find: "What should be found?", condition: "What must be true?", moment: "When?" };
const RELATION_OPTIONS = [
  { value: "=", label: "equals" },
  { value: ">", label: "is more than" },
  { value: "<", label: "is less than" },
];
const COMPONENT_OPTIONS = [
  { value: "", label: "Its size" },
  { value: "_x", label: "Horizontal (right is +)" },
  { value: "_y", label: "Vertical (up is +)" },
];
const [AT_TIME, AT_VALUE] = ["(time)", "(value)"]; // the options of the When menu that need more input

// Replaces the options of `select`, and keeps its value if that is still an option.
function setSelectOptions(select, options) {
  const previousValue = select.selectedOptions[0]?.value;
  const createOption = ({ value, label }) => createElement("option", { value }, label);
  select.replaceChildren(
    ...[...Map.groupBy(options, ({ group }) => group ?? "")].flatMap(([label, items]) =>
      label ? createElement("optgroup", { label }, ...items.map(createOption)) : items.map(createOption),
    ),
  );
  if (options.some(({ value }) => value === previousValue)) select.value = previousValue;
}

const createPickerRow = (label, control, ...suffixes) => {
  control.setAttribute("aria-label", label);
  return createElement("label", { className: "picker-row" }, label, control, ...suffixes);
};

// Hides the row of `control` and excludes it from validation, or reverses that.
function setRowVisible(control, isVisible) {
  control.closest(".picker-row").hidden = control.disabled = !isVisible;
}

function createSelect(options = []) {
  const select = createElement("select");
  setSelectOptions(select, options);
  return select;
}

// An input for a number, a given's name or a formula. A plain number gets the displayed unit.
class ValueInput {
  constructor(label) {
    this.input = createTextInput(() => {}, { required: true, pattern: ".*\\S.*" });
    this.input.setAttribute("list", "picker-givens");
    this.unit = createElement("span", { className: "unit" });
    this.row = createPickerRow(label, this.input, this.unit);
  }

  update(isVisible, unit = "") {
    setRowVisible(this.input, isVisible);
    const isPlainNumber = /^[-+−]?[\d.,]*(e-?\d+)?$/.test(this.input.value.trim());
    this.unit.textContent = !isPlainNumber ? "" : unit === "rad" ? "°" : unit;
  }

  get text() {
    return `${this.input.value.trim()} ${this.unit.textContent}`.trim().replace(" °", "°");
  }
}

// The menus for an owner, one of its quantities, and a vector's component.
class QuantityMenus {
  constructor(owners, labels) {
    this.owners = owners;
    this.ownerSelect = createSelect(owners.map(({ name, label }) => ({ value: name, label })));
    this.quantitySelect = createSelect();
    this.componentSelect = createSelect(COMPONENT_OPTIONS);
    this.selects = [this.ownerSelect, this.quantitySelect, this.componentSelect];
    this.rows = this.selects.map((select, index) => createPickerRow(labels[index], select));
  }

  update(isVisible) {
    const owner = this.owners.find(({ name }) => name === this.ownerSelect.value);
    if (owner !== this.owner)
      setSelectOptions(
        this.quantitySelect,
        owner.quantities.map((quantity) => ({
          ...quantity,
          value: quantity.reference.replace(new RegExp(`^${owner.name}\\.`), "."), // valid for any owner
        })),
      );
    this.owner = owner;
    this.quantity = owner.quantities.find(({ reference }) =>
      [this.quantitySelect.value, owner.name + this.quantitySelect.value].includes(reference),
    );
    for (const select of this.selects)
      setRowVisible(select, isVisible && (select !== this.componentSelect || this.quantity.isVector));
  }

  get component() {
    return this.quantity.isVector ? this.componentSelect.value : "";
  }

  get reference() {
    return this.quantity.reference + this.component;
  }
}

// Returns `owners` with only the quantities that satisfy `predicate`.
const filterQuantities = (owners, predicate) =>
  owners
    .map((owner) => ({ ...owner, quantities: owner.quantities.filter(predicate) }))
    .filter(({ quantities }) => quantities.length);

function listMomentOptions(catalog, node) {
  const isInstant = node.pickerMode === "moment";
  const events = catalog.events
    .filter(({ moment }) => !isInstant || !(moment.startsWith("after.") || moment === node.name))
    .map(({ moment, label, isPresent }) => ({
      value: moment,
      label: isInstant
        ? label.replace(/^Just before (it|the rope)/, "When $1").replace("Just before", "At")
        : label,
      group: isPresent ? "" : "Not in the motion so far",
    }));
  const endpoints = [
    { value: isInstant ? "0" : "initial", label: catalog.isStatic ? "At rest, as set up" : "At the start" },
    { value: "final", label: "At the end" },
  ];
  const extremes = [
    { value: "max", label: "Its largest value" },
    { value: "min", label: "Its smallest value" },
    { value: "mean", label: "Its average over time" },
  ];
  return [
    { value: "", label: "Choose…" },
    ...(isInstant && node.path[0] === "physics" ? [] : endpoints),
    ...events,
    { value: AT_TIME, label: "At a time…" },
    { value: AT_VALUE, label: "When a quantity has a value…" },
    ...(isInstant ? [] : extremes),
  ];
}

// One opening of the picker, for the field or the section `node`.
class Picker {
  constructor(node, catalog) {
    Object.assign(this, {
      node,
      catalog,
      mode: node.pickerMode,
      isSymbolEdited: false,
      isMomentEdited: false,
    });
    const isOffered = ({ reference, isCondition }) =>
      isCondition ? this.mode === "condition" : this.mode !== "find" || !form.widgets.has(`find.${reference}`);
    this.subject = new QuantityMenus(filterQuantities(catalog.owners, isOffered), [
      "Body or part",
      "Quantity",
      "Component",
    ]);
    this.momentSelect = Object.assign(createSelect(listMomentOptions(catalog, node)), { required: true });
    this.momentSelect.oninput = () => (this.isMomentEdited = true);
    this.time = new ValueInput("Time");
    this.trigger = new QuantityMenus(
      filterQuantities(catalog.owners, ({ needsMoment }) => needsMoment),
      ["Whose", "Which quantity", "Which component"],
    );
    this.triggerValue = new ValueInput("Reaches");
    this.relationSelect = createSelect(RELATION_OPTIONS);
    this.value = new ValueInput("Value");
    this.extremeSelect = createSelect(
      ["smallest", "largest"].map((value) => ({ value, label: `the ${value} value that does this` })),
    );
    this.symbolInput = createTextInput(() => (this.isSymbolEdited = true), { required: true });
    this.rows = [
      ...this.subject.rows,
      createPickerRow("When", this.momentSelect),
      createElement(
        "div",
        { className: "picker-moment" },
        this.time.row,
        ...this.trigger.rows,
        this.triggerValue.row,
      ),
      createPickerRow("Relation", this.relationSelect),
      this.value.row,
      createPickerRow("The ? is", this.extremeSelect),
      createPickerRow("Symbol", this.symbolInput),
    ];
  }

  selectOwner(name) {
    const menus = this.mode === "moment" ? this.trigger : this.subject;
    if (!menus.owners.some((owner) => owner.name === name)) return;
    if (this.mode === "moment") this.momentSelect.value = AT_VALUE;
    menus.ownerSelect.value = name;
    this.update();
    menus.quantitySelect.focus();
  }

  // Shows the rows that the current choices need, and updates their defaults.
  update() {
    this.subject.update(this.mode !== "moment");
    const { quantity } = this.subject;
    const needsMoment = this.mode === "moment" || quantity.needsMoment;
    // Only a value that is usually constant has a default moment.
    const isUsuallyConstant = this.catalog.isStatic || ["N", "m/s²", "rad/s²"].includes(quantity.unit);
    if (!this.isMomentEdited && this.mode !== "moment")
      this.momentSelect.value = isUsuallyConstant ? "initial" : "";
    setRowVisible(this.momentSelect, needsMoment);
    const moment = needsMoment ? this.momentSelect.value : "";
    this.time.update(moment === AT_TIME, "s");
    this.trigger.update(moment === AT_VALUE);
    this.triggerValue.update(moment === AT_VALUE, this.trigger.quantity.unit);
    const needsValue = this.mode === "condition" && !quantity.isCondition;
    if (!needsValue) this.relationSelect.value = "=";
    setRowVisible(this.relationSelect, needsValue);
    this.value.update(needsValue, quantity.unit);
    setRowVisible(this.extremeSelect, Boolean(this.findBoundedUnknown()));
    setRowVisible(this.symbolInput, this.mode === "find" && !this.node.name);
    if (!this.isSymbolEdited) this.symbolInput.value = this.suggestSymbol(moment);
  }

  // Returns the node of the only unknown if an inequality is to determine it, which requires an extreme.
  findBoundedUnknown() {
    const [key, ...otherKeys] = this.catalog.unknownKeys;
    if (this.node.path.at(-1) !== "so_that" || this.relationSelect.value === "=" || otherKeys.length)
      return null;
    const node = form.widgets.get(key)?.node;
    return isUnknown(node?.rawValue) ? node : null;
  }

  suggestSymbol(moment) {
    const [stem, subscript] = this.subject.quantity.symbol.split(/_(.*)/);
    const qualifier = this.subject.component.slice(1) || { max: "max", min: "min", mean: "avg" }[moment];
    const symbol = [stem, qualifier ?? subscript].filter(Boolean).join("_");
    return findUnusedName([symbol, `${stem}_${this.subject.owner.name || 2}`], `${stem}_`);
  }

  // Returns the text of the chosen moment: a name, a time or a condition.
  formatMoment() {
    const moment = this.momentSelect.value;
    if (moment === AT_TIME) return this.time.text;
    return moment === AT_VALUE ? `${this.trigger.reference} = ${this.triggerValue.text}` : moment;
  }

  // Returns the chosen quantity's formula, and appends to `edits` the named moment that it needs.
  formatQuantity(edits) {
    if (!this.subject.quantity.needsMoment) return this.subject.reference;
    let moment = this.formatMoment();
    const suggestedName = this.catalog.events.find((event) => event.moment === moment)?.suggestedName;
    if (suggestedName || [AT_TIME, AT_VALUE].includes(this.momentSelect.value)) {
      const existingName = form.widgets
        .get("moments")
        .node.children.find(({ rawValue }) => rawValue === moment)?.name;
      const name = existingName ?? findUnusedName(suggestedName ? [suggestedName] : [], "t");
      if (!existingName) edits.push([["moments", name], moment]);
      moment = name;
    }
    return `${moment}.${this.subject.reference}`;
  }

  // Returns the [path, value] edits for the choices, or null after reporting an invalid symbol in `message`.
  buildEdits(message) {
    const { node } = form.widgets.get(this.node.key);
    const isSection = node.kind === "section";
    if (this.mode === "moment")
      return [
        [isSection ? [...node.path, findUnusedName([], "t")] : node.path, parseRawValue(this.formatMoment())],
      ];
    const edits = [];
    const formula = this.formatQuantity(edits);
    if (this.mode === "find") {
      const name = isSection ? form.validateName(this.symbolInput.value, "find", message) : node.name;
      return name ? [...edits, [isSection ? [...node.path, name] : node.path, formula]] : null;
    }
    const relation = this.relationSelect.value;
    const conditions = toArray(node.rawValue);
    const unknown = this.findBoundedUnknown();
    if (unknown) edits.push([unknown.path, `? ${this.extremeSelect.value}`]);
    // Each unknown takes one equation, so a further equation replaces the last.
    const isEquation = (text) => !/[<>≤≥]/.test(text);
    const isFull =
      node.path.at(-1) === "so_that" &&
      conditions.filter(isEquation).length >= this.catalog.unknownKeys.length;
    const replacedIndex = isFull && (relation === "=" || unknown) ? conditions.findLastIndex(isEquation) : -1;
    const keptConditions = conditions.filter((_, index) => index !== replacedIndex);
    const condition = this.subject.quantity.isCondition ? formula : `${formula} ${relation} ${this.value.text}`;
    return [...edits, [node.path, [...keptConditions, condition]]];
  }
}

// Returns the first of `candidates`, or else of `prefix` with a number, that no entry of the clip uses.
function findUnusedName(candidates, prefix) {
  const isUnused = (name) =>
    !["given", "find", "moments", "physics"].some((table) => form.widgets.has(`${table}.${name}`));
  const name = candidates.find(isUnused);
  if (name) return name;
  for (let number = candidates.length ? 2 : 1; ; number++)
    if (isUnused(prefix + number)) return prefix + number;
}
