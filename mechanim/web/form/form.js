// A form that is built from the server's tree of form nodes, and updated in place while the user types.
"use strict";

const flattenNodes = (nodes) => nodes.flatMap((node) => [node, ...flattenNodes(node.children)]);

class Form {
  // `onEdit` takes a node, a path, a value and an action.
  constructor(root, onEdit) {
    Object.assign(this, {
      root,
      onEdit,
      structureKey: "",
      widgets: new Map(),
      diagnostics: [],
      nextFocusKey: "",
    });
    this.expandedKeys = new Set(["wording", "physics"]);
    root.onsubmit = (event) => event.preventDefault();
    // An unknown requires a condition.
    root.addEventListener("unknown", () => this.revealField("physics.so_that"));
  }

  // `shouldOverwrite` is true if the values changed outside this form, to update the focused field too.
  updateNodes(nodes, shouldOverwrite) {
    const getStructure = (node) => [
      node.key,
      node.kind,
      node.partKind,
      node.choices,
      node.presets,
      node.isEnabled,
      node.kind === "bodies" && completionNames.bodies,
    ];
    const structureKey = JSON.stringify(flattenNodes(nodes).map(getStructure));
    const focused = document.activeElement;
    const isRebuilt = structureKey !== this.structureKey;
    if (isRebuilt) {
      this.widgets.clear();
      const { scrollTop } = this.root.parentElement;
      this.root.replaceChildren(...nodes.map((node) => this.buildWidget(node)));
      this.root.parentElement.scrollTop = scrollTop;
      this.structureKey = structureKey;
    }
    for (const node of flattenNodes(nodes)) {
      const widget = this.widgets.get(node.key);
      widget.node = node;
      getElement(`pin:${node.key}`)?.setAttribute("aria-pressed", isPinned(node));
      widget.updateValue?.(
        node,
        shouldOverwrite || isRebuilt || !widget.container.contains(document.activeElement),
      );
      widget.container.classList.toggle("advanced", Boolean(node.isAdvanced));
    }
    dispatchEvent(new Event("formupdate"));
    if (!isRebuilt) return;
    this.showDiagnostics(this.diagnostics);
    const replacementInput = !focused.isConnected && focused.id && getElement(focused.id);
    if (
      replacementInput &&
      "selectionStart" in focused &&
      focused.type !== "checkbox" &&
      focused.type !== "range"
    ) {
      if (!shouldOverwrite) replacementInput.value = focused.value; // keep partial input
      replacementInput.setSelectionRange(focused.selectionStart, focused.selectionEnd);
    }
    const isTypingElsewhere = focused !== this.triggerElement && focused.matches("[type=text], textarea");
    if (
      (isTypingElsewhere || !this.revealField(this.resolveLastIndex(this.nextFocusKey))) &&
      replacementInput
    )
      replacementInput.focus({ preventScroll: true });
    this.nextFocusKey = "";
  }

  // Replaces "[last]" in `key` with the list's last index, since one edit can insert two entries.
  resolveLastIndex(key) {
    return key.replace(
      /^(.*)\[last\]$/,
      (_, listKey) => `${listKey}[${this.widgets.get(listKey)?.node.itemCount}]`,
    );
  }

  // Expands the ancestors of the field or element `key`, and focuses it. Returns false if it does not exist.
  revealField(key) {
    const widget = this.widgets.get(key);
    const container = widget?.container ?? (key && getElement(key));
    if (!container) return false;
    for (
      let details = container.closest("details");
      details;
      details = details.parentElement.closest("details")
    )
      details.open = true;
    if (container.classList.contains("advanced")) container.closest(".part").classList.add("expanded");
    const firstInput = widget?.mainInput?.matches("input, select, textarea")
      ? widget.mainInput
      : (container.querySelector(".field:not(.advanced) :is([type=text], textarea):not(.name)") ??
        container.querySelector("select"));
    (firstInput ?? container).focus({ preventScroll: true });
    container.scrollIntoView({ block: widget && !widget.mainInput ? "start" : "nearest" });
    return true;
  }

  // Applies an edit that changes the form's structure. Further such edits are ignored until the form is
  // rebuilt, because their paths would be stale.
  editStructure(node, path, value, action, nextFocusKey) {
    if (!this.structureKey) return;
    Object.assign(this, { structureKey: "", nextFocusKey, triggerElement: document.activeElement });
    this.onEdit(node, path, value, action);
  }

  buildWidget(node) {
    const message = createElement("p", {
      className: "message",
      id: `${node.key}:message`,
    });
    const widget =
      node.kind in FIELD_FACTORIES
        ? this.buildField(node, message)
        : { container: this.buildContainer(node, message) };
    this.widgets.set(node.key, { ...widget, message, node });
    return widget.container;
  }

