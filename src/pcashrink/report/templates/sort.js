for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement;
    const body = header.closest("table").tBodies[0];
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[header.cellIndex].textContent;
    const value = (row) => parseFloat(text(row).replaceAll(",", "").replace("−", "-"));
    // An empty cell is NaN, and goes last in both directions.
    const compare = header.classList.contains("text")
      ? (a, b) => sign * text(a).localeCompare(text(b))
      : (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
    body.append(...[...body.rows].sort(compare));
  });
}
