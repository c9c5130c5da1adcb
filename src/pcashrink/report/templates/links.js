// A page may travel alone. A link to another page shows only while that page is there.
function whenMissing(url, then) {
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

const reports = document.querySelectorAll("a.report");
if (reports.length) {
  whenMissing(reports[0].href, () => reports.forEach((link) => link.replaceWith(link.textContent)));
}
