// Building pages. Strings always become text nodes, so nothing that a player types is read as markup.

export const byId = (id) => document.getElementById(id);

const present = (value) => value !== null && value !== undefined && value !== false;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(present));
  return node;
}

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fill = (node, ...children) => node.replaceChildren(...children.flat(Infinity).filter(present));

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** The server writes commands and field names between backticks. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

/** Like `fill`, but leaves equal content alone: a screen reader would repeat it, and the keyboard lose its place. */
export function say(node, ...children) {
  const [fresh, shown] = [html("div", {}, children), html("div", {}, [...node.cloneNode(true).childNodes])];
  if (!fresh.isEqualNode(shown)) fill(node, [...fresh.childNodes]);
}

export function showProblem(message, id = "problem") {
  byId(id).hidden = !message;
  say(byId(id), withCode(message ?? ""));
}

export function copiesLink(button) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 1500);
    } catch {
      prompt("Copy this link:", location.href); // plain HTTP to another machine has no clipboard
    }
  });
}
