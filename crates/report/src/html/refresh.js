// Fetches the page again until it stops asking for that, and replaces only the parts that changed.
const main = document.querySelector("main");
const outline = (root) => Array.from(root.children, (part) => part.outerHTML);
let shown = outline(main);

function adopt(fresh) {
  const focused = document.activeElement;
  const next = outline(fresh);
  const parts = Array.from(fresh.children);
  if (next.length === shown.length) {
    parts.forEach((part, at) => next[at] === shown[at] || main.children[at].replaceWith(part));
  } else {
    main.replaceChildren(...parts);
  }
  shown = next;
  main.dataset.refreshMs = fresh.dataset.refreshMs ?? "";
  if (!focused.isConnected) {
    const twin = Array.from(document.links).find((link) => link.href === focused.href);
    twin?.focus({ preventScroll: true });
  }
}

async function refresh() {
  let answered = true;
  if (!document.hidden) {
    try {
      // Without any credentials that the address holds, which fetch refuses.
      const response = await fetch(location.origin + location.pathname + location.search);
      answered = response.ok;
      if (answered) {
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        adopt(page.querySelector("main"));
      }
    } catch {
      answered = false;
    }
  }
  document.querySelector("#stale").hidden = answered;
  if (main.dataset.refreshMs) setTimeout(refresh, answered ? main.dataset.refreshMs : 5000);
}

setTimeout(refresh, main.dataset.refreshMs);
