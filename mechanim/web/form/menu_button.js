// A button that opens a menu of actions. Unlike a <select>, it runs no action until an item is activated.
"use strict";

const TYPEAHEAD_TIMEOUT_MS = 700;

// Returns a container with the button and its menu. `properties` are those of the button, such as its `id`.
// `listItems` is called each time the menu opens, and returns objects with a `label`, an optional
// `description` and an optional `group` heading. `onSelect` receives the activated item.
function createMenuButton(label, listItems, onSelect, properties = {}) {
  const menu = createElement("div", {
    className: "menu",
    role: "menu",
    popover: "auto",
    "aria-label": label,
  });
  const button = createElement(
    "button",
    {
      type: "button",
      "aria-haspopup": "menu",
      "aria-expanded": false,
      popoverTargetElement: menu,
      ...properties,
    },
    label,
  );
  const listMenuItems = () => [...menu.querySelectorAll("[role=menuitem]")];
  const closeMenu = () => (menu.hidePopover(), button.focus());
  const createMenuItem = (item) =>
    createElement(
      "button",
      {
        type: "button",
        role: "menuitem",
        tabIndex: -1,
        "aria-label": item.label,
        "aria-description": item.description ?? "",
        onclick: () => (closeMenu(), onSelect(item)),
      },
      item.label,
      item.description ? createElement("small", {}, item.description) : "",
    );
  const createGroup = ([heading, items]) =>
    createElement(
      "div",
      { role: "group", "aria-label": heading },
      heading && createElement("p", { "aria-hidden": true }, heading),
      ...items.map(createMenuItem),
    );
  menu.onbeforetoggle = ({ newState }) => {
    button.setAttribute("aria-expanded", newState === "open");
    if (newState !== "open") return;
    menu.replaceChildren(...[...Map.groupBy(listItems(), ({ group }) => group ?? "")].map(createGroup));
    listMenuItems()[0]?.toggleAttribute("autofocus", true);
    positionMenu(menu, button.getBoundingClientRect());
  };
  button.addEventListener("keydown", (event) => {
    if (!["ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    menu.showPopover();
  });
  let typeahead = { prefix: "", time: 0 };
  menu.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.stopPropagation(); // the page's single-letter shortcuts
    const items = listMenuItems();
    const index = items.indexOf(document.activeElement);
    const previousPrefix = event.timeStamp - typeahead.time < TYPEAHEAD_TIMEOUT_MS ? typeahead.prefix : "";
    const targetIndex = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: -1 }[event.key];
    if (targetIndex !== undefined) items.at(targetIndex % items.length)?.focus();
    else if (event.key === "Escape") closeMenu();
    else if (event.key === "Tab") return closeMenu();
    else if (event.key.length === 1 && (previousPrefix || event.key !== " ")) {
      typeahead = { prefix: previousPrefix + event.key.toLowerCase(), time: event.timeStamp };
      const startIndex = index + !previousPrefix;
      [...items.slice(startIndex), ...items]
        .find((item) => item.ariaLabel.toLowerCase().startsWith(typeahead.prefix))
        ?.focus();
    } else return;
    event.preventDefault();
  };
  return createElement("span", { className: "menu-button" }, button, menu);
}

// Places `menu` beside the rectangle of its button, on the sides of the viewport that have more space.
function positionMenu(menu, { left, right, top, bottom }) {
  const isBelow = innerHeight - bottom >= top;
  const isLeftAligned = innerWidth - left >= Math.min(right, 360);
  Object.assign(menu.style, {
    top: isBelow ? `${bottom + 4}px` : "auto",
    bottom: isBelow ? "auto" : `${innerHeight - top + 4}px`,
    left: isLeftAligned ? `${left}px` : "auto",
    right: isLeftAligned ? "auto" : `${innerWidth - right}px`,
    maxHeight: `${(isBelow ? innerHeight - bottom : top) - 12}px`,
  });
}
