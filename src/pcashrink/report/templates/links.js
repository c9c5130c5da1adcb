// A page may travel alone. A link to another file is one only while that file is there.
function whenMissing(url, then) {
  if (location.protocol !== "file:") {
    fetch(url, { method: "HEAD" }).then((reply) => reply.status === 404 && then(), () => {});
    return;
  }
  const probe = Object.assign(document.createElement("link"), { rel: "prefetch", href: url });
  probe.addEventListener("error", then);
  document.head.append(probe);
}

const back = document.querySelector("#back a");
if (back) {
  const inPlace = new URL(back.dataset.beside, back.href).pathname === location.pathname;
  if (inPlace) {
    back.parentElement.hidden = false;
    whenMissing(back.href, () => back.parentElement.remove());
  } else {
    back.parentElement.remove();
  }
}

const links = [...document.querySelectorAll("a.report, a.file")];
for (const url of new Set(links.map((link) => link.href))) {
  whenMissing(url, () => {
    for (const link of links) if (link.href === url) link.replaceWith(link.textContent);
  });
}