  buildField(node, message) {
    const setValue = (value) => this.onEdit(node, node.path, value ?? node.emptyValue ?? null);
    const {
      mainInput,
      controls = [mainInput],
      buttons = [],
      updateValue,
    } = FIELD_FACTORIES[node.kind](node, setValue);
    const help = createElement(
      "p",
      { className: "help", id: `key:${node.key}:help` },
      node.help ?? "",
    );
    mainInput.id = `key:${node.key}`;
    mainInput.setAttribute("aria-describedby", `${message.id} ${help.id}`);
    if (node.completionMode) attachAutocomplete(mainInput, node);
    if (node.name) mainInput.setAttribute("aria-label", node.name);
    const label =
      node.name
        ? this.buildNameInput(node, message)
        : createElement("label", { htmlFor: mainInput.id }, node.label);
    const givenButton = node.givenEdits && createGivenButton(node);
    const insertionRow = node.insertions && createInsertionRow(mainInput);
    if (givenButton) buttons.push(givenButton.element);
    if (node.kind === "number") buttons.push(this.buildPinButton(node));
    if (node.pickerMode) buttons.push(createPickerButton(node));
    if (node.upload) buttons.push(createUploadButton(node, setValue, message));
    if (node.expansion) buttons.push(this.buildExpandButton(node));
    if (node.name || node.isRemovable) buttons.push(this.buildRemoveButton(node));
    const tools = createElement("span", { className: "tools" }, ...buttons);
    return {
      container: createElement(
        "div",
        { className: `field ${node.kind}` },
        label,
        ...controls,
        tools,
        insertionRow?.element ?? "",
        help,
        message,
      ),
      mainInput,
      updateValue: (...values) =>
        [{ updateValue }, givenButton, insertionRow].forEach((control) => control?.updateValue(...values)),
    };
  }

  // The button replaces a key's shorthand with tables. The widget's node has the latest value.
  buildExpandButton(node) {
    const expandValue = () =>
      this.editStructure(node, node.path, this.widgets.get(node.key).node.expansion.value, "set", node.key);
    return createSmallButton("+", node.expansion.label, expandValue, { id: `expand:${node.key}` });
  }

  buildPinButton(node) {
    const button = createSmallButton(
      "★",
      `Put ${node.label.toLowerCase()} on the projector`,
      () => (togglePinned(node), button.setAttribute("aria-pressed", isPinned(node))),
      { id: `pin:${node.key}` },
    );
    return button;
  }

  buildRemoveButton(node) {
    // The focus moves to the control that adds to the parent: a variant, a table or a list.
    const parentKey = node.isRemovable
      ? node.key.replace(/\]\..*/, "]")
      : node.key.replace(/(\.[^.\]]*|\[\d+\])$/, "");
    return createSmallButton("✕", `Remove ${(node.name ?? node.label).toLowerCase()}`, () =>
      this.editStructure(node, node.path, null, "set", `add:${parentKey}`),
    );
  }

  // Returns `rawName` normalized for `table`. If invalid, shows why in `message` and returns undefined.
  validateName(rawName, table, message) {
    const isCaseSensitive = ["given", "find"].includes(table);
    const name = (isCaseSensitive ? rawName : rawName.toLowerCase())
      .normalize("NFKC")
      .trim()
      .replaceAll(/[\s-]+/g, "_");
    if (!/^\p{L}[\p{L}\d_]{0,39}$/u.test(name))
      message.textContent = "A name starts with a letter, and has only letters, digits and _.";
    else if (this.widgets.has(`${table}.${name}`)) message.textContent = `There is a ${name} already.`;
    else return name;
  }

  buildNameInput(node, message) {
    const input = createTextInput(() => {}, {
      className: "name",
      id: `name:${node.key}`,
      value: node.name,
      "aria-label": `Name of ${node.name}`,
    });
    input.onchange = () => {
      const name = input.value !== node.name && this.validateName(input.value, node.path[0], message);
      if (name) this.editStructure(node, node.path, name, "rename", `${node.path[0]}.${name}`);
    };
    return input;
  }

  // Creates the input that adds an entry to [given], [moments] or [find].
  buildNewNameInput(node, message) {
    const input = createTextInput(() => {}, {
      id: `add:${node.key}`,
      placeholder: "New name",
      "aria-label": `New name under ${node.label}`,
    });
    const addNamedEntry = () => {
      const name = this.validateName(input.value, node.key, message);
      if (name)
        this.editStructure(node, [...node.path, name], node.initialValue, "set", `${node.key}.${name}`);
    };
    input.addEventListener("keydown", (event) => event.key === "Enter" && addNamedEntry());
    return createElement(
      "div",
      { className: "add-controls" },
      input,
      createSmallButton("Add", `Add to ${node.label.toLowerCase()}`, addNamedEntry),
    );
  }

  // Creates the menu that adds a key that a variant overrides.
  buildAddMenu(node) {
    const listItems = () =>
      this.widgets.get(node.key).node.additions.map((addition) => ({
        ...addition,
        label: humanizeName(addition.label),
      }));
    const addItem = ({ path, value }) =>
      this.editStructure(node, [...node.path, ...path], value, "set", [node.key, ...path].join("."));
    const menu = createMenuButton("Vary…", listItems, addItem, { id: `add:${node.key}` });
    return createElement("div", { className: "add-controls" }, menu);
  }

  buildContainer(node, message) {
    const children = node.children.map((child) => this.buildWidget(child));
    if (node.pickerMode) children.push(createPickerButton(node));
    if (node.hasNamedEntries) children.push(this.buildNewNameInput(node, message));
    if (node.additions) children.push(this.buildAddMenu(node));
    if (node.catalog)
      children.splice(
        node.children.findLastIndex(({ kind }) => kind === "part") + 1,
        0,
        createCatalogButton("Add a part…", { id: `add:${node.key}` }),
      );
    if (node.kind === "section") {
      const isOpen = this.expandedKeys.has(node.key) || (node.hasNamedEntries && node.children.length > 0);
      const container = createElement(
        "details",
        { open: isOpen },
        createElement("summary", {}, node.label),
        message,
        ...children,
      );
      container.ontoggle = () => this.expandedKeys[container.open ? "add" : "delete"](node.key);
      return container;
    }
    const legend = createElement("legend", {}, node.label);
    const container = createElement("fieldset", { className: node.kind }, legend, message, ...children);
    if ("isEnabled" in node) {
      const checkbox = createElement("input", {
        type: "checkbox",
        id: `key:${node.key}`,
        checked: node.isEnabled,
      });
      checkbox.onchange = () => this.onEdit(node, node.path, checkbox.checked ? null : false);
      legend.replaceChildren(createElement("label", {}, checkbox, node.label));
    }
    if (node.kind === "part") this.addPartControls(node, container, message);
    if (node.kind === "list") this.addListControls(node, container, children);
    return container;
  }

  addPartControls(node, container, message) {
    container.firstChild.replaceChildren(
      this.buildNameInput(node, message),
      createElement("span", { className: "unit", title: node.help }, humanizeName(node.partKind)),
      this.buildRemoveButton(node),
    );
    container.classList.toggle("expanded", this.expandedKeys.has(node.key));
    const toggleExpanded = () =>
      this.expandedKeys[container.classList.toggle("expanded") ? "add" : "delete"](node.key);
    if (node.children.some(({ isAdvanced }) => isAdvanced))
      container.append(
        createSmallButton("", `More fields of ${node.name}`, toggleExpanded, { className: "small more" }),
      );
  }

  addListControls(node, container, children) {
    node.children.forEach((child, index) => {
      const moveUp = () =>
        this.editStructure(node, child.path, index - 1, "move", node.children[index - 1].key);
      children[index].firstChild.append(
        index ? createSmallButton("↑", `Move no. ${index + 1} up`, moveUp) : "",
        this.buildRemoveButton(child),
      );
    });
    const addItem = (value) => {
      const { itemCount, initialValue } = this.widgets.get(node.key).node;
      this.editStructure(node, [...node.path, itemCount], value ?? initialValue, "set", `${node.key}[last]`);
    };
    // A vote's question needs the solved clip. Without one, the preset's own text is used.
    const addPreset = async ({ value, resultName }) => {
      const { state } = editHistory;
      const { text } = resultName ? await callApi("question", { ...buildDocumentRequest(), name: resultName }) : {};
      if (state === editHistory.state) addItem(text ? { ...value, text } : value);
    };
    const createPresetButton = (preset) =>
      createSmallButton(preset.label, preset.label, () => addPreset(preset), { className: "add-entry" });
    const buttons = node.presets?.map(createPresetButton) ?? [
      createSmallButton("Add", `Add to ${node.label.toLowerCase()}`, () => addItem()),
    ];
    buttons[0].id = `add:${node.key}`;
    container.append(...buttons, node.presetNote ? createElement("p", { className: "picker-note" }, node.presetNote) : "");
  }

  // Shows each diagnostic at the field of its key, or else at the nearest ancestor group.
  showDiagnostics(diagnostics) {
    this.diagnostics = diagnostics;
    for (const { mainInput, message } of this.widgets.values()) {
      message.textContent = "";
      mainInput?.removeAttribute("aria-invalid");
    }
    for (const diagnostic of diagnostics) {
      const { mainInput, message, container } = this.widgets.get(this.findNearestKey(diagnostic.key)) ?? {};
      message?.append(`${diagnostic.message}\n`, createFixButtons(diagnostic));
      mainInput?.setAttribute("aria-invalid", "true");
      container?.classList.remove("advanced");
      for (
        let details = message?.closest("details");
        details;
        details = details.parentElement.closest("details")
      )
        details.open = true;
    }
  }

  findNearestKey(key) {
    while (key && !this.widgets.has(key))
      key = key.slice(0, Math.max(key.lastIndexOf("."), key.lastIndexOf("["), 0));
    return key;
  }
}

// A text's insertion buttons stay until another text gets the focus. Hiding them on blur would move the
// controls below between the press and the release of a click.
addEventListener("focusin", ({ target }) => {
  const field = target.closest(".field:has(> .insertions)");
  if (!field) return;
  document.querySelector(".last-edited")?.classList.remove("last-edited");
  field.classList.add("last-edited");
});
